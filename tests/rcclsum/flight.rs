//! Flight-recorder dumps of generated jobs.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use serde_json::json;

use super::recorder::{Kept, Training, Work, pickled, write_dumps};
use crate::support::{case, columns, run, tool};

#[track_caller]
pub fn table(path: impl AsRef<Path>, name: &str, wanted: &str) -> Vec<String> {
    columns(&run(tool("rcclsum").args(["-H", "-t", name]).arg(path.as_ref())).ok(), wanted)
}

#[track_caller]
fn verdict(job: &Training, kept: Kept) -> String {
    table(write_dumps(&job.dumps(kept), false), "verdict", "outcome code ranks").concat()
}

fn alarms(job: &Training) -> Vec<String> {
    table(write_dumps(&job.dumps(Kept::All), true), "findings", "severity code ranks")
}

/// Eight ranks in two tensor groups, of which rank 5 stops before its fifth work.
fn hung() -> Training {
    let mut job = Training::new(4, 1, 2, 1);
    job.programs[5].truncate(2);
    job
}

#[test]
fn a_planted_rank_is_found_exactly_among_tensor_pipeline_and_data_groups() {
    let mut random = Rng::with_seed(14);
    for round in 0..90 {
        let mut job = Training::new([2, 4][round % 2], random.usize(2..=3), random.usize(2..=3), 4);
        job.run_ahead = [0, 3, 9][random.usize(..3)];
        let rank = random.usize(..job.programs.len());
        let program = &mut job.programs[rank];
        let is_tensors = |at: &usize| program[*at].elements == 2048;
        let in_tensor_group = (program.len() / 4..).find(is_tensors).unwrap();
        let code = match round / 2 % 3 {
            0 => {
                program.truncate(random.usize(program.len() / 4..program.len() / 2));
                "rank-behind"
            }
            1 => {
                job.dead_gpu = Some((rank, in_tensor_group));
                "rank-behind"
            }
            _ => {
                let work = &mut program[in_tensor_group];
                (work.op, work.elements) =
                    if random.bool() { ("broadcast", 2048) } else { ("all_reduce", 2047) };
                "call-mismatch"
            }
        };
        let kept = [Kept::All, Kept::Last(12), Kept::Unfinished]
            [random.usize(..if code == "call-mismatch" { 2 } else { 3 })];
        let found = table(
            write_dumps(&job.dumps(kept), random.bool()),
            "verdict",
            "outcome code ranks message",
        )
        .concat();
        assert!(
            found.starts_with(&format!("hung|{code}|{rank}|")),
            "round {round}, rank {rank}, {kept:?}, ahead {}: {found}",
            job.run_ahead
        );
    }
}

#[test]
fn a_job_that_ended_has_no_finding_however_its_dumps_are_kept() {
    for kept in [Kept::All, Kept::Last(5), Kept::Unfinished] {
        assert_eq!(verdict(&Training::new(2, 2, 2, 3), kept), "no-failure|-|-");
    }
    assert_eq!(alarms(&Training::new(2, 2, 2, 30)), [""; 0]);
}

#[test]
fn waits_lead_from_the_users_line_to_the_rank_that_waits_for_nobody() {
    let dumps = write_dumps(&hung().dumps(Kept::All), false);
    let waits = table(&dumps, "waits", "ranks sequence op waits_for location");
    assert_eq!(waits[0], "4,6-7|3|all_reduce|5|/home/u/model.py:148");
    assert!(waits.contains(&"0|1|all_reduce|4|/home/u/model.py:100".to_owned()), "{waits:?}");
    assert!(
        table(&dumps, "verdict", "message")[0]
            .contains("last call of rank 5 was at /home/u/model.py:112")
    );
}

#[test]
fn a_rank_that_stopped_while_it_waited_for_another_is_named_too() {
    let mut job = Training::new(8, 1, 1, 3);
    job.run_ahead = 5;
    job.programs[1].truncate(7);
    job.programs[6].truncate(8);
    assert_eq!(verdict(&job, Kept::Unfinished), "hung|rank-behind|1,6");
}

#[test]
fn a_rank_that_takes_its_groups_in_another_order_is_a_mismatch() {
    let mut job = Training::new(4, 1, 1, 2);
    job.programs[2].swap(3, 5);
    assert_eq!(verdict(&job, Kept::All), "hung|call-mismatch|2");
}

#[test]
fn nobody_is_accused_if_all_ranks_joined_or_only_one_did() {
    let mut dumps = Training::new(4, 1, 1, 1).dumps(Kept::All);
    for last in dumps.iter_mut().map(|dump| &mut dump["entries"][5]) {
        (last["retired"], last["state"]) = (json!(false), json!("started"));
    }
    assert_eq!(
        table(write_dumps(&dumps, true), "verdict", "outcome code ranks"),
        ["hung|watchdog-timeout|-"]
    );
    let mut job = Training::new(4, 1, 1, 1);
    job.programs[0].push(Work { group: 0, op: "all_reduce", elements: 1, after: 1 });
    assert_eq!(verdict(&job, Kept::All), "hung|watchdog-timeout|-");
}

#[test]
fn the_entries_of_a_finished_batch_do_not_look_unfinished() {
    let mut job = Training::new(2, 2, 2, 2);
    job.programs[1].truncate(9);
    let mut dumps = job.dumps(Kept::All);
    for entries in dumps.iter_mut().map(|dump| dump["entries"].as_array_mut().unwrap()) {
        for index in (0..entries.len())
            .rev()
            .filter(|&index| entries[index]["is_p2p"] == true)
            .collect::<Vec<_>>()
        {
            let mut end = entries[index].clone();
            end["profiling_name"] = json!("nccl:coalesced");
            (entries[index]["retired"], entries[index]["state"]) =
                (json!(false), json!("scheduled"));
            entries.insert(index + 1, end);
        }
    }
    assert_eq!(table(write_dumps(&dumps, true), "verdict", "code ranks"), ["rank-behind|1"]);
}

#[test]
fn with_dumps_missing_the_suspect_is_the_planted_rank_or_nobody() {
    for lost in 0..8 {
        let dumps = write_dumps(&hung().dumps(Kept::All), false);
        fs::write(dumps.path().join(format!("trace_{lost}")), "").unwrap();
        assert_eq!(table(&dumps, "verdict", "code ranks"), ["rank-behind|5"], "{lost}");
        assert!(
            table(&dumps, "findings", "message")
                .iter()
                .any(|one| one.contains(&format!("was read of rank {lost}")))
        );
        fs::remove_file(dumps.path().join("trace_5")).unwrap();
        assert_eq!(
            table(&dumps, "verdict", "outcome ranks"),
            [if lost == 5 { "hung|5" } else { "hung|-" }],
            "{lost}"
        );
    }
}

#[test]
fn a_damaged_dump_is_named_and_the_rest_are_read() {
    let whole = pickled(&hung().dumps(Kept::All)[0]);
    let code = [&whole[..whole.len() - 1], b"cos\nsystem\n."].concat();
    let deep = [
        &b"\x80\x02}X\x09\0\0\0pg_config"[..],
        &b"]".repeat(200_000),
        &b"a".repeat(199_999),
        b"s.",
    ]
    .concat();
    let json = hung().dumps(Kept::All)[0].to_string();
    for (bytes, cause) in [
        (&whole[..900], "cut short"),
        (&code, "Python objects"),
        (&deep, "damaged"),
        (&json.as_bytes()[..900], "cut short"),
    ] {
        let dumps = write_dumps(&hung().dumps(Kept::All), false);
        fs::write(dumps.path().join("trace_0"), bytes).unwrap();
        let ran = run(tool("rcclsum").args(["-t", "verdict"]).arg(dumps.path()));
        ran.fails(2, &["trace_0: ", cause]);
        assert!(ran.stdout.contains("rank-behind\t-\t5\t"), "{}", ran.stdout);
    }
    run(tool("rcclsum").write_stdin(whole)).fails(2, &["ends in the rank"]);
}

#[test]
fn a_straggler_is_named_on_any_clocks_and_a_clock_is_no_straggler() {
    for (is_timed, skew) in [(false, 0), (false, 70_000), (false, 5_000_000), (true, 300_000)] {
        let mut job = Training::new(4, 1, 4, 12);
        job.is_timed = is_timed;
        job.clocks
            .iter_mut()
            .enumerate()
            .for_each(|(rank, clock)| *clock = skew * (rank as u64 / 2 % 3));
        assert_eq!(alarms(&job), [""; 0], "{skew}");
        job.programs[9]
            .iter_mut()
            .filter(|work| work.op == "broadcast")
            .for_each(|work| work.after += 150_000);
        assert_eq!(alarms(&job), ["warning|straggler|9"], "{skew}");
    }
}

#[test]
fn one_long_pause_is_no_straggler() {
    let mut job = Training::new(4, 1, 2, 12);
    job.programs[0][18].after = 30_000_000;
    assert_eq!(alarms(&job), [""; 0]);
}

#[test]
fn digests_carry_dumps_and_logs_give_their_hosts() {
    let (dumps, log) =
        (write_dumps(&hung().dumps(Kept::All), false), case("../../examples/hung.log"));
    let all = |input: &[&Path]| run(tool("rcclsum").args(["-t", "verdict,waits"]).args(input)).ok();
    let digest = tempfile::NamedTempFile::new().unwrap();
    fs::write(&digest, run(tool("rcclsum").arg("--digest").arg(dumps.path())).ok()).unwrap();
    assert_eq!(all(&[digest.path()]), all(&[dumps.path()]));
    assert!(all(&[dumps.path(), &log]).starts_with("verdict\t1\t1\thung\trank-behind\tgpu02\t5\t"));
}

#[test]
fn the_log_of_a_larger_job_gives_no_host_to_the_dumps() {
    let (dumps, log) =
        (write_dumps(&hung().dumps(Kept::All), false), case("../../examples/healthy.log"));
    let verdicts =
        run(tool("rcclsum").args(["-H", "-t", "verdict"]).arg(dumps.path()).arg(log)).ok();
    let mut rows = columns(&verdicts, "outcome hosts ranks");
    rows.sort();
    assert_eq!(rows, ["hung|-|5", "no-failure|-|-"]);
}

#[test]
fn waits_are_filled_from_calls_and_from_watchdog_lines() {
    let wanted = "ranks sequence op waits_for";
    assert_eq!(table(case("../../examples/hung.log"), "waits", wanted), ["0-4,6-7|7|AllReduce|5"]);
    assert_eq!(table(case("../../examples/oom.log"), "waits", wanted), ["0-2|214|ALLREDUCE|3"]);
    assert_eq!(table(case("../../examples/healthy.log"), "waits", wanted), [""; 0]);
}

#[test]
fn the_rank_is_taken_from_the_name_only_if_it_fits_the_dump() {
    let named = |name: fn(usize) -> String| {
        let folder = tempfile::tempdir().unwrap();
        for rank in 0..4 {
            let dump = format!("{}/examples/trace_{rank}", env!("CARGO_MANIFEST_DIR"));
            std::fs::copy(dump, folder.path().join(name(rank))).unwrap();
        }
        run(tool("rcclsum").args(["-H", "-t", "verdict"]).arg(folder.path()))
    };
    let suspects = |ran: crate::support::Ran| columns(&ran.ok(), "code ranks");
    let usual = suspects(named(|rank| format!("trace_{rank}")));
    assert_eq!(suspects(named(|rank| format!("rank{rank}_job77"))), usual);
    named(|rank| format!("trace_{rank}_job77"))
        .fails(2, &["rank 77, which is in none of its groups"]);
}
