//! The checks that PopART's tests make on vertex types, the order of steps and total memory.

use super::ipusets;
use crate::support::{Ran, columns};

const MEMORY: &str = "\
Memory Usage:
  Total for all IPUs:
    Including Gaps:       90,000 B
    Excluding Gaps:
      Vertex Data (1,300 B):
        By Category:
          Internal vertex state:       1,300 B
        By Type:
          poplin::ConvPartial1x1Out<half,float,true>        1,200 B
          popops::Zero<unsigned int>                          100 B
      Vertex Code (64 B):
        By Type:
          popops::Zero<unsigned int> (asm)                     64 B

    Maximum (Including Gaps): 30,000 (29.3 K) on tile 3
";
const ONE_TILE: &str = "\
Tile # 3 memory usage:
Memory Usage:
  Total:
    Including Gaps:       30,000 B
        Vertex Data (8B):
          By Type:
            popops::Zero<unsigned int>                          8 B
";

fn on(report: &str, arguments: &[&str]) -> Ran {
    ipusets(arguments, "", report)
}

#[test]
fn vertex_data_fills_the_table() {
    let report =
        format!("{MEMORY}{ONE_TILE}Execution:\n  popops::Zero<unsigned int> (4 instances): 70\n");
    let prefixed: String =
        report.lines().map(|line| format!("[1,0]<stdout>: {line}\r\n")).collect();
    for report in [&report, &prefixed, &report.replace('\n', "\n\n")] {
        assert_eq!(
            columns(&on(report, &["-t", "vertices"]).ok(), "type cycles bytes code_bytes tile"),
            [
                "poplin::ConvPartial1x1Out<half,float,true>|-|1200|-|-",
                "popops::Zero<unsigned int>|70|100|64|-",
                "popops::Zero<unsigned int>|-|8|-|3"
            ]
        );
    }
}

#[test]
fn vertex_types_can_be_required_and_forbidden() {
    let check = |report: &str, expectation| on(report, &["--expect-vertices", expectation]);
    for passing in ["poplin::ConvPartial.*<half,float=1", "<half,half=0", "^pop=1+"] {
        check(MEMORY, passing).ok();
    }
    for failing in ["<half,float=0", "<half,half=1+", "^pop=1"] {
        check(MEMORY, failing).fails(1, &["1 vertices"]);
    }
    check(ONE_TILE, "<half,half=0").fails(2, &["lists no vertex types"]);
    check(&MEMORY[..MEMORY.find("   popops").unwrap()], "Zero=0").fails(0, &["may be missing"]);
}

#[test]
fn total_memory_is_not_that_of_a_tile() {
    let two = format!("{MEMORY}{ONE_TILE}{}", MEMORY.replace("90,000", "95,000"));
    assert_eq!(columns(&on(&two, &["-t", "summary"]).ok(), "total_bytes"), ["90000", "95000"]);
    on(&two, &["--max-total-bytes", "95,000"]).ok();
    let over = on(&two, &["--max-total-bytes", "90,000"]);
    over.fails(1, &["1 budget"]);
    assert_eq!(columns(&over.stdout, "name line"), ["total_bytes|25"]);
    on(ONE_TILE, &["--max-total-bytes", "1"]).fails(2, &["no report gives total_bytes"]);
}

#[test]
fn the_order_of_steps_is_checked_in_each_report() {
    let report = |steps: &str| {
        let line = |step| match step {
            'c' => "    StreamCopyBegin\n    StreamCopyMid\n    StreamCopyEnd\n".to_owned(),
            name => format!("    OnTileExecute: 1/{name}/StreamCopy\n"),
        };
        format!(
            "Number of IPUs: 1\nExecution:\n  Switch\n{}",
            String::from_iter(steps.chars().map(line))
        )
    };
    let grouped = ["--expect-order", r"^Switch\nStreamCopy\n(OnTileExecute.*\n)+StreamCopy\n$"];
    on(&report("cabc").repeat(2), &grouped).ok();
    let broken = on(&(report("cabc") + &report("cacbc")), &grouped);
    broken.fails(1, &["1 order"]);
    assert_eq!(columns(&broken.stdout, "kind line"), ["order|22"]);
    on(&report("cab"), &grouped).fails(1, &["1 order"]);
    on(&report("axb"), &["--expect-order", "(?s)1/a/.*1/b/"]).ok();
    on(&report("bxa"), &["--expect-order", "(?s)1/a/.*1/b/"]).fails(1, &["1 order"]);
    on(MEMORY, &grouped).fails(2, &["lists no steps"]);
    on(MEMORY, &["--expect-order", "("]).fails(2, &["unclosed group"]);
}

#[test]
fn thousands_of_stale_entries_still_find_their_sets() {
    let name = |number: usize, layer: usize| format!("{number}/layer_{layer}/Conv/Convolve");
    let report: String =
        (0..4000).map(|at| format!("  OnTileExecute: {}\n", name(7, at))).collect();
    let list: String = (0..4000).map(|at| name(8, at) + "\n").collect();
    let ran = ipusets(&["--allow", "list"], list, report);
    ran.fails(1, &["4000 unexpected, 4000 unused"]);
    let rows = columns(&ran.stdout, "name nearest");
    assert!(rows.contains(&format!("{}|{}", name(8, 2357), name(7, 2357))));
}
