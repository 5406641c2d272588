//! How the wrapper ends, and what signals do to it.

use std::os::unix::process::ExitStatusExt;

use rustix::process::Signal;

use super::{RANK, SAID, SAY, Scratch, script};
use crate::support::case;
use crate::terminal::{Running, Terminal};

#[test]
fn it_ends_as_the_child_did() {
    let status = |command: &str| {
        script(&format!("ulimit -c 0; touch plain; rcclrun {command}; echo $?")).ok()
    };
    assert_eq!(status("sh -c 'exit 7'"), "7\n");
    assert_eq!(status("sh -c 'kill -SEGV $$'"), "139\n");
    assert_eq!(status("sh -c 'kill -KILL $$'"), "137\n");
    assert_eq!(status("./plain"), "126\n");
    assert_eq!(status("no-such-program"), "127\n");
    assert_eq!(status(""), "125\n");
}

#[test]
fn its_own_mistakes_show_before_the_job_starts() {
    for options in ["-t nope", "-o missing/out", "--log missing/log", "-f csv", "--linger soon"] {
        let ran = script(&format!("rcclrun {options} echo started"));
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(125), ""), "{options}");
    }
}

#[test]
fn check_fails_only_a_child_that_succeeded() {
    let code = |name: &str, exit: u8| {
        script(&format!("rcclrun --check sh -c 'cat {}; exit {exit}'", case(name).display())).code
    };
    assert_eq!(code("rccl/socket-fallback.log", 0), Some(1));
    assert_eq!(code("rccl/socket-fallback.log", 9), Some(9));
    assert_eq!(code("rccl/split-comms.log", 0), Some(0));
}

#[test]
fn ctrl_c_reaches_the_child_once_and_a_summary_follows() {
    let mut terminal = Terminal::run(&format!("exec rcclrun {} signals", *RANK));
    terminal.wait_for("Init COMPLETE");
    terminal.press_ctrl_c();
    let (status, screen) = terminal.finish();
    assert!(
        status.code() == Some(3)
            && screen.contains("interrupts: 1\r")
            && screen.contains("exited with code 3"),
        "{screen}"
    );
}

#[test]
fn a_signal_sent_to_the_wrapper_is_forwarded_and_raised_again() {
    for signal in [Signal::TERM, Signal::INT, Signal::HUP, Signal::USR1] {
        let mut running = Running::start(&format!("exec rcclrun sh -c '{SAY}; exec sleep 1000'"));
        running.wait_for("Using network");
        running.signal(signal);
        let (status, output) = running.finish();
        assert!(
            status.signal() == Some(signal.as_raw()) && output.contains(SAID),
            "{signal:?}: {output}"
        );
    }
}

#[test]
fn the_teardown_of_the_child_is_read_to_its_end() {
    let child = format!(
        "bye() {{ sleep 0.3; {SAY}; exit 5; }}; trap bye TERM; echo ready; while :; do sleep 0.05; done"
    );
    let mut running = Running::start(&format!("exec rcclrun sh -c '{child}'"));
    running.wait_for("ready");
    running.signal(Signal::TERM);
    let (status, output) = running.finish();
    assert!(status.code() == Some(5) && output.contains(SAID), "{output}");
}

#[test]
fn nohup_still_works() {
    let mut running = Running::start(
        "exec nohup rcclrun sh -c 'kill -HUP $$; echo ready; read word; echo alive'",
    );
    running.wait_for("ready");
    running.signal(Signal::HUP);
    running.write("\n");
    let (status, output) = running.finish();
    assert!(status.success() && output.contains("alive"), "{output}");
}

#[test]
fn killing_the_wrapper_leaves_no_child_behind() {
    // The child holds our pipe as descriptor 3, so `finish` returns only when it is gone.
    let mut running = Running::start("exec rcclrun sh -c 'echo ready; exec sleep 1000' 3>&1");
    running.wait_for("ready");
    running.signal(Signal::KILL);
    assert_eq!(running.finish().0.signal(), Some(9));
}

#[test]
fn a_grandchild_is_waited_for_but_not_for_ever() {
    script(&format!("rcclrun --linger 100 sh -c '(sleep 0.3; {SAY}) &'")).fails(0, &[SAID]);
    let scratch = Scratch::new();
    let ran = scratch.run(&format!(
        "rcclrun --linger 0.1 sh -c '{SAY}; sleep 1000 & echo $! > pid'; kill $(cat pid)"
    ));
    ran.fails(0, &[SAID, "still holds its output"]);
}

#[test]
fn a_stalled_reader_does_not_keep_the_summary_from_a_job_that_was_ended() {
    let job = format!("{SAY}; yes | head -c 100000; kill -TERM $PPID; exec yes");
    let stalled = "until [ -e summary ]; do sleep 0.1; done";
    let scratch = Scratch::new();
    scratch
        .run(&format!("rcclrun --linger 0 -o summary sh -c '{job}' | ({stalled})"))
        .fails(0, &["stalled"]);
    assert!(scratch.read("summary").contains(SAID));
}

#[test]
fn an_old_log_is_kept_until_the_command_runs() {
    let scratch = Scratch::new();
    scratch.run("echo a long line > raw; rcclrun --log raw ./missing").fails(127, &[]);
    scratch.run("rcclrun --log raw -o raw true").fails(125, &["same file"]);
    assert_eq!(scratch.read("raw"), "a long line\n");
    scratch.run("rcclrun --log raw echo new").ok();
    assert_eq!(scratch.read("raw"), "new\n");
}
