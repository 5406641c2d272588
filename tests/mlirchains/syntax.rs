//! The same IR, however it is laid out.

use super::{Ir, LOOP, unrolled};

const FOUR_ROWS: [&str; 1] = ["extract_to_insert|4|4|0,0|1,0|0,0|1,0"];

#[test]
fn layout_means_nothing() {
    let text = format!("module {{\n{}}}\n", unrolled("f", 4));
    let ops = Ir::new(text.clone()).ops();
    let layouts = [
        text.replace('\n', " "),
        text.replace(' ', "\u{A0}"),
        text.replace(", %d0:", ",\n %error: i1, %d0:"),
        text.replace(' ', "\n"),
        text.replace(' ', "\t").replace('\n', "\r\n"),
        text.replace(", ", " ,").replace(" = ", "=").replace(" : ", ":"),
        text.replace('\n', " // } \" tensor.empty {\n"),
        text.replace(" : ", " {\n a.b,\n note = \"}\"\n} : "),
        text.replace(" : ", " {\n a.b\n} : "),
        text.replace("\n  ", &" ".repeat(700_000)),
    ];
    for (index, layout) in layouts.into_iter().enumerate() {
        let ir = Ir::new(layout);
        assert_eq!(ir.chains(LOOP), FOUR_ROWS, "layout {index}");
        assert_eq!(ir.ops(), ops, "layout {index}");
    }
}

#[test]
fn prefixes_are_dropped() {
    let text = Ir::case("04-pass-dumps.log").text()
        + "// -----\n"
        + &Ir::case("02-wrapped-lines.mlir").text();
    let clean = Ir::new(text.clone()).run("-t all");
    for prefix in [
        "2026-01-02T03:04:05.678Z ",
        "[1,0]<stderr>:",
        " 3: ",
        "[rank0]: ",
        "#9 1.25 ",
        "web-1  | ",
        "\x1b[0m",
    ] {
        let lines = text.lines().map(|line| format!("{prefix}{line}\n"));
        assert_eq!(Ir::new(lines.collect::<String>()).run("-t all"), clean, "{prefix}");
    }
}

#[test]
fn giant_constants_and_trailers_are_skipped() {
    let (hex, list) = ("7B\\\"".repeat(900_000), "[1, 2], ".repeat(400_000));
    let constants = format!(
        "{{\n  %h = arith.constant dense<\"0x{hex}\"> : tensor<9xi8>\n  %l = arith.constant dense<[{list}[1, 2]]> : tensor<9x2xi8>\n"
    );
    let trailer =
        format!("{{-#\n dialect_resources: {{\n tensor.empty: \"#-}} {hex}\"\n }}\n#-}}\n");
    let ir =
        Ir::new(unrolled("f", 4).replacen("{\n", &constants, 1) + &trailer + &unrolled("g", 1));
    assert_eq!(ir.chains("function fragments first_line"), ["f|4|4", "g|1|20"]);
    assert_eq!(ir.table("-t counts", "count"), ["5", "5", "0", "0", "0", "0"]);
}

#[test]
fn a_generic_function_may_be_named_last() {
    let body = unrolled("f", 4).split_once('\n').unwrap().1.replace("}\n", "");
    let ir =
        Ir::new(format!("\"func.func\"() ({{\n{body}}}) {{sym_name = \"late\"}} : () -> ()\n"));
    assert_eq!(ir.chains("function fragments"), ["late|4"]);
}

#[test]
fn branches_are_not_one_chain() {
    let text = unrolled("f", 4).replace("  %s2 =", "  cf.br ^bb1\n^bb1:\n  %s2 =");
    assert_eq!(Ir::new(text).chains("fragments depth"), ["2|2", "2|4"]);
}

#[test]
fn locations_of_every_kind() {
    let aliases = "#loc1 = loc(\"a.py\":3:4)\n#loc2 = loc(\"relu\"(#loc1))\n";
    for (written, place) in [
        ("loc(callsite(#loc2 at \"b.py\":1:1))", "a.py:3:4"),
        ("loc(fused<\"m\">[unknown, \"c.py\":5:6 to 7:8])", "c.py:5:6"),
        ("loc(\"conv1\")", "conv1"),
        ("d.py:1:2", "d.py:1:2"),
        ("loc(unknown)", "-"),
    ] {
        let text = unrolled("f", 4).replace("xf32>\n", &format!("xf32> {written}\n")) + aliases;
        assert_eq!(Ir::new(text).chains("fragments loc"), [format!("4|{place}")]);
    }
}

#[test]
fn an_op_on_the_same_line_is_seen_after_any_ending() {
    for before in [
        "%t = arith.constant true",
        "%n = torch.constant.int 1",
        "a.use %p#1",
        "a.jump @f",
        "a.load %m[%i]",
    ] {
        for last in ["scf.yield", "scf.yield %t : i1", "a.print %t : i1"] {
            let lines = format!("module {{\na.region {{\n{before}\n{last}\n}}\n}}\n");
            assert_eq!(
                Ir::new(lines.replace('\n', " ")).ops(),
                Ir::new(lines.clone()).ops(),
                "{lines}"
            );
        }
    }
}
