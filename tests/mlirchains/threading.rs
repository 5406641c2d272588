//! Run-time offsets, forks, casts and chains that share a destination.

use super::{Ir, LOOP};

fn function(body: &str) -> Ir {
    Ir::new(format!("func.func @f(%d0: tensor<64xf32>, %i: index, %j: index) {{\n{body}}}\n"))
}

fn insert(result: &str, part: &str, whole: &str, offset: impl std::fmt::Display) -> String {
    format!(
        "%{result} = tensor.insert_slice %{part} into %{whole}[{offset}] [1] [1] : tensor<1xf32> into tensor<64xf32>\n"
    )
}

/// Three inserts, where `define` gives `%oK` from the constant `%cK`; `K` stands for 0, 1 and 2.
fn at_offsets(define: &str) -> Ir {
    let step = |k: usize| {
        let ops = format!("%cK = arith.constant K : index\n{define}\n");
        (ops + &insert(&format!("d{}", k + 1), "v", "dK", "%oK")).replace('K', &k.to_string())
    };
    function(&[0, 1, 2].map(step).concat())
}

#[test]
fn offsets_may_share_a_run_time_part() {
    for (define, expected) in [
        ("%oK = arith.addi %cK, %i : index", "3|?|1"),
        ("%oK = arith.subi %i, %cK : index", "3|?|-1"),
        ("%oK = affine.apply affine_map<(d0)[s0] -> ((d0 + K) * 4 + s0)>(%i)[%j]", "3|?|4"),
        ("%aK = arith.addi %i, %cK : index\n%oK = arith.addi %aK, %aK : index", "3|?|2"),
        ("%oK = arith.muli %i, %cK : index", "-|-|-"),
        ("%oK = arith.addi %xK, %cK : index", "-|-|-"),
        ("%oK = affine.apply affine_map<(d0) -> ((d0 + K) mod 2)>(%i)", "-|-|-"),
        ("%oK = affine.min affine_map<(d0) -> (d0 + K, 9)>(%i)", "-|-|-"),
        ("%aK = arith.addi %i, %cK : i8\n%oK = arith.index_cast %aK : i8 to index", "-|-|-"),
    ] {
        assert_eq!(
            at_offsets(define).chains("trips write_start write_steps"),
            [expected],
            "{define}"
        );
    }
    let ir = at_offsets("%oK = arith.addi %i, %cK : index");
    assert!(ir.run("-f table").ok().contains("%d0[?+i]"));
}

#[test]
fn a_dead_end_does_not_split_a_chain() {
    for place in 1..=4 {
        let mut lines = Vec::from_iter(
            (0..4).map(|k| insert(&format!("d{}", k + 1), "v", &format!("d{k}"), k)),
        );
        lines.insert(place, insert("dead", "v", &format!("d{}", place.min(3)), 9));
        let ir = function(&(lines.concat() + "return %d4 : tensor<64xf32>\n"));
        assert_eq!(ir.chains("fragments trips"), ["4|4", "1|-"], "{place}");
    }
}

#[test]
fn a_cast_keeps_the_depth() {
    let step = |k| {
        insert(&format!("t{k}"), "v", &format!("d{k}"), k)
            + &format!("%d{} = tensor.cast %t{k} : tensor<64xf32> to tensor<64xf32>\n", k + 1)
    };
    function(&[0, 1, 2].map(step).concat()).run("--max-depth 2").fails(1, &["depth 3"]);
}

#[test]
fn linalg_copies_between_views() {
    let custom = "linalg.copy ins(%aK : memref<2xf32>) outs(%bK : memref<2xf32>)";
    let generic = "\"linalg.copy\"(%aK, %bK) <{operandSegmentSizes = array<i32: 1, 1>}> ({\n\
        ^bb0(%p: f32, %q: f32):\n\"linalg.yield\"(%p) : (f32) -> ()\n}) : (memref<2xf32>, memref<2xf32>) -> ()";
    for copy in [custom, generic] {
        let view = "[K] [2] [1] : memref<8xf32> to memref<2xf32>";
        let step =
            format!("%aK = memref.subview %x{view}\n%bK = memref.subview %y{view}\n{copy}\n");
        let ir = function(&["0", "2", "4"].map(|k| step.replace('K', k)).concat());
        assert_eq!(ir.chains(LOOP), ["extract_to_insert|3|3|0|2|0|2"]);
    }
}

#[test]
fn only_chains_that_overwrite_each_other_get_a_warning() {
    let interleaved = |shift: usize| {
        let step = |k: usize| {
            format!(
                "%s{k} = tensor.extract_slice %x[{k}] [1] [1] : tensor<64xf32> to tensor<1xf32>\n"
            ) + &insert(&format!("t{k}"), &format!("s{k}"), &format!("d{k}"), 2 * k)
                + &insert(&format!("d{}", k + 1), "v", &format!("t{k}"), 2 * k + shift)
        };
        function(&[0, 1, 2].map(step).concat())
    };
    assert_eq!(interleaved(1).chains("trips"), ["3", "3"]);
    interleaved(2).run("").fails(0, &["writing the same places"]);
    assert!(interleaved(2).run("-f table").ok().contains("order matters"));
}
