//! Other vendors, other formats, and layouts that people make.

use serde_json::json;

use super::{Dump, damage};

/// Two AMD GPUs under one switch with a fused NIC, and a third on the other socket.
const XML: &str = include_str!("../cases/topo/28_rccl_fused_nic.xml");

fn with_host(dump: &Dump, host: &str) -> String {
    dump.each_line(|line| format!("{host}: {line}")).0
}

#[test]
fn json_over_the_limit_is_refused_for_that() {
    let link =
        format!("{{\"gpu\": 1, \"link_type\": \"XGMI\", \"bdf\": \"{}\"}},\n", "0".repeat(1000));
    let json = format!("[\n{{\"gpu\": 0, \"links\": [\n{}{{}}]}}\n]\n", link.repeat(17_000));
    let ran = Dump(json).run("--order");
    ran.fails(2, &["the JSON is over 16 MiB"]);
    assert_eq!(ran.stdout, "");
}

#[test]
fn ascend_and_metax() {
    let (ascend, metax) = (Dump::case(17), Dump::case(18));
    assert_eq!(ascend.table("pairs", "link"), ["HCCS"; 6]);
    assert_eq!(metax.pairs(), "0-2:MX 1-3:MX");
    assert_eq!(metax.table("gpus", "numa cpus"), ["1|24-47,72-95"; 4]);
    for dump in [&ascend, &metax] {
        assert_eq!((dump.print("--order"), dump.run("").stderr), ("0,2,1,3".into(), String::new()));
        damage::survives_pasting(dump);
    }
    let unlinked = metax.each_line(|line| line.replace("MX  ", "NODE"));
    unlinked.run("").fails(0, &["no MetaXLink"]);
    let chips = "Phy-ID12 Phy-ID13 Phy-ID14\nPhy-ID12 X HCCS_SW NA\nPhy-ID13 HCCS_SW X SIO\nPhy-ID14 NA SIO X\n";
    assert_eq!(Dump(chips.into()).print("--order"), "13,14,12");
    Dump(ascend.0[ascend.0.find("Legend").unwrap()..].into())
        .is_refused("", &["no topology matrix"]);
}

#[test]
fn each_class_of_another_vendor_has_its_score_and_variable() {
    for (stem, class, score, variable) in [
        ("NPU", "HCCS", 100, "ASCEND_RT"),
        ("Phy-ID", "HCCS_SW", 100, "ASCEND_RT"),
        ("Phy-ID", "SIO", 200, "ASCEND_RT"),
        ("NPU", "UB", 100, "ASCEND_RT"),
        ("GPU", "MX", 100, "MACA"),
        ("GPU", "ETH", 10, "MACA"),
    ] {
        let dump = Dump(format!("{stem}0 {stem}1\n{stem}0 X {class}\n{stem}1 {class} X\n"));
        assert_eq!(dump.table("links", "link score"), [format!("{class}|{score}")]);
        assert!(dump.print("--export").starts_with(&format!("export {variable}_VISIBLE_DEVICES")));
    }
}

#[test]
fn amds_json() {
    let dump = Dump::case(19);
    assert_eq!([dump.pairs(), dump.print("--order")], ["0-3:XGMI 1-2:XGMI", "0,3,1,2"]);
    let compact = serde_json::from_str::<serde_json::Value>(&dump.0).unwrap().to_string();
    assert_eq!(Dump(format!("$ amd-smi topology --json\n{compact}")).pairs(), dump.pairs());
    let fleet = Dump(with_host(&dump, "a1") + &with_host(&Dump(compact), "a2"));
    assert_eq!(fleet.table("fleet", "hosts"), ["a[1-2]"]);
    Dump(dump.0[..dump.0.len() / 2].into()).is_refused("", &["JSON is cut short"]);
    dump.replace("\"XGMI\"", "\"PCIE\"").is_refused("", &["asymmetric"]);
    assert_eq!(dump.replace("\"gpu\": 0", "\"gpu\": null").pairs(), dump.pairs());
    let other = Dump(format!("{{\"node_id\": 3, \"link_type\": oops\n{}", Dump::case(1).0));
    assert_eq!(other.print("--order"), "0,2,1,3");
    let nodes =
        [(0, 9), (1, 8), (2, 7), (3, 6)].map(|(gpu, node)| json!({"gpu": gpu, "node_id": node}));
    let listed = Dump(format!("{}\n{}", json!(nodes), dump.0));
    assert_eq!(listed.print("--export"), "export HIP_VISIBLE_DEVICES='3,0,2,1'");

    let old = |gpu: u32| json!({"gpu": gpu, "link_type": {format!("gpu_{}", 1 - gpu): "XGMI"}});
    assert_eq!(Dump(json!([old(0), old(1)]).to_string()).pairs(), "0-1:XGMI");
    let mut rocm = json!({"card0": {"(Topology) Numa Node": "3"}, "card1": {}, "system": {}});
    for (a, b, weight) in [(0, 1, "30"), (0, 2, "15"), (1, 2, "15")] {
        rocm["system"][format!("(Topology) Link type between DRM devices {a} and {b}")] =
            json!("XGMI");
        rocm["system"][format!("(Topology) Weight between DRM devices {a} and {b}")] =
            json!(weight);
    }
    let rocm = Dump(rocm.to_string());
    assert_eq!(rocm.pairs(), "0-2:XGMI 1-2:XGMI");
    assert_eq!(rocm.table("gpus", "numa"), ["3", "-", "-"]);
}

#[test]
fn rccls_xml_has_widths_and_nics() {
    let dump = Dump(XML.into());
    assert_eq!(dump.table("pairs", "gpu_a gpu_b link lanes"), ["0|2|XGMI|1", "1|2|XGMI|4"]);
    assert_eq!(dump.print("--order"), "1,2,0");
    assert_eq!(
        dump.table("gpus", "numa cpus nics nic_path")[..2],
        ["1|4-7|eth0|PHB", "0|0-3,32|mlx5_0,mlx5_1|PIX"]
    );
    assert!(dump.print("--export --local-rank 2").contains("UCX_NET_DEVICES=eth0\n"));
    let narrow = dump.each_line(|line| line.replace("count=\"4\"", "count=\"2\""));
    Dump(with_host(&dump, "a1") + &with_host(&narrow, "a2"))
        .run("--check")
        .fails(1, &["a2: differs", "is XGMI x2, not XGMI x4"]);
    Dump(XML[..XML.len() / 2].into()).is_refused("", &["XML is cut short"]);
    dump.replace("</nic>", "").is_refused("", &["XML is damaged"]);
    dump.replace("dev=\"2\"", "dev=\"1\"").is_refused("", &["GPU 1 twice"]);
    dump.replace("<nic>", &"<nic>".repeat(100_000)).is_refused("", &["limits"]);
}

#[test]
fn nccls_xml_behind_nvswitches_and_as_clouds_write_it() {
    let system = |host: &str, inside: &dyn Fn(usize) -> String| {
        let slot = |gpu| {
            format!("<pci busid=\"0000:{gpu}0:00.0\" class=\"0x030200\">{}</pci>", inside(gpu))
        };
        format!(
            "<cpu host_hash=\"{host}\" numaid=\"-1\">{}</cpu>",
            String::from_iter((0..3).map(slot))
        )
    };
    let xml = |cpus: String| {
        Dump(format!("<?xml version=\"1.0\"?><system version=\"1\">{cpus}</system>"))
    };
    let link = "<nvlink target=\"fffffff:ff:ff.0\" count=\"9\" tclass=\"0x068000\"/>";
    let healthy = system("a", &|gpu| format!("<gpu dev=\"{gpu}\">{link}{link}</gpu>"));
    assert_eq!(xml(healthy.clone()).pairs(), "0-1:NV18 0-2:NV18 1-2:NV18");
    let sick =
        system("b", &|gpu| format!("<gpu dev=\"{gpu}\">{}</gpu>", link.repeat(gpu.min(1) * 2)));
    assert_eq!(xml(healthy + &sick).table("fleet", "difference"), ["-", "GPU 0 has no NVLink"]);
    let ran = xml(system("a", &|_| String::new())).run("-t groups");
    ran.fails(0, &["unknown, not absent"]);
    assert!(!ran.stderr.contains("no NVLink") && !ran.stdout.contains("no"), "{ran:?}");
}

#[test]
fn a_table_with_only_gpu_rows() {
    let dump = Dump::case(20);
    dump.run("").fails(0, &["rows for its GPUs only"]);
    for dump in [dump.replace("NIC1\tNIC2", "NIC1NIC2"), dump.clone()] {
        assert_eq!(
            dump.table("gpus", "nics nic_path"),
            [0, 1, 2, 3].map(|k| format!("mlx5_{k}|PXB"))
        );
    }
    assert_eq!(dump.table("links", "link").len(), 6 + 4 * 4);
    Dump(dump.0[..dump.0.rfind("PXB\t16").unwrap() + 2].into()).is_refused("", &["cut short"]);
    let both = Dump(with_host(&Dump::case(13), "a1") + &with_host(&dump, "a2"));
    both.run("--check").fails(1, &["paths that the dump does not give"]);
}

#[test]
fn numa_nodes_in_other_layouts() {
    assert_eq!(Dump::case(21).table("gpus", "numa"), ["3", "2"]);
    Dump::case(21).replace("GPU 1   ", "Device 1").run("").fails(0, &["names no GPU"]);
    assert_eq!(Dump::case(23).table("gpus", "numa cpus"), ["1|8-15", "0|0-7"]);
}

#[test]
fn an_earlier_steps_error_is_excused_except_in_a_gate() {
    let ran = Dump::case(22).run("--order");
    ran.fails(0, &["another step's"]);
    assert_eq!(ran.stdout, "0,1\n");
    Dump::case(22).run("--check").fails(2, &["cn0412"]);
    Dump(Dump::case(21).0 + "srun: error: cn1: tasks 0: Killed\n")
        .run("--order")
        .fails(2, &["cn1"]);
}

#[test]
fn ties_go_to_cpu_lists_and_then_to_nics() {
    assert_eq!(Dump::case(24).print("--order"), "0,2,1,3");
    assert_eq!(
        ["--best 2", "--best 1", "--order"].map(|how| Dump::case(25).print(how)),
        ["2,3", "2", "0,1,2,3"]
    );
}

#[test]
fn a_matrix_of_too_many_devices_is_refused_as_that() {
    for count in [1025, 3000] {
        let header = String::from_iter((0..count).map(|gpu| format!("\tGPU{gpu}")));
        let row = |gpu| {
            format!("GPU{gpu}{}\tX{}\n", "\tSYS".repeat(gpu), "\tSYS".repeat(count - gpu - 1))
        };
        let matrix = format!("{header}\n{}", String::from_iter((0..count).map(row)));
        Dump(matrix).is_refused("", &["more than 1024 devices"]);
    }
}

#[test]
fn what_is_not_read_is_named() {
    for (text, name) in [
        ("   GPU 0/0|GPU 0/1|CPU Affinity\nGPU 0/0 |S |MDF |0-7\n", "xpu-smi"),
        ("GPU 0: A40 (UUID: GPU-1f)\n\t Link 0: 14.062 GB/s\n", "nvidia-smi nvlink -s"),
        ("GPU: 0\n    BDF: 0000:15:00.0\n    KFD_ID: 7\n", "amd-smi list"),
        ("  XPU0 XPU1\nXPU0 X XL\nXPU1 XL X\n", "matrix of XPU devices"),
        (
            "GPU0 GPU1 CPU Affinity\nGPU0 X ICN2 0-7\nGPU1 ICN2 X 0-7\nLegend:\n ICN# = Connection\n",
            "ICN#",
        ),
    ] {
        Dump(text.into()).is_refused("", &[name]);
    }
}
