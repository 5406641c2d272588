//! `--baseline`.

use super::bandwidth::test_run;
use super::job::Job;
use super::write_files;
use crate::support::{Ran, columns, run, tool};

fn against(good: &str, today: &str, options: &str) -> Ran {
    let (_folder, files) = write_files([good, today]);
    run(tool("rcclsum").args(options.split(' ')).arg("--baseline").args(files))
}

/// Four ranks on two hosts. `link` carries the traffic between them.
fn job(link: impl Fn(usize) -> &'static str, setting: &str) -> String {
    let mut job = Job::new(4, 2);
    for rank in job.ranks() {
        job.info(rank, setting);
        job.rewrite([rank], GDR, link(rank));
    }
    job.all_call(&[("AllReduce", 1024); 3]);
    String::from_utf8(job.log().0).unwrap()
}

const GDR: &str = "NET/IB/0/GDRDMA";
const USUAL: &str = "NCCL_PROTO set by environment to LL";

#[test]
fn like_runs_on_other_nodes_have_no_change() {
    let good = job(|_| GDR, USUAL)
        + "node000:100:100 [0] NCCL INFO NCCL_COMM_ID set by environment to node000:29500\n";
    let today =
        good.replace("node00", "other7").replace("10.0.0.", "10.4.4.").replace("0xabc123", "0x77");
    assert_ne!(good, today);
    assert_eq!(against(&good, &today, "--check -t changes").ok(), "");
}

#[test]
fn a_lost_transport_comes_first_and_fails_the_check() {
    let today = job(|_| "NET/Socket/0", "NCCL_IB_DISABLE set by environment to 1.");
    let ran = against(&job(|_| GDR, USUAL), &today, "--check -H -t changes");
    ran.fails(1, &["regression"]);
    let expected = [
        "transports|between hosts|NET/IB|NET/Socket",
        "env|NCCL_IB_DISABLE|-|1",
        "env|NCCL_PROTO|LL|-",
    ];
    assert_eq!(columns(&ran.stdout, "table name before after"), expected);
    // The other way round it is a change, and no regression.
    assert!(
        against(&today, &job(|_| GDR, USUAL), "--check -t changes")
            .ok()
            .contains("NET/Socket\tNET/IB")
    );
}

#[test]
fn lost_gpu_direct_names_the_host_that_lost_it() {
    let today = job(|rank| if rank < 2 { GDR } else { "NET/IB/0" }, USUAL);
    let found = columns(
        &against(&job(|_| GDR, USUAL), &today, "-H -t findings").ok(),
        "severity code hosts",
    );
    assert_eq!(found[0], format!("warning|regression|{}", Job::new(4, 2).host(2)));
}

#[test]
fn bandwidth_under_nine_tenths_is_a_regression_also_against_a_digest() {
    let good = test_run(&["n1", "n2"], 20.0);
    for good in [run(tool("rcclsum").arg("--digest").write_stdin(&*good)).ok(), good] {
        assert_eq!(against(&good, &test_run(&["n3", "n4"], 18.1), "--check -t changes").ok(), "");
        against(&good, &test_run(&["n3", "n4"], 17.9), "--check -t changes")
            .fails(1, &["regression", "17.90", "20.00"]);
    }
}

#[test]
fn what_cannot_be_compared_does_not_pass() {
    against(
        &test_run(&["n1", "n2"], 20.0),
        &test_run(&["n1", "n2", "n3"], 1.0),
        "--check -t changes",
    )
    .fails(1, &["can be compared"]);
    against("hello\n", &job(|_| GDR, USUAL), "-t changes")
        .fails(2, &["the baseline has no records"]);
    run(tool("rcclsum").args(["-t", "changes"]).write_stdin("")).fails(2, &["--baseline"]);
}
