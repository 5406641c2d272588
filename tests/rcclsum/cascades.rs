//! Failures with several layers: teardown, several groups, and restarts.

use super::job::{Job, timeout_line};
use super::{Log, write_files};
use crate::support::{run, tool};

const REDUCE: (&str, u64) = ("AllReduce", 8);

/// Eight ranks, of which `culprit` stops before collective `number`, while the others time out.
fn hung(culprit: usize, number: usize) -> Job {
    let mut job = Job::new(8, 2);
    job.all_call(&vec![REDUCE; number - 1]);
    for rank in job.ranks().filter(|&rank| rank != culprit) {
        job.call(rank, REDUCE);
        job.time_out(rank, number);
    }
    job
}

fn status(world_rank: usize, group: usize, rank: usize, number: usize) -> String {
    let done = number - 1;
    format!(
        "[rank{world_rank}]:[E304 10:15:03.1 ProcessGroupNCCL.cpp:2268] [PG ID 1 PG GUID {group}(x) Rank {rank}]  failure \
         detected by watchdog at work sequence id: {number} PG status: last enqueued work: {number}, last completed work: {done}\n"
    )
}

#[test]
fn an_error_during_teardown_follows_from_the_timeout() {
    let with_error_at = |time: &str| {
        let mut job = hung(5, 4);
        job.warn_at(0, &format!("[2026-03-04 {time}] "), "Cuda failure 'driver shutting down'");
        job.log()
    };
    assert_eq!(with_error_at("10:16:30").accused(), ["rank-behind|node002|5"]);
    assert_eq!(with_error_at("10:16:30").table("errors", "role"), ["follower"]);
    assert_eq!(
        with_error_at("10:04:00").accused(),
        ["device-error|node000|0", "first-error|node000|0"]
    );
}

#[test]
fn ranks_that_wait_in_another_group_are_not_accused() {
    let timed_out = |rank, group, own: usize, number| {
        let line = timeout_line(rank, number, "ALLREDUCE", 8)
            .replace(&format!("Rank {rank}]"), &format!("Rank {own}]"));
        format!("{line}\n{}", status(rank, group, own, number))
    };
    // Groups of four neighbours, and groups of every fourth rank. Rank 9 is silent.
    let line = |rank| match rank / 4 {
        2 => timed_out(rank, 100, rank % 4, 7),
        row => timed_out(rank, 200 + rank % 4, row, 3),
    };
    let log =
        Log((0..20).filter(|&rank| rank != 9).flat_map(|rank| line(rank).into_bytes()).collect());
    assert_eq!(log.accused(), ["rank-behind|-|9"]);
}

#[test]
fn a_rank_whose_log_ends_before_a_completed_collective_has_lost_lines() {
    let mut job = hung(5, 4);
    job.lines[5].pop();
    let is_counted = |log: Log| log.table("findings", "message").concat().contains("never joined");
    assert!(is_counted(job.log()));
    job.lines[0].push(status(0, 0, 0, 4).trim_end().to_owned());
    assert!(!is_counted(job.log()));
}

#[test]
fn a_gpu_error_that_only_pytorch_reports_is_found() {
    let mut job = hung(5, 4);
    job.lines[5].push(
        "[rank5]:[E304 10:05:00.1 ProcessGroupNCCL.cpp:1899] [PG ID 0 PG GUID 0(default_pg) Rank 5] Process group \
         watchdog thread terminated with exception: CUDA error: uncorrectable ECC error encountered"
            .to_owned(),
    );
    assert_eq!(job.log().accused()[..2], ["gpu-fault|node002|5", "device-error|node002|5"]);
}

#[test]
fn each_attempt_is_judged_by_itself_and_the_last_comes_first() {
    for (old, new) in [(":41", ":41"), (":41", ":51")] {
        let mut second = hung(2, 2);
        second.rewrite(0..8, old, new);
        second.rewrite(0..8, "0xabc123", "0xdef");
        second.rewrite(0..8, "10:15:03", "12:15:03");
        assert_eq!(
            Log([hung(5, 4).log().0, second.log().0].concat()).accused(),
            ["rank-behind|node001|2", "rank-behind|node002|5"]
        );
    }
}

#[test]
fn communicators_side_by_side_give_no_world_ranks() {
    let (mut left, mut right) = (Job::new(2, 2), Job::new(2, 2));
    right.rewrite(0..2, "node000", "node001");
    right.rewrite(0..2, "0xabc123", "0xdef");
    left.lines.append(&mut right.lines);
    assert_eq!(left.log().table("ranks", "rank world_rank"), ["0|-", "1|-", "0|-", "1|-"]);
}

#[test]
fn many_complaints_about_one_peer_make_it_the_suspect() {
    let after = |message: &dyn Fn(usize) -> String| {
        let mut job = Job::new(8, 2);
        [0, 2, 6].into_iter().for_each(|rank| job.warn(rank, &message(rank)));
        job.log()
    };
    let no_reply = after(&|_| {
        "NET/IB : Got completion from peer 10.0.0.3<1> with error 12, opcode 0".to_owned()
    });
    assert_eq!(no_reply.accused(), ["ib-error|node002|-", "first-error|node002|-"]);
    let version = after(&|rank| {
        format!("Mismatched NCCL version detected : rank 4 version 22105 rank {rank} version 22707")
    });
    assert_eq!(version.found("version-mismatch"), ["error|node002|4"]);
}

#[test]
fn the_timeout_names_what_most_ranks_waited_in() {
    let lines = [0, 1, 2].map(|rank| {
        timeout_line(rank, 9, if rank == 0 { "BROADCAST" } else { "ALLREDUCE" }, 8) + "\n"
    });
    assert!(
        Log(lines.concat().into_bytes()).table("findings", "message")[1]
            .contains("SeqNum 9 (ALLREDUCE")
    );
}

#[test]
fn a_mismatch_is_found_in_the_parts_of_a_split_log() {
    let mut job = Job::new(4, 2);
    job.all_call(&[REDUCE; 30]);
    job.ranks().for_each(|rank| job.call(rank, if rank == 1 { ("Broadcast", 8) } else { REDUCE }));
    let text = String::from_utf8(job.log().0).unwrap();
    let (_folder, files) =
        write_files(text.split_inclusive('\n').collect::<Vec<_>>().chunks(50).map(<[_]>::concat));
    let found = run(tool("rcclsum").args(["-t", "findings"]).args(&files)).ok();
    assert!(found.starts_with("error\tcall-mismatch\tnode000\t1\t"), "{found}");
}
