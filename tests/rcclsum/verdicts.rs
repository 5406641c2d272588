//! The findings of the cases, and `--check`.

use super::Log;
use crate::support::{case, run, tool};

fn message(log: &Log, code: &str) -> String {
    log.table("findings", "code message").into_iter().find(|row| row.starts_with(code)).expect(code)
}

#[test]
fn healthy_cases_have_no_finding() {
    for name in ["healthy-single-node", "sizes-and-types", "transfer-lines", "split-comms"] {
        assert!(Log::case(name).table("findings", "code").is_empty(), "{name}");
    }
}

#[test]
fn incomplete_cases_have_only_notes_that_accuse_nobody() {
    for name in ["torn-and-glued", "ray-dedup"] {
        let mut rows = Log::case(name).table("findings", "severity code hosts ranks");
        rows.dedup();
        assert_eq!(rows, ["note|log-incomplete|-|-"], "{name}");
    }
    assert!(message(&Log::case("ray-dedup"), "log-incomplete").contains("Ray folded"));
}

#[test]
fn socket_fallback() {
    let log = Log::case("socket-fallback");
    assert_eq!(
        log.table("findings", "severity code hosts"),
        ["warning|socket-fallback|gpu-a,gpu-b"]
    );
    assert!(message(&log, "socket-fallback").contains("libibverbs"));
}

#[test]
fn ranks_disagree() {
    let log = Log::case("ranks-disagree");
    assert_eq!(
        log.alarms(),
        ["version-mismatch|n[07-08]|0-1", "first-error|n08|1", "network-mismatch|n08|1"]
    );
    assert!(message(&log, "first-error").contains("wrong type"));
    assert!(
        message(&log, "version-mismatch")
            .contains("2.22.3+cuda12.6 on n08; 2.23.4+cuda12.6 on n07")
    );
    assert_eq!(log.found("env-mismatch"), ["note|n07|-", "note|n[07-08]|0-1"]);
    assert!(message(&log, "env-mismatch").contains("NCCL_PROTO=Simple"));
    assert!(!log.table("findings", "message").concat().contains("CROSS_NIC"));
    assert!(message(&log, "init-incomplete").contains("None of the 2 ranks"));
}

#[test]
fn one_rank_behind() {
    let log = Log::case("one-rank-behind");
    assert_eq!(log.alarms(), ["rank-behind|w1|2", "watchdog-timeout|-|-"]);
    assert!(message(&log, "rank-behind").contains("pid 4200) made 3 collectives"));
    assert!(message(&log, "rank-behind").contains("collective 4: AllReduce of 1 float32"));
    assert!(
        message(&log, "watchdog-timeout")
            .contains("3 ranks timed out after 600 s: ranks 0-1,3 at SeqNum 4")
    );
}

#[test]
fn opcount_zero_mismatch() {
    let log = Log::case("opcount-zero-mismatch");
    assert_eq!(log.table("findings", "code hosts ranks line"), ["call-mismatch|dgx1|3|17"]);
    let message = message(&log, "call-mismatch");
    assert!(
        ["called AllGather", "3 other ranks called AllReduce of 512 bfloat16", "collective 2"]
            .iter()
            .all(|part| message.contains(part))
    );
}

#[test]
fn ib_retry_exceeded() {
    let log = Log::case("ib-retry-exceeded");
    assert_eq!(
        log.table("findings", "code hosts ranks line"),
        ["ib-error|r3|2|17", "first-error|r2|1|17"]
    );
    assert!(
        ["10:00:02", "mlx5_2", "r3 (10.2.0.3)"]
            .iter()
            .all(|part| message(&log, "first-error").contains(part))
    );
}

#[test]
fn shm_full() {
    let log = Log::case("shm-full-2.30");
    assert_eq!(log.alarms(), ["shm-too-small|pod-x|1", "first-error|pod-x|1"]);
    assert!(message(&log, "shm-too-small").contains("misc/shmutils.cc:88"));
}

#[test]
fn check_fails_at_the_severity_asked_for() {
    let check = |flag: &str, name: &str| {
        run(tool("rcclsum").args([flag, "-t", "stats"]).arg(case(&format!("rccl/{name}.log"))))
    };
    check("--check", "socket-fallback").fails(1, &["socket-fallback"]);
    check("--check=error", "one-rank-behind").fails(1, &["rank-behind"]);
    check("--check=error", "socket-fallback").ok();
    check("--check=warning", "ray-dedup").ok();
    check("--header", "one-rank-behind").ok();
    check("--check=note", "ray-dedup").fails(2, &["error", "warning"]);
}

#[test]
fn people_see_the_verdict_first() {
    let screen =
        |name: &str| run(tool("rcclsum").args(["-f", "table"]).write_stdin(Log::case(name).0)).ok();
    assert!(
        screen("healthy-single-node")
            .starts_with("verdict: no failure in the log\n\nfindings: nothing found\n")
    );
    assert!(screen("one-rank-behind").starts_with(
        "verdict: hung, rank-behind  hosts w1  ranks 2
"
    ));
}
