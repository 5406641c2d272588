//! Real logs, against counts that were worked out without this program.

use std::fs;

use super::Log;
use crate::support::{columns, corpus, run, tool};

pub fn real_log(name: &str) -> Log {
    Log(fs::read(corpus("rccl").join(name)).unwrap())
}

#[test]
#[ignore = "needs the corpus"]
fn every_log_has_its_expected_counts() {
    let expected = fs::read_to_string(corpus("rccl").join("EXPECTED.tsv")).unwrap();
    let files = columns(&expected, "file");
    assert!(files.len() >= 10);
    for (index, file) in files.iter().enumerate() {
        let want = |names: &str| columns(&expected, names).remove(index);
        let log = real_log(file);
        let total = |table: &str, key: &str, keeps: &dyn Fn(&str) -> bool| {
            let rows = log.table(table, &format!("{key} records"));
            let rows = rows.iter().map(|row| row.rsplit_once('|').unwrap());
            rows.filter(|row| keeps(row.0))
                .map(|row| row.1.parse::<u64>().unwrap())
                .sum::<u64>()
                .to_string()
        };

        let stats = log.stats("records hosts processes calls call_bytes warnings");
        let stats: Vec<_> = stats.iter().map(u128::to_string).collect();
        assert_eq!(
            stats.join("|"),
            want("records hosts processes coll_calls coll_bytes warn_records"),
            "{file}"
        );
        assert_eq!(
            log.table("env", "name value").join(";").replace('|', "="),
            want("env_list"),
            "{file}"
        );
        assert_eq!(log.table("graph", "pattern").len().to_string(), want("graph_rows"), "{file}");
        assert_eq!(total("tuning", "op", &|_| true), want("tuning_records"), "{file}");
        let via = ["P2P", "SHM", "NET"]
            .map(|kind| total("transports", "transport", &|name| name.starts_with(kind)));
        assert_eq!(via.join("|"), want("via_p2p via_shm via_net"), "{file}");
        assert_eq!(
            total("transports", "gdr", &|gdr| gdr == "yes"),
            want("via_net_gdrdma"),
            "{file}"
        );
        let complete =
            log.table("ranks", "state").iter().filter(|state| *state != "started").count();
        assert_eq!(complete.to_string(), want("init_complete"), "{file}");
        assert_eq!(log.table("events", "line").len().to_string(), want("markers"), "{file}");
        for host in log.table("events", "host") {
            assert!(
                ["node01", "node02", "-"].contains(&host.as_str()),
                "{file} has no host {host}"
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn each_finding_is_right() {
    let incomplete = "note|log-incomplete|-";
    let verdicts: [(&str, &[&str]); 10] = [
        // Benchmarks that ran to their end. One says "GPU Direct RDMA Disabled", but has no NET link.
        ("nccl-2.27.7-all-subsys", &[]),
        ("nccl-2.9.9-2node-mpirun-tags", &[]),
        ("rccl-2.20.5-2node-libfabric", &[]),
        // Its network is Socket, which one node never uses.
        ("rccl-2.27.7-1node-coll-excerpt", &[]),
        // Its eight WARN records are a harmless probe, and the benchmark printed its results.
        ("rccl-2.28.9-warn-level", &[]),
        // Both ranks completed init, but wrote over each other in one file.
        ("nccl-shared-debug-file-torn", &[incomplete]),
        // It trained to the end, but all 24 NET records are whole and lack /GDRDMA; its twins have it.
        ("nccl-2.20.5-2node-no-gdr", &["warning|gdr-off|node[01-02]", incomplete]),
        // Three ranks timed out and the launcher killed the rest, whose buffers were lost.
        ("nccl-2.20.5-2node-torn-trace", &["error|watchdog-timeout|-", incomplete]),
        // All eight ranks timed out, so none was late. One NET record is cut inside /GDRDMA.
        (
            "nccl-2.20.5-2node-watchdog",
            &["warning|rank-behind|node01", "error|watchdog-timeout|-", incomplete],
        ),
        // The UCX plugin failed on both hosts, and node02's record comes first. The closed
        // connections follow from it, as does the unfinished init. The rest is RCCL's advice.
        (
            "rccl-2.18.3-2node-plugin-failure",
            &[
                "error|nccl-error|node[01-02]",
                "error|first-error|node02",
                "note|host-advice|node01",
                "note|host-advice|node[01-02]",
                "note|init-incomplete|-",
            ],
        ),
    ];
    let expected = fs::read_to_string(corpus("rccl").join("EXPECTED.tsv")).unwrap();
    for (name, want) in verdicts {
        let log = real_log(&format!("{name}.log"));
        let mut rows = log.table("findings", "severity code hosts");
        rows.dedup();
        assert_eq!(rows, want, "{name}");
        let timeout = log.table("findings", "code message").into_iter().find_map(|row| {
            Some(row.strip_prefix("watchdog-timeout|")?.split(' ').next()?.to_owned())
        });
        let row = format!("{name}.log|{}", timeout.as_deref().unwrap_or("0"));
        assert!(columns(&expected, "file watchdog_ranks").contains(&row), "{row}");
    }
}

/// The labels are model-labelled. `a|b` admits either, and `all` any suspects.
#[test]
#[ignore = "needs the corpus"]
fn corpus_of_whole_failure_logs_gets_its_causes_and_no_innocent_suspect() {
    let folder = corpus("rccl").join("../failures/real");
    let labels = std::fs::read_to_string(folder.join("EXPECTED.tsv")).unwrap();
    let numbers = |list: &str| {
        let bounds = |range: &str| {
            Vec::from_iter(range.split('-').filter_map(|bound| bound.parse::<u32>().ok()))
        };
        Vec::from_iter(
            list.split(',')
                .map(bounds)
                .filter(|ends| !ends.is_empty())
                .flat_map(|ends| ends[0]..=ends[ends.len() - 1]),
        )
    };
    let (mut failed, mut missed) = (0, Vec::new());
    for label in columns(&labels.replace('|', "/"), "file outcome code hosts ranks") {
        let [file, outcome, codes, hosts, ranks] = Vec::from_iter(label.split('|'))[..] else {
            panic!("{label}")
        };
        let table = |name, wanted| {
            columns(
                &run(tool("rcclsum").args(["-H", "-t", name]).arg(folder.join(file))).ok(),
                wanted,
            )
        };
        let verdict = table("verdict", "attempt code hosts ranks").pop().unwrap();
        let [attempt, code, found_hosts, found_ranks] = Vec::from_iter(verdict.split('|'))[..]
        else {
            panic!("{verdict}")
        };
        if outcome == "healthy" {
            assert!(
                code == "-"
                    && !table("findings", "attempt severity").contains(&format!("{attempt}|error")),
                "{file}"
            );
            continue;
        }
        let found_hosts = match found_hosts.split_once('[') {
            Some((stem, list)) if hosts != "all" => Vec::from_iter(
                list.trim_end_matches(']').split(',').map(|end| format!("{stem}{end}")),
            ),
            _ => Vec::from_iter(
                found_hosts.split(',').filter(|host| *host != "-").map(str::to_owned),
            ),
        };
        let are_guilty = (hosts == "all"
            || found_hosts.iter().all(|host| hosts.split([',', '/']).any(|guilty| guilty == host)))
            && (ranks == "all"
                || numbers(found_ranks).iter().all(|rank| numbers(ranks).contains(rank)));
        assert!(are_guilty, "{file}: {verdict}");
        let are_all = (ranks == "all" || numbers(found_ranks) == numbers(ranks))
            && (["all", "-"].contains(&hosts) || !found_hosts.is_empty());
        failed += 1;
        if !codes.split('/').any(|right| right == code) || !are_all {
            missed.push(format!("{file}: {verdict}"));
        }
    }
    assert!(failed >= 51 && missed.len() <= 3, "{missed:#?}");
}
