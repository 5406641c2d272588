//! The layouts of each release and launcher, as the vendors' format strings give them.

use super::Log;
use super::job::Job;
use crate::support::{run, shell, tool};

/// INFO records of one process.
fn records(messages: &[&str]) -> Log {
    Log(messages
        .iter()
        .flat_map(|message| format!("n1:7:7 [0] NCCL INFO {message}\n").into_bytes())
        .collect())
}

#[test]
fn any_prefix_gives_the_result_of_the_bare_log() {
    let bare = Log::case("healthy-single-node");
    let text = String::from_utf8(bare.0.clone()).unwrap();
    let wrappers: [fn(&str) -> String; 9] = [
        |line| format!("[1,0]<stdout>:{line}"),
        |line| format!("Fri Dec 25 05:26:06 2026[1,0]<stdout>:{line}"),
        |line| format!("  3: {line}"),
        |line| format!("[3] {line}"),
        |line| format!("[default0]:{line}"),
        |line| format!("\x1b[36m(Outer pid=1)\x1b[0m (Worker pid=626, ip=10.0.0.1) {line}"),
        |line| format!("[pod/a/b] 2026-02-01T08:00:00.123456789Z {line}"),
        |line| format!("job 17   {line}"),
        |line| serde_json::json!({"log": format!("{line}\n"), "stream": "stdout"}).to_string(),
    ];
    for wrap in wrappers {
        let wrapped: String = text.lines().map(|line| wrap(line) + "\n").collect();
        assert_eq!(Log(wrapped.into_bytes()).all(), bare.all(), "{}", wrap("x"));
    }
}

#[test]
fn text_glued_to_a_host_makes_no_host() {
    let mut job = Job::new(4, 2);
    job.all_call(&[("AllReduce", 8); 6]);
    for (rank, line, text) in
        [(0, 0, "Loading..."), (1, 3, "done"), (2, 9, "  12.5    0"), (3, 10, "\r 50%|##| 1/2 ")]
    {
        job.lines[rank][line].insert_str(0, text);
    }
    assert_eq!(job.log().stats("hosts processes calls damaged_records"), [2, 4, 24, 0]);
    assert_eq!(
        job.log().table("ranks", "host calls"),
        ["node000|6", "node000|6", "node001|6", "node001|6"]
    );
}

#[test]
fn real_hosts_stay_apart_when_one_name_ends_with_another() {
    let mut job = Job::new(2, 1);
    job.all_call(&[("AllReduce", 8); 2]);
    job.rewrite([1], "node001", "gpunode000");
    assert_eq!(job.log().table("ranks", "host pid calls"), ["node000|4100|2", "gpunode000|4100|2"]);
}

#[test]
fn a_value_cut_by_the_application_is_no_value() {
    let mut job = Job::new(4, 2);
    job.rewrite([1], "to Ring", "to RiEpoch 1 done\nng");
    let log = Log(job.ranks().flat_map(|rank| job.text_of(rank).into_bytes()).collect());
    assert_eq!(log.table("env", "name value")[..], ["NCCL_ALGO|Ring", "NCCL_NET_GDR_LEVEL|PHB"]);
    assert_eq!(log.stats("damaged_records"), [1]);
}

#[test]
fn redacted_records_count_without_a_host() {
    let log = Log(b"[0] NCCL INFO Using network IB\n[1] NCCL INFO Using network IB\n".to_vec());
    assert_eq!(log.stats("records hosts damaged_records"), [2, 0, 0]);
    assert_eq!(log.table("system", "name value hosts"), ["network|IB|-"]);
}

#[test]
fn settings_in_every_wording() {
    let log = records(&[
        "NCCL_A set by environment to -1.",
        "NCCL_B set by environment to ends with a dot.",
        "NCCL_COLLNET_ENABLE set by environment to yes.",
        "NCCL_IB_HCA set to =mlx5_0:1",
        "Comm config minCTAs reset to NCCL_MIN_CTAS=4",
        "NET/Plugin: Plugin name set by env to libx.so",
        "Invalid value x for RCCL_Z, using default 0.",
        "P2P Chunksize set to 131072",
        "Comm config Blocking set to 1",
    ]);
    let want = [
        "NCCL_A|-1",
        "NCCL_B|ends with a dot.",
        "NCCL_COLLNET_ENABLE|yes",
        "NCCL_IB_HCA|=mlx5_0:1",
        "NCCL_MIN_CTAS|4",
        "NCCL_NET_PLUGIN|libx.so",
        "RCCL_Z|x (invalid)",
    ];
    assert_eq!(log.table("env", "name value"), want);
}

#[test]
fn transports_of_every_release() {
    let log = records(&[
        "Ring 00 : 3 -> 0 [receive] via NET/IB/0",
        "Ring 00 : 0[0] -> 1[1] via direct shared memory",
        "Channel 00 : 0[1a000] -> 2[1b000] via SHM/CE/direct",
        "Channel 01/1 : 0[0] -> 4[4] via P2P/indirect/2[2]",
        "Channel 03/0 : 0[d000] -> 5[3000] [send] via NET/AWS Libfabric/2(1)/GDRDMA(PCI)/Shared comm 0x1 nRanks 16",
        "CollNet 00/0 : 0 [send] via COLLNET/SHARP/1/GDRDMA",
    ]);
    let want = [
        "COLLNET/SHARP|yes|1",
        "NET/AWS Libfabric|yes|1",
        "NET/IB|no|1",
        "P2P/indirect|-|1",
        "SHM|-|2",
    ];
    assert_eq!(log.table("transports", "transport gdr records"), want);
}

#[test]
fn tuning_and_transfers_of_every_release() {
    let log = records(&[
        "AllReduce: 4096 Bytes -> Algo 4 proto 1 time 7.250000",
        "AllGather: 64 Bytes -> Algo PAT proto SIMPLE channel{Lo..Hi}={2..5}",
        "AllReduce [Symmetric]: 8 Bytes -> Kernel AllReduce_AGxLL_R nchannels 4 nthreads 512",
        "AlltoAll [Copy Engine]: 16 Bytes -> cudaMemcpy",
        "chunksize 8 algorithm Ring nchannels 2 protocol LL128 nsteps 3 nbytes 64",
        "p2p : rank 0 x send rank 1 y recv rank 7 p2pnChannelsPerPeer 2 p2pnChannels 4 nChannelsMax 8 protocol Simple",
    ]);
    let want = [
        "AllGather|64|PAT|SIMPLE|4",
        "AllReduce|8|SYMMETRIC|AllReduce_AGxLL_R|4",
        "AllReduce|4096|NVLS|LL128|-",
        "AlltoAll|16|COPY_ENGINE|-|-",
    ];
    assert_eq!(log.table("tuning", "op bytes algorithm protocol channels"), want);
    assert_eq!(
        log.table("transfers", "protocol nbytes algorithm nchannels nsteps chunksize nloops"),
        ["LL128|64|Ring|2|3|8|-"]
    );
    assert_eq!(
        log.table("p2p", "rank send recv protocol channels_per_peer channels max_channels"),
        ["0|1|7|Simple|2|4|8"]
    );
}

#[test]
fn adapters_distances_and_the_lines_of_forks() {
    let log = records(&[
        "NET/IB : Using [0]mlx5_0:1/RoCE [1]mlx5_1:1/IB [RO]; OOB eth0:10.0.0.1<0>",
        "NET/IB : GPU Direct RDMA Enabled for HCA 0 'mlx5_0'",
        "NET/IB : GPU Direct RDMA Disabled for HCA 1 'mlx5_1'",
        "GPU Direct RDMA Enabled for GPU 3000 / HCA 0 (distance 4 <= 7), read 1",
        "GPU Direct RDMA Disabled for GPU 4000 / HCA 0 (distance 8 > 7)",
        "XDP is disabled",
        "enable pcie mem channel connIndex 1 collXhclNum 2 p2pXhclNum 3",
        "Loading topology mapping file /etc/map.xml",
        "skip topology mapping group: g1, no match",
    ]);
    let want = [
        "0|mlx5_0|RoCE|yes|3000|4|7|read",
        "0|mlx5_0|RoCE|no|4000|8|7|-",
        "1|mlx5_1|IB|no|-|-|-|-",
    ];
    assert_eq!(log.table("nics", "nic name link gdr gpu distance max_distance access"), want);
    let want = [
        "pcie_mem_channel|enabled connIndex=1 collXhclNum=2 p2pXhclNum=3",
        "topo_mapping_file|/etc/map.xml",
        "topo_mapping_skipped|g1",
        "xdp|disabled",
    ];
    assert_eq!(log.table("system", "name value"), want);
}

/// As NCCL 2.7 prints it: no line names the communicator until its init is over.
fn old_job() -> Log {
    let trees = [
        "1/2/-1->0->-1|-1->0->1/2/-1",
        "-1/-1/-1->1->0|0->1->-1/-1/-1",
        "-1/-1/-1->2->0|0->2->-1/-1/-1",
    ];
    let lines = [(0, 2), (1, 0), (2, 1)].map(|(rank, next)| {
        let head = format!("a-b:{rank}:9 [{rank}] NCCL INFO ");
        format!(
            "{head}Trees [0] {}\n{head}Ring 0 : {} -> {rank} -> {next}\n\
             {head}Channel 00 : {rank}[{rank}a000] -> {next}[{next}a000] via P2P/IPC\n\
             {head}comm 0x1 rank {rank} nranks 3 cudaDev {rank} busId {rank}a000 - Init COMPLETE\n",
            trees[rank],
            (rank + 1) % 3,
        )
    });
    Log(lines.concat().into_bytes())
}

#[test]
fn rings_and_trees_are_put_together() {
    assert_eq!(
        old_job().table("rings", "comm kind order complete"),
        ["0|ring|0 2 1|yes", "0|tree|0(1,2)|yes"]
    );
    assert_eq!(old_job().table("links", "comm src_gpu dst_gpu"), ["0|0|2", "0|1|0", "0|2|1"]);
    assert_eq!(old_job().table("comms", "nranks seen joined_by"), ["3|3|size"]);
}

#[test]
fn dot_draws_each_edge_with_its_transport() {
    let dot = run(tool("rcclsum").arg("--dot").write_stdin(old_job().0)).ok();
    assert!(
        dot.contains("n0_0 -> n0_2 [label=\"P2P/IPC\"")
            && dot.contains("label=\"comm 0: tree, channel 0\""),
        "{dot}"
    );
    assert_eq!(dot.matches(" -> ").count(), 5);
}

#[test]
#[ignore = "needs Graphviz"]
fn peer_graphviz_accepts_the_picture() {
    let svg = run(shell("rcclsum --dot | dot -Tsvg").write_stdin(old_job().0)).ok();
    assert_eq!(svg.matches("class=\"edge\"").count(), 5);
}

#[test]
fn a_pointer_may_be_used_again_for_another_communicator() {
    let (mut first, mut second) = (Job::new(2, 2), Job::new(2, 2));
    first.all_call(&[("AllReduce", 1); 2]);
    first.ranks().for_each(|rank| first.lifecycle(rank, "Destroy COMPLETE"));
    second.all_call(&[("AllGather", 1)]);
    let log = Log([first.log().0, second.log().0].concat());
    assert_eq!(log.table("comms", "seen state collectives"), ["2|destroyed|2", "2|complete|1"]);
}

#[test]
fn hosts_keeps_only_those_named() {
    let mut job = Job::new(8, 2);
    job.all_call(&[("AllReduce", 8)]);
    let only = |hosts: &str, table: &str| {
        run(tool("rcclsum").args(["--hosts", hosts, "-t", table]).write_stdin(job.log().0))
    };
    let stats = only("node[001-002]", "stats").ok();
    assert!(stats.contains("hosts\t2\n") && stats.contains("calls\t4\n"), "{stats}");
    assert_eq!(only("node003.example.org", "events").ok().lines().count(), 18);
    only("gpu1", "stats").fails(2, &["node[000-003]"]);
    only("node[1-", "stats").fails(2, &["not closed"]);
}

#[test]
fn a_link_without_init_lines_gives_both_gpus_as_it_prints_them() {
    let line = "n1:100:100 [0] NCCL INFO Channel 00 : 0[4] -> 1[5] via SHM/direct/direct\n";
    let mut rcclsum = crate::support::tool("rcclsum");
    let ran =
        crate::support::run(rcclsum.args(["-Ht", "links", "--hosts", "n1,n7"]).write_stdin(line));
    ran.fails(0, &["no record is from n7"]);
    assert_eq!(crate::support::columns(&ran.stdout, "src_gpu dst_gpu"), ["4|5"]);
}
