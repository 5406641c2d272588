//! A damaged dump gives the answer of the whole one, or none.

use super::Dump;

/// Everything that was read.
fn facts(dump: &Dump) -> Vec<String> {
    let ran = dump.run("-t links,gpus");
    assert_eq!(ran.code, Some(0), "{}{}", dump.0, ran.stderr);
    let without_host = |row: &str| {
        let mut cells: Vec<_> = row.split('\t').collect();
        cells.remove(if cells[0] == "links" { 5 } else { 7 });
        cells.join("|")
    };
    ran.stdout.lines().map(without_host).collect()
}

/// As a terminal shows it.
fn shown(line: &str) -> String {
    line.replace("\x1b[4m", "").replace("\x1b[0m", "").chars().fold(
        String::new(),
        |text, c| match c {
            '\t' => format!("{text:0$}", text.len() / 8 * 8 + 8),
            _ => format!("{text}{c}"),
        },
    )
}

fn hard_wrapped(dump: &Dump, width: usize, trims: bool) -> Dump {
    dump.each_line(|line| {
        let line = shown(line).chars().collect::<Vec<_>>();
        let pieces = line.chunks(width).map(String::from_iter);
        let pieces = pieces.map(|piece| if trims { piece.trim_end().to_owned() } else { piece });
        pieces.collect::<Vec<_>>().join("\n")
    })
}

pub fn survives_pasting(dump: &Dump) {
    let squeezed = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let prefixes = [
        "> ",
        "> > ",
        "gpu-7.example: ",
        " 8: ",
        "[1,3]<stdout>:",
        "2025-03-01T10:00:00.1234567Z ",
        "[2025-03-01 10:00:00] ",
        "Mar  1 10:00:00 box prolog[12]: ",
        "worker-1  | ",
        "# ",
    ];
    let mut pastes =
        Vec::from(prefixes.map(|prefix| dump.each_line(|line| format!("{prefix}{line}"))));
    pastes.extend([
        dump.each_line(shown),
        dump.each_line(squeezed),
        dump.each_line(|line| shown(line).replace(' ', "\u{a0}")),
        dump.each_line(|line| format!("{}\r\n", line.replace('\x1b', ""))),
        dump.each_line(|line| format!("| {} |", line.replace('\t', " | "))),
        Dump(format!(
            "OS: Linux\nSlow between GPU0 and GPU1\nGPU0 GPU1\n```\n{}\n```\n42\n",
            dump.0
        )),
        Dump(serde_json::json!({ "stdout": dump.0 }).to_string()),
        Dump(dump.0.repeat(2)),
    ]);
    pastes.extend([80, 100, 132].map(|width| hard_wrapped(dump, width, true)));
    let whole = facts(dump);
    for paste in pastes {
        assert_eq!(facts(&paste), whole, "{}", paste.0);
    }
}

#[test]
fn pasting_changes_nothing() {
    [Dump::cube_mesh(), Dump::case(2), Dump::case(3), Dump::case(9)]
        .iter()
        .for_each(survives_pasting);
}

#[test]
fn wrapping_at_any_width_changes_nothing() {
    let widest_links = Dump::generate(&[0, 0, 0, 0, 1, 1, 1, 1], |_, _| "NV18");
    for dump in [Dump::cube_mesh(), Dump::case(2), widest_links] {
        let whole = facts(&dump);
        for (width, trims) in (40..150).flat_map(|width| [(width, false), (width, true)]) {
            let wrapped = hard_wrapped(&dump, width, trims);
            assert_eq!(facts(&wrapped), whole, "{}", wrapped.0);
        }
    }
}

#[test]
fn a_dump_cut_anywhere_gives_no_wrong_value() {
    let dump = Dump::generate(&[0, 0, 1], |_, _| "NV18");
    let whole = facts(&dump);
    for length in 0..dump.0.len() {
        let cut = Dump(dump.0[..length].to_owned());
        if length <= dump.0.rfind('X').unwrap() {
            cut.is_refused("", &[]);
            continue;
        }
        for (row, whole_row) in facts(&cut).iter().zip(&whole) {
            let mut cells = row.split('|').zip(whole_row.split('|'));
            assert!(
                cells.all(|(cell, whole)| cell == whole || cell == "-"),
                "{row} from {}",
                cut.0
            );
        }
    }
}

#[test]
fn a_wrong_matrix_is_refused_with_its_cause() {
    let dump = Dump::cube_mesh();
    let row = |label: &str| {
        dump.0.lines().find(|line| line.starts_with(label)).unwrap().to_owned() + "\n"
    };
    let broken = [
        (dump.replace("NV1", "NV2"), "GPU0 to GPU1 is NV2, but GPU1 to GPU0 is NV1"),
        (dump.replace(&row("GPU3"), ""), "8 GPUs announced but 7 rows found: the row for GPU3"),
        (dump.replace(&row("NIC3"), ""), "the row for NIC3 is missing"),
        (dump.replace(&row("GPU3"), &row("GPU3").repeat(2)), "a second row for GPU3"),
        (dump.replace(&row("\tGPU0"), ""), "a row without a header"),
        (dump.replace("\tNV1\t", "\t"), "11 readable cells for 12 columns"),
        (dump.replace("\tNV1\t", "\tNV1\tNV1\t"), "more cells"),
        (dump.replace(" X ", "SYS"), "diagonal"),
        (
            Dump(format!("Unable to determine the device handle for GPU8: lost\n{}", dump.0)),
            "GPU8: lost",
        ),
        (Dump::case(9).replace("GPU0   0            15", "GPU0   0            30"), "asymmetric"),
        (Dump(Dump::case(9).0.split("Link Type").next().unwrap().to_owned()), "no link type table"),
        (Dump("hello\n".into()), "\"hello\""),
        (Dump(String::new()), "empty"),
    ];
    broken.iter().for_each(|(dump, cause)| dump.is_refused("--order", &[cause]));
}

#[test]
fn hidden_links_are_not_called_absent() {
    let pcie =
        Dump::generate(&[0, 0], |_, _| "PIX").0 + "\nLegend:\n  X = Self\n  PIX = One bridge\n";
    Dump(pcie.clone()).run("").fails(0, &["hidden"]);
    Dump(pcie.clone() + "  NV# = Links\n").run("").fails(0, &["no NVLink"]);
    assert_eq!(Dump(pcie + &Dump::generate(&[0, 0], |_, _| "NV4").0).print(""), "0\t1\tNV4\t4\t-");
}

#[test]
fn an_unknown_class_is_carried_through() {
    let dump = Dump::generate(&[0, 0], |_, _| "C2C");
    assert_eq!(dump.table("links", "link score"), ["C2C|0"]);
    dump.run("").fails(0, &["`C2C`"]);
}

#[test]
fn missing_affinity_values_do_not_shift_the_others() {
    for (tail, wanted) in [
        ("\t\t1\t\tN/A", "-|1|N/A"),
        ("\t\t\t\tN/A", "-|-|N/A"),
        ("\t\t0-1\t\tN/A", "-|0-1|N/A"),
        ("\t0-47\t\tN/A", "0-47|N/A|-"),
        (" 0-23,48-71 0", "0-23,48-71|0|-"),
        (" 0,3-9,11-17 2", "-|0,3-9,11-17|2"),
        ("0-23,48-710", "-|-|-"),
    ] {
        let dump =
            Dump(format!("\tGPU0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\nGPU0\tX{tail}\n"));
        assert_eq!(dump.table("gpus", "cpus numa gpu_numa_id"), [wanted], "{tail:?}");
    }
}

#[test]
fn weights_count_without_their_title() {
    assert_eq!(Dump::case(9).replace("Weight between two GPUs", "").pairs(), Dump::case(9).pairs());
}

#[test]
fn a_nic_name_that_was_cut_is_not_used() {
    let cut = Dump::cube_mesh().replace("mlx5_3\n", "mlx5_");
    assert_eq!(cut.table("gpus", "nics")[7], "NIC3");
    cut.run("-t gpus").fails(0, &["legend"]);
}

#[test]
fn drives_are_not_nics() {
    let joint = "GPU0 NIC0 NVMe0 CPU Affinity\nGPU0 X SYS PIX 0-7\nNIC0 SYS X SYS\nNVMe0 PIX SYS X";
    let second = "NVMe0 NVMe1\nGPU0 PHB PHB";
    let dump = Dump(format!("slow on GPU0\n{joint}\n\nNIC0: mlx5_0\n\n{second}\n"));
    assert_eq!(dump.table("gpus", "nics nic_path cpus"), ["mlx5_0|SYS|0-7"]);
}

#[test]
fn amd_smi_labels_by_bus_id() {
    let ids = ["0000:0c:00.0", "0000:22:00.0", "0001:af:00.0"];
    let table = |title: &str, rows: [&str; 3]| {
        let rows = ids.iter().zip(rows).map(|(id, row)| format!("{id} {row}\n"));
        format!("{title} TABLE:\n   {}\n{}", ids.join(" "), rows.collect::<String>())
    };
    let dump = Dump(
        table("WEIGHT", ["0 30 15", "30 0 15", "15 15 0"])
            + &table("LINK TYPE", ["SELF XGMI XGMI", "XGMI SELF XGMI", "XGMI XGMI SELF"])
            + &table("NUMA BW", ["N/A 0-0 0-0", "0-0 N/A 0-0", "0-0 0-0 N/A"]),
    );
    assert_eq!([dump.pairs(), dump.print("--order")], ["0-2:XGMI 1-2:XGMI", "0,2,1"]);
    survives_pasting(&dump);
}

#[test]
fn lines_clipped_on_the_right_give_no_wrong_nic() {
    let mesh = Dump::cube_mesh();
    for dump in [mesh.clone(), Dump(mesh.0.replace("NIC", "mlx5_"))] {
        let whole = dump.table("gpus", "nics");
        for width in 16..130 {
            let clipped = dump.each_line(|line| shown(line).chars().take(width).collect());
            if clipped.run("").code != Some(2) {
                assert_eq!(clipped.table("gpus", "nics"), whole, "{}", clipped.0);
            }
        }
    }
}

#[test]
fn a_name_at_the_very_end_is_doubted() {
    let text = Dump::cube_mesh().0;
    assert_eq!(Dump(text.clone()).run("-t gpus").stderr, "");
    Dump(text.trim_end().to_owned()).run("-t gpus").fails(0, &["`mlx5_3` may be cut short"]);
}

#[test]
fn an_unreadable_cell_is_quoted() {
    let dump = Dump::generate(&[0; 3], |a, b| if (a, b) == (0, 2) { "ERR!" } else { "NV2" });
    dump.is_refused("", &["the row for GPU2 has \"ERR!\" for its path to GPU0"]);
}
