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
