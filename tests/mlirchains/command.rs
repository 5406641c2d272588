//! Flags, exit codes and the terminal view.

use super::{Ir, unrolled};
use crate::support::{case, columns, run, shell, tool};

fn three_functions() -> Ir {
    Ir::new(unrolled("a", 2) + &unrolled("b", 5) + &unrolled("c", 2))
}

#[test]
fn chains_are_ranked_and_cut() {
    let ir = three_functions();
    assert_eq!(ir.chains("function"), ["b", "a", "c"]);
    assert_eq!(ir.table("--limit 2", "function"), ["b", "a"]);
    assert_eq!(ir.table("--min-fragments 3", "function"), ["b"]);
}

#[test]
fn a_limit_keeps_the_best_of_thousands() {
    let size = |index| if index == 7 || index == 2900 { 3 } else { 1 };
    let ir = Ir::new(
        (0..3000).map(|index| unrolled(&format!("f{index}"), size(index))).collect::<String>(),
    );
    assert_eq!(ir.table("--limit 3", "function"), ["f7", "f2900", "f0"]);
}

#[test]
fn gates_see_every_chain() {
    let ir = three_functions();
    ir.run("--max-depth 5 --max-fragments 5").ok();
    ir.run("--max-depth 4 --limit 0").fails(1, &[":9:", "@b", "depth 5"]);
    ir.run("--max-fragments 4 --min-fragments 9 -t ops").fails(1, &["5 fragments"]);
}

#[test]
fn a_bad_file_does_not_stop_the_others() {
    let files = ["01-wide-concat.mlir", "none", "02-wrapped-lines.mlir"];
    let ran = run(tool("mlirchains").current_dir(case("mlir")).arg("-H").args(files));
    ran.fails(2, &["none: No such file"]);
    assert_eq!(columns(&ran.stdout, "file"), [files[0], files[2]]);
}

#[test]
fn any_number_of_threads_gives_one_answer() {
    for view in ["-t all", "-f table", "--limit 3 --max-depth 2 --max-repeats 2"] {
        let answer = |jobs| {
            let script = format!("mlirchains -j {jobs} {view} . ../topo/18_metax.txt 0*.log 2>&1");
            run(shell(&script).current_dir(case("mlir"))).stdout
        };
        let alone = answer(1);
        assert!(alone.contains("no MLIR ops found") && alone.contains("_insert"), "{alone}");
        assert_eq!([answer(2), answer(7)], [alone.as_str(); 2], "{view}");
    }
}

#[test]
fn files_of_one_dump_each_show_a_chain_once() {
    let folder = tempfile::tempdir().unwrap();
    for (file, pass, rows) in [("1", "cse", 3), ("2", "licm", 3), ("3", "unroll", 5)] {
        let header = format!("// -----// IR Dump After Pass ({pass}) //----- //\n");
        std::fs::write(folder.path().join(file), header + &unrolled("f", rows)).unwrap();
    }
    let screen = run(tool("mlirchains").args(["-f", "table", "."]).current_dir(&folder)).ok();
    assert_eq!(screen.matches("3 x extract_to_insert").count(), 1, "{screen}");
    assert_eq!(screen.matches("5 x extract_to_insert").count(), 1, "{screen}");
    assert!(screen.contains("unroll added the most: 4 ops"), "{screen}");
}

#[test]
fn a_negligible_repeat_is_left_to_the_table() {
    let ir = Ir::new(unrolled("large", 400) + &unrolled("small", 3));
    let screen = ir.run("-f table").ok();
    assert!(screen.contains("400 times") && !screen.contains("3 times"), "{screen}");
    assert!(screen.contains("1 more row"), "{screen}");
}

#[test]
fn compressed_input() {
    let script = "gzip -c 01-wide-concat.mlir | mlirchains | cut -f1,2";
    assert_eq!(run(shell(script).current_dir(case("mlir"))).ok(), "insert_run\t8\n");
}

#[test]
fn the_terminal_leads_with_what_is_large() {
    let screen = Ir::case("07-locs-and-attrs.mlir").run("-f table").ok();
    let parts = [
        "2 ops, 3 times",
        "grid.jl:10",
        "tensor.extract_slice  3",
        "for i in 0..3:",
        "%x[0, 0, 5-i, 0]",
        "%d0[0, 0, i, 0]",
    ];
    assert!(parts.map(|part| screen.find(part).expect(part)).is_sorted(), "{screen}");
    assert!(!screen.contains("spat."), "{screen}");
    let many = Ir::new((0..14).map(|index| unrolled(&format!("f{index}"), 3)).collect::<String>());
    assert!(many.run("-f table").ok().contains("2 more chains"));
}

#[test]
fn the_terminal_names_the_pass() {
    let screen = Ir::case("04-pass-dumps.log").run("-f table").ok();
    assert!(screen.contains('█') && screen.contains("demo-unroll added the most"), "{screen}");
    assert_eq!(screen.matches("4 x extract_to_insert").count(), 1);
}

#[test]
fn a_chain_is_listed_once_though_its_types_change() {
    let module = format!("module {{\n{}}}\n", unrolled("f", 5));
    let dump = |pass: &str, ir: &str| format!("// -----// IR Dump After {pass} //----- //\n{ir}");
    let log = dump("A (a)", &module) + &dump("B (b)", &module.replace("f32", "f16")) + &module;
    assert_eq!(Ir::new(log).run("-f table").ok().matches("5 x extract_to_insert").count(), 1);
}

#[test]
fn a_long_pass_name_is_not_broken() {
    let pass = "iree-dispatch-creation-fold-unit-extent-dims-for-func";
    let dump = |rows| {
        format!(
            "// -----// IR Dump After A ({pass}) //----- //\n{}",
            unrolled("main_dispatch_0_matmul_6x6x4_f32", rows)
        )
    };
    for flags in ["-f table", "-f table -t passes"] {
        let mut narrow = tool("mlirchains");
        let screen =
            run(narrow.args(flags.split(' ')).env("COLUMNS", "80").write_stdin(dump(1) + &dump(4)))
                .ok();
        assert!(screen.lines().all(|line| line.chars().count() <= 80), "{screen}");
        assert_eq!(screen.matches("iree-d").count(), screen.matches(pass).count(), "{screen}");
    }
}

#[test]
fn the_terminal_counts_the_chains_of_further_layers() {
    let body = unrolled("f", 4).split_once('\n').unwrap().1.replace("  return\n}\n", "");
    let layers = (0..3).map(|layer| body.replace('%', &format!("%l{layer}"))).collect::<String>();
    let ir = Ir::new(format!("func.func @f() {{\n{layers}}}\n"));
    let screen = ir.run("-f table").ok();
    assert!(
        screen.matches("4 x extract_to_insert").count() == 1
            && screen.contains("2 more chains like it"),
        "{screen}"
    );
    assert_eq!(ir.chains("fragments"), ["4"; 3]);
}
