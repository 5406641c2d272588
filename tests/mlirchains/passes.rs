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

#[test]
fn modules_without_names_are_told_by_their_functions() {
    let inner = |name: &str, rows| format!("module {{\n{}}}\n", unrolled(name, rows));
    let outer = |rows| format!("module {{\n{}{}}}\n", inner("f", rows), inner("g", 9));
    let log = [
        dump("After A (a)", &outer(1)),
        dump("After B (b)", &inner("g", 9)),
        dump("After B (b)", &inner("f", 2)),
        dump(
            "After C (c)",
            &unrolled("f", 5).replace("func.func", "llvm.func").replace("return", "func.return"),
        ),
        dump("After D (d)", &outer(5)),
    ];
    assert_eq!(Ir::new(log.concat()).table("-t passes", "growth"), ["-", "0", "2", "6", "0"]);
}

#[test]
fn a_pass_that_only_runs_others_is_never_blamed() {
    let adaptor =
        |rows| dump("After OpPipelineAdaptorPass: iree-op-pipeline-adaptor", &module(rows));
    let alone = Ir::new(dump("After A (a)", &module(1)) + &adaptor(4));
    assert_eq!(alone.table("-t passes", "made_by growth"), ["a|-", "-|6"]);
    assert!(alone.run("-f table").ok().contains("a pass that ran within iree-op-pipeline-adaptor"));
    // The second adaptor runs inside the pass that is dumped after it.
    let log = [
        dump("After A (a)", &module(1)),
        dump("After B (b)", &unrolled("f", 2)),
        adaptor(2),
        adaptor(9),
        dump("After C (c)", &module(8)),
    ];
    assert_eq!(
        Ir::new(log.concat()).table("-t passes", "made_by growth"),
        ["a|-", "b|2", "-|0", "c|14", "c|-2"]
    );
}

#[test]
fn timing_in_every_form_is_joined_to_the_growth() {
    let log =
        dump("After Outer (outer)", &module(1)) + &dump("After Unroll: unroll{n=4}", &module(4));
    let text = "  ----User Time----  ----Wall Time----  ----Name----\n\
        \x20   9.0000 ( 90.0%)    3.0000 ( 75.0%)  Outer\n\
        \x20   8.0000 ( 80.0%)    2.0000 ( 50.0%)    'func.func' Pipeline\n\
        \x20   8.0000 ( 80.0%)    2.0000 ( 50.0%)      Unroll\n\
        \x20   1.0000 ( 10.0%)  -23.2776 (-105.3%)  Rest\n\
        \x20  10.0000 (100.0%)    4.0000 (100.0%)  Total\n";
    let entry = |name: &str, seconds: f64| {
        format!(
            r#"{{"user": {{"duration": 9.0, "percentage": 1.0}}, "wall": {{"duration": {seconds:8.4}, "percentage": {:5.1}}}, "name": "{name}""#,
            seconds * 25.0
        )
    };
    let (outer, unroll, total) = (entry("Outer", 3.0), entry("Unroll", 2.0), entry("Total", 4.0));
    let json = format!(
        "[\n{outer}, \"passes\": [\n  {unroll}, \"passes\": [\n  {{}}]}},\n{{}}]}},\n{total}}}\n]\n"
    );
    let wanted = "pass runs seconds share growth";
    for report in [text, &json] {
        let rows = Ir::new(format!("{log}{report}")).table("-t timing", wanted);
        assert_eq!(rows, ["unroll|1|2.0000|50.0|6", "outer|1|1.0000|25.0|-"]);
        assert_eq!(Ir::new(report).table("-t timing", "pass"), ["Unroll", "Outer"]);
    }
    let list = Ir::new(format!("[\n{}}},\n{unroll}}},\n{total}}}\n]\n", entry("root", 4.0)));
    assert_eq!(list.table("-t timing", wanted), ["Unroll|-|2.0000|50.0|-"]);
    assert!(list.run("-t timing -f jsonl").ok().contains(r#""seconds":2.0000,"#));
}
