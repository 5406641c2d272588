//! How jobs die: the cases of `tests/cases/failures`, and what is alarming but no failure.

use super::{Log, write_files};
use crate::support::{case, columns, run, shell, tool};

fn failure(name: &str) -> Log {
    Log(std::fs::read(case(&format!("failures/{name}.log"))).unwrap())
}

/// Model-labelled, except that the faults of `torchrun/` were injected.
#[rustfmt::skip]
const VERDICTS: &[(&str, &str)] = &[
    ("reports/oom-one-rank-torchrun", "failed|gpu-out-of-memory|fjord-03|2|fix|-"),
    ("reports/exception-all-ranks", "failed|application-error|-|-|fix|-"),
    ("reports/sigkill-host-oom", "failed|host-out-of-memory|fjord-06|5|fix|-"),
    ("reports/deepspeed-sigbus", "failed|killed-by-signal|-|-|investigate|-"),
    ("reports/last-error-connect", "failed|wrong-interface|-|-|fix|-"),
    ("reports/last-error-duplicate-gpu", "failed|duplicate-gpu|-|0-1|fix|-"),
    ("reports/last-error-with-info-no-warn", "failed|nccl-error|fjord-09|1|investigate|-"),
    ("reports/oom-top-rank-then-watchdog", "failed|gpu-out-of-memory|fjord-04|3|fix|-"),
    ("reports/watchdog-different-seqnum", "hung|rank-behind|-|1|investigate|-"),
    ("reports/store-timeout-rank0", "hung|rank-behind|-|0|investigate|-"),
    ("reports/watchdog-stuck", "hung|rank-behind|-|1|investigate|-"),
    ("reports/false-alarm-mscclpp", "no-failure|-|-|-|none|-"),
    ("reports/watchdog-status-line-only", "hung|watchdog-timeout|-|-|investigate|-"),
    ("reports/ib-retry-peer-not-in-log", "failed|ib-error|10.52.7.31|-|investigate|-"),
    ("reports/connect-retries-info-only", "failed|wrong-interface|-|-|fix|-"),
    ("reports/modify-qp-timeout", "failed|ib-error|fjord-22|1|fix|-"),
    ("torchrun/raise", "failed|application-error|node01|2|fix|-"),
    ("torchrun/record", "failed|application-error|node01|2|fix|-"),
    ("torchrun/kill", "failed|killed-by-signal|node01|2|investigate|-"),
    ("torchrun/segv", "failed|killed-by-signal|node01|2|investigate|-"),
    ("torchrun/hang", "hung|rank-behind|node01|2|investigate|-"),
    ("torchrun/mismatch", "hung|watchdog-timeout|-|-|investigate|-"),
    ("torchrun/size", "failed|call-mismatch|node01|2|fix|-"),
    ("torchrun/ok", "no-failure|-|-|-|none|-"),
    ("torchrun/2node-kill", "failed|killed-by-signal|node02|3|investigate|-"),
    ("vendor/torch216-timeout-only", "hung|rank-behind|-|2|investigate|-"),
    ("vendor/torch216-rank-behind", "hung|rank-behind|gpu02|2|investigate|-"),
    ("vendor/torch216-gpu-fault", "failed|gpu-fault|-|2|investigate|-"),
    ("vendor/control-torch26-rank-behind", "hung|rank-behind|gpu02|2|investigate|-"),
    ("vendor/torch-error-is-no-timeout", "failed|nccl-error|gpu03|-|investigate|-"),
    ("vendor/torch-error-hides-killed-peer", "failed|nccl-error|gpu03|-|investigate|-"),
    ("vendor/torch-watchdog-stuck", "hung|watchdog-timeout|-|1|investigate|-"),
    ("vendor/ofi-absent-warn-level", "failed|device-error|gpu01|-|investigate|-"),
    ("vendor/ib-nonfatal-event-first", "failed|ib-error|gpu02|2|exclude|gpu02"),
    ("vendor/accept-too-many-files", "failed|nccl-error|gpu01|0|fix|-"),
    ("vendor/connect-lower-case", "failed|wrong-interface|gpu01|-|fix|-"),
    ("vendor/host-alloc", "failed|host-out-of-memory|gpu01|1|fix|-"),
    ("vendor/calloc-after-fault", "failed|device-error|gpu01|1|investigate|-"),
    ("vendor/ib-remote-status", "failed|ib-error|gpu03|-|investigate|-"),
    ("vendor/ib-async-fatal", "failed|ib-error|gpu01|1|exclude|gpu01"),
    ("vendor/oob-bootstrap-line", "hung|init-incomplete|gpu02|2|investigate|-"),
    ("vendor/control-with-bootstrap", "hung|wrong-interface|gpu[01-02]|0-3|fix|-"),
    ("gaps/apr", "hung|watchdog-timeout|-|-|investigate|-"),
    ("gaps/dec", "hung|watchdog-timeout|-|-|investigate|-"),
];

#[test]
fn each_case_has_its_verdict_also_through_a_digest() {
    for (name, want) in VERDICTS {
        let log = failure(name);
        assert_eq!(
            log.table("verdict", "outcome code hosts ranks action exclude"),
            [*want],
            "{name}"
        );
        let digest = Log::of(run(tool("rcclsum").arg("--digest").write_stdin(&*log.0)).ok());
        assert_eq!(digest.all(), log.all(), "{name}");
        if !want.starts_with("no-failure") {
            let first = &log.table("findings", "code role")[0];
            assert_eq!(*first, format!("{}|cause", want.split('|').nth(1).unwrap()), "{name}");
        }
    }
}

#[test]
fn harmless_warnings_pass_a_check() {
    for name in [
        "ofi-absent-healthy",
        "ib-nonfatal-healthy",
        "rccl-harmless-warn-level",
        "port-scan-wrong-magic",
        "nccl232-attn",
        "control-nccl232-info",
    ] {
        let log = failure(&format!("vendor/{name}"));
        run(tool("rcclsum").arg("--check").write_stdin(&*log.0)).ok();
        assert!(log.table("errors", "role").iter().all(|role| role == "advisory"), "{name}");
    }
}

#[test]
fn the_vendors_newer_lines_are_read_as_they_are_meant() {
    let vendor = |name: &str| failure(&format!("vendor/{name}"));
    let codes = |name| vendor(name).table("findings", "code");
    for name in ["torch-error-is-no-timeout", "torch-error-hides-killed-peer"] {
        assert!(
            !codes(name).iter().any(|code| code == "watchdog-timeout" || code == "rank-behind")
        );
    }
    assert_eq!(vendor("torch-error-hides-killed-peer").found("first-error"), ["warning|gpu03|-"]);
    for name in ["shm-not-full", "shm-too-many-files"] {
        assert!(!codes(name).contains(&"shm-too-small".to_owned()), "{name}");
    }
    assert_eq!(vendor("ofi-pretty-function").found("first-error"), ["error|gpu02|3"]);
    for name in ["ofi-pretty-function", "oob-bootstrap-line"] {
        assert_eq!(vendor(name).stats("damaged_records"), [0], "{name}");
    }
    assert!(!vendor("host-alloc").table("findings", "advice").concat().contains("batch size"));
    assert!(!vendor("calloc-after-fault").all().contains("could not allocate"));
    assert!(vendor("ib-modify-qp").table("findings", "advice")[0].contains("NCCL_IB_GID_INDEX"));
    assert!(vendor("accept-too-many-files").table("findings", "advice")[0].contains("ulimit -n"));
    assert_eq!(vendor("nccl232-diag").found("gpu-fault"), ["warning|gpu02|2"]);
    let attention = vendor("nccl232-attn");
    assert_eq!(
        attention.table("events", "level").iter().filter(|level| *level == "ATTN").count(),
        3
    );
    assert!(attention.table("env", "name").contains(&"NCCL_IB_DISABLE".to_owned()));
    assert!(attention.table("findings", "message").concat().contains("DEGRADED_BANDWIDTH"));
    assert_eq!(vendor("tuner-plugin-as-net-plugin").all().matches("net_plugin").count(), 1);
    // `date -u -d @1798207218`
    assert_eq!(vendor("epoch-timestamp").table("errors", "time"), ["2026-12-25 14:00:18"]);
    assert_eq!(
        run(tool("rcclrun")
            .args(["--hide", "cat"])
            .arg(case("failures/vendor/pals-label-hide.log")))
        .ok(),
        ""
    );
}

const TRACEBACK: &str =
    "Traceback (most recent call last):\n  File \"a.py\", line 3, in <module>\n    f()\n";

fn steps(count: usize) -> String {
    String::from_iter((0..count).map(|step| format!("step {step} loss 2.5\n")))
}

#[test]
fn an_exception_is_a_cause_only_if_nothing_went_on_after_it() {
    let error = "KeyError: 'x'\n";
    let code = |text: String| Log::of(text).table("verdict", "code").concat();
    assert_eq!(code(format!("{}{TRACEBACK}{error}", steps(50))), "application-error");
    assert_eq!(code(format!("{TRACEBACK}{error}{}", steps(50))), "-");
    for lead in
        ["Import of x failed with: ", "--- Logging error ---\n", "Exception ignored in: <x>\n"]
    {
        assert_eq!(code(format!("{lead}{TRACEBACK}{error}")), "-", "{lead}");
    }
    let warning =
        "a.py:2: UserWarning: x failed to import\n  warnings.warn(\"x failed to import\")\n";
    assert_eq!(code(format!("{warning}{TRACEBACK}{error}")), "application-error");
    let limit = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-03-04T10:00:00 DUE TO TIME LIMIT ***\n";
    assert_eq!(code(format!("{TRACEBACK}{error}{}{limit}", steps(900))), "time-limit");
    assert_eq!(code(format!("{}{TRACEBACK}{error}{limit}", steps(900))), "application-error");
    assert_eq!(code(format!("{limit}{TRACEBACK}{error}")), "time-limit");
    let out_of_memory = "torch.OutOfMemoryError: CUDA out of memory.\n";
    let chatter = "loading a shard\n".repeat(500);
    assert_eq!(
        code(format!("{TRACEBACK}{error}{chatter}{TRACEBACK}{out_of_memory}")),
        "gpu-out-of-memory"
    );
}

#[test]
fn only_a_writers_last_line_can_call_its_traceback_harmless() {
    let code = |between: String| {
        let excuse = "0: Failed to load the cache, error ignored";
        let traceback = format!("{TRACEBACK}KeyError: 'x'").replace('\n', "\n0: ");
        let log = format!("{}{excuse}\n{between}0: {traceback}\n0: done\n", steps(50));
        Log::of(log).table("verdict", "code").concat()
    };
    assert_eq!(code(String::new()), "-");
    assert_eq!(code("1: loading a shard\n".repeat(20)), "-");
    assert_eq!(code("n1:7:7 [0] NCCL INFO Connected all rings\n".repeat(500)), "-");
    assert_eq!(code("0: loading a shard\n".into()), "application-error");
    for own in ["0: loading a shard\n", "0: setting signal handlers\n"] {
        let others = "1: loading a shard\n".repeat(500);
        assert_eq!(code(format!("{others}{own}")), "application-error", "{own}");
    }
}

#[test]
fn a_warning_does_not_excuse_the_traceback_that_a_program_ends_on() {
    let code = |after: &str| {
        let warning = "WARNING: failed to import flash_attn, falling back\n";
        let error = "torch.OutOfMemoryError: CUDA out of memory.\n";
        Log::of(format!("{warning}{TRACEBACK}{error}{after}")).table("verdict", "code").concat()
    };
    assert_eq!(code(""), "gpu-out-of-memory");
    assert_eq!(code("srun: error: n1: task 0: Exited with exit code 1\n"), "gpu-out-of-memory");
    assert_eq!(code("saved the model\n"), "-");
    assert_eq!(code(&format!("{TRACEBACK}KeyError: 'x'\n")), "application-error");
}

#[test]
fn pythons_own_excuse_holds_across_the_lines_of_others_but_for_one_exception() {
    let code = |log: String| Log::of(steps(50) + &log).table("verdict", "code").concat();
    let (excuse, rest) = ("Exception ignored in: <x>\n", format!("{TRACEBACK}KeyError: 'x'\n"));
    assert_eq!(code(format!("{excuse}saving the model\n{rest}")), "-");
    assert_eq!(code(format!("{excuse}ResourceWarning: unclosed\n{rest}")), "application-error");
    let of_task = |text: &str| String::from_iter(text.lines().map(|line| format!("3: {line}\n")));
    let others = "1: loading a shard\n".repeat(500);
    assert_eq!(code(format!("{}{others}{}", of_task(excuse), of_task(&rest))), "-");
}

#[test]
fn an_ignored_traceback_excuses_only_its_own_exception() {
    let (harmless, fatal) = (
        "RuntimeError: CUDA error: driver shutting down\n",
        "RuntimeError: CUDA error: out of memory\n",
    );
    let ignored = format!("Exception ignored in: <x>\n{TRACEBACK}{harmless}");
    let code = |between, last: &str| {
        Log::of(steps(50) + &ignored + &steps(between) + last).table("verdict", "code").concat()
    };
    assert_eq!(code(100, fatal), "gpu-out-of-memory");
    assert_eq!(code(2, "torch.OutOfMemoryError: CUDA out of memory.\n"), "gpu-out-of-memory");
    assert_eq!(code(100, harmless), "-");
}

#[test]
fn the_ignored_tracebacks_of_workers_may_be_mixed() {
    let (excuse, error) = ("Exception ignored in: <x>", "KeyError: 'x'\n");
    let outcome = |excuses: usize| {
        let both = format!("{}\n{TRACEBACK}{TRACEBACK}{error}{error}", excuse.repeat(excuses));
        Log::of(steps(50) + &both).table("verdict", "outcome").concat()
    };
    assert_eq!(outcome(2), "no-failure");
    assert_eq!(outcome(1), "failed");
}

#[test]
fn a_torn_frame_is_no_location() {
    let frames = "  File \"a.py\", line 5, in f\n  File \"tr  File \"train.py\", line 88, in g\n";
    let log = format!("Traceback (most recent call last):\n{frames}KeyError: 1\n");
    assert_eq!(Log::of(log).table("verdict", "location"), ["a.py:5"]);
}

#[test]
fn nccls_last_error_is_awaited_behind_the_lines_of_others() {
    let error =
        "3: torch.distributed.DistBackendError: NCCL error in: a.cpp:1, unhandled cuda error\n";
    let others = "1: loading a shard\n".repeat(500);
    let log = format!("{error}3: Last error:\n{others}3: Cuda failure 2 'out of memory'\n");
    let exit = "srun: error: n1: task 3: Exited with exit code 1\n";
    assert_eq!(Log::of(log + exit).table("verdict", "code"), ["gpu-out-of-memory"]);
}

#[test]
fn nccls_last_error_does_not_explain_an_exception_of_long_before() {
    let last_error = "Last error:\nCuda failure 2 'out of memory'\nexit\n";
    let chatter = "loading a shard\n".repeat(3000);
    let log = format!("[rank0]: KeyError: 'x'\n{chatter}{last_error}");
    assert_eq!(Log::of(log).table("verdict", "code evidence"), ["application-error|KeyError: 'x'"]);
}

#[test]
fn a_line_that_says_nothing_by_itself_may_end_a_traceback_long_after_its_frames() {
    let (others, last) = ("1: loading a shard\n".repeat(500), "0: Halt: got a signal\n");
    let frames = format!("0: {}\n", TRACEBACK.trim_end().replace('\n', "\n0: "));
    let log = format!("{}{last}{frames}{others}{last}", steps(50));
    assert_eq!(Log::of(log).table("verdict", "evidence line"), ["Halt: got a signal|555"]);
}

#[test]
fn a_traceback_is_read_behind_a_progress_bar_in_a_chain_and_among_others() {
    let evidence = |text: String| Log::of(text).table("verdict", "code ranks evidence").concat();
    let bar = "\r 2%|#  | 7/90 [00:10<01:00, 2.7s/it]";
    assert_eq!(
        evidence(format!("{}{bar}{TRACEBACK}StopIteration\n", steps(40))),
        "application-error|-|StopIteration"
    );
    let chained = "\nDuring handling of the above exception, another exception occurred:\n\n";
    assert_eq!(
        evidence(format!(
            "{TRACEBACK}KeyError: 1\n{chained}{TRACEBACK}RuntimeError: CUDA error: unknown error\n"
        )),
        "device-error|-|RuntimeError: CUDA error: unknown error"
    );
    let of = |rank, last: &str| {
        Vec::from_iter(TRACEBACK.lines().chain([last]).map(|line| format!("[rank{rank}]: {line}")))
    };
    let (victim, culprit) =
        (of(0, "RuntimeError: Connection reset by peer"), of(3, "my.Unsupported: no"));
    let glued = String::from_iter(victim.iter().zip(&culprit).map(|(a, b)| format!("{a}{b}\n")));
    assert_eq!(evidence(glued), "application-error|3|my.Unsupported: no");
}

#[test]
fn an_error_that_is_only_quoted_gets_the_rule_of_the_warning() {
    let warning = "Call to ibv_reg_mr failed with error Cannot allocate memory";
    for text in [
        format!(
            "{TRACEBACK}jaxlib.xla_extension.XlaRuntimeError: INTERNAL: NCCL operation ncclAllReduce failed: unhandled system error. Last NCCL warning(error) log entry (may be unrelated) '{warning}'.\n"
        ),
        format!("n1: Test NCCL failure common.cu:9 'unhandled system error / {warning}'\n"),
    ] {
        assert_eq!(Log::of(text).table("verdict", "code evidence"), [format!("memlock|{warning}")]);
    }
}

#[test]
fn an_unknown_warning_alone_is_never_an_error() {
    let warning = "n1:7:7 [0] init.cc:9 NCCL WARN something new\n";
    assert_eq!(Log::of(warning).table("findings", "severity code"), ["note|first-error"]);
    let died = Log::of(format!("{warning}n1:7:7 [0] NCCL INFO init.cc:20 -> 3\n"));
    assert_eq!(died.verdicts(), ["failed|nccl-error|n1|-"]);
}

#[test]
fn with_no_rule_that_fits_the_last_words_are_shown() {
    let log = Log::of(
        "0: fine\n3: the mesh is inside out\n0: fine\nsrun: error: n2: task 3: Exited with exit code 7\n",
    );
    assert_eq!(
        log.table("verdict", "code hosts ranks action"),
        ["application-error|n2|3|investigate"]
    );
    assert!(log.table("verdict", "message")[0].contains("the mesh is inside out"));
}

#[test]
fn the_timeline_has_one_row_for_what_many_ranks_said() {
    assert_eq!(
        failure("reports/oom-top-rank-then-watchdog").table("timeline", "ranks role code records")
            [..2],
        ["3|cause|gpu-out-of-memory|1", "0-2|consequence|watchdog-timeout|3"]
    );
}

#[test]
fn stopped_makes_a_lag_count() {
    let mut job = super::job::Job::new(4, 2);
    job.all_call(&[("AllReduce", 8); 3]);
    job.lines[2].pop();
    assert_eq!(job.log().verdicts(), ["no-failure|-|-|-"]);
    let stopped =
        run(tool("rcclsum").args(["--stopped", "-H", "-t", "verdict"]).write_stdin(job.log().0));
    assert_eq!(columns(&stopped.ok(), "outcome code ranks"), ["hung|rank-behind|2"]);
}

#[test]
fn a_code_has_a_page() {
    let page = run(tool("rcclsum").args(["--explain", "memlock"])).ok();
    assert!(page.starts_with("memlock: ") && page.contains("ulimit -l"), "{page}");
    run(tool("rcclsum").args(["--explain", "oom"])).fails(2, &["gpu-out-of-memory"]);
}

#[test]
fn the_end_of_a_wrapped_command_is_evidence() {
    let (folder, _) = write_files([Log::case("healthy-single-node").0]);
    let ran =
        run(shell("rcclrun -t verdict sh -c 'cat 0.log; kill -SEGV $$'; :").current_dir(&folder));
    assert!(ran.stderr.contains("failed\tkilled-by-signal"), "{}", ran.stderr);
}
