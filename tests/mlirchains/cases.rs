//! Small inputs shaped like public bug reports, and the faults of the script that the tool
//! replaces. The expected values are model-labelled.

use super::{Ir, LOOP};
use crate::support::columns;

const PLACE: &str = "kind fragments first_line last_line function depth";
const ROWS: &str = "fragments varying_dims row_sequence";

/// A test for each file: columns, and the rows that they must have.
macro_rules! expect {
    ($($name:ident: $file:literal, $($columns:expr => $rows:expr),+;)*) => {$(
        #[test]
        fn $name() {
            let ir = Ir::case(concat!($file, ".mlir"));
            $(assert_eq!(ir.chains($columns), $rows);)+
        }
    )*};
}

expect! {
    wide_concat: "01-wide-concat",
        PLACE => ["insert_run|8|3|10|stack|8"], LOOP => ["insert_run|8|8|-|-|0,0,0,0|0,0,0,1"];
    wrapped_lines: "02-wrapped-lines",
        PLACE => ["insert_run|4|8|17|join|4"], "write_steps same_sizes" => ["0,32|no"];
    generic_sentinel: "03-generic-sentinel",
        PLACE => ["extract_to_insert|3|5|12|tile|3"],
        LOOP => ["extract_to_insert|3|3|?,0,1,0|0,0,3,0|0,0,0,0|0,0,1,0"];
    unrolled_compute: "05-unrolled-compute",
        PLACE => ["insert_run|4|7|22|act|4"], LOOP => ["insert_run|4|4|0,0|4,0|0,0|4,0"];
    fan_out: "06-fan-out",
        "fragments first_line last_line depth trips" => ["1|2|3|1|-", "1|2|4|1|-", "1|2|5|1|-"];
    locations_and_attributes: "07-locs-and-attrs",
        "first_line last_line fragment_type loc" => ["2|7|tensor<1x2x1x4xf64>|grid.jl:10:3"],
        LOOP => ["extract_to_insert|3|3|0,0,5,0|0,0,-1,0|0,0,0,0|0,0,1,0"];
    several_results: "08-multi-result",
        PLACE => ["extract_to_insert|3|4|9|use|3"],
        "signature" => ["extract_insert:tensor<1x1x3x2xf32>->tensor<1x1x3x2xf32>|extract_sizes=1, 1, 1, 2|insert_sizes=1,1,1,2|src=%7#1"];
    dynamic_interleave: "09-dynamic-interleave",
        "first_line last_line fragment_type same_sizes" => ["6|13|tensor<2x?x3xf16>|yes"],
        LOOP => ["extract_to_insert|4|4|0,0,0,0|0,0,1,0|0,0,0,0,0|0,0,0,1,0"];
    cores_reuse_names: "12-cores-reuse-names",
        PLACE => ["extract_to_send|3|7|12|left|-", "extract_to_send|3|21|26|right|-", "receive_to_insert|3|35|40|sink|3"],
        "channel_ids id_start id_steps" => ["consecutive|10,0,1|1,0,0", "table|-|-", "consecutive|10,0,1|1,0,0"];

    constants_are_scoped: "faults/01-constants-file-wide", "fragments channel_ids" => ["2|consecutive"];
    producers_are_scoped: "faults/02-stale-producer", PLACE => ["insert_run|1|7|7|g|1"];
    functions_stay_apart: "faults/03-functions-merged", ROWS => ["2|2|consecutive"; 2];
    ids_have_any_name: "faults/04-id-not-named-c", "fragments channel_ids" => ["2|consecutive"];
    ids_have_any_width: "faults/05-i32-constant", "fragments channel_ids" => ["2|consecutive"];
    offsets_are_looked_up: "faults/06-named-offset", ROWS => ["2|2|consecutive"];
    any_dimension_varies: "faults/07-only-dim-2", ROWS => ["3|1|consecutive"];
    one_value_is_no_sequence: "faults/08-single", "fragments row_sequence channel_ids" => ["1|-|-"];
    any_step_is_a_stride: "faults/09-stride", "row_sequence write_start write_steps" => ["strided|0,0,3,0|0,0,-1,0"];
    one_unknown_is_dynamic: "faults/10-partly-unknown", ROWS => ["3|2|dynamic"], "trips" => ["-"];
    a_gather_is_no_loop: "faults/11-read-side-ignored", "row_sequence read_sequence trips" => ["consecutive|table|-"];
    one_unknown_does_not_vary: "faults/12-invariant-offset", ROWS => ["2|2|consecutive"];
    lines_span_the_chain: "faults/15-line-slip", "first_line last_line" => ["4|7"];
    trailing_location: "faults/16-trailing-loc", "fragments" => ["2"];
    attribute_dictionary: "faults/17-attr-dict", "fragments" => ["2"];
    result_number: "faults/18-result-number", "fragments" => ["2"];
    wrapped_op: "faults/19-wrapped", "fragments" => ["2"];
    generic_form: "faults/20-generic", "fragments" => ["2"];
    rank_two: "faults/21-rank-2", ROWS => ["2|0|consecutive"], "fragment_type" => ["tensor<4xf32>"];
    spacing: "faults/22-spacing", "fragments" => ["2"];
    strides_tell_shapes_apart: "faults/23-strides-ignored", "fragments depth" => ["1|1", "1|2"];
    not_utf8: "faults/24-not-utf8", "fragments" => ["2"];
}

#[test]
fn comments_and_longer_names_are_not_counted() {
    for file in ["faults/13-comment.mlir", "faults/14-longer-name.mlir"] {
        assert_eq!(Ir::case(file).table("-t counts", "count"), ["0"; 6]);
    }
}

#[test]
fn lookalikes() {
    assert_eq!(
        Ir::case("11-lookalikes.mlir").ops().join(" "),
        "tensor.empty|2 arith.addf|1 flow.tensor.empty|1 func.func|1 func.return|1 scf.forall|1 \
         scf.forall.in_parallel|1"
    );
}

#[test]
fn pass_dumps() {
    let ir = Ir::case("04-pass-dumps.log");
    assert_eq!(
        ir.chains("fragments first_line last_line dump pass"),
        ["4|16|23|2|demo-unroll", "4|29|36|3|cse", "1|7|8|1|demo-tile"]
    );
    assert_eq!(
        ir.table("-t passes", "pass symbol ops slices depth slices_change"),
        ["demo-tile|rows|9|2|1|-", "demo-unroll|rows|10|8|4|6", "cse|rows|10|8|4|0"]
    );
}

#[test]
fn failed_pass() {
    let ir = Ir::case("10-failed-pass.log");
    let ran = ir.run("-H");
    ran.fails(0, &[":13:", "ends inside @rows"]);
    assert_eq!(
        columns(&ran.stdout, "fragments first_line last_line pass stage"),
        ["3|7|12|demo-lower|failed"]
    );
    assert_eq!(columns(&ir.run("-Ht counts").ok(), "count"), ["3", "3", "0", "0", "0", "0"]);
}
