//! Small logs shaped like public bug reports. The expected values are model-labelled.

use super::Log;

#[test]
fn socket_fallback() {
    let log = Log::case("socket-fallback");
    assert_eq!(log.stats("hosts processes comms"), [2, 4, 1]);
    assert_eq!(log.table("comms", "nranks seen state hosts"), ["4|4|complete|gpu-a,gpu-b"]);
    assert_eq!(log.table("system", "name value processes")[0], "nccl_version|2.25.1+cuda12.8|4");
    assert_eq!(
        log.table("transports", "transport gdr records"),
        ["NET/Socket|no|4", "P2P/CUMEM|-|2"]
    );
    assert_eq!(log.table("env", "name value"), ["NCCL_IB_DISABLE|0", "NCCL_IB_HCA|mlx5"]);
    assert_eq!(
        log.table("links", "src_rank src_host src_gpu dst_rank dst_host dst_gpu transport records"),
        [
            "0|gpu-a|0|1|gpu-a|1|P2P/CUMEM|1",
            "1|gpu-a|1|2|gpu-b|0|NET/Socket|2",
            "2|gpu-b|0|3|gpu-b|1|P2P/CUMEM|1",
            "3|gpu-b|1|0|gpu-a|0|NET/Socket|2",
        ]
    );
}

#[test]
fn healthy_single_node() {
    let log = Log::case("healthy-single-node");
    let system = log.table("system", "name value hosts processes");
    for row in [
        "rccl_version|2.27.7-HEAD:aaa1111",
        "hip_version|7.1.25424-0a1b2c3d4e",
        "rocm_version|7.1.0.0-20-0a1b2c3d4e",
        "library_path|/opt/rocm/lib/librccl.so.1",
        "kernel|6.8.0-60-generic",
        "rocr_version|1.18",
        "dmabuf|disabled",
        "gdrcopy|disabled",
    ] {
        assert!(system.contains(&format!("{row}|amd1|2")), "{row} in {system:?}");
    }
    assert!(log.table("env", "name").is_empty());
    assert_eq!(
        log.table("graph", "pattern channels type processes"),
        ["4|4|XGMI/PIX|2", "1|4|XGMI/PIX|2"]
    );
    assert_eq!(
        log.table("calls", "op datatype redop bytes records operations total_bytes"),
        ["AllReduce|float32|sum|1024|6|3|6144"]
    );
    assert_eq!(
        log.table("ranks", "pid calls last_op_count state"),
        ["4100|3|11|aborted", "4101|3|11|aborted"]
    );
}

#[test]
fn ranks_disagree() {
    let log = Log::case("ranks-disagree");
    assert_eq!(
        log.table("system", "name value hosts")[..4],
        [
            "nccl_version|2.22.3+cuda12.6|n08",
            "nccl_version|2.23.4+cuda12.6|n07",
            "network|IB|n07",
            "network|Socket|n08"
        ]
    );
    assert_eq!(
        log.table("env", "name value hosts"),
        [
            "NCCL_CROSS_NIC|1|n[07-08]",
            "NCCL_PROTO|Simple|n07",
            "NCCL_SOCKET_IFNAME|eno1|n08",
            "NCCL_SOCKET_IFNAME|eth0|n07"
        ]
    );
    assert_eq!(
        log.table("errors", "role hosts ranks line"),
        ["cause|n08|1|15", "follower|n07|0|18"]
    );
    assert_eq!(log.table("ranks", "state"), ["started", "started"]);
}

#[test]
fn one_rank_behind() {
    let log = Log::case("one-rank-behind");
    assert_eq!(log.stats("calls call_bytes"), [15, 132_108]);
    assert_eq!(
        log.table("ranks", "rank host pid calls"),
        ["0|w0|4100|4", "1|w0|4101|4", "2|w1|4200|3", "3|w1|4201|4"]
    );
    assert_eq!(log.table("ranks", "last_call")[0], "AllReduce of 1 float32 (sum)");
}

#[test]
fn opcount_zero_mismatch() {
    let log = Log::case("opcount-zero-mismatch");
    assert_eq!(log.stats("calls call_bytes"), [12, 12_288]);
    assert_eq!(
        log.table("calls", "op datatype count records"),
        ["AllReduce|bfloat16|512|11", "AllGather|bfloat16|512|1"]
    );
    assert_eq!(log.table("ranks", "calls"), ["3"; 4]);
}

#[test]
fn ib_retry_exceeded() {
    let log = Log::case("ib-retry-exceeded");
    assert_eq!(log.stats("warnings"), [3]);
    assert_eq!(
        log.table("errors", "role hosts ranks time result"),
        [
            "cause|r2|1|2026-03-04 10:00:02|6 (remote error)",
            "follower|r2|1|2026-03-04 10:00:02|-",
            "follower|r1|0|2026-03-04 10:00:09|6 (remote error)",
        ]
    );
    assert!(log.table("errors", "message")[0].contains("status=12"));
}

#[test]
fn shm_full() {
    let log = Log::case("shm-full-2.30");
    assert_eq!(log.stats("records hosts processes warnings"), [8, 1, 2, 2]);
    assert_eq!(log.table("errors", "hosts ranks source")[0], "pod-x|1|misc/shmutils.cc:88");
    assert_eq!(log.table("events", "kind").iter().filter(|kind| *kind == "backtrace").count(), 2);
    assert_eq!(log.table("ranks", "state"), ["started", "started"]);
}

#[test]
fn torn_and_glued() {
    let log = Log::case("torn-and-glued");
    assert_eq!(log.stats("hosts processes records damaged_records"), [1, 2, 8, 2]);
    assert_eq!(
        log.table("env", "name value hosts"),
        ["NCCL_CROSS_NIC|2|cn11", "NCCL_NET_GDR_LEVEL|PHB|cn11"]
    );
    assert_eq!(log.table("calls", "op count bytes records"), ["AllReduce|1048576|2097152|3"]);
    assert_eq!(log.table("events", "host"), ["cn11"; 8]);
}

#[test]
fn ray_dedup() {
    let log = Log::case("ray-dedup");
    assert_eq!(log.table("system", "name value"), ["nccl_version|2.21.5+cuda12.4"]);
    assert_eq!(log.table("env", "name value"), ["NCCL_BUFFSIZE|8388608", "NCCL_NET|AWS Libfabric"]);
    assert_eq!(log.table("comms", "nranks seen"), ["8|2"]);
}

#[test]
fn sizes_and_types() {
    let log = Log::case("sizes-and-types");
    assert_eq!(log.stats("calls call_bytes"), [12, 12_000_002_386]);
    assert_eq!(
        log.table("calls", "op datatype redop nranks bytes buffer_bytes"),
        [
            "ReduceScatter|bfloat16|avg|2|6000000000|12000000000",
            "AllGather|fp8e4m3|-|2|1000|2000",
            "Recv|int64|-|2|80|80",
            "Send|int64|-|2|80|80",
            "mscclFuncAllReduce|float16|max|2|32|32",
            "AllReduce|uint8|sum|1|1|1",
        ]
    );
    assert_eq!(
        log.table("tuning", "op bytes algorithm protocol"),
        ["-|2000|RING|LL", "-|12000000000|RING|SIMPLE"]
    );
    assert_eq!(log.table("system", "name value")[0], "rccl_version|2.20.5+hip6.2");
    let replay = log.table("replay", "command count");
    for row in [
        "./build/all_gather_perf -d fp8_e4m3 -b 2000 -e 2000 -g 2|1",
        "./build/reduce_scatter_perf -d bfloat16 -b 12000000000 -e 12000000000 -o avg -g 2|1",
        "./build/all_reduce_perf -d half -b 32 -e 32 -o max -g 2|1",
        "./build/sendrecv_perf -d int64 -b 80 -e 80 -g 2|2",
    ] {
        assert!(replay.contains(&row.to_owned()), "{row} in {replay:?}");
    }
    assert!(
        log.table("sizes", "op bytes calls total_bytes")
            .contains(&"AllGather|512|2|2000".to_owned())
    );
}

#[test]
fn transfer_lines() {
    let log = Log::case("transfer-lines");
    assert_eq!(
        log.table("graph", "pattern bandwidth"),
        ["4|24.000000/24.000000", "3|24.000000/24.000000"]
    );
    assert_eq!(
        log.table("transfers", "nbytes protocol algorithm nchannels chunksize records"),
        ["900|LL|Tree|1|32768|1", "4096|LL|-|1|32768|1", "16777216|Simple|-|4|2097152|2"]
    );
    assert_eq!(log.stats("calls"), [0]);
}

#[test]
fn split_comms() {
    let log = Log::case("split-comms");
    assert_eq!(log.stats("comms calls call_bytes"), [3, 10, 6400]);
    assert_eq!(
        log.table("comms", "nranks parent color world_ranks collectives"),
        ["4|-|-|0-3|0", "2|0|111|0,2|2", "2|0|222|1,3|3"]
    );
    assert_eq!(log.table("calls", "bytes operations"), ["800|3", "400|2"]);
}
