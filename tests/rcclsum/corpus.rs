//! Real logs, against counts that were worked out without this program.

use std::fs;

use super::Log;
use crate::support::{columns, corpus};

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
