//! Real reports and listings, Python's own answers on globs, and the decisions of PopART's script.

use std::collections::BTreeMap;
use std::fs;

use super::{ipudev, ipusets, report_of};
use crate::support::{columns, corpus, run, tool};

fn text(name: &str) -> String {
    fs::read_to_string(corpus("ipu").join(name)).unwrap()
}

#[test]
#[ignore = "needs the corpus"]
fn reports_and_listings_have_their_expected_figures() {
    let expected = text("EXPECTED.tsv");
    let files = columns(&expected, "file");
    assert!(files.len() >= 12);
    for (index, file) in files.iter().enumerate() {
        let want = |names: &str| columns(&expected, names).remove(index);
        if file.starts_with("gc-") {
            let count = |more: &[&str]| {
                run(tool("ipudev").arg("--count").args(more).write_stdin(text(file)))
            };
            assert_eq!(count(&[]).ok().trim(), want("ipus"), "{file}");
            for size in
                ["1", "2", "4", "8", "16", "32"].into_iter().filter(|_| want("device_sizes") != "-")
            {
                let is_listed = want("device_sizes")
                    .split(';')
                    .any(|sizes| sizes.split('x').next() == Some(size));
                assert_eq!(
                    count(&["--ipus", size]).code,
                    Some(i32::from(!is_listed)),
                    "{size} in {file}"
                );
            }
            continue;
        }
        let summary = ipusets(&["-t", "summary"], "", text(file)).ok();
        let first =
            columns(&summary, "steps compute_sets ipus tiles max_tile_bytes oom_tiles").remove(0);
        assert_eq!(
            first,
            want(
                "ontile_steps declared_sets ipus tiles_per_ipu max_tile_bytes_incl_gaps tiles_out_of_memory"
            ),
            "{file}"
        );
        assert_eq!(columns(&summary, "total_cycles").join(";"), want("total_cycles"), "{file}");
        let vertices = ipusets(&["-t", "vertices"], "", text(file)).ok();
        assert_eq!(
            columns(&vertices, "cycles").iter().filter(|cycles| *cycles != "-").count().to_string(),
            want("vertex_cycle_rows"),
            "{file}"
        );
        ipusets(&[], "", text(file)).fails(2, &["showExecutionSteps"]);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn device_decisions_hold_but_for_the_known_faults() {
    let rows = columns(
        &text("device-decisions.tsv"),
        "test_target tiles_arg opts outcome numIPUs tilesPerIPU ipuVersion",
    );
    assert!(rows.len() >= 195);
    for row in rows {
        let [target, tiles, options, outcome, ipus, want_tiles, version] =
            row.split('|').collect::<Vec<_>>()[..]
        else {
            unreachable!()
        };
        let target = (target != "<unset>").then(|| target.trim_matches(['<', '>']));
        let parsed: serde_json::Map<_, _> = serde_json::from_str(options).unwrap_or_default();
        let mut arguments: String = parsed
            .iter()
            .map(|(key, value)| format!(" --opt {key}={}", value.to_string().trim_matches('"')))
            .collect();
        arguments.extend((tiles != "-").then(|| format!(" --tiles {tiles}")));
        let ran = ipudev(target, &format!("--ipus 2{arguments}"));
        let is_conflict = tiles != "-" && options.contains("tilesPerIPU");
        match (outcome, target) {
            // The script's faults: an empty target is an error, and options are overwritten.
            (_, Some("")) if !is_conflict => assert_eq!(columns(&ran.ok(), "target"), ["Cpu"]),
            ("ok", _) if options.contains("numIPUs") && version != "-" => {
                ran.fails(2, &["contradicts"])
            }
            ("ok", _) => {
                let tiles =
                    if options.contains("tilesPerIPU") && ipus != "-" { "64" } else { want_tiles };
                assert_eq!(
                    columns(&ran.ok(), "ipus tiles ipu_version"),
                    [format!("{ipus}|{tiles}|{version}")],
                    "{row}"
                );
            }
            _ => ran.fails(2, &[if is_conflict { "in 2 ways" } else { "Unknown device type" }]),
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn globs_answer_as_python_does() {
    let vectors = text("glob-vectors.tsv");
    let mut by_name: BTreeMap<&str, Vec<(&str, bool)>> = BTreeMap::new();
    for line in vectors.lines().skip(1) {
        let [entry, name, matches] = line.split('\t').collect::<Vec<_>>()[..] else {
            unreachable!()
        };
        by_name.entry(name).or_default().push((entry, matches == "1"));
    }
    let mut tried = 0;
    // A report has no empty name and no blank around one, and a list has no blank entry.
    for (name, entries) in
        by_name.into_iter().filter(|(name, _)| !name.is_empty() && name.trim() == *name)
    {
        let list: String = entries.iter().map(|(entry, _)| format!("{entry}\n")).collect();
        let unused = columns(
            &ipusets(&["--allow", "list", "--only", "entries"], list, report_of(&[name])).stdout,
            "line",
        );
        for (line, (entry, matches)) in
            (1..).zip(entries).filter(|(_, (entry, _))| !entry.trim().is_empty())
        {
            assert_eq!(!unused.contains(&format!("{line}")), matches, "`{entry}` on `{name}`");
            tried += 1;
        }
    }
    assert!(tried > 1500, "{tried}");
}
