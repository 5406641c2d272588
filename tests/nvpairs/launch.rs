//! `--exec`, `--export` and the `ranks` table.

use std::fs;

use super::Dump;
use crate::support::{Ran, run, shell};

/// `nvpairs FILE OPTIONS --exec sh -c SCRIPT`, after the shell words in `before`.
fn exec(dump: &Dump, before: &str, options: &str, script: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("dump"), &dump.0).unwrap();
    let line = format!("{before} nvpairs dump {options} --exec sh -c \"$SCRIPT\"");
    run(shell(&line).env("SCRIPT", script).current_dir(&folder).write_stdin("for the command"))
}

/// The `variables` of a rank, joined by `|`. `--export` and `--exec` must agree on them.
#[track_caller]
fn launched(dump: &Dump, environment: &str, options: &str, variables: &str) -> String {
    let values = Vec::from_iter(variables.split(' ').map(|name| format!("${name}")));
    let print = format!("printf %s \"{}\"", values.join("|"));
    let script = format!(
        "export {environment} A=; vars=$(nvpairs --export {options}) && eval \"$vars\" && {print}"
    );
    let exported = run(shell(&script).write_stdin(dump.0.as_str())).ok();
    let whole = if options.contains("--local-rank") { "" } else { "--all-visible" };
    assert_eq!(exec(dump, environment, &format!("{options} {whole}"), &print).ok(), exported);
    exported
}

fn uuid(gpu: usize) -> String {
    format!("GPU-{gpu}{gpu}{gpu}{gpu}aaaa-0000-4000-8000-00000000000{gpu}")
}

#[test]
fn a_rank_gets_its_nic_and_nccl_keeps_its_own_choice() {
    let nic = |environment, rank| {
        let variables = "NCCL_IB_HCA UCX_NET_DEVICES NVPAIRS_NIC";
        launched(&Dump::case(13), environment, &format!("--local-rank {rank}"), variables)
    };
    assert_eq!([nic("", 0), nic("", 3)], ["|mlx5_0:1|mlx5_0", "|mlx5_3:1|mlx5_3"]);
    assert_eq!(nic("NCCL_IB_HCA=^mlx5_0", 0), "^mlx5_0|mlx5_1:1|mlx5_1");
    assert_eq!(nic("NCCL_IB_HCA=^mlx5", 0), "^mlx5||");
    assert_eq!(nic("UCX_NET_DEVICES=mlx5_1:1,mlx5_2:1", 3), "|mlx5_1:1,mlx5_2:1|mlx5_2");
    let unnamed = Dump::case(13).replace("NIC3: mlx5_3", "");
    assert_eq!(launched(&unnamed, "", "--local-rank 3", "UCX_NET_DEVICES"), "");
}

#[test]
fn ranks_keep_to_the_jobs_gpus() {
    let gpu = |dump: &Dump, visible: &str, options| {
        let environment = format!("CUDA_VISIBLE_DEVICES={visible}");
        launched(dump, &environment, options, "CUDA_VISIBLE_DEVICES NVPAIRS_NUMA")
    };
    let (plain, listed) = (Dump::case(13), Dump::case(14));
    assert_eq!(gpu(&plain, "2,3", "--local-rank 0"), "2|1");
    assert_eq!(gpu(&plain, "3,1,2", ""), "2,3,1|");
    // A cgroup has hidden GPUs 0 to 3 of eight.
    assert_eq!(gpu(&plain, "4,5,6,7", "--local-rank 1"), "1|0");
    let own = format!("{},{}", uuid(3), &uuid(2)[..12]);
    assert_eq!(gpu(&listed, &own, "--local-rank 1"), format!("{}|1", uuid(3)));
    assert_eq!(listed.run_with(&[("CUDA", &own)], "--order --gpus visible").ok(), "2,3\n");
    assert_eq!(plain.run_with(&[("CUDA", "1,2,3")], "--best 2 --gpus visible").ok(), "2,3\n");
    assert_eq!(gpu(&plain, &own, "--gpus 2,3"), "2,3|");
}

#[test]
fn a_dump_with_more_gpus_than_the_container_is_doubted() {
    let notes = |number, environment: &str| {
        let ran = exec(&Dump::case(number), environment, "--local-rank 0", "echo ran");
        (ran.stderr.contains("take the dump inside the container"), ran.ok())
    };
    for (number, environment, is_doubted) in [
        (13, "NVIDIA_VISIBLE_DEVICES=2,3", true),
        (13, &format!("NVIDIA_VISIBLE_DEVICES={}", uuid(2)), true),
        (17, "ASCEND_VISIBLE_DEVICES=2-3", true),
        (13, "NVIDIA_VISIBLE_DEVICES=4,5,6,7", false),
        (13, "NVIDIA_VISIBLE_DEVICES=all", false),
    ] {
        assert_eq!(notes(number, environment), (is_doubted, "ran\n".into()), "{environment}");
    }
}

#[test]
fn gpus_that_cannot_be_matched_are_refused() {
    let refuses = |number, environment: &str, options, cause| {
        let ran = exec(
            &Dump::case(number),
            environment,
            &format!("--local-rank 0 {options}"),
            "echo ran",
        );
        ran.fails(125, &[cause]);
        assert_eq!(ran.stdout, "");
    };
    refuses(13, "CUDA_VISIBLE_DEVICES=3,4", "", "`4` is none of the dump's GPUs");
    refuses(13, "CUDA_VISIBLE_DEVICES=", "", "the job has no GPU");
    refuses(13, "CUDA_VISIBLE_DEVICES=MIG-1f0c", "", "MIG");
    refuses(13, "CUDA_VISIBLE_DEVICES=GPU-1f0c", "", "CUDA_VISIBLE_DEVICES is `GPU-1f0c`");
    refuses(14, "CUDA_VISIBLE_DEVICES=GPU-1f0c", "", "is none of the dump's GPUs");
    refuses(13, "CUDA_VISIBLE_DEVICES=2,3", "--gpus 1,2", "GPU 1 is not the job's");
    refuses(13, "CUDA_VISIBLE_DEVICES=0,1 SLURM_JOB_GPUS=2,3", "", "renumbered");
    Dump::case(13).run_with(&[("CUDA", "3,4")], "--export").fails(2, &["none of the dump's"]);
}

#[test]
fn amds_numbers_are_mapped_to_hips() {
    let hip = |dump: &Dump, environment, options| {
        launched(dump, environment, options, "ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES")
    };
    let listed = Dump::case(15);
    assert_eq!(hip(&listed, "", ""), "|3,1,0,2");
    assert_eq!(listed.run("--export").stderr, "");
    let by_node = listed.each_line(|line| if line.contains("HIP_") { "" } else { line }.to_owned());
    assert_eq!(hip(&by_node, "", ""), "|3,1,0,2");
    // HIP's 1 and 3 are the tool's 1 and 0.
    assert_eq!(hip(&listed, "ROCR_VISIBLE_DEVICES=1,3", "--local-rank 0"), "1,3|1");
    assert_eq!(hip(&listed, "HIP_VISIBLE_DEVICES=2,0", ""), "|0,2");
    let unlisted = Dump::case(16);
    assert_eq!(hip(&unlisted, "ROCR_VISIBLE_DEVICES=2,3", "--gpus 2,3 --local-rank 0"), "2,3|0");
    let slurm = "ROCR_VISIBLE_DEVICES=2,3 CUDA_VISIBLE_DEVICES=2,3";
    assert_eq!(
        launched(&unlisted, slurm, "--local-rank 1", "HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES"),
        "1|1"
    );
    for options in ["--export", "--export --local-rank 3", "--order"] {
        unlisted.run(options).fails(0, &["HIP may number the GPUs differently", "amd-smi list"]);
    }
}

#[test]
fn other_vendors_get_their_variables() {
    let (ascend, variable) = (Dump::case(17), "ASCEND_RT_VISIBLE_DEVICES");
    assert_eq!(launched(&ascend, "", "--local-rank 1", variable), "2");
    assert_eq!(launched(&ascend, "", "", variable), "0,1,2,3");
    ascend.run("--export").fails(0, &["only an ascending list", "0,2,1,3"]);
    let container = Dump("  NPU3 NPU5 CPU Affinity\nNPU3 X HCCS 8-15\nNPU5 HCCS X 0-7\n".into());
    assert_eq!(launched(&container, "", "--gpus 5", variable), "1");
    assert_eq!(
        launched(&Dump::case(18), "", "", "MACA_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES"),
        "0,2,1,3|0,2,1,3"
    );
}

#[test]
fn every_launchers_rank_is_found() {
    let gpu = |environment: &str, options| {
        exec(&Dump::case(1), environment, options, "printf %s $CUDA_VISIBLE_DEVICES")
    };
    for name in "LOCAL_RANK OMPI_COMM_WORLD_LOCAL_RANK MV2_COMM_WORLD_LOCAL_RANK MPI_LOCALRANKID \
        PALS_LOCAL_RANKID PMI_LOCAL_RANK FLUX_TASK_LOCAL_ID SLURM_LOCALID"
        .split(' ')
    {
        assert_eq!(gpu(&format!("SLURM_LOCALID=0 {name}=1"), "").ok(), "2", "{name}");
    }
    assert_eq!(gpu("LOCAL_RANK=1", "--local-rank 2").ok(), "1");
    assert_eq!(gpu("LOCAL_RANK=5 LOCAL_WORLD_SIZE=8", "").ok(), "2");
    assert_eq!(gpu("LOCAL_RANK=1", "--all-visible").ok(), "0,2,1,3");
    gpu("", "").fails(125, &["no launcher has set a local rank"]);
    gpu("LOCAL_RANK=one", "").fails(125, &["LOCAL_RANK is `one`"]);
    gpu("LOCAL_RANK=2", "--ranks 2").fails(125, &["does not fit"]);
}

#[test]
fn the_command_has_the_input_the_arguments_and_the_exit_code() {
    let ran = exec(&Dump::case(1), "LOCAL_RANK=0", "", "cat; exit 7");
    assert_eq!((ran.code, &*ran.stdout), (Some(7), "for the command"));
    let line = |words: &str| run(&mut shell(&format!("LOCAL_RANK=0 nvpairs {words}")));
    let dump = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/cube-mesh.topo");
    assert_eq!(line(&format!("{dump} --exec printf %s, -h --order -- x")).ok(), "-h,--order,--,x,");
    assert_eq!(line(&format!("{dump} --exec -- printf x")).ok(), "x");
    line(&format!("{dump} --exec /no/such/program")).fails(127, &["/no/such/program"]);
    line(&format!("{dump} --exec /")).fails(126, &["cannot run"]);
    for wrong in ["absent --exec true", "- --exec true", "--wrong --exec true", "--exec"] {
        line(wrong).fails(125, &[]);
    }
}

#[test]
fn the_plan_divides_cores_and_nics() {
    // CPUs that no machine which runs this test has, so that the dump alone counts.
    let far = |line: &str| {
        line.replace("0-15,32-47", "9000-9003,9032-9035")
            .replace("16-31,48-63", "9016-9019,9048-9051")
    };
    let dump = Dump::case(13).each_line(far);
    assert_eq!(
        dump.table("ranks --ranks 5", "local_rank gpu numa cpus nic"),
        [
            "0|0|0|9000,9032|mlx5_0",
            "1|1|0|9001,9033|mlx5_1",
            "2|2|1|9016-9017,9048-9049|mlx5_2",
            "3|3|1|9018-9019,9050-9051|mlx5_3",
            "4|0|0|9002-9003,9034-9035|mlx5_0"
        ]
    );
    assert_eq!(Dump::case(25).table("ranks", "nic"), ["mlx5_0", "mlx5_1", "mlx5_0", "mlx5_1"]);
    let script = dump.print("--export --local-rank 3");
    assert!(
        script.contains("='9018-9019,9050-9051'") && script.contains("--cpunodebind=1 --membind=1")
    );
    assert_eq!(
        dump.run_with(&[("CUDA", "3")], "-t ranks").ok(),
        "0\t3\t1\t9016-9019,9048-9051\tmlx5_3\t-\n"
    );
    dump.run_with(&[("CUDA", "")], "-t all").fails(0, &["the ranks table is empty"]);
    let ran = exec(&dump, "LOCAL_RANK=0", "", "echo ran");
    ran.fails(0, &["cannot bind CPUs and memory"]);
    assert_eq!(ran.stdout, "ran\n");
}

#[cfg(target_os = "linux")]
mod real_masks {
    use super::*;

    const MASK: &str = "$(sed -n 's/^Cpus_allowed_list:\\s*//p' /proc/self/status)";

    /// The first and the last CPU that we may use, and two GPUs that have one each, crosswise.
    fn two_gpus() -> (String, String, Dump) {
        let mask = run(&mut shell(&format!("printf %s {MASK}"))).ok();
        let cpus = Vec::from_iter(mask.split([',', '-']));
        let (first, last) = (cpus[0].to_owned(), cpus[cpus.len() - 1].to_owned());
        let dump = format!(
            "GPU0 GPU1 mlx9_0 mlx9_1 CPU Affinity\nGPU0 X NV4 SYS PIX {last}\nGPU1 NV4 X PIX SYS {first}\n\
             mlx9_0 SYS PIX X SYS\nmlx9_1 PIX SYS SYS X\n"
        );
        (first, last, Dump(dump))
    }

    #[test]
    fn a_rank_is_bound_within_its_launchers_mask() {
        let (first, last, dump) = two_gpus();
        let mask = |before: &str| exec(&dump, before, "", &format!("printf %s {MASK}")).ok();
        assert_eq!([mask("LOCAL_RANK=0"), mask("LOCAL_RANK=1")], [&*last, &*first]);
        assert_eq!(mask(&format!("LOCAL_RANK=0 taskset -c {first}")), first);
    }

    #[test]
    fn memory_is_bound_or_the_refusal_is_told() {
        let (first, ..) = two_gpus();
        let dump = |node| Dump(format!("GPU0 CPU Affinity NUMA Affinity\nGPU0 X {first} {node}\n"));
        let policy = |node, options| {
            exec(&dump(node), "LOCAL_RANK=0", options, "head -1 /proc/self/numa_maps; true")
        };
        // Containers may forbid the call.
        let ran = policy(0, "");
        assert_ne!(
            ran.stdout.contains(" bind:0 "),
            ran.stderr.contains("cannot bind memory"),
            "{ran:?}"
        );
        assert!(!policy(0, "--no-membind").ok().contains(" bind:"));
        policy(999, "").fails(0, &["cannot bind memory to NUMA node 999"]);
    }

    #[test]
    #[ignore = "needs Open MPI"]
    fn peer_ranks_under_mpirun_get_their_variables_and_masks() {
        let (first, last, dump) = two_gpus();
        let script =
            format!("echo $OMPI_COMM_WORLD_RANK $CUDA_VISIBLE_DEVICES $UCX_NET_DEVICES {MASK}");
        let ran = exec(&dump, &format!("{MPIRUN} --bind-to none -np 3"), "", &script).ok();
        let mut ranks = Vec::from_iter(ran.lines());
        ranks.sort_unstable();
        assert_eq!(
            ranks,
            [
                format!("0 0 mlx9_1:1 {last}"),
                format!("1 1 mlx9_0:1 {first}"),
                format!("2 0 mlx9_1:1 {last}")
            ]
        );
    }
}

/// Concurrent runs race to make their session folder, so each needs a working directory of its own.
const MPIRUN: &str =
    "TMPDIR=$PWD mpirun --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo";

#[test]
#[ignore = "needs Open MPI"]
fn peer_dumps_that_mpirun_tears_pass_the_fleet_check() {
    let line = format!("{MPIRUN} --tag-output -np 4 cat \"$DUMP\" | nvpairs -t fleet --check");
    let dump = crate::support::case("topo/03_sixteen_gpus.txt");
    let folder = tempfile::tempdir().unwrap();
    for _ in 0..8 {
        assert_eq!(
            run(shell(&line).env("DUMP", &dump).current_dir(&folder)).ok(),
            "0\t4\t0,1,2,3\t16\t8\t120\t-\n"
        );
    }
}
