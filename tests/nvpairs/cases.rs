//! Small dumps shaped like public bug reports. The expected values are model-labelled.

use super::Dump;

#[test]
fn a_report_with_crossed_bridges() {
    assert_eq!(Dump::case(1).run("").ok(), "0\t2\tNV12\t12\t-\n1\t3\tNV12\t12\t-\n");
    assert_eq!(Dump::case(1).print("--order"), "0,2,1,3");
}

#[test]
fn one_bridge_and_blank_affinity() {
    let dump = Dump::case(2);
    assert_eq!((dump.pairs(), dump.print("--order")), ("2-4:NV4".into(), "2,4,0,1,3".into()));
    assert_eq!(
        dump.table("gpus", "cpus numa nics nic_path island")[1..4],
        ["0-3|0|mlx5_0|SYS|-", "-|1|mlx5_0|NODE|0", "-|1|mlx5_0|PXB|-"]
    );
}

#[test]
fn sixteen_gpus() {
    let dump = Dump::case(3);
    assert_eq!(dump.table("pairs", "link"), ["NV6"; 120]);
    assert_eq!(dump.print("--order"), "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15");
    assert_eq!(dump.table("gpus", "gpu nics nic_path")[10], "10|mlx5_5|PIX");
    assert_eq!(dump.table("links", "link").len(), 24 * 23 / 2);
}

#[test]
fn glued_cells() {
    let dump = Dump::case(4);
    assert_eq!(dump.table("pairs", "link"), ["NV18"; 6]);
    assert_eq!(dump.table("gpus", "nics nic_path"), [0, 1, 2, 3].map(|k| format!("mlx5_{k}|PIX")));
}

#[test]
fn quoted_with_numa_lists() {
    let dump = Dump::case(5);
    assert_eq!(dump.table("pairs", "link"), ["NV18"; 6]);
    assert_eq!(
        dump.table("gpus", "cpus numa gpu_numa_id nics")[2],
        "72-143|1,19-25,27-33|18|mlx5_1"
    );
}

#[test]
fn numa_decides_when_all_is_sys() {
    let dump = Dump::case(6);
    dump.run("").fails(0, &["no NVLink"]);
    assert_eq!(dump.pairs(), "");
    assert_eq!([dump.print("--order"), dump.print("--best 4")], ["0,2,1,3,4,5", "1,3,4,5"]);
}

#[test]
fn a_header_and_then_a_failure() {
    Dump::case(7).is_refused("", &["\"Failed to run topology matrix\""]);
}

#[test]
fn two_interleaved_hosts() {
    let dump = Dump::case(8);
    assert_eq!(dump.table("pairs", "gpu_a gpu_b host"), ["0|1|node01", "2|3|node01", "2|3|node02"]);
    assert_eq!(dump.print("--order"), "0,1,2,3\tnode01\n2,3,0,1\tnode02");
    dump.run("--check").fails(1, &["node02: differs", "GPU0-GPU1 is NODE, not NV12"]);
}

#[test]
fn indirect_xgmi() {
    let dump = Dump::case(9);
    assert_eq!(
        dump.pairs().replace(":XGMI", ""),
        "0-1 0-2 0-6 1-3 1-5 2-3 2-4 3-7 4-5 4-6 5-7 6-7"
    );
    let links = dump.table("links", "link score");
    assert_eq!(links.iter().filter(|row| *row == "XGMI-indirect|60").count(), 28 - 12);
    assert_eq!(dump.print("--order"), "0,1,2,3,4,5,6,7");
    assert_eq!(dump.table("gpus", "numa")[0], "3");
}

#[test]
fn a_matrix_and_then_a_p2p_table() {
    let dump = Dump::case(10);
    assert_eq!([dump.pairs(), dump.print("--order")], ["1-2:NV4", "1,2,0"]);
    Dump(dump.0[dump.0.find("Legend").unwrap()..].into()).is_refused("", &["-p2p"]);
}

#[test]
fn two_wrapped_islands() {
    let dump = Dump::case(11);
    assert_eq!(dump.table("pairs", "link"), ["NV6"; 12]);
    assert_eq!(dump.print("--order"), "0,2,4,6,1,3,5,7");
    assert_eq!(
        dump.table("groups -k 4", "group gpus score weakest fully_linked numa"),
        ["0|0,2,4,6|3600|NV6|yes|0,1", "1|1,3,5,7|3600|NV6|yes|0,1"]
    );
}

#[test]
fn cut_short() {
    Dump::case(12).is_refused("--order", &["8 GPUs announced", "5 rows found"]);
}
