//! `--stall`, with real processes.

use super::{Scratch, script};

/// Two ranks, of which rank 1 makes one collective fewer.
const HANG: &str = r#"
call() { echo "n1:$1:$1 [$2] NCCL INFO AllReduce: opCount $3 sendbuff 0x1 recvbuff 0x2 count 8 datatype 7 op 0 root 0 comm 0x10 [nranks=2] stream 0x3"; }
for rank in 0 1; do
    echo "n1:7$rank:7$rank [$rank] NCCL INFO comm 0x10 rank $rank nranks 2 cudaDev $rank commId 0xabc - Init COMPLETE"
    call 7$rank $rank 0
done
call 70 0 1
"#;

fn with_job(rest: &str, options: &str) -> (Scratch, crate::support::Ran) {
    let scratch = Scratch::new();
    std::fs::write(scratch.0.path().join("job"), format!("{HANG}{rest}")).unwrap();
    let ran = scratch.run(&format!("rcclrun {options} sh job"));
    (scratch, ran)
}

#[test]
fn a_heartbeat_is_no_progress_and_the_whole_job_is_ended() {
    let rest = "sleep 600 & echo $! > helper; n=0; while :; do n=$((n + 1)); echo \"alive for $n\"; sleep 0.05; done";
    let (scratch, ran) = with_job(rest, "--stall 0.5 --kill-on-stall -t verdict");
    ran.fails(124, &["stalled", "1\t1\thung\trank-behind\tn1\t1\t"]);
    let state = std::fs::read_to_string(format!("/proc/{}/stat", scratch.read("helper").trim()))
        .unwrap_or_default();
    assert!(state.is_empty() || state.contains(") Z "), "{state}");
}

#[test]
fn each_stall_is_told_once_and_the_job_is_left_running() {
    let wait = |count| {
        format!("until [ $(grep -c 'verdict so far' told) = {count} ]; do sleep 0.1; done; sleep 1")
    };
    let rest = format!("{}; call 71 1 1; {}; exit 3", wait(1), wait(2));
    let (scratch, ran) = with_job(&rest, "--stall 0.3 2> told");
    let told = scratch.read("told");
    let verdicts = Vec::from_iter(told.lines().filter(|line| line.contains("verdict so far")));
    assert_eq!((ran.code, verdicts.len()), (Some(3), 2), "{told}");
    assert!(
        verdicts[0].contains("hung, rank-behind: Rank 1")
            && verdicts[1].contains("hung, watchdog-timeout"),
        "{told}"
    );
}

#[test]
fn steps_that_count_up_and_any_output_without_collectives_are_progress() {
    for line in ["step $n", "Evaluating $n/40"] {
        let steps = format!("for n in $(seq 40); do echo \"{line}\"; sleep 0.1; done");
        assert_eq!(with_job(&steps, "--stall 3 --kill-on-stall").1.code, Some(0), "{line}");
    }
    let ran = script(
        "rcclrun --stall 3 --kill-on-stall sh -c 'for n in $(seq 40); do echo alive; sleep 0.1; done'",
    );
    assert_eq!(ran.code, Some(0));
}

#[test]
fn a_job_that_ignores_term_is_killed() {
    let ran =
        script("rcclrun --stall 0.5 --kill-on-stall -t verdict sh -c 'trap \"\" TERM; sleep 600'");
    ran.fails(124, &["hung\twatchdog-timeout", "no progress for 0.5 s"]);
}

#[test]
fn the_verdict_so_far_has_the_debug_files() {
    let scratch = Scratch::new();
    std::fs::write(scratch.0.path().join("job"), format!("exec > nccl.$$.log\n{HANG}sleep 600"))
        .unwrap();
    scratch
        .run("NCCL_DEBUG_FILE=nccl.%p.log rcclrun --stall 1 --kill-on-stall sh job")
        .fails(124, &["rank-behind: Rank 1"]);
}

#[test]
fn the_options_are_checked_before_the_job_starts() {
    script("rcclrun --kill-on-stall true").fails(125, &["--stall"]);
    script("rcclrun --stall 0 true").fails(125, &["more than 0"]);
}
