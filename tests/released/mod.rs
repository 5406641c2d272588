//! What was released stays: flags, tables, columns, exit codes and stored digests.
//!
//! `flags.tsv`, `tables.tsv` and the digests' tables were written by the release itself, and only
//! ever gain lines. `findings.tsv` holds today's wording, so that a change shows in a diff.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use crate::support::{case, columns, run, shell, tool};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn rows(text: &str) -> impl Iterator<Item = Vec<&str>> {
    text.lines().map(|line| line.split('\t').collect())
}

#[test]
fn every_released_flag_is_still_taken() {
    for row in rows(include_str!("flags.tsv")) {
        if let [name, alias, "alias"] = row[..] {
            let ran = run(tool(name).args([alias, "--help"]));
            assert!(!ran.stderr.contains("unexpected argument"), "{name}: {}", ran.stderr);
        } else {
            // The name of a value may change, but not whether there is one.
            let help = run(tool(row[0]).arg("--help")).ok();
            let flag = row[1].split_inclusive('<').next().unwrap();
            let is_listed = |line: &str| {
                let line = line.trim_start();
                let long = line.get(4..).filter(|_| line.get(2..4) == Some(", "));
                let rest = line.strip_prefix(flag).or_else(|| long?.strip_prefix(flag));
                rest.is_some_and(|rest| {
                    flag.ends_with('<') || rest.is_empty() || rest.starts_with("  ")
                })
            };
            assert!(help.lines().any(is_listed), "{row:?}");
        }
    }
}

#[test]
fn every_released_table_starts_with_its_released_columns() {
    for row in rows(include_str!("tables.tsv")) {
        let listing = run(tool(row[0]).args(["--list-tables", "-t", row[1]])).ok();
        let column = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [name, kind @ ("text" | "integer" | "bytes" | "yes/no"), ..]
                if !line.starts_with("   ") =>
            {
                Some(format!("{name}:{kind} "))
            }
            _ => None,
        };
        let listed: String = listing.lines().skip(1).filter_map(column).collect();
        assert!(listed.starts_with(&format!("{} ", row[2])), "{row:?} is now {listed}");
    }
}

#[test]
fn a_pipe_gets_the_released_tables_by_default() {
    let tsv = run(tool("rcclsum").arg("-H").arg(case("rccl/healthy-single-node.log"))).ok();
    let mut tables = Vec::from_iter(rows(&tsv).map(|row| row[0]));
    tables.dedup();
    let released = "findings stats system env graph transfers transports calls tuning errors";
    assert_eq!(tables.join(" "), released);
}

#[test]
fn exit_codes_keep_their_meaning() {
    for (script, code) in [
        ("rcclsum hung.log", 0),
        ("rcclsum --check healthy.log", 0),
        ("rcclsum --check hung.log", 1),
        ("rcclsum --check=error slow.log", 0),
        ("rcclsum kernels.cc", 2),
        ("rcclsum kernels.cc healthy.log", 0),
        ("rcclsum --no-such-flag", 2),
        ("rcclrun sh -c 'exit 7'", 7),
        ("rcclrun --check cat hung.log", 1),
        ("rcclrun --no-such-flag true", 125),
        ("rcclrun ./hung.log", 126),
        ("rcclrun no-such-program", 127),
        ("nvpairs --check cube-mesh.topo", 0),
        ("nvpairs --check --expect cube-mesh.topo ../tests/cases/topo/08*", 1),
        ("nvpairs kernels.cc cube-mesh.topo", 2),
        ("mlirchains --max-depth 12 passes.log", 0),
        ("mlirchains --max-depth 11 passes.log", 1),
        ("mlirchains report.txt passes.log", 2),
        ("ipusets report.txt", 0),
        ("ipusets --max-cycles 1 report.txt", 1),
        ("ipusets kernels.cc report.txt", 2),
        ("ipudev --target IpuModel", 0),
        ("echo 2 | ipudev --count --ipus 4", 1),
        ("ipudev --target Gpu", 2),
        ("ortreduce package.config < kernels.cc", 0),
        ("ortreduce package.config < report.txt", 2),
        ("ortkernels kernels.cc report.txt", 0),
        ("ortkernels kernels.cc -c package.config --need model.config --check", 1),
        ("ortkernels report.txt", 2),
    ] {
        let ran = run(shell(script).current_dir(Path::new(ROOT).join("examples")));
        assert_eq!(ran.code, Some(code), "{script}: {}", ran.stderr);
    }
}

/// `make findings` rewrites the file.
#[test]
fn findings_are_worded_as_recorded() {
    let examples = ["healthy", "hung", "slow"].map(|name| format!("{ROOT}/examples/{name}.log"));
    let cases = ["failures", "rccl"].into_iter().flat_map(|folder| WalkDir::new(case(folder)));
    let mut cases = Vec::from_iter(cases.map(|file| file.unwrap().path().display().to_string()));
    cases.sort();
    let mut found = String::new();
    for path in examples.iter().chain(&cases).filter(|path| path.ends_with(".log")) {
        let name = path[ROOT.len() + 1..].trim_start_matches("tests/cases/");
        let ran = run(tool("rcclsum").args(["-t", "findings"]).pipe_stdin(path).unwrap());
        for mut row in rows(&ran.stdout) {
            row.remove(4);
            found += &format!("{name}\t{}\n", row.join("\t"));
        }
    }
    let path = Path::new(ROOT).join("tests/released/findings.tsv");
    if std::env::var_os("ACCELUTILS_REGENERATE").is_some() {
        fs::write(&path, &found).unwrap();
    }
    let recorded = fs::read_to_string(path).unwrap();
    found.lines().zip(recorded.lines()).for_each(|(found, recorded)| assert_eq!(found, recorded));
    assert_eq!(found.lines().count(), recorded.lines().count());
}

/// These stand for what users have stored, so none is ever written again.
const DIGESTS: [(&str, u32); 9] = [
    ("format-1", 0xffcb77dc),
    ("format-1-hung", 0x55ea884c),
    ("format-1-odd-records", 0xb17f4600),
    ("format-1-unfinished", 0x9793cb),
    ("format-1-watchdog", 0xcfb40d9f),
    ("format-2-oom", 0x3ac89305),
    ("format-2-dumps", 0x4ffa2130),
    ("format-2-bandwidth", 0x689fd0a2),
    ("format-2-hung", 0x25ce38fb),
];

#[test]
fn stored_digests_give_the_tables_of_their_release_also_when_digested_again() {
    for (name, checksum) in DIGESTS {
        let digest = fs::read(case(&format!("digests/{name}.digest"))).unwrap();
        assert_eq!(crc32fast::hash(&digest), checksum, "{name} was written again");
        let again = run(tool("rcclsum").arg("--digest").write_stdin(&*digest)).ok().into_bytes();
        let stored = fs::read_to_string(case(&format!("digests/{name}.tsv"))).unwrap();
        let stored = Vec::from_iter(stored.lines().map(|line| line.split_once('\t').unwrap()));
        for rows in stored.chunk_by(|a, b| a.0 == b.0) {
            let (table, header) = rows[0];
            // The wording of a finding is held by `findings.tsv`.
            let wanted = header.replace("\tmessage\tadvice", "").replace('\t', " ");
            // Taken for one job, the logs of `format-1` gave no world ranks.
            let wanted = if (name, table) == ("format-1", "errors") {
                wanted.replace(" ranks", "")
            } else if (name, table) == ("format-1-odd-records", "findings") {
                // Its release blamed the host that got no reply, and not the peer.
                wanted.replace(" hosts ranks", "")
            } else {
                wanted
            };
            let stored = String::from_iter(rows.iter().map(|(_, row)| format!("{row}\n")));
            for digest in [&digest, &again] {
                let now = run(tool("rcclsum").args(["-H", "-t", table]).write_stdin(&**digest));
                let (now, stored) = (columns(&now.ok(), &wanted), columns(&stored, &wanted));
                if table != "findings" {
                    assert_eq!(now, stored, "{name}");
                } else if name != "format-1" {
                    // More may be found, and the cause comes first. `format-1` holds a dozen
                    // unrelated jobs, whose findings its release mixed up.
                    assert!(stored.iter().all(|row| now.contains(row)), "{name}: {now:?}");
                }
            }
        }
    }
}

#[test]
fn digests_of_both_formats_merge() {
    let files =
        ["format-1-hung", "format-2-oom"].map(|name| case(&format!("digests/{name}.digest")));
    let stats = |files: &[_]| {
        let rows = run(tool("rcclsum").args(["-H", "-t", "stats"]).args(files)).ok();
        columns(&rows, "value")[0].parse::<u64>().unwrap()
    };
    assert_eq!(stats(&files), stats(&files[..1]) + stats(&files[1..]));
    let verdicts = run(tool("rcclsum").args(["-H", "-t", "verdict"]).args(&files)).ok();
    let mut verdicts = columns(&verdicts, "code ranks");
    verdicts.sort();
    assert_eq!(verdicts, ["gpu-out-of-memory|3", "rank-behind|5"]);
}
