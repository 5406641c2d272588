//! Real dumps and bandwidth tests, against values that were worked out without this program.

use std::fs;
use std::path::PathBuf;

use super::flight::table;
use crate::support::{columns, corpus, run, tool};

fn path(name: &str) -> PathBuf {
    corpus("rccl").join("../progress").join(name)
}

fn expected(keys: &[&str]) -> Vec<(String, String)> {
    let rows = columns(&fs::read_to_string(path("EXPECTED.tsv")).unwrap(), "key file value");
    let rows = rows.iter().map(|row| Vec::from_iter(row.splitn(3, '|')));
    let found = Vec::from_iter(
        rows.filter(|row| keys.contains(&row[0])).map(|row| (row[1].to_owned(), row[2].to_owned())),
    );
    assert!(!found.is_empty(), "{keys:?}");
    found
}

#[test]
#[ignore = "needs the corpus"]
fn each_set_of_dumps_names_its_injected_ranks_and_no_other() {
    for (set, ranks) in expected(&["culprit_rank", "culprit_ranks", "slow_rank"]) {
        for form in ["", "json", "pickle"]
            .map(|form| path(&set).join(form))
            .iter()
            .filter(|form| form.is_dir())
        {
            let mut named = table(form, "findings", "ranks");
            named.retain(|ranks| ranks != "-");
            assert_eq!(
                named,
                Vec::from_iter(Some(ranks.clone()).filter(|ranks| ranks != "-")),
                "{form:?}"
            );
        }
    }
    let message = |set: &str| table(path(set), "findings", "code message").remove(0);
    assert!(
        message("flight/gloo-missing-rank")
            .contains("collective 6 of the default process group: all_reduce of 1,024 Float at ")
    );
    assert!(message("flight/gloo-mismatch").starts_with("call-mismatch|Rank 2 called broadcast of 1,024 Float at /home/user/project/training0/job.py:26"));
    assert!(message("flight/gloo-straggler").starts_with("straggler|Rank 2 arrived about 20"));
}

#[test]
#[ignore = "needs the corpus"]
fn each_test_has_its_expected_rows() {
    let numbers = |file: &str, column: &str| {
        Vec::from_iter(
            table(path(file), "bandwidth", column).iter().map(|cell| cell.parse::<f64>().unwrap()),
        )
    };
    for (file, op) in expected(&["op"]).into_iter().filter(|(file, _)| !file.contains("failure")) {
        assert_eq!(table(path(&file), "bandwidth", "test")[0], op + "_perf", "{file}");
    }
    for (file, counts) in expected(&["ranks,hosts,rows"]) {
        let ranks = numbers(&file, "nranks");
        assert!(
            counts.ends_with(&format!(",{}", ranks.len() / 2))
                && ranks.iter().all(|ranks| counts.starts_with(&format!("{ranks},"))),
            "{file}"
        );
    }
    for (file, mean) in expected(&["avg_busbw"]) {
        let cells = numbers(&file, "busbw");
        assert!(
            (cells.iter().sum::<f64>() / cells.len() as f64 - mean.parse::<f64>().unwrap()).abs()
                < 0.005,
            "{file}"
        );
    }
    for (file, peak) in expected(&["peak_busbw"]) {
        assert_eq!(
            numbers(&file, "busbw").into_iter().fold(0.0, f64::max),
            peak.parse::<f64>().unwrap(),
            "{file}"
        );
    }
    for (file, row) in expected(&["last_row(bytes,us,algbw,busbw)"]) {
        let found = ["bytes", "time_us", "algbw", "busbw"]
            .map(|column| numbers(&file, column).into_iter().nth_back(1).unwrap());
        assert_eq!(
            Vec::from_iter(row.split(',').map(|cell| cell.parse::<f64>().unwrap())),
            found,
            "{file}"
        );
    }
    for (file, _) in expected(&["wrong"]) {
        assert_eq!(table(path(&file), "findings", "code"), [""; 0], "{file}");
    }
    assert_eq!(
        table(path("perf/nccl-init-failure.txt"), "verdict", "outcome hosts"),
        ["failed|sophia-gpu-04"]
    );
}

#[test]
#[ignore = "needs the corpus"]
fn sweeps_and_baselines_have_their_expected_verdicts() {
    let accused = |name: &str| {
        Vec::from_iter(
            table(path(name), "findings", "code hosts")
                .into_iter()
                .filter(|row| !row.ends_with("|-")),
        )
    };
    assert_eq!(accused("perf/sweep-17node"), ["slow-host|cnode2-003"]);
    assert_eq!(
        table(path("perf/sweep-17node"), "findings", "code")
            .iter()
            .filter(|code| *code == "test-incomplete")
            .count(),
        18 + 2
    );
    assert_eq!(table(path("perf/sweep-10node-healthy.log.gz"), "findings", "code"), [""; 0]);
    let against = |good: &str, today: &str| {
        run(tool("rcclsum")
            .args(["--check", "-t", "changes", "--baseline"])
            .args([path(good), path(today)]))
    };
    against("perf/nccl-8node-fast.txt", "perf/nccl-8node-slow.txt")
        .fails(1, &["regression", " 9% "]);
    assert_eq!(against("perf/rccl-2node.txt", "perf/rccl-2node-again.txt").ok(), "");
}
