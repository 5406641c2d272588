//! Several jobs, restarts, holes and missing starts: none may make a suspect.

use super::job::Job;
use super::{Log, write_files};
use crate::support::{case, columns, run, tool};

fn verdicts_of(paths: &[std::path::PathBuf]) -> Vec<String> {
    columns(
        &run(tool("rcclsum").args(["-H", "-t", "verdict"]).args(paths)).ok(),
        "job attempt code ranks",
    )
}

#[test]
fn jobs_given_together_have_the_findings_that_they_have_alone() {
    let example = |name: &str| case(&format!("../../examples/{name}.log"));
    let findings = |paths: &[_]| {
        let table = run(tool("rcclsum").args(["-H", "-t", "findings"]).args(paths)).ok();
        let mut rows = columns(&table, "severity code hosts ranks file line message");
        rows.sort();
        rows
    };
    let logs = [
        example("hung"),
        example("slow"),
        case("rccl/ib-retry-exceeded.log"),
        case("failures/reports/oom-one-rank-torchrun.log"),
    ];
    let mut alone = Vec::from_iter(logs.iter().flat_map(|log| findings(std::slice::from_ref(log))));
    alone.sort();
    assert_eq!(findings(&logs), alone);
    assert_eq!(verdicts_of(&logs).len(), 4);
}

#[test]
fn two_jobs_with_a_file_for_each_rank_are_told_apart() {
    let hung = |rank: usize, id: &str| {
        let mut job = Job::new(4, 2);
        job.all_call(&[("AllReduce", 8); 3]);
        job.lines[rank].pop();
        job.ranks().filter(|&other| other != rank).for_each(|other| job.time_out(other, 3));
        job.rewrite(0..4, "0xabc123", id);
        job
    };
    let (first, second) = (hung(1, "0xa"), hung(2, "0xb"));
    let (_folder, files) =
        write_files((0..4).flat_map(|rank| [first.text_of(rank), second.text_of(rank)]));
    assert_eq!(verdicts_of(&files), ["1|1|rank-behind|1", "2|1|rank-behind|2"]);
}

#[test]
fn a_restart_that_times_out_at_the_same_number_is_a_second_attempt() {
    let log = Log(std::fs::read(case("failures/gaps/two-attempts-same-seqnum.log")).unwrap());
    assert_eq!(
        log.table("verdict", "job attempt code ranks"),
        ["1|1|rank-behind|0", "1|2|rank-behind|1"]
    );
    let messages = log.table("findings", "message");
    assert!(messages[0].contains("pid 4111") && messages[1].starts_with("15 ranks timed out"));
}

#[test]
fn torchruns_log_folder_has_an_attempt_for_each_restart() {
    assert_eq!(
        verdicts_of(&[case("failures/torchrun/log-dir")]),
        ["1|1|application-error|1", "1|2|cancelled|-"]
    );
}

#[test]
fn a_restart_that_goes_well_is_no_failure() {
    let first = "[rank1]: Traceback (most recent call last):\n[rank1]: ValueError: no\n\
        E0304 10:00:00.1 77 api.py:9] failed (exitcode: 1) local_rank: 1 (pid: 80) of binary: python\n";
    let log = Log::of(first.to_owned() + &"step 1 loss 2.0\n".repeat(5));
    assert_eq!(log.verdicts(), ["failed|application-error|-|1", "no-failure|-|-|-"]);
}

fn healthy() -> Vec<u8> {
    let mut job = Job::new(16, 8);
    job.all_call(&Vec::from_iter((0..20).map(|step| ("AllReduce", 1024 << (step % 7)))));
    job.log().0
}

#[test]
fn a_hole_in_a_healthy_log_is_a_note() {
    let text = healthy();
    let line_after =
        |at: usize| at + text[at..].iter().position(|&byte| byte == b'\n').unwrap() + 1;
    let middle = text.len() / 2;
    let said = b"May 12 09:41:07 n0 systemd-journald[412]: Suppressed 21 messages from a.service\n";
    for holed in [
        [&text[..middle], &[0; 4096], &text[middle + 4096..]].concat(),
        [&text[..line_after(middle)], said, &text[line_after(middle + 4000)..]].concat(),
    ] {
        let log = Log(holed);
        assert_eq!(log.alarms(), [""; 0]);
        assert!(log.table("findings", "message").concat().contains("Lines are missing"));
    }
}

#[test]
fn the_tail_of_a_healthy_log_accuses_nobody() {
    let text = String::from_utf8(Log::case("split-comms").0).unwrap();
    for skipped in 1..text.lines().count() {
        let tail = Log::of(String::from_iter(text.split_inclusive('\n').skip(skipped)));
        assert_eq!(tail.alarms(), [""; 0], "without {skipped} lines");
    }
}

#[test]
fn every_rank_that_timed_out_is_accounted_for() {
    let mut job = Job::new(8, 4);
    [56, 5, 48, 40, 7, 7, 7, 7]
        .into_iter()
        .enumerate()
        .for_each(|(rank, number)| job.time_out(rank, number));
    let log = job.log();
    assert_eq!(log.verdicts(), ["hung|rank-behind|node000|1"]);
    assert!(log.table("findings", "message")[1].contains("rank 1 at SeqNum 5"));
}
