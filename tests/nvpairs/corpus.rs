//! Real dumps, against the tables of expected values beside them.

use std::fs;

use super::{Dump, damage};
use crate::support::{columns, corpus};

fn read(name: &str) -> String {
    fs::read_to_string(corpus("topo").join(name)).unwrap()
}

#[test]
#[ignore = "needs the corpus"]
fn pairs_orders_and_gpus_are_as_expected() {
    let files = columns(&read("EXPECTED.tsv"), "file gpus nics link_pairs pairs order");
    let wanted = "file gpu cpu_affinity numa_affinity gpu_numa_id nearest_nic_path nearest_nics";
    let gpus = columns(&read("EXPECTED_GPUS.tsv"), wanted);
    assert!(files.len() >= 35);
    for row in &files {
        let [file, count, nics, linked, pairs, order] = row.split('|').collect::<Vec<_>>()[..]
        else {
            panic!("{row}")
        };
        let dump = Dump(read(file));
        if count == "error" {
            dump.is_refused("--order", &[]);
            continue;
        }
        assert_eq!(
            dump.table("fleet", "gpus nics pairs"),
            [[count, nics, linked].join("|")],
            "{file}"
        );
        assert_eq!(dump.pairs(), pairs.trim_start_matches('-'), "{file}");
        assert_eq!(dump.print("--order"), order, "{file}");
        let own: Vec<_> =
            gpus.iter().filter_map(|row| row.strip_prefix(&format!("{file}|"))).collect();
        assert_eq!(dump.table("gpus", "gpu cpus numa gpu_numa_id nic_path nics"), own, "{file}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn pasting_changes_nothing() {
    for row in
        columns(&read("EXPECTED.tsv"), "file gpus").iter().filter(|row| !row.ends_with("error"))
    {
        damage::survives_pasting(&Dump(read(row.split('|').next().unwrap())));
    }
}
