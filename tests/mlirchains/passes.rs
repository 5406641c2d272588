//! Pass logs, and who gets the blame.

use super::{Ir, unrolled};

fn dump(title: &str, ir: &str) -> String {
    format!("// -----// IR Dump {title} //----- //\n{ir}\n")
}

fn module(rows: usize) -> String {
    format!("module {{\n{}}}\n", unrolled("f", rows))
}

#[test]
fn headers_of_every_release() {
    let titles = [
        "After (anonymous namespace)::A (one)",
        "After B (two) ('func.func' operation: @f)",
        "After C: three{x={1,2} y=a (b)}",
        "After D Failed (four)",
        "Before Five",
    ];
    let log = titles.map(|title| dump(title, &module(1))).concat()
        + "// *** IR Dump After Six ***\n"
        + &module(1);
    assert_eq!(
        Ir::new(log).table("-t passes", "pass stage").join(" "),
        "one|after two|after three|after four|failed Five|before Six|after"
    );
}

#[test]
fn a_function_pass_is_not_blamed_for_a_module_pass() {
    let log = [
        dump("After A (a)", &module(1)),
        dump("After B (b)", &unrolled("f", 1)),
        dump("After C (c)", &module(6)),
        dump("After D (d)", &unrolled("f", 7)),
        dump("After E (e)", &module(7)),
    ];
    let rows = Ir::new(log.concat()).table("-t passes", "pass ops_change growth");
    assert_eq!(rows, ["a|-|-", "b|-|0", "c|10|10", "d|12|2", "e|2|0"]);
}

#[test]
fn a_dump_before_a_pass_shows_the_work_of_the_last() {
    let log = dump("Before A (unroll)", &module(1)) + &dump("Before B (cse)", &module(5));
    assert_eq!(
        Ir::new(log).table("-t passes", "pass made_by growth"),
        ["unroll|-|-", "cse|unroll|8"]
    );
}

#[test]
fn the_result_is_not_part_of_the_last_dump() {
    let ir = Ir::new(dump("After A (a)", &module(3)) + &module(3));
    assert_eq!(ir.chains("dump pass"), ["1|a", "-|-"]);
    assert_eq!(ir.table("-t passes", "slices"), ["6"]);
}

#[test]
fn separated_inputs_are_numbered() {
    assert_eq!(
        Ir::new(module(1) + "// -----\n" + &module(2)).chains("fragments dump"),
        ["2|2", "1|1"]
    );
}

#[test]
fn a_first_module_dump_is_compared_with_its_functions() {
    let log = [
        dump("Before A (unroll)", &unrolled("f", 1)),
        dump("Before A (unroll)", &unrolled("g", 1)),
        dump(
            "Before B (inline)",
            &format!("module {{\n{}{}}}\n", unrolled("f", 4), unrolled("g", 2)),
        ),
    ];
    assert_eq!(
        Ir::new(log.concat()).table("-t passes", "made_by growth"),
        ["-|-", "-|-", "unroll|8"]
    );
}

#[test]
fn functions_that_may_only_share_a_name_are_not_compared() {
    let growth = |log: String, cause| {
        let ran = Ir::new(log).run("-H -t passes");
        ran.fails(0, &[cause]);
        crate::support::columns(&ran.stdout, "growth").join(" ")
    };
    let after = |(pass, rows)| dump(&format!("After {pass}"), &unrolled("f", rows));
    let twice = [("A", 1), ("B", 9), ("A", 1), ("B", 3)].map(after).concat();
    assert_eq!(growth(twice, "may be in several modules"), "- 16 - 4");
    let shown = [("A", 9), ("A", 3)].map(after).concat()
        + &format!("module {{\n{}{}}}\n", module(9), module(3));
    assert_eq!(growth(shown, "@f is in several modules"), "- -");
}

#[test]
fn a_report_inside_the_ir_is_pointed_out() {
    let rule = format!("==={}===\n", "-".repeat(73));
    let report = format!("{rule}   ... Execution time report ...\n{rule}  0.1 (100.0%)  Total\n");
    let text = module(3);
    for at in text.find("%s1").unwrap()..text.find("%s2").unwrap() {
        let torn = [&text[..at], &report, &text[at..]].concat();
        Ir::new(torn).run("").fails(0, &["a report starts inside the IR"]);
    }
    assert_eq!(Ir::new(format!("{report}{text}{report}")).chains("fragments"), ["3"]);
}
