//! Compiler output, against what MLIR's own parser makes of it.

use std::collections::BTreeMap;
use std::fs;

use super::Ir;
use super::generated::assert_truth;
use crate::support::{columns, corpus};

/// Custom form leaves out implicit terminators, and the bodies of named linalg ops.
const HIDDEN: &str = "arith.addf arith.mulf linalg.yield math.exp scf.forall.in_parallel \
    flow.executable_end stream.executable.end stream.yield";

fn real(name: &str) -> Ir {
    Ir::file(corpus("mlir").join(name))
}

fn expected(name: &str, wanted: &str) -> Vec<String> {
    columns(&real(&format!("EXPECTED/{name}")).text(), wanted)
}

#[test]
#[ignore = "needs the corpus"]
fn op_counts_are_those_of_mlir_opt() {
    let by_key = |rows: Vec<String>| -> BTreeMap<String, u64> {
        let pairs = rows.iter().map(|row| row.rsplit_once('|').unwrap());
        pairs.map(|(key, count)| (key.to_owned(), count.parse().unwrap())).collect()
    };
    let mut files = 0;
    for entry in fs::read_dir(corpus("mlir").join("EXPECTED")).unwrap() {
        let table = entry.unwrap().file_name().into_string().unwrap();
        let Some(name) = table.strip_suffix(".ops.tsv").filter(|name| !name.ends_with("bc")) else {
            continue;
        };
        let wanted = if name.ends_with(".log") { "dump op count" } else { "op count" };
        let (theirs, mut ours) =
            (by_key(expected(&table, wanted)), by_key(real(name).table("-t ops", wanted)));
        // mlir-opt cannot verify these dumps alone.
        ours.retain(|key, _| {
            !(name.starts_with("iree")
                && ["5|", "12|", "26|"].iter().any(|dump| key.starts_with(dump)))
        });
        for key in theirs.keys().chain(ours.keys()) {
            let may_hide =
                !name.contains("generic") && HIDDEN.split(' ').any(|op| key.ends_with(op));
            let (ours, theirs) = (ours.get(key), theirs.get(key));
            assert!(
                ours == theirs || may_hide && ours < theirs,
                "{name} {key}: {ours:?} {theirs:?}"
            );
        }
        files += 1;
    }
    assert!(files >= 24);
}

#[test]
#[ignore = "needs the corpus"]
fn every_loop_is_recovered() {
    let text = real("EXPECTED/loops.tsv").text();
    assert!(text.lines().count() > 9);
    for row in text.lines().skip(1) {
        let cells: Vec<_> = row.split('\t').collect();
        let [file, function, _, inserts, _, last, read, write, loops] = cells[..] else {
            panic!("{row}")
        };
        let part = |index, separator| {
            let parts =
                loops.split(' ').map(|level| level.split(['*', '/']).nth(index).unwrap_or("-"));
            parts.collect::<Vec<_>>().join(separator).replace("-;-", "-")
        };
        let write = if loops == "-" { "-" } else { write };
        let (trips, read_steps, write_steps) = (part(0, "x"), part(1, ";"), part(2, ";"));
        let wanted =
            [function, inserts, inserts, last, read, write, &trips, &read_steps, &write_steps]
                .join("|");
        let found = real(file).chains("function fragments depth last_line read_start write_start trips read_steps write_steps");
        assert!(found.contains(&wanted), "{wanted} is not in {found:?}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_print_gives_the_same_chains() {
    let wanted = format!("function depth varying_dims {}", super::LOOP);
    let custom = real("model.custom.mlir").chains(&wanted);
    for print in
        ["generic", "debuginfo", "inline-loc", "value-users", "unfolded", "unfolded-generic"]
    {
        assert_eq!(real(&format!("model.{print}.mlir")).chains(&wanted), custom, "{print}");
    }
    assert_eq!(real("model.bufferized.mlir").chains(&wanted)[..custom.len()], custom);
    assert_eq!(
        real("model.debuginfo.mlir").chains("loc"),
        real("model.inline-loc.mlir").chains("loc")
    );
    real("model.mlirbc").run("").fails(2, &["bytecode"]);
}

#[test]
#[ignore = "needs the corpus"]
fn the_outside_generator_s_truth_is_found() {
    let folder = tempfile::tempdir().unwrap();
    let truth = folder.path().join("truth.tsv");
    for seed in 0..40 {
        let mut generator = std::process::Command::new("python3");
        generator.arg(corpus("mlir").join("../../bench/gen_spat.py")).arg("--truth").arg(&truth);
        generator.args(["--seed", &seed.to_string()]).args((seed % 2 == 1).then_some("--generic"));
        assert_truth(
            &Ir::new(generator.output().unwrap().stdout),
            &fs::read_to_string(&truth).unwrap(),
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_module_on_one_line_has_the_same_ops() {
    for name in [
        "model.custom",
        "model.generic",
        "model.bufferized",
        "iree.input",
        "iree.flow",
        "iree.stream",
    ] {
        let ir = real(&format!("{name}.mlir"));
        let text = ir.text();
        let lines = text.lines().map(|line| line.split_once("  //").map_or(line, |(code, _)| code));
        assert_eq!(Ir::new(lines.collect::<Vec<_>>().join(" ")).ops(), ir.ops(), "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn one_loop_is_found_from_onnx_to_flow() {
    for stage in ["onnx", "input", "global-optimization"] {
        let found =
            real(&format!("iree.{stage}.mlir")).chains("trips read_start read_steps write_steps");
        assert!(found.contains(&"12|0,0,11,0|0,0,-1,0|0,0,1,0".to_owned()), "{stage}: {found:?}");
    }
}
