//! Each diagnosis where it must fire, and where it must not.

use super::Log;
use super::job::{Job, timeout_line};

const REDUCE: (&str, u64) = ("AllReduce", 8);
const NONE: [&str; 0] = [];

/// Four hosts with two ranks each, after three collectives.
fn running() -> Job {
    let mut job = Job::new(8, 2);
    job.all_call(&[REDUCE; 3]);
    job
}

/// The same, with no init ended yet.
fn starting() -> Job {
    let mut job = Job::new(8, 2);
    job.ranks().for_each(|rank| job.stop_at(rank, "Channel"));
    job
}

fn after_warning(mut job: Job, rank: usize, message: &str) -> Log {
    job.warn(rank, message);
    job.log()
}

fn completion(peer: &str, status: &str) -> String {
    format!(
        "NET/IB : Got completion from peer {peer}<40112> with {status}, opcode 0, len 0, vendor err 129"
    )
}

fn lines(lines: impl IntoIterator<Item = String>) -> Log {
    Log(lines.into_iter().flat_map(|line| (line + "\n").into_bytes()).collect())
}

#[test]
fn a_healthy_job_has_no_finding() {
    assert_eq!(running().log().table("findings", "code"), NONE);
}

#[test]
fn first_error_goes_by_time_even_if_some_warning_has_none() {
    let mut job = running();
    job.warn_at(1, "[2026-03-04 10:00:09] ", "later trouble");
    job.warn_at(2, "[2026-03-04 10:00:01] ", "Socket recv failed while polling for opId=0x1");
    job.warn_at(6, "[2026-03-04 10:00:02] ", "earlier trouble");
    assert_eq!(job.log().found("first-error"), ["error|node003|6"]);
    job.warn(7, "trouble at no known time");
    assert_eq!(job.log().found("first-error"), ["error|node003|6"]);
}

#[test]
fn an_unknown_warning_that_the_job_survived_is_a_note() {
    let mut job = running();
    job.warn(3, "something new");
    job.all_call(&[REDUCE]);
    assert_eq!(job.log().found("first-error"), ["note|-|-"]);
}

#[test]
fn followers_alone_point_at_the_silent_peer() {
    let log = after_warning(
        running(),
        0,
        "socketProgress: Connection closed by remote peer node002.example.org<5>",
    );
    assert_eq!(log.found("first-error"), ["warning|node002|-"]);
}

#[test]
fn socket_fallback() {
    let mut job = running();
    job.rewrite(0..8, "NET/IB/0/GDRDMA", "NET/Socket/0");
    assert_eq!(job.log().found("socket-fallback"), ["warning|node[000-003]|1,3,5,7"]);
    job.info(4, "NET/IB : No device found.");
    assert_eq!(job.log().found("socket-fallback"), ["warning|node002|5"]);
    assert_eq!(job.log().found("gdr-off"), NONE);
    job.ranks().for_each(|rank| job.info(rank, "NCCL_IB_DISABLE set by environment to 1."));
    assert_eq!(job.log().found("socket-fallback"), ["note|node[000-003]|1,3,5,7"]);

    let mut one_host = Job::new(4, 4);
    one_host.rewrite(0..4, "via P2P/IPC", "[send] via NET/Socket/0");
    assert_eq!(one_host.log().table("findings", "code"), NONE);
    let mut unused = running();
    unused.rewrite(0..8, "network IB", "network Socket");
    assert_eq!(unused.log().table("findings", "code"), NONE);
}

/// All but rank 5 go on to a fourth collective.
fn one_behind(times_out: bool) -> Job {
    let mut job = running();
    for rank in (0..8).filter(|&rank| rank != 5) {
        job.call(rank, REDUCE);
        if times_out {
            job.time_out(rank, 4);
        }
    }
    job
}

#[test]
fn rank_behind_needs_a_whole_log_of_a_job_that_stopped() {
    assert_eq!(one_behind(true).log().found("rank-behind"), ["error|node002|5"]);
    let weaken: [fn(&mut Job); 4] = [
        |job| *job = one_behind(false),
        |job| job.lines[..4].iter_mut().for_each(Vec::clear),
        |job| job.rewrite([0], "network IB", "network IB [repeated 7x across cluster]"),
        |job| job.info(5, "AllReduce: opCount 0 sendbuff 0x7f1"),
    ];
    for (index, weaken) in weaken.into_iter().enumerate() {
        let mut job = one_behind(true);
        weaken(&mut job);
        assert_eq!(job.log().accused(), NONE, "{index}");
        assert!(job.log().found("log-incomplete").contains(&"note|-|-".to_owned()), "{index}");
    }
}

#[test]
fn a_rank_far_behind_is_suspected_without_a_timeout() {
    let mut job = one_behind(false);
    (0..8).filter(|&rank| rank != 5).for_each(|rank| job.call(rank, REDUCE));
    assert_eq!(job.log().found("rank-behind"), ["warning|node002|5"]);
}

#[test]
fn send_and_recv_do_not_count_as_collectives() {
    let mut job = running();
    (0..9).for_each(|_| (job.call(0, ("Send", 5)), job.call(1, ("Recv", 5))).0);
    job.all_call(&[REDUCE]);
    assert_eq!(job.log().table("findings", "code"), NONE);
}

#[test]
fn a_rank_that_waits_in_a_split_communicator_is_not_blamed_for_the_world() {
    let mut job = running();
    job.split_into_pairs();
    for rank in (0..8).filter(|&rank| rank != 5) {
        job.call_on(rank, 0x7000, 2, REDUCE);
        if rank != 4 {
            job.call(rank, REDUCE);
            job.time_out(rank, 4);
        }
    }
    assert_eq!(job.log().accused(), ["rank-behind|node002|5"]);
}

#[test]
fn the_watchdog_alone_names_the_silent_rank() {
    let timeouts =
        |ranks: &[usize]| lines(ranks.iter().map(|&rank| timeout_line(rank, 9, "ALLREDUCE", 8)));
    assert_eq!(timeouts(&[3, 0, 1, 3]).alarms(), ["rank-behind|-|2", "watchdog-timeout|-|-"]);
    assert_eq!(timeouts(&[0, 1, 2, 3]).alarms(), ["watchdog-timeout|-|-"]);
    // The first to time out ended the job; and the logs of two hosts out of three.
    assert_eq!(timeouts(&[0, 5]).accused(), NONE);
    assert_eq!(timeouts(&[4, 5, 6, 7, 8, 9, 10, 11]).accused(), NONE);
    assert_eq!(running().log().found("watchdog-timeout"), NONE);
}

#[test]
fn the_watchdog_names_a_rank_that_reports_less_work() {
    let told = "[rank2]:[E304 10:15:04.0 ProcessGroupNCCL.cpp:1753] [PG ID 0 PG GUID 0(default_pg) Rank 2] Received a dump \
        signal due to a collective timeout from rank 0. Last enqueued NCCL work: 8, last completed NCCL work: 8.";
    let log = |told: String| {
        lines([timeout_line(0, 9, "ALLREDUCE", 8), timeout_line(1, 9, "ALLREDUCE", 8), told])
    };
    assert_eq!(log(told.to_owned()).accused(), ["rank-behind|-|2"]);
    assert_eq!(log(told.replace("enqueued NCCL work: 8", "enqueued NCCL work: 9")).accused(), NONE);
}

#[test]
fn call_mismatch_from_the_watchdog() {
    let log = |op, odd_op, odd_size| {
        lines([
            timeout_line(1, 9, odd_op, odd_size),
            timeout_line(0, 9, op, 8),
            timeout_line(2, 9, op, 8),
        ])
    };
    assert_eq!(log("ALLREDUCE", "BROADCAST", 8).accused(), ["call-mismatch|-|1"]);
    assert_eq!(log("ALLREDUCE", "ALLREDUCE", 7).accused(), ["call-mismatch|-|1"]);
    assert_eq!(log("ALLTOALL_BASE", "ALLTOALL_BASE", 7).accused(), NONE);
}

#[test]
fn call_mismatch_blames_the_minority_even_if_it_prints_first() {
    let mut job = running();
    job.ranks().for_each(|rank| job.call(rank, if rank == 0 { ("AllReduce", 7) } else { REDUCE }));
    // Eight ranks have eleven lines each before it.
    assert_eq!(
        job.log().table("findings", "code hosts ranks line"),
        ["call-mismatch|node000|0|89"]
    );
    let truncated =
        "NET/Socket : peer 10.0.0.2<5> message truncated : receiving 64 bytes instead of 32";
    assert_eq!(after_warning(running(), 0, truncated).found("call-mismatch"), ["error|-|-"]);
}

#[test]
fn calls_may_differ_between_communicators_and_in_all_to_all() {
    let mut job = running();
    job.split_into_pairs();
    for rank in job.ranks() {
        job.call_on(rank, 0x7000, 2, ("AllReduce", rank as u64 / 2));
        job.call(rank, ("mscclFuncAllToAllv", rank as u64));
    }
    assert_eq!(job.log().table("findings", "code"), NONE);
    assert_eq!(job.log().stats("calls"), [40]);
}

#[test]
fn a_log_without_its_start_is_not_compared() {
    let mut job = Job::new(4, 4);
    job.all_call(&[("AllReduce", 1), ("AllGather", 2), ("Broadcast", 3)]);
    job.ranks().for_each(|rank| _ = job.lines[rank].drain(..if rank == 0 { 9 } else { 8 }));
    assert_eq!(job.log().table("findings", "severity code"), ["note|log-incomplete"]);
}

#[test]
fn ib_error_names_the_peer_or_the_host_that_lost_many() {
    for status in ["error 12", "status=12", "status=IBV_WC_RETRY_EXC_ERR(12)"] {
        assert_eq!(
            after_warning(running(), 0, &completion("10.0.0.3", status)).found("ib-error"),
            ["error|node002|-"]
        );
    }
    let mut job = running();
    ["10.0.0.2", "10.0.0.3"].iter().for_each(|peer| job.warn(0, &completion(peer, "error 12")));
    assert_eq!(job.log().found("ib-error"), ["error|node000|-"]);
    assert_eq!(
        after_warning(running(), 0, &completion("10.0.0.3", "error 5")).found("ib-error"),
        NONE
    );
}

#[test]
fn ib_status_4_is_the_fault_of_the_host_that_reports_it() {
    let log = after_warning(running(), 2, &completion("10.0.0.3", "error 4"));
    assert_eq!(log.found("ib-error"), ["error|node001|2"]);
    assert!(log.table("findings", "advice")[0].contains("ACS"));
    assert!(
        !after_warning(running(), 2, &completion("10.0.0.3", "error 41"))
            .table("findings", "advice")[1]
            .contains("ACS")
    );
}

#[test]
fn gdr_off() {
    let without = |ending: &str| {
        let mut job = running();
        job.rewrite([3], "/0/GDRDMA", ending);
        job
    };
    assert_eq!(without("/0").log().found("gdr-off"), ["warning|node001|3"]);
    assert_eq!(without("/0/GDR").log().found("gdr-off"), NONE);
    assert_eq!(without("/0node000:4100:4200 [0] NCCL INFO cut in").log().found("gdr-off"), NONE);
    let mut only_to_send = without("/0");
    only_to_send.info(2, "Channel 00/0 : 1[1] -> 2[0] [receive] via NET/IB/0/GDRDMA");
    assert_eq!(only_to_send.log().found("gdr-off"), ["note|node001|3"]);

    let mut job = running();
    job.info(0, "Disabled GDRCopy equivalent memory allocation on gfx906 due to GPU architecture");
    job.info(0, "GPU Direct RDMA Disabled for GPU 3000 / HCA 1 (distance 7 > 4)");
    assert_eq!(job.log().found("gdr-off"), NONE);
}

#[test]
fn version_and_network_mismatch_name_the_odd_hosts() {
    let mut job = running();
    job.rewrite([2, 3], "2.27.7", "2.26.2");
    job.rewrite([6, 7], "network IB", "network UCX");
    assert_eq!(
        job.log().alarms(),
        ["version-mismatch|node001|2-3", "network-mismatch|node003|6-7"]
    );

    let mut job = running();
    for rank in job.ranks() {
        job.info(rank, "RCCL version : 2.27.7-HEAD:0d2c4fd");
        job.lines[rank].last_mut().unwrap().push_str(if rank < 2 {
            "\nLibrccl path : /a"
        } else {
            "\nLibrccl path : /b"
        });
    }
    assert_eq!(job.log().found("version-mismatch"), ["warning|node000|0-1"]);
}

#[test]
fn two_jobs_in_one_file_may_differ() {
    let mut second = running();
    for (old, new) in [
        ("2.27.7", "2.26.2"),
        (":41", ":51"),
        ("0xabc123", "0xdef"),
        ("to Ring", "to Tree"),
        ("network IB", "network UCX"),
    ] {
        second.rewrite(0..8, old, new);
    }
    let both = Log([running().log().0, second.log().0].concat());
    assert_eq!(
        (both.stats("comms processes"), both.table("findings", "code").len()),
        (vec![2, 16], 0)
    );
}

#[test]
fn env_mismatch() {
    let mut job = running();
    job.rewrite([4, 5], "to Ring", "to Tree");
    assert_eq!(job.log().found("env-mismatch"), ["warning|node002|4-5"]);

    let mut job = running();
    for rank in job.ranks() {
        job.info(rank, &format!("NCCL_IB_HCA set to mlx5_{}", rank % 2));
        job.info(rank, &format!("NCCL_TOPO_FILE set by environment to /tmp/{rank}.xml"));
    }
    job.rewrite([4], "to Ring", "to Rinode000:4100:4200 [0] NCCL INFO cut in");
    assert_eq!(job.log().alarms(), NONE);
}

#[test]
fn wrong_interface() {
    let refused = "socketStartConnect: Connect to 10.0.0.3<4000> failed : No route to host";
    assert_eq!(after_warning(starting(), 0, refused).found("wrong-interface"), ["error|node002|-"]);
    let mut docker = starting();
    docker.rewrite([2, 3], "eth0", "docker0");
    assert_eq!(docker.log().found("wrong-interface"), ["warning|node001|2-3"]);

    let mut one_host = Job::new(4, 4);
    one_host.rewrite(0..4, "eth0", "lo");
    assert_eq!(after_warning(one_host, 0, refused).found("wrong-interface"), NONE);
    let mut retrying = starting();
    retrying.info(
        0,
        "socketPollConnect: connect to 10.0.0.3<4000> returned Connection refused, retrying (1/34)",
    );
    assert_eq!(retrying.log().found("wrong-interface"), NONE);
    let mut peer_died = starting();
    peer_died.warn_at(4, "[2026-03-04 10:00:01] ", "Cuda failure 'out of memory'");
    peer_died.warn_at(0, "[2026-03-04 10:00:05] ", refused);
    assert_eq!(peer_died.log().found("wrong-interface"), NONE);
}

#[test]
fn init_incomplete_needs_a_sign_that_the_job_ended() {
    let cancelled = |job: &Job| {
        Log([&job.log().0, &b"slurmstepd: error: *** STEP 1.0 CANCELLED AT noon ***\n"[..]]
            .concat())
    };
    let mut absent = starting();
    absent.stop_at(6, "Init START");
    assert_eq!(cancelled(&absent).found("init-incomplete"), ["error|node003|6"]);
    assert_eq!(absent.log().table("findings", "severity code")[0], "note|log-incomplete");

    let mut stuck = running();
    stuck.stop_at(6, "Init COMPLETE");
    assert_eq!(stuck.log().found("init-incomplete"), ["warning|node003|6"]);

    let mut one_host = starting();
    one_host.lines[2..].iter_mut().for_each(Vec::clear);
    assert_eq!(cancelled(&one_host).table("findings", "severity code"), ["note|log-incomplete"]);
    absent.rewrite([0], "to Ring", "to Rinode000:4101:4201 [1] NCCL INFO cut in");
    assert_eq!(cancelled(&absent).found("init-incomplete"), NONE);
}

#[test]
fn symptoms_fire_on_their_warning_and_not_on_its_neighbour() {
    let cases = [
        (
            "shm-too-small",
            "posix_fallocate failed : No space left on device",
            "Error while attaching to shared memory segment /dev/shm/nccl-a",
        ),
        (
            "memlock",
            "Call to ibv_reg_mr_iova2 failed with error Cannot allocate memory",
            "Call to ibv_reg_mr failed with error Bad address",
        ),
        ("device-error", "Cuda failure 2 'out of memory'", "Invalid config"),
        ("device-error", "hipIpcGetMemHandle failed : invalid argument", "IPC trouble"),
        (
            "device-error",
            "Failed to bind NVLink SHARP (NVLS) Multicast memory",
            "NVLS multicast support is not available",
        ),
    ];
    for (code, fires, neighbour) in cases {
        assert_eq!(after_warning(running(), 3, fires).found(code), ["error|node001|3"], "{fires}");
        assert_eq!(after_warning(running(), 3, neighbour).found(code), NONE, "{neighbour}");
        let mut probing = running();
        probing.info(3, fires);
        assert_eq!(probing.log().table("findings", "code"), NONE, "{fires} at INFO");
    }
    let fatal =
        lines(["n1:7:7 [0] [FATAL ERROR]: HIP failure: 'invalid device ordinal'".to_owned()]);
    assert_eq!(fatal.found("device-error"), ["error|n1|-"]);
}

#[test]
fn duplicate_gpu_names_both_ranks() {
    let warning = "Duplicate GPU detected : rank 2 and rank 3 both on CUDA device 1000";
    assert_eq!(after_warning(starting(), 2, warning).found("duplicate-gpu"), ["error|node001|2-3"]);
    assert_eq!(
        after_warning(starting(), 2, "PARAM: Duplicate option name").found("duplicate-gpu"),
        NONE
    );
}

#[test]
fn host_advice_is_one_note_and_never_the_first_error() {
    let mut job = running();
    (0..4).for_each(|rank| job.warn(rank, "Missing \"iommu=pt\" from kernel command line"));
    job.warn(5, "pfn_hsa_system_get_info failed with 4107");
    assert_eq!(
        job.log().table("findings", "severity code hosts"),
        ["note|host-advice|node[000-001]"]
    );
}
