//! Text that speaks of an error, and is not why the job ended.

use std::fs;

use super::Log;
use crate::support::{columns, run, shell, tool};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

fn traceback(exception: &str) -> String {
    format!(
        "Traceback (most recent call last):\n  File \"a.py\", line 9, in <module>\n    f()\n{exception}\n"
    )
}

fn in_examples(script: &str) -> String {
    run(shell(script).current_dir(EXAMPLES)).ok()
}

#[test]
fn scripts_and_notes_beside_the_logs_are_skipped_unless_named() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(format!("{EXAMPLES}/healthy.log"), folder.path().join("job.log")).unwrap();
    for name in ["run.sh", "NOTES.md", "launch"] {
        let text = "#!/bin/sh\ngrep 'CUDA error: uncorrectable ECC error encountered' log\n";
        fs::write(folder.path().join(name), text).unwrap();
    }
    let verdict = |path| run(tool("rcclsum").args(["-H", "-t", "verdict"]).arg(path));
    let all = verdict(folder.path().to_owned());
    assert_eq!(columns(&all.stdout, "outcome"), ["no-failure"]);
    assert!(all.stderr.contains("did not read 3 files"), "{}", all.stderr);
    assert_eq!(columns(&verdict(folder.path().join("run.sh")).stdout, "code"), ["gpu-fault"]);
}

#[test]
fn our_own_summary_in_a_log_adds_nothing() {
    let read = |name| fs::read_to_string(format!("{EXAMPLES}/{name}")).unwrap();
    for options in ["-f table", "-t verdict,timeline,findings"] {
        let summary = in_examples(&format!("rcclsum {options} oom.log"));
        assert!(summary.contains("srun: error"), "{summary}");
        assert_eq!(
            Log::of(read("oom.log") + &summary).verdicts(),
            ["failed|gpu-out-of-memory|gpu02|3"]
        );
        assert_eq!(Log::of(read("healthy.log") + &summary).verdicts(), ["no-failure|-|-|-"]);
    }
    let rows = in_examples("rcclsum -f jsonl -t verdict,timeline,findings oom.log");
    for prefix in ["", "0: "] {
        let rows = String::from_iter(rows.lines().map(|row| format!("{prefix}{row}\n")));
        assert_eq!(Log::of(read("healthy.log") + &rows).verdicts(), ["no-failure|-|-|-"]);
    }
}

#[test]
fn a_collectors_row_that_names_its_table_is_still_unwrapped() {
    let row = r#"{"table":"stderr","message":"[rank1]: KeyError: 'x'"}"#;
    assert_eq!(Log::of(format!("{row}\n")).table("verdict", "evidence"), ["KeyError: 'x'"]);
}

#[test]
fn what_is_raised_in_handling_an_interrupt_is_no_cause() {
    let chain = |first| {
        let link = "\nDuring handling of the above exception, another exception occurred:\n\n";
        Log::of(
            traceback(first)
                + link
                + &traceback("RuntimeError: release unlocked lock")
                + "Aborted (core dumped)\n",
        )
    };
    assert_eq!(chain("KeyboardInterrupt").table("verdict", "code"), ["cancelled"]);
    let timeout = super::job::timeout_line(1, 5, "ALLREDUCE", 8);
    assert_eq!(
        Log::of(traceback("KeyboardInterrupt") + &timeout).table("verdict", "code"),
        ["cancelled"]
    );
    assert_eq!(chain("KeyError: 1").table("verdict", "code"), ["application-error"]);
}

#[test]
fn runs_that_follow_each_other_in_one_file_are_attempts() {
    let attempt =
        |time, exception| format!("2026-03-04 {time},100 INFO loading\n{}", traceback(exception));
    let codes = |second| {
        let text = attempt("10:00:00", "MemoryError") + &attempt(second, "KeyError: 'x'");
        Log::of(text).table("verdict", "attempt code")
    };
    assert_eq!(codes("10:05:00"), ["1|host-out-of-memory", "2|application-error"]);
    // These are two ranks.
    assert_eq!(codes("10:00:01"), ["1|host-out-of-memory"]);
}

#[test]
fn tasks_that_end_as_the_first_one_did_leave_no_suspect() {
    let ended = |first, later| {
        let report = format!("srun: error: n1: task 5: {first}\nsrun: Terminating StepId=8.0\n");
        Log::of(format!("{}{report}srun: error: n1: tasks 0-4: {later}\n", "loading\n".repeat(9)))
            .table("verdict", "ranks")
    };
    for status in ["Exited with exit code 127", "Aborted"] {
        assert_eq!(ended(status, status), ["-"]);
        assert_eq!(ended(status, "Terminated"), ["5"]);
    }
}

#[test]
fn a_server_that_answers_again_has_survived() {
    let lines = traceback("ValueError: the prompt is too long");
    let logged = String::from_iter(
        lines.lines().map(|line| format!("ERROR 03-04 10:00:00 [chat.py:9] {line}\n")),
    );
    let answer = |status| format!("INFO:     127.0.0.1:9 - \"GET /health HTTP/1.1\" {status}\n");
    assert_eq!(Log::of(logged.clone() + &answer("200 OK")).verdicts(), ["no-failure|-|-|-"]);
    assert_eq!(
        Log::of(logged + &answer("503 Service Unavailable")).table("verdict", "outcome"),
        ["failed"]
    );
}

#[test]
fn an_exception_before_an_exit_code_of_zero_is_a_warning() {
    let shown = |status| {
        let script = format!(
            "rcclrun -H -t findings sh -c 'cat; exit {status}' 2>&1 >/dev/null | grep -v ^rcclrun"
        );
        columns(&run(shell(&script).write_stdin(traceback("KeyError: 1"))).stdout, "severity code")
    };
    assert_eq!(shown(0), ["warning|application-error"]);
    assert_eq!(shown(1), ["error|application-error"]);
}

#[test]
fn a_warning_amid_an_unfinished_traceback_is_no_exception() {
    let start = "Traceback (most recent call last):\n  File \"a.py\", line 9, in f\n    g()\n";
    let log =
        Log::of(format!("{start}[W alloc.h:28] Warning: not supported\n    h()\nKeyError: 1\n"));
    assert_eq!(log.table("verdict", "evidence"), ["KeyError: 1"]);
}

#[test]
fn installed_commands_and_compiled_modules_are_not_the_users_code() {
    let frames = ["train.py", "/opt/env/bin/torchrun", "ray/_raylet.pyx", "<string>"];
    let frames = frames.map(|file| format!("  File \"{file}\", line 8, in f\n")).concat();
    let log = Log::of(format!("Traceback (most recent call last):\n{frames}KeyError: 1\n"));
    assert_eq!(log.table("verdict", "location"), ["train.py:8"]);
}

#[test]
fn hosts_that_only_a_launcher_names_can_be_chosen() {
    assert_eq!(
        columns(&in_examples("rcclsum -H -t verdict --hosts gpu02 oom.log"), "ranks"),
        ["3"]
    );
}

#[test]
fn logs_that_put_one_rank_on_two_hosts_are_of_two_jobs() {
    let verdicts =
        columns(&in_examples("rcclsum -H -t verdict healthy.log oom.log"), "code hosts ranks");
    assert_eq!(verdicts, ["-|-|-", "gpu-out-of-memory|gpu02|3"]);
}

#[test]
fn a_rank_that_lost_its_peer_is_not_blamed_for_the_error_that_it_then_raises() {
    let rank = |rank, warning| {
        let raised = traceback("RuntimeError: NCCL error in: a.cpp:9, unhandled system error");
        let text = format!("n{rank}:7:7 [0] net.cc:9 NCCL WARN {warning}\n{raised}");
        String::from_iter(text.lines().map(|line| format!("{rank}: {line}\n")))
    };
    for (cause, code) in
        [("Call to ibv_create_cq failed", "ib-error"), ("The moon is full", "nccl-error")]
    {
        let log = Log::of(rank(1, cause) + &rank(0, "Net : Connection closed by remote peer"));
        assert_eq!(log.table("verdict", "code hosts"), [format!("{code}|n1")]);
    }
}

#[test]
fn an_exception_that_is_logged_again_and_again_is_survived() {
    let logged = format!("ERROR:root:{}", traceback("TypeError: no answer"));
    assert_eq!(Log::of(&logged).table("verdict", "outcome"), ["failed"]);
    let log = Log::of([logged.as_str(), &"working\n".repeat(300), &logged].concat());
    assert_eq!(log.table("verdict", "outcome"), ["no-failure"]);
}

#[test]
fn the_one_rank_that_mpirun_names_is_not_singled_out_of_many_that_crashed() {
    let crash = |pid: &u32| {
        format!(
            "Memory access fault by GPU node-4 on address 0x{pid:x}000.\n[n1:{pid}] Signal: Aborted (6)\n"
        )
    };
    let report =
        "mpirun noticed that process rank 9 with PID 0 on node n1 exited on signal 6 (Aborted).\n";
    let verdict =
        |pids: &[u32]| Log::of(String::from_iter(pids.iter().map(crash)) + report).verdicts();
    assert_eq!(verdict(&[170]), ["failed|device-error|n1|9"]);
    assert_eq!(verdict(&[170, 171, 172]), ["failed|device-error|n1|-"]);
}

#[test]
fn a_kill_after_sglangs_watchdog_is_its_consequence() {
    let timeout =
        "[2026-03-04 10:00:00 TP1] Watchdog timeout (self.watchdog_timeout=300)\nKilled\n";
    assert_eq!(
        Log::of("decoding\n".repeat(99) + timeout).verdicts(),
        ["hung|watchdog-timeout|-|-"]
    );
}

#[test]
fn a_notebook_in_a_directory_is_read_for_its_outputs() {
    let folder = tempfile::tempdir().unwrap();
    let output = serde_json::json!({"output_type": "stream", "name": "stderr", "text": [traceback("MemoryError")]});
    let cell = serde_json::json!({"cell_type": "code", "source": ["f()"], "outputs": [output]});
    let notebook = serde_json::json!({"cells": [cell], "nbformat": 4});
    fs::write(folder.path().join("run.ipynb"), format!("{notebook:#}\n")).unwrap();
    let verdict = run(tool("rcclsum").args(["-H", "-t", "verdict"]).arg(folder.path())).ok();
    assert_eq!(columns(&verdict, "code"), ["host-out-of-memory"]);
}

#[test]
fn a_programs_own_list_of_warnings_is_not_taken_for_our_summary() {
    let log = Log::of("warnings: 1\n  main.cu:9: CUDA error: out of memory\n");
    assert_eq!(log.table("verdict", "code"), ["gpu-out-of-memory"]);
}

#[test]
fn only_mlperfs_own_run_stop_says_that_the_job_succeeded() {
    let outcome = |lead: &str| {
        let text = format!("{}{lead}{{\"key\": \"run_stop\"}}\n", traceback("MemoryError"));
        Log::of(&text).table("verdict", "outcome")
    };
    assert_ne!(outcome(":::MLLOG "), ["failed"]);
    assert_eq!(outcome("sent the event "), ["failed"]);
}
