//! What JAX, IREE, torch-mlir and vector lowering print. The expected values follow from the
//! programs that were lowered, and are model-labelled.

use super::{Ir, LOOP, REPEAT};
use crate::support::{case, columns, run, shell};

fn frontend(name: &str) -> Ir {
    Ir::case(&format!("frontends/{name}"))
}

#[test]
fn updates_in_stablehlo_and_flow() {
    for file in ["01-shlo-update-slice.mlir", "07-flow-update.mlir"] {
        let ir = frontend(file);
        assert_eq!(ir.chains(LOOP), ["extract_to_insert|6|6|0,0|2,0|0,0|4,0"]);
        assert_eq!(ir.chains("depth fragment_type"), ["6|tensor<2x8xf32>"]);
        ir.run("--max-depth 4").fails(1, &["depth 6"]);
    }
}

#[test]
fn rows_that_jax_sets() {
    let ir = frontend("02-shlo-at-set.mlir");
    assert_eq!(ir.chains(&format!("{LOOP} depth")), ["insert_run|6|6|0,0|1,0|0,0|1,0|6"]);
    assert_eq!(ir.table("-t repeats", REPEAT), ["6|9|3|68"]);
}

#[test]
fn rows_that_jax_adds_to_are_not_overwritten() {
    let set = frontend("02-shlo-at-set.mlir").text();
    let sum = "%sum = stablehlo.add %arg2, %arg3 : tensor<f32>\n stablehlo.return %sum";
    let added = Ir::new(set.replace("stablehlo.return %arg3", sum));
    assert_eq!(added.chains(LOOP), ["insert_run|6|6|0,0|1,0|0,0|1,0"]);
    assert!(added.chains("signature")[0].ends_with("|combines"));
    assert!(added.run("-f table").ok().contains("combine part with %arg1[i, 0] [1, 8]"));
    let mixed = Ir::new(set.replacen("stablehlo.return %arg3", sum, 2));
    assert_eq!(mixed.chains("fragments depth"), ["4|6", "2|2"]);
}

#[test]
fn hlo_is_refused_by_name() {
    let hlo = "HloModule jit_f\n\nENTRY main {\n  ROOT x = f32[4]{0} parameter(0)\n}\n";
    Ir::new(hlo).run("").fails(2, &["XLA's HLO", "as_text"]);
}

#[test]
fn concatenates_that_feed_one_are_one() {
    let ir = frontend("03-shlo-stack.mlir");
    assert_eq!(ir.chains(LOOP), ["extract_to_concat|20|20|0,0|0,3|0,0|1,0"]);
    assert_eq!(ir.chains("fragment_type dest_type"), ["tensor<4x1xf32>|tensor<20x4xf32>"]);
    assert_eq!(ir.table("-t repeats", REPEAT), ["20|2|3|42", "20|1|43|62"]);
}

#[test]
fn three_layers() {
    let ir = frontend("04-three-layers.mlir");
    assert_eq!(
        ir.table("-t repeats", &format!("{REPEAT} total_ops function loc")),
        ["3|87|19|279|261|main|/src/jaxprogs.py:60"]
    );
    // Line 108 has 33 constants and the return.
    assert_eq!(
        ir.table("-t sources", "loc ops").join(" ").replace("/src/jaxprogs.py:", ""),
        "49|90 53|51 55|48 108|34 48|30 54|9 60|0 52|0"
    );
    assert!(ir.table("-t sources", "loc through").contains(&"/src/jaxprogs.py:60|228".to_owned()));
    assert!(
        ir.run("-f table").ok().contains("87 ops, 3 times, from /src/jaxprogs.py:60: use a loop")
    );
}

#[test]
fn one_helper_with_two_callers() {
    let ir = frontend("05-two-callers.mlir");
    assert_eq!(ir.table("-t repeats", "trips ops loc"), ["9|2|/src/jaxprogs.py:78"]);
    assert_eq!(
        ir.table("-t sources", "loc ops through").join(" ").replace("/src/jaxprogs.py:", ""),
        "73|18|18 108|1|19 78|0|14 80|0|4"
    );
}

#[test]
fn tiles_of_vectors() {
    let ir = frontend("06-vector-strided.mlir");
    assert_eq!(ir.chains(&format!("{LOOP} depth")), ["insert_run|6|2x3|-|-|0,0|2,0;0,2|6"]);
}

#[test]
fn slices_and_cat_in_torch() {
    let ir = frontend("08-torch-slice-cat.mlir");
    assert_eq!(ir.chains(LOOP), ["extract_to_concat|5|5|8,0|-2,0|0,0|0,3"]);
    assert_eq!(ir.chains("fragment_type"), ["!torch.vtensor<[2,3],f32>"]);
    ir.run("--max-fragments 4").fails(1, &["5 fragments"]);
}

#[test]
fn a_namesake_of_another_op_is_no_function() {
    let ir = frontend("09-namesake.log");
    assert_eq!(ir.table("-t passes", "ops growth"), ["12|-", "8|0"]);
    assert!(ir.run("-f table").ok().contains("no pass made the IR larger"));
}

#[test]
fn a_tree_is_read_in_the_order_that_its_passes_ran() {
    for script in [
        "mlirchains -Ht passes 10-tree",
        "mlirchains -Ht passes $(find 10-tree -type f | sort -r)",
        "tar cf - 10-tree | mlirchains -Ht passes",
    ] {
        let table = run(shell(script).current_dir(case("mlir/frontends"))).ok();
        let rows = columns(&table, "dump pass ops growth");
        assert!(rows[2..20].iter().all(|row| row.ends_with("|4|0")), "{script}: {rows:?}");
        let mut last = columns(&table, "pass symbol ops growth").split_off(20);
        last.sort();
        assert_eq!(
            last,
            [
                "affine-loop-unroll|big|34|30",
                "affine-loop-unroll|small|8|4",
                "symbol-dce|builtin.module|43|0"
            ]
        );
        assert_eq!(rows[22], "23|symbol-dce|43|0");
    }
}

#[test]
fn a_trees_long_paths_keep_the_name_of_the_pass_whole() {
    let script = "mlirchains -f table \"$PWD\"/10-tree";
    let screen = run(shell(script).current_dir(case("mlir/frontends"))).ok();
    assert!(screen.contains("…/func_func_big/0_10_affine-loop-unroll.mlir:1;"), "{screen}");
}

#[test]
fn a_timing_report_alone() {
    let ir = frontend("11-timing.log");
    assert_eq!(
        ir.table("-t timing", "pass runs seconds share"),
        [
            "Canonicalizer|2|0.0005|10.4",
            "AffineLoopUnroll|1|0.0003|5.2",
            "LowerAffinePass|1|0.0002|4.5",
            "CSE|1|0.0000|0.5"
        ]
    );
    ir.run("").fails(0, &["-t timing"]);
    ir.run("--max-ops 9").fails(2, &["no MLIR ops"]);
}

#[test]
fn unusual_starts_of_ops() {
    assert_eq!(
        frontend("12-op-starts.mlir").ops(),
        ["builtin.module|1", "func.func|1", "func.return|1", "memref.global|1", "probe|1"]
    );
}

#[test]
fn the_inliner_is_blamed_for_its_work() {
    let ir = frontend("13-inliner.log");
    assert_eq!(
        ir.table("-t passes", "made_by symbol ops_change")[3..],
        ["inline|main|30", "inline|builtin.module|24"]
    );
    assert_eq!(
        ir.table("-t passes", "added")[3],
        "arith.addf:10,arith.mulf:10,arith.subf:10,math.tanh:10"
    );
    let text = ir.text();
    let cut = Ir::new(&text[..text.rfind("// -----// IR").unwrap()]);
    for log in [ir, cut] {
        assert!(log.run("-f table").ok().contains("inline added the most: 30 ops to main"));
    }
}

/// Three slices of four columns, from the right, as `iree-import-onnx` writes them.
fn imported_onnx(has_trailer: bool) -> Ir {
    let (whole, part, one) =
        ("!torch.vtensor<[2,12],f32>", "!torch.vtensor<[2,4],f32>", "!torch.vtensor<[1],si64>");
    let (mut text, mut trailer) = ("func.func @f() {\n".to_owned(), String::new());
    for (n, start) in [-4_i64, 4, 0].into_iter().enumerate() {
        for (name, value) in [("start", start), ("axis", 1), ("step", 1)] {
            text += &format!(
                "%{name}{n} = torch.operator \"onnx.Constant\"() {{torch.onnx.value = dense_resource<{name}{n}> : tensor<1xsi64>}} : () -> {one}\n"
            );
            trailer += &format!("{name}{n}: \"0x08000000{:016X}\",\n", value.swap_bytes());
        }
        text += &format!(
            "%p{n} = torch.operator\n\"onnx.Slice\"(%x, %start{n}, %end, %axis{n}, %step{n}) : ({whole}, {one}, {one}, {one}, {one}) -> {part}\n"
        );
    }
    text += &format!(
        "%r = torch.operator \"onnx.Concat\"(%p0, %p1, %p2) {{torch.onnx.axis = 1 : si64}} : ({part}, {part}, {part}) -> {whole}\n}}\n"
    );
    if has_trailer {
        text += &format!("{{-#\ndialect_resources: {{\nbuiltin: {{\n{trailer}}}\n}}\n#-}}\n");
    }
    Ir::new(text)
}

#[test]
fn onnx_offsets_are_read_from_the_trailer() {
    let wanted = format!("{LOOP} same_sizes");
    assert_eq!(imported_onnx(true).chains(&wanted), ["extract_to_concat|3|3|0,8|0,-4|0,0|0,4|yes"]);
    assert_eq!(imported_onnx(false).chains("fragments trips"), ["3|-"]);
    assert!(imported_onnx(false).run("-f table").ok().contains("dense_resource"));
}

#[test]
fn the_ops_behind_torch_operator_are_told_apart() {
    let ir = imported_onnx(true);
    assert_eq!(ir.ops(), ["torch.operator|13", "func.func|1"]);
    assert_eq!(
        ir.table("-t operators", "op count"),
        ["onnx.Constant|9", "onnx.Slice|3", "onnx.Concat|1"]
    );
    assert_eq!(ir.table("-t repeats", "trips ops first_op"), ["3|4|onnx.Constant"]);
}

#[test]
fn concatenates_along_two_axes_are_a_nest() {
    let mut text = "func.func @f() {\n".to_owned();
    for row in 0..2 {
        text += &format!(
            "%r{row} = tensor.concat dim(1) %a, %b, %c : (tensor<2x5xi8>, tensor<2x5xi8>, tensor<2x5xi8>) -> tensor<2x15xi8>\n"
        );
    }
    text += "%all = tensor.concat dim(0) %r0, %r1 : (tensor<2x15xi8>, tensor<2x15xi8>) -> tensor<4x15xi8>\n";
    text += "%pair = tensor.concat dim(0) %a, %b : (tensor<2x5xi8>, tensor<2x5xi8>) -> tensor<4x5xi8>\n}\n";
    assert_eq!(Ir::new(text).chains(LOOP), ["concat_run|6|2x3|-|-|0,0|2,0;0,5"]);
}

#[test]
fn a_gate_names_what_it_did_not_examine() {
    let ir = Ir::new(
        "func.func @f() {\n%a = npu.update_slice %x, %p : !npu.t\n%b = npu.update_slice %a, %p : !npu.t\n\
         %c = llvm.insertvalue %p, %s[0] : !llvm.struct<(ptr, i64)>\n%d = arith.addf %p, %p : f32\n}\n",
    );
    ir.run("--max-depth 1")
        .fails(0, &["did not examine", "2 npu.update_slice, 1 llvm.insertvalue;"]);
    assert_eq!(ir.run("--max-ops 9").stderr, "");
}
