//! Under the real `mpirun` of Open MPI, on this host only.

use super::{RANK, Scratch};
use crate::support::Ran;

const MISMATCH: &str = "findings\terror\tcall-mismatch\tbox\t2\t";

/// Runs a script in which `$MPIRUN` starts four ranks, and `$APP` is one of them.
fn with_mpi(scratch: &Scratch, script: &str) -> Ran {
    let as_root = "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1";
    let mpirun = "mpirun --oversubscribe --bind-to none --mca oob_tcp_if_include lo -np 4";
    // Concurrent runs race to make their session folder.
    scratch.run(&format!(
        "export {as_root} ODD_RANK=2 TMPDIR=$PWD; MPIRUN='{mpirun}' APP={}; {script}",
        *RANK
    ))
}

#[test]
#[ignore = "needs Open MPI"]
fn peer_around_mpirun_every_rank_is_seen() {
    let ran = with_mpi(&Scratch::new(), "rcclrun --check $MPIRUN --tag-output $APP 5");
    ran.fails(1, &[MISMATCH, "stats\tprocesses\t4\n", "stats\tcalls\t20\n"]);
    assert_eq!(ran.stdout.lines().count(), 24);
}

#[test]
#[ignore = "needs Open MPI"]
fn peer_the_settings_reach_ranks_that_do_not_inherit_them() {
    // Stands in for ssh: it starts the daemon here, with an empty environment.
    let agent = "printf '#!/bin/sh\\nshift; exec env -i PATH=$PATH HOME=$PWD TMPDIR=$PWD sh -c \"$*\"\\n' > agent; chmod +x agent";
    let remote = "$MPIRUN --mca plm_rsh_agent $PWD/agent --mca if_base_do_not_resolve 1 --host elsewhere:4 -x HOME $APP 5";
    let scratch = Scratch::new();
    assert_eq!(
        with_mpi(&scratch, &format!("{agent}; NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=ALL {remote}"))
            .ok(),
        ""
    );
    with_mpi(&scratch, &format!("rcclrun {remote}")).fails(0, &["stats\tcalls\t20\n"]);
}

#[test]
#[ignore = "needs Open MPI"]
fn peer_inside_mpirun_rank_0_alone_reports() {
    let ran = with_mpi(&Scratch::new(), "$MPIRUN rcclrun $APP 5");
    ran.fails(0, &["only one rank", "stats\tcalls\t5\n"]);
    assert_eq!((ran.stderr.matches("stats\tcalls").count(), ran.stdout.lines().count()), (1, 24));
}

#[test]
#[ignore = "needs Open MPI"]
fn peer_digests_come_back_through_files_and_through_the_launcher() {
    let scratch = Scratch::new();
    let files = "$MPIRUN rcclrun --hide --log %r.log --digest -o run/%r.digest $APP 3000 && rcclsum run/*.digest";
    let piped = "$MPIRUN sh -c 'rcclsum --digest $OMPI_COMM_WORLD_RANK.log' | rcclsum";
    let tagged = piped.replace("$MPIRUN", "$MPIRUN --tag-output");
    for script in [files, piped, &tagged] {
        let tables = with_mpi(&scratch, script).ok();
        assert!(
            tables.starts_with(MISMATCH) && tables.contains("stats\tcalls\t12000\n"),
            "{script}"
        );
    }
    assert_eq!(with_mpi(&scratch, piped).ok(), scratch.run("rcclsum *.log").ok());
}

#[test]
#[ignore = "needs Open MPI"]
fn peer_a_stalled_job_is_named_and_ended() {
    let script =
        "ODD_RANK=-1 LATE_RANK=3 rcclrun --stall 8 --kill-on-stall -t verdict $MPIRUN $APP 5 hang";
    with_mpi(&Scratch::new(), script).fails(124, &["hung\trank-behind\tbox\t3\t"]);
}
