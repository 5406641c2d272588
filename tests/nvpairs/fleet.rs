//! Many hosts at once.

use std::fs;

use super::Dump;
use crate::support::{columns, run, tool};

fn bridged(first_bridge: &'static str) -> Dump {
    Dump::generate(&[0, 0, 1, 1], |a, b| match (a, b) {
        (0, 1) => first_bridge,
        (2, 3) => "NV12",
        _ => "SYS",
    })
}

/// The hosts' lines in turn, as `pdsh` may give them.
fn interleaved(dumps: &[Dump]) -> Dump {
    let mut lines = Vec::new();
    for (host, dump) in (1..).zip(dumps) {
        lines.extend(
            dump.0.lines().enumerate().map(|(at, line)| (at, format!("node{host:03}: {line}\n"))),
        );
    }
    lines.sort();
    Dump(lines.into_iter().map(|(_, line)| line).collect())
}

#[test]
fn the_odd_hosts_are_named() {
    let mut dumps = vec![bridged("NV12"); 512];
    assert_eq!(
        interleaved(&dumps).run("-t fleet --check").ok(),
        "0\t512\tnode[001-512]\t4\t0\t2\t-\n"
    );
    (dumps[0], dumps[76]) = (bridged("NODE"), bridged("NV8"));
    dumps[5] = dumps[5].replace("0-63", "0-3");
    let ran = interleaved(&dumps).run("-H -t fleet --check");
    ran.fails(1, &["node001: differs", "node077: differs"]);
    assert_eq!(
        columns(&ran.stdout, "hosts difference"),
        [
            "node[002-076,078-512]|-",
            "node077|GPU0-GPU1 is NV8, not NV12",
            "node001|GPU0-GPU1 is NODE, not NV12"
        ]
    );
}

#[test]
fn a_failed_host_is_named_and_the_others_are_answered() {
    let good = interleaved(&[bridged("NV12")]).0;
    for failure in [
        "node002: NVIDIA-SMI has failed because of something",
        "node002: bash: nvidia-smi: command not found",
        "node002: words that we have never seen",
        "pdsh@login: node002: ssh exited with exit code 255",
        "node002: \tGPU0\tGPU1\tCPU Affinity",
        "node002: \tGPU0\tGPU1",
    ] {
        let ran = Dump(format!("{failure}\n{good}")).run("--order");
        ran.fails(2, &["host node002"]);
        assert_eq!(ran.stdout, "0,1,2,3\tnode001\n");
    }
    Dump(format!("spare: words\n{good}")).run("").fails(2, &["host spare"]);
    Dump(format!("srun: job 7 queued\n{good}")).run("").ok();
    Dump(good).run("--hosts node[001-002]").fails(2, &["node002 is not in the input"]);
}

#[test]
fn hosts_that_cannot_be_told_apart_are_not_mixed() {
    let mixed = interleaved(&[bridged("NV12"), bridged("NV12")]);
    mixed.each_line(|line| format!("seen on {line}")).is_refused("", &["a second row"]);
}

#[test]
fn headings_name_hosts() {
    let (good, bad, rule) = (bridged("NV12").0, bridged("SYS").0, "-".repeat(16));
    let dshbak = Dump(format!("{rule}\nn[1-2,4]\n{rule}\n{good}{rule}\nn3 (1)\n{rule}\n{bad}"));
    assert_eq!(dshbak.table("fleet", "count hosts"), ["3|n[1-2,4]", "1|n3"]);
    let ansible = Dump(format!("a | CHANGED | rc=0 >>\n{bad}b | CHANGED | rc=0 >>\n{good}"));
    assert_eq!(ansible.table("fleet", "hosts pairs"), ["b|2", "a|1"]);
    assert_eq!(Dump(bad + &good + &good).table("fleet", "count pairs"), ["2|2", "1|1"]);
}

#[test]
fn files_are_hosts_and_can_be_expected() {
    let folder = tempfile::tempdir().unwrap();
    for (name, bridge) in [("n9.txt", "NV8"), ("n10.txt", "NV8"), ("golden", "NV12")] {
        fs::write(folder.path().join(name), bridged(bridge).0).unwrap();
    }
    let nvpairs = |line: &str| run(tool("nvpairs").current_dir(&folder).args(line.split(' ')));
    assert_eq!(nvpairs("--check --order n10.txt n9.txt").ok(), "0,1,2,3\tn9\n0,1,2,3\tn10\n");
    nvpairs("--check --expect n9.txt n10.txt").ok();
    nvpairs("--check --expect golden n9.txt n10.txt").fails(1, &["n[9-10]: differs from golden"]);
    let ran = nvpairs("--order n9.txt absent");
    ran.fails(2, &["absent"]);
    assert_eq!(ran.stdout, "0,1,2,3\tn9\n");
}

#[test]
fn a_renamed_nic_or_a_moved_gpu_is_a_difference() {
    let mesh = Dump::cube_mesh();
    let dumps = [
        mesh.clone(),
        mesh.clone(),
        mesh.replace("mlx5_2", "mlx5_9"),
        mesh.replace("59\t0", "59\t1"),
    ];
    assert_eq!(
        interleaved(&dumps).table("fleet", "difference"),
        ["-", "no mlx5_2; extra mlx5_9", "GPU0 has NUMA node 1, not 0"]
    );
}

#[test]
fn a_host_that_a_loop_did_not_reach_is_an_error() {
    let good = bridged("NV12").0;
    for failure in [
        "ssh: Could not resolve hostname b2: Name or service not known",
        "bash: line 1: nvidia-smi: command not found",
        "/bin/sh: 1: nvidia-smi: not found",
        "zsh:1: command not found: nvidia-smi",
        "me@b2: Permission denied (publickey).",
        "Host key verification failed.",
    ] {
        let ran = Dump(format!("{good}{failure}\n{good}")).run("-H -t fleet --check");
        ran.fails(2, &[failure]);
        assert_eq!(columns(&ran.stdout, "count"), ["2"]);
        Dump(format!("== b1 ==\n{good}== b2 ==\n{failure}\n"))
            .run("")
            .fails(2, &["host b2", failure]);
    }
    let fallback = Dump(format!("bash: rocm-smi: command not found\n{good}"));
    assert_eq!(fallback.print("--order"), "0,1,2,3");
}

#[test]
fn equal_dumps_without_names_are_counted() {
    let three = Dump(bridged("NV12").0.repeat(3));
    assert_eq!(three.table("fleet", "count"), ["3"]);
    assert_eq!(three.print("--order"), "0,1,2,3");
}

#[test]
fn fenced_headings_and_tags_name_hosts() {
    let (good, bad) = (bridged("NV12"), bridged("SYS"));
    let fenced = Dump(format!("=== a1 ===\n{}### a2 ###\n{}", good.0, bad.0));
    assert_eq!(fenced.table("fleet", "hosts pairs"), ["a1|2", "a2|1"]);
    let tagged =
        interleaved(&[good.clone(), bad, good]).each_line(|line| line.replacen(": ", "\t", 1));
    assert_eq!(tagged.table("fleet", "hosts pairs"), ["node[001,003]|2", "node002|1"]);
    let failed = Dump(format!("far\tssh: connect to host far: No route to host\n{}", tagged.0));
    failed.run("").fails(2, &["host far", "No route to host"]);
}

#[test]
fn one_cause_is_one_clause() {
    let numa = [0, 0, 0, 0, 1, 1, 1, 1];
    let healthy = Dump::generate(&numa, |_, _| "NV18");
    let clause = |sick: Dump| {
        interleaved(&[healthy.clone(), healthy.clone(), sick])
            .table("fleet", "difference")
            .remove(1)
    };
    let with = |gpus: &[usize], link| {
        Dump::generate(
            &numa,
            |a, b| if gpus.contains(&a) || gpus.contains(&b) { link } else { "NV18" },
        )
    };
    assert_eq!(clause(with(&[3], "SYS")), "GPU 3 has no NVLink");
    assert_eq!(clause(with(&[3, 6], "SYS")), "GPUs 3,6 have no NVLink");
    assert_eq!(clause(with(&[3], "NV16")), "GPU 3 has NV16 to GPUs 0-2,4-7, not NV18");
    assert_eq!(clause(Dump::generate(&numa, |_, _| "SYS")), "no GPU has NVLink");
    assert_eq!(clause(Dump::generate(&numa, |_, _| "NV12")), "every link is NV12, not NV18");
    assert_eq!(clause(Dump::generate(&numa[1..], |_, _| "NV18")), "7 GPUs, not 8");
    assert_eq!(clause(Dump::generate(&[0; 8], |_, _| "NV18")), "GPUs 4-7 have NUMA node 0, not 1");
}

#[test]
fn tags_that_open_mpi_put_inside_lines_change_nothing() {
    for dump in [Dump::case(26), Dump::case(27)] {
        assert_eq!(dump.table("fleet --check", "count hosts"), ["3|0,1,2"]);
        assert_eq!(dump.table("gpus", "gpu cpus numa host")[4], "0|0-15,32-47|0|1");
    }
}
