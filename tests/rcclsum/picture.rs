//! `--dot` of failed and of large jobs.

use super::job::Job;
use crate::support::{run, tool};

/// A ring in which `culprit` never joins the last collective.
fn picture(ranks: usize, culprit: usize) -> String {
    let mut job = Job::new(ranks, 8);
    job.all_call(&[("AllReduce", 8); 3]);
    job.lines[culprit].pop();
    job.ranks().filter(|&rank| rank != culprit).for_each(|rank| job.time_out(rank, 3));
    run(tool("rcclsum").arg("--dot").write_stdin(job.log().0)).ok()
}

fn nodes(picture: &str) -> Vec<&str> {
    picture.lines().filter(|line| line.contains(" [label=") && !line.contains("->")).collect()
}

#[test]
fn the_suspect_alone_is_marked() {
    let picture = picture(16, 11);
    let marked =
        Vec::from_iter(nodes(&picture).into_iter().filter(|node| node.contains("rank-behind")));
    assert!(
        nodes(&picture).len() == 16 && marked.len() == 1 && marked[0].contains("\"11 "),
        "{picture}"
    );
}

#[test]
fn a_large_job_is_drawn_by_hosts_with_the_suspect_and_its_neighbours_apart() {
    assert_eq!(nodes(&picture(128, 11)).len(), 16);
    let picture = picture(1024, 517);
    assert!(
        nodes(&picture).len() == 4
            && picture.contains("rank-behind: rank 517")
            && picture.contains("125 hosts"),
        "{picture}"
    );
}

#[test]
fn ranks_that_each_see_one_gpu_are_told_apart_by_bus_id() {
    let init = |rank: u32| {
        let head = format!("n1:{0}:{0} [0] NCCL INFO", 70 + rank);
        format!(
            "{head} Ring 00 : {0} -> {rank} -> {0}\n{head} comm 0x9 rank {rank} nranks 2 cudaDev 0 busId c{rank}000 commId 0xa - Init COMPLETE\n",
            1 - rank
        )
    };
    let picture = run(tool("rcclsum").arg("--dot").write_stdin(init(0) + &init(1))).ok();
    assert!(
        picture.contains("\"0 (bus c0000)\"") && picture.contains("\"1 (bus c1000)\""),
        "{picture}"
    );
}
