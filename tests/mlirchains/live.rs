//! Pipes the output of the real `mlir-opt` through the tool. `make peer-test` runs these.

use super::{Ir, LOOP};
use crate::support::{case, run, shell};

const UNROLL: &str = "--test-loop-unrolling=unroll-factor=-1";
const TILES: [&str; 1] = ["extract_to_insert|12|4x3|0,0|8,0;0,8|0,0,0|3,0,0;1,0,0"];

/// All that `mlir-opt` prints after unrolling both loops.
fn unrolled(flags: &str) -> Ir {
    let script = format!(
        "\"${{MLIR_OPT:-mlir-opt-22}}\" rolled.mlir '{UNROLL} loop-depth=1' {UNROLL} {flags} 2>&1"
    );
    Ir::new(run(shell(&script).current_dir(case("mlir"))).ok())
}

#[test]
#[ignore = "needs mlir-opt"]
fn peer_every_print_gives_the_loops_back() {
    for passes in ["", "--canonicalize", "--one-shot-bufferize=bufferize-function-boundaries"] {
        for print in [
            "",
            "--mlir-print-op-generic",
            "--mlir-print-debuginfo",
            "--mlir-print-debuginfo --mlir-print-op-generic --mlir-print-local-scope",
            "--mlir-print-debuginfo --mlir-pretty-debuginfo",
            "--mlir-print-value-users",
        ] {
            let ir = unrolled(&format!("{passes} {print}"));
            assert_eq!(ir.chains(LOOP), TILES, "{passes} {print}");
            assert_eq!(
                ir.chains("loc") == ["rolled.mlir:14:15"],
                print.contains("debuginfo"),
                "{passes} {print}"
            );
        }
    }
}

#[test]
#[ignore = "needs mlir-opt"]
fn peer_counts_equal_print_op_stats() {
    let stats = unrolled("--print-op-stats -o /dev/null").text();
    let rows = stats.lines().filter(|line| line.contains(','));
    let mut theirs: Vec<_> = rows.map(|row| row.replace(' ', "").replace(',', "|")).collect();
    let mut ours = unrolled("--mlir-print-op-generic").ops();
    theirs.sort();
    ours.sort();
    assert_eq!(ours, theirs);
}

#[test]
#[ignore = "needs mlir-opt"]
fn peer_unusual_syntax_is_counted_as_mlir_opt_does() {
    let print = |flags: &str| {
        let script = format!("\"${{MLIR_OPT:-mlir-opt-22}}\" unusual.mlir {flags}");
        Ir::new(run(shell(&script).current_dir(case("mlir"))).ok()).ops()
    };
    let generic = print("--mlir-print-op-generic");
    let is_written = |row: &&String| !row.starts_with("vector.yield");
    assert!(Ir::case("unusual.mlir").ops().iter().eq(generic.iter().filter(is_written)));
    let is_printed = |row: &&String| !row.contains("yield");
    for flags in ["", "--mlir-print-debuginfo", "--mlir-print-debuginfo --mlir-pretty-debuginfo"] {
        assert!(
            print(flags).iter().filter(is_printed).eq(generic.iter().filter(is_printed)),
            "{flags}"
        );
    }
}

#[test]
#[ignore = "needs mlir-opt"]
fn peer_the_unrolling_pass_is_blamed() {
    let log = unrolled("--cse --mlir-print-ir-after-all");
    assert_eq!(
        log.table("-t passes", "pass slices_change depth"),
        ["test-loop-unrolling|-|3", "test-loop-unrolling|18|12", "cse|0|12"]
    );
    let script = "\"${MLIR_OPT:-mlir-opt-22}\" rolled.mlir --emit-bytecode | mlirchains";
    run(shell(script).current_dir(case("mlir"))).fails(2, &["bytecode"]);
}

#[test]
#[ignore = "needs mlir-opt"]
fn peer_every_print_gives_the_same_repeat() {
    for print in ["", "--mlir-print-op-generic", "--mlir-print-debuginfo --mlir-print-local-scope"]
    {
        let ir = unrolled(&format!("--canonicalize {print}"));
        assert_eq!(ir.table("-t repeats", "trips ops"), ["12|2"], "{print}");
    }
}

#[test]
#[ignore = "needs mlir-opt"]
fn peer_timing_is_read_in_every_form() {
    for format in ["text", "json"] {
        for (display, runs) in [("tree", "1"), ("list", "-")] {
            let flags = format!(
                "--mlir-timing --mlir-timing-display={display} --mlir-output-format={format}"
            );
            let log = unrolled(&format!("--cse --mlir-print-ir-after-all {flags} -o /dev/null"));
            let rows = log.table("-t timing", "pass runs");
            assert!(rows.len() == 2 && rows.contains(&format!("cse|{runs}")), "{flags}: {rows:?}");
        }
    }
}
