//! What `--export`, `--dot` and the terminal view give.

use assert_cmd::Command;

use super::Dump;
use crate::support::{run, shell};

/// The `variables` after the shell has evaluated the export, joined by `|`.
fn exported(dump: &Dump, options: &str, variables: &str) -> String {
    let values = variables.split(' ').map(|name| format!("$(printenv {name})")).collect::<Vec<_>>();
    let script =
        format!("eval \"$(nvpairs --export {options})\"; printf %s \"{}\"", values.join("|"));
    let mut command = shell(&script);
    variables.split(' ').for_each(|name| _ = command.env_remove(name));
    run(command.write_stdin(dump.0.as_str())).ok()
}

#[test]
fn each_vendor_gets_its_variables() {
    let variables = "CUDA_DEVICE_ORDER CUDA_VISIBLE_DEVICES HIP_VISIBLE_DEVICES";
    assert_eq!(exported(&Dump::case(1), "", variables), "PCI_BUS_ID|0,2,1,3|");
    assert_eq!(exported(&Dump::case(9), "--best 2", variables), "||0,1");
    assert_eq!(exported(&Dump::case(8), "--hosts node02", variables), "PCI_BUS_ID|2,3,0,1|");
    Dump::case(8).is_refused("--export", &["--hosts"]);
}

#[test]
fn a_data_direct_function_stands_for_its_nic() {
    let matrix = "GPU0 NIC0 NIC1 DD0\nGPU0 X NODE SYS PXB\nNIC0 NODE X SYS SYS\nNIC1 SYS SYS X SYS\nDD0 PXB SYS SYS X";
    let dump =
        Dump(format!("{matrix}\nNIC Legend:\nNIC0: a0\nNIC1: b0\nDD0:  b0 data-direct function\n"));
    assert_eq!(dump.table("gpus", "nics nic_path"), ["b0|PXB"]);
}

#[test]
fn text_from_the_dump_stays_text() {
    let name = "a'\"];$(echo)`echo`\\";
    let dump = Dump::cube_mesh().replace("mlx5_0", name);
    assert_eq!(exported(&dump, "--local-rank 0", "NVPAIRS_NIC"), name);
    let svg = run(Command::new("dot").arg("-Tsvg").write_stdin(dump.print("--dot"))).ok();
    assert!(svg.contains("&quot;];$(echo)`echo`\\</text>"), "{svg}");
    assert_eq!(svg.matches("class=\"edge\"").count(), 16 + 8 + 4);
    assert_eq!(svg.matches(">PCIe</text>").count(), 4);
}

#[test]
fn people_also_see_islands_and_the_order() {
    let view = Dump::case(2).print("-f table");
    for line in ["island   2,4 (NV4; fully linked)", "unlinked 0,1,3", "order    2,4,0,1,3"] {
        assert!(view.contains(line), "{view}");
    }
}

#[test]
fn an_answer_beyond_the_allocation_is_pointed_out() {
    let (nvidia, amd) = (Dump::cube_mesh(), Dump::case(9));
    nvidia.run_with(&[("CUDA", "2,3")], "--order").fails(0, &["give --gpus visible"]);
    nvidia.run_with(&[("CUDA", "GPU-1f0c")], "--order").fails(0, &["the answer uses GPUs"]);
    assert_eq!(nvidia.run_with(&[("CUDA", "2,3"), ("HIP", "0")], "--order --gpus 2,3").stderr, "");
    amd.run_with(&[("HIP", "1")], "--order").fails(0, &["HIP_VISIBLE_DEVICES is `1`"]);
    Dump::case(15).run("--order").fails(0, &["the runtime's are 3,1,0,2"]);
}

#[test]
fn an_nvswitch_box_is_one_sentence_and_its_gpus() {
    let view = Dump::case(13).print("-f table");
    let sentence =
        "4 GPUs are all linked by NV18 through NVSwitch, with 4 NICs; the best order is 0,1,2,3.";
    assert!(view.starts_with(sentence) && view.contains("mlx5_3"), "{view}");
    assert_eq!(view.matches("NV18").count(), 1);
    assert_eq!(Dump::case(13).print("").lines().count(), 6);
    assert!(!Dump::case(24).print("-f table").contains("NVSwitch"));
}
