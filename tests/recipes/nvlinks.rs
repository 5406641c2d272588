//! `examples/unused-nvlinks.sh`.

use super::Examples;
use crate::support::{Ran, corpus};

/// Of four GPUs, the one with each number is linked to `PARTNERS[number]` alone.
const PARTNERS: [usize; 4] = [1, 0, 3, 2];
const CROSSED: [usize; 4] = [2, 3, 0, 1];

fn dump(prefix: &str, partners: [usize; 4]) -> String {
    let mut text = format!("{prefix}\tGPU0\tGPU1\tGPU2\tGPU3\tCPU Affinity\n");
    for (gpu, partner) in partners.into_iter().enumerate() {
        let mut paths = ["SYS"; 4];
        (paths[gpu], paths[partner]) = (" X ", "NV4");
        text += &format!("{prefix}GPU{gpu}\t{}\t0-15\n", paths.join("\t"));
    }
    text
}

/// A communicator whose ranks use `gpus` in that order, as under CUDA_VISIBLE_DEVICES.
/// Each of `links` is a sender's rank, a receiver's rank and a transport.
fn log(host: &str, gpus: &[usize], links: &[(usize, usize, &str)]) -> String {
    let (size, id) = (gpus.len(), host.as_bytes().last().unwrap());
    let mut text = String::new();
    for (rank, gpu) in gpus.iter().enumerate() {
        let head = format!("{host}:10{rank}:10{rank} [{rank}] NCCL INFO");
        let init = format!(
            "{head} comm 0x55e1a4000000 rank {rank} nranks {size} cudaDev {rank} nvmlDev {gpu} \
             busId {}1000 commId 0x7c1d52e09b3a64{id:x} - Init",
            gpu + 1
        );
        text += &format!("{init} START\n");
        for (_, to, via) in links.iter().filter(|link| link.0 == rank) {
            text +=
                &format!("{head} Channel 00 : {rank}[{gpu}] -> {to}[{}] via {via}\n", gpus[*to]);
        }
        text += &format!("{init} COMPLETE\n");
    }
    text
}

const SHM: &str = "SHM/direct/direct";

fn unused(dump: &str, log: &str) -> Ran {
    let examples = Examples::new();
    examples.write("a dump", dump);
    examples.write("a log", log);
    examples.run("./unused-nvlinks.sh 'a dump' 'a log'")
}

#[track_caller]
fn assert_found(ran: &Ran, rows: &str) {
    assert_eq!((ran.code, &*ran.stdout, &*ran.stderr), (Some(1), rows, ""));
}

#[test]
fn each_host_is_held_to_its_own_dump_and_either_direction_counts_once() {
    let dumps = dump("n1.example.org: ", PARTNERS) + &dump("n2: ", CROSSED);
    let links = [(0, 1, SHM), (1, 0, SHM), (2, 0, SHM), (3, 2, SHM), (1, 3, "P2P/IPC")];
    let logs = log("n1", &[0, 1, 2, 3], &links) + &log("n2", &[0, 1, 2, 3], &links);
    assert_found(&unused(&dumps, &logs), "n1\t0\t1\tNV4\nn1\t2\t3\tNV4\nn2\t0\t2\tNV4\n");
}

#[test]
fn visible_devices_do_not_change_the_numbers() {
    let log = log("n1", &[3, 1, 0], &[(0, 1, SHM), (1, 2, SHM)]);
    assert_found(&unused(&dump("", PARTNERS), &log), "n1\t0\t1\tNV4\n");
    assert_found(&unused(&dump("", CROSSED), &log), "n1\t1\t3\tNV4\n");
}

#[test]
fn what_cannot_be_judged_never_passes() {
    let (one_box, pair) = (dump("", PARTNERS), log("n1", &[0, 1], &[(0, 1, SHM)]));
    let without = |text: &str| -> String {
        pair.split_inclusive('\n').filter(|line| !line.contains(text)).collect()
    };
    for (dump, log, why) in [
        (dump("0: ", PARTNERS), pair.clone(), "n1 is left out: the dump has no such host"),
        (dump("n1: ", PARTNERS) + &dump("n1: ", CROSSED), pair.clone(), "several dumps"),
        (one_box.clone(), pair.replace("nvmlDev 1", "nvmlDev 0"), "number the GPUs differently"),
        (one_box.clone(), log("n1", &[0, 5], &[(0, 1, SHM)]), "GPUs 0 and 5 of the log"),
        (one_box.clone(), without("rank 0"), "lacks the init lines"),
        (one_box.clone(), without("via"), "shows no links"),
        (one_box, "no records\n".into(), "rcclsum: "),
        ("no matrix\n".into(), pair.clone(), "nvpairs: "),
    ] {
        let ran = unused(&dump, &log);
        ran.fails(2, &[why]);
        assert_eq!(ran.stdout, "", "{why}");
    }
}

#[test]
fn cuda_numbers_are_answered_with_a_doubt() {
    let log =
        log("n1", &[0, 1], &[(0, 1, SHM)]).replace(" nvmlDev 0", "").replace(" nvmlDev 1", "");
    let ran = unused(&dump("", PARTNERS), &log);
    ran.fails(2, &["no nvmlDev"]);
    assert_eq!(ran.stdout, "n1\t0\t1\tNV4\n");
}

#[test]
#[ignore = "needs the corpus"]
fn corpus_logs_are_joined_with_real_dumps() {
    let examples = Examples::new();
    let unused = |dump: &str, log: &str, edit: &str| {
        let (dump, log) = (corpus("topo").join(dump), corpus("rccl").join(log));
        let (dump, log) = (dump.display(), log.display());
        examples
            .run(&format!("LC_ALL=C sed '{edit}' '{log}' > log; ./unused-nvlinks.sh '{dump}' log"))
    };
    // The only real log with shared memory has it from GPU 1 to GPU 0 alone.
    let torn = "nccl-shared-debug-file-torn.log";
    assert_found(&unused("nv2_2gpu_spaces.txt", torn, ""), "node01\t0\t1\tNV2\n");
    assert_eq!(unused("pcie_8gpu_all_sys.txt", torn, "").ok(), "");

    let (mesh, two_hosts) = ("dgx1_v100_cube_mesh.txt", "nccl-2.20.5-2node-no-gdr.log");
    assert_eq!(unused(mesh, two_hosts, "").ok(), "");
    let one_link = format!(r"/^node02.*\[3\] -> .\[0\] via P2P/s,P2P.*,{SHM},");
    assert_found(&unused(mesh, two_hosts, &one_link), "node02\t0\t3\tNV2\n");

    // Every rank of this job saw one GPU, and called it 0.
    let renumbered = unused(mesh, "rccl-2.20.5-2node-libfabric.log", &format!("s,P2P/IPC,{SHM},"));
    renumbered.fails(2, &["node01 is left out", "node02 is left out"]);
}
