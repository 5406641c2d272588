//! Seeded properties: a planted fault is found, and a healthy job is left in peace.

use fastrand::Rng;

use super::job::{Fault, Job, random_calls, with_fault};
use super::{Log, write_files};
use crate::support::{columns, run, tool};

const FAULTS: [Fault; 4] = [Fault::Stops, Fault::OtherCount, Fault::OtherOp, Fault::Sockets];

#[test]
fn exactly_the_planted_suspect_is_found() {
    let mut random = Rng::with_seed(3);
    for ranks in [2, 2, 3, 4, 5, 8, 8, 16, 31, 64, 200, 1024] {
        for fault in FAULTS {
            let (job, want) = with_fault(fault, ranks, &mut random);
            assert_eq!(job.shuffled(&mut random).accused(), [want], "{fault:?} among {ranks}");
        }
    }
}

#[test]
fn the_same_suspect_is_found_when_each_rank_has_its_own_file() {
    let mut random = Rng::with_seed(4);
    for (ranks, fault) in [3, 12].into_iter().flat_map(|ranks| FAULTS.map(|fault| (ranks, fault))) {
        let (job, want) = with_fault(fault, ranks, &mut random);
        let (_folder, mut files) = write_files(job.ranks().map(|rank| job.text_of(rank)));
        random.shuffle(&mut files);
        let found = run(tool("rcclsum").args(["-H", "-t", "findings"]).args(&files)).ok();
        assert_eq!(columns(&found, "code hosts ranks")[0], want);
    }
}

#[test]
fn a_healthy_job_that_is_still_running_is_never_accused() {
    let mut random = Rng::with_seed(5);
    for ranks in [2, 4] {
        let mut job = Job::new(ranks, 2);
        job.all_call(&random_calls(&mut random, 3));
        let one_by_one = Log(job.ranks().flat_map(|rank| job.text_of(rank).into_bytes()).collect());
        for Log(text) in [job.log(), one_by_one] {
            for end in (100..text.len()).filter(|&end| text[end - 1] == b'\n' || end % 211 == 0) {
                let start = Log(text[..end].to_vec());
                assert!(start.alarms().is_empty(), "{:?} after {end} bytes", start.alarms());
            }
        }
    }
}

#[test]
fn buffered_output_invents_nothing_and_accuses_nobody() {
    let mut random = Rng::with_seed(6);
    for block_bytes in [4096, 4096, 4096, 1024, 1000, 777, 512, 333] {
        let mut job = Job::new(8, 4);
        job.all_call(&random_calls(&mut random, 300));
        let log = job.in_blocks(block_bytes, &mut random);
        let [hosts, processes, comms, calls, damaged] =
            log.stats("hosts processes comms calls damaged_records")[..]
        else {
            unreachable!()
        };
        assert_eq!((hosts, processes), (2, 8), "blocks of {block_bytes}");
        // With blocks far smaller than stdio's, both init lines of a rank can be lost.
        let most_comms = if block_bytes < 1024 { 3 } else { 1 };
        assert!((1..=most_comms).contains(&comms), "{comms} in blocks of {block_bytes}");
        assert!(
            calls <= 2400 && damaged > 0 && (block_bytes < 4096 || calls > 2100),
            "{calls}, {damaged}"
        );
        for count in log.table("calls", "count") {
            assert!(
                ["1", "4096", "1048576"].contains(&count.as_str()),
                "{count} in blocks of {block_bytes}"
            );
        }
        assert_eq!(log.table("env", "name value"), ["NCCL_ALGO|Ring", "NCCL_NET_GDR_LEVEL|PHB"]);
        assert!(log.alarms().is_empty(), "{:?} in blocks of {block_bytes}", log.alarms());
    }
}
