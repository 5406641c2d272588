//! Input that is cut, mixed with other text, or not MLIR.

use super::{Ir, unrolled};
use crate::support::columns;

#[test]
fn other_input_is_refused() {
    for text in [
        "",
        "// only a comment\n",
        "a.b(c) {\n  d.e(f);\n}\n",
        "Cargo.toml  Makefile\n(see %h)\n",
        "setup.py is 100% done\nos.path.join(a)\n",
        "define i32 @f() {\n  %1 = add i32 1, 2\n}\n",
    ] {
        Ir::new(text).run("").fails(2, &["no MLIR ops"]);
    }
    Ir::new(*b"ML\xEFR\x0d\0\n").run("").fails(2, &["bytecode", "mlir-opt"]);
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth: usize| Ir::new("a.b {\n".repeat(depth) + &"}\n".repeat(depth));
    assert_eq!(nested(1000).ops(), ["a.b|1000"]);
    nested(1001).run("").fails(2, &["more than 1000 deep"]);
}

#[test]
fn a_cut_anywhere_gives_the_whole_ops_before_it() {
    let text = unrolled("f", 2);
    for end in text.find("%s1").unwrap()..text.find("return").unwrap() {
        let ran = Ir::new(&text[..end]).run("-H");
        ran.fails(0, &["ends inside @f"]);
        let inserts = text[..end].matches("into tensor<64x4xf32>").count();
        assert_eq!(columns(&ran.stdout, "fragments"), [inserts.to_string()], "{end}");
    }
}

#[test]
fn messages_are_not_ir() {
    let noise = "Compiling model.onnx (50%\nf.mlir:1:1: error: bad\nfunc.func @echo() {\n^\n\
        f.mlir:1:1: note: see current operation: \n\"func.func\"() ({\n  %0 = \"tensor.empty\"() : () -> i1\n}) : () -> ()\n\
        #0 0x55 llvm::sys::PrintStackTrace(int) {\n";
    let clean = Ir::new(unrolled("f", 3).repeat(2)).ops();
    assert_eq!(Ir::new(format!("{noise}{}", unrolled("f", 3)).repeat(2) + noise).ops(), clean);
}

#[test]
fn damage_is_named() {
    let text = unrolled("f", 3);
    Ir::new(text.replace("[1, 0] [1, 4]", "[1, 0]")).run("").fails(0, &[":4:", "no chain"]);
    Ir::new(text.replace("%x[1, 0]", "%x[1, 0")).run("").fails(0, &[":4:", "never closed"]);
    Ir::new(text.replace("%s1", "%s0")).run("").fails(0, &[":4:", "already defined"]);
    Ir::new(text.split_once('\n').unwrap().1).run("").fails(0, &["closes nothing"]);
}

#[test]
fn scrambled_input_never_panics() {
    let mut random = fastrand::Rng::with_seed(3);
    let files = [
        "03-generic-sentinel.mlir",
        "07-locs-and-attrs.mlir",
        "10-failed-pass.log",
        "11-lookalikes.mlir",
        "12-cores-reuse-names.mlir",
        "frontends/05-two-callers.mlir",
        "frontends/08-torch-slice-cat.mlir",
        "frontends/11-timing.log",
    ];
    let samples = files.map(|file| Ir::case(file).0);
    let mut text = Vec::new();
    for _ in 0..4000 {
        let mut sample = samples[random.usize(..samples.len())].clone();
        for _ in 0..random.usize(1..20) {
            let at = random.usize(..sample.len() - 30);
            match random.choice(*b"{}()[]<>\"%#^=:,\n\\ ").filter(|_| random.bool()) {
                Some(byte) => sample.insert(at, byte),
                None => drop(sample.drain(at..at + random.usize(..8))),
            }
        }
        text.extend(sample.into_iter().chain(*b"\n// -----\n"));
    }
    let ir = Ir::new(text);
    assert!(ir.run("-t all").ok().contains("extract_to_send"));
    assert!(ir.run("-f table --limit 9999").ok().contains("for i in"));
}

#[test]
fn a_hole_of_zeros_before_an_op_is_a_blank() {
    let text = "\0\0\0%a = tensor.empty() : tensor<4xf32>\nfunc.func @f() {\n\0\0%b = tensor.empty() : tensor<4xf32>\n}\n";
    let mut mlirchains = crate::support::tool("mlirchains");
    let ops =
        crate::support::run(mlirchains.args(["-Ht", "ops"]).write_stdin(format!("\n\n{text}")))
            .ok();
    assert_eq!(crate::support::columns(&ops, "op count"), ["tensor.empty|2", "func.func|1"]);
}

#[test]
fn the_prefix_of_any_logger_is_learnt() {
    let all_of = |text: String| {
        crate::support::run(
            crate::support::tool("mlirchains").args(["-t", "all"]).write_stdin(text),
        )
        .ok()
    };
    for name in [
        "02-wrapped-lines.mlir",
        "04-pass-dumps.log",
        "07-locs-and-attrs.mlir",
        "08-multi-result.mlir",
    ] {
        let text = std::fs::read_to_string(crate::support::case(&format!("mlir/{name}"))).unwrap();
        for prefix in [
            "I0102 03:04:05.6 @ dump.cc:12] ",
            "2024-01-02 03:04:05,@ - INFO - ",
            "INFO:root:",
            "E   ",
            "+",
        ] {
            let lines = text
                .lines()
                .zip(95..)
                .map(|(line, at)| format!("{}{line}\n", prefix.replace('@', &at.to_string())));
            assert_eq!(all_of(lines.collect()), all_of(text.clone()), "{name} behind {prefix}");
        }
    }
}
