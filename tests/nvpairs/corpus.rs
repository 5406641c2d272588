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

fn launch_corpus(name: &str) -> Dump {
    Dump(fs::read_to_string(corpus("topo/launch").join(name)).unwrap())
}

/// The table's cells are prose after their first word.
#[test]
#[ignore = "needs the corpus"]
fn other_forms_are_read_or_refused_by_name() {
    let table = launch_corpus("EXPECTED.tsv").0.replacen("linked pairs", "pairs", 1);
    let rows = columns(&table, "file devices nics pairs order");
    assert!(rows.len() >= 15);
    for row in rows {
        let cells =
            Vec::from_iter(row.split('|').map(|cell| cell.split([' ', ';']).next().unwrap()));
        let [file, gpus, nics, pairs, order] = cells[..] else { panic!("{row}") };
        let dump = launch_corpus(file);
        let unread =
            [("xpusmi", "xpu-smi"), ("nvlink", "nvlink -s"), ("amdsmi_list", "amd-smi list")];
        if let Some((_, name)) = unread.iter().find(|(start, _)| file.starts_with(start)) {
            dump.is_refused("", &[name]);
            continue;
        }
        let pairs = pairs.replace("unknown:", "0");
        assert_eq!(
            dump.table("fleet", "gpus nics pairs"),
            [[gpus, nics, &pairs].join("|")],
            "{file}"
        );
        if order.starts_with('0') {
            assert_eq!(dump.print("--order"), order, "{file}");
        }
        if file.ends_with(".txt") {
            damage::survives_pasting(&dump);
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn other_forms_have_their_widths_nics_and_cpus() {
    let mi250 = launch_corpus("rccl_xml_mi250_8gcd.xml");
    let widths = "0|1|4 0|2|1 0|6|2 1|3|1 1|5|1 2|3|4 2|4|2 3|7|1 4|5|4 4|6|1 5|7|1 6|7|4";
    assert_eq!(mi250.table("pairs", "gpu_a gpu_b lanes").join(" "), widths);
    let nics = ["1|mlx5_0,mlx5_1", "1|mlx5_2,mlx5_3", "3|mlx5_5,mlx5_6", "3|mlx5_7,mlx5_8"];
    assert_eq!(mi250.table("gpus", "numa nics"), nics.map(|row| [row; 2]).concat());
    let azure = launch_corpus("nccl_xml_azure_ndv5_input.xml");
    assert_eq!(
        azure.table("gpus", "numa cpus nics nic_path")[3..5],
        ["0|0-47|NIC3|PIX", "1|48-95|NIC4|PIX"]
    );
    let box16 = launch_corpus("ascend_box16.txt");
    assert_eq!(box16.table("groups -k 8", "gpus"), ["0,1,2,3,4,5,6,7", "8,9,10,11,12,13,14,15"]);
    let metax = launch_corpus("metax_8gpu_6nic.txt");
    assert_eq!(metax.table("gpus", "numa cpus nics nic_path")[4], "0|0-31,64-95|mlx5_2,mlx5_3|PIX");
    assert_eq!(
        launch_corpus("gb300_gpu_rows_only.md").table("gpus", "nics")[1..3],
        ["NIC0,NIC1", "NIC2,NIC3"]
    );
    let types = "GPU0 GPU1\nGPU0 0 XGMI\nGPU1 XGMI 0\n";
    let mi325x = Dump(launch_corpus("amdsmi_list_e_mi325x_first2.txt").0 + types);
    assert_eq!(mi325x.print("--export"), "export HIP_VISIBLE_DEVICES='7,6'");
}
