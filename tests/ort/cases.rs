//! The twelve cases of `tests/cases/ort`, whose `want` files were written by upstream's script.

use super::*;

fn text(name: &str) -> Option<String> {
    fs::read_to_string(case("ort").join(name)).ok()
}

fn desk(name: &str) -> Desk {
    Desk::new(text(&format!("{name}.config")).unwrap(), &text(&format!("{name}.src.txt")).unwrap())
}

#[test]
fn trees_equal_upstreams_in_the_oldest_and_the_newest_dialect() {
    let mut compared = 0;
    for row in text("CASES.tsv").unwrap().lines().skip(2) {
        let [name, flags, ..] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        for (version, region) in [("1.12", REGION_1_12), ("1.30", REGION_1_16)] {
            let own = |ending: &str| text(&format!("{name}.{ending}.txt"));
            let Some(want) = own(&format!("want-{version}")).or(own("want")) else { continue };
            if name == "09_bom_crlf" || (name, version) == ("12_old_region", "1.30") {
                continue;
            }
            let (desk, flags) = (desk(name), flags.trim_end_matches('-').to_owned());
            desk.write(&format!("ort/{region}"), own("region").unwrap_or_default());
            desk.sh(&format!("{REDUCE_TREE} {flags}")).ok();
            assert_eq!(desk.generated(CPU), want, "{name} as {version}");
            let overrides = own("want-overrides").or(text("overrides.txt")).unwrap();
            assert_eq!(desk.generated(OVERRIDES), overrides, "{name} as {version}");
            assert_eq!(desk.filter(&format!("--ort-root ort {flags}")).ok(), want, "{name}");
            compared += 1;
        }
    }
    assert_eq!(compared, 20);
}

#[test]
fn a_later_type_list_replaces_an_earlier_one() {
    let desk = desk("01_merged_types");
    desk.filter(TYPES).fails(0, &["config:4: warning", "int64_t given on line 2", "--repair"]);
    assert_eq!(desk.problems(TYPES, "code op line"), ["types-replaced|ReduceMax|4"]);
    assert_eq!(desk.disabled(&format!("{TYPES} --repair")), [3]);
    let repaired = desk.sh(&format!("{REDUCE_TREE} {TYPES} --repair"));
    assert_eq!(repaired.stderr.lines().count(), 1, "{}", repaired.stderr);
    assert!(desk.generated(OVERRIDES).contains("Input, 0, int32_t, int64_t);\n"));
}

#[test]
fn a_package_for_newer_opsets_lacks_older_kernels() {
    let desk = desk("02_opset_gap");
    desk.write("need", text("02_opset_gap.need.config").unwrap());
    let rows = desk.rows("source --config config --need need -t missing", "op opset");
    assert_eq!(rows, ["Conv|1", "Pad|2", "Tan|7"]);
    desk.sh("ortkernels source --config config --need need --check").fails(1, &["-t missing"]);
    desk.write("need", "ai.onnx;11;Conv,Pad\nai.onnx;1;Transpose");
    desk.sh("ortkernels source --config config --need need --check").ok();
}

#[test]
fn a_guarded_op_is_not_built() {
    let desk = desk("03_guarded_op");
    let guard = "!defined(DISABLE_ML_OPS)";
    assert_eq!(desk.rows("source", "guard"), ["-", guard, guard]);
    assert_eq!(
        desk.problems("--disable_ml_ops", "severity code op")[0],
        "error|compiled-out|SVMRegressor"
    );
    assert!(desk.problems("-DDISABLE_ML_OPS", "message")[0].contains("source:5"));
    desk.sh("ortkernels source --config config --check").ok();
}

#[test]
fn optimisers_may_need_more_than_an_onnx_model_names() {
    let rows = desk("04_optimiser_ops").problems("", "severity code op message");
    let [row] = &rows[..] else { panic!("{rows:?}") };
    assert!(row.starts_with("note|optimiser-ops|Conv|"), "{row}");
    assert!(row.contains("com.microsoft FusedConv, com.microsoft.nchwc Conv"), "{row}");
}

#[test]
fn an_unknown_domain_is_kept_by_old_dialects_and_refused_by_new_ones() {
    let desk = desk("05_unknown_domain");
    desk.filter("--dialect 1.14").fails(0, &[":3: warning", "kAcmeDomain"]);
    desk.filter("--dialect 1.15").fails(1, &[":3: ", "kAcmeDomain"]);
    assert_eq!(desk.rows("source", "domain"), ["kAcmeDomain", "ai.onnx", "ai.onnx"]);
    assert_eq!(desk.problems("", "severity code line")[0], "error|unknown-domain|3");
}

#[test]
fn a_table_is_left_empty() {
    let desk = desk("06_empty_table");
    assert_eq!(desk.problems("", "code file line"), ["empty-table|source|5"]);
    assert_eq!(desk.filter("--repair").ok(), text("06_empty_table.want.txt").unwrap());
}

#[test]
fn a_trailing_comment_swallows_the_next_entry() {
    let desk = desk("07_trailing_comment");
    desk.filter("").fails(0, &[":3: warning: OldScale", "trailing comment", "--repair"]);
    assert_eq!(desk.rows("source", "upstream_sees"), ["swallowed", "yes", "yes"]);
    assert_eq!(desk.problems("", "code op line"), ["swallowed-entry|OldScale|3"]);
    assert_eq!(desk.disabled("--repair"), [4, 5]);
}

#[test]
fn two_typed_entries_never_pass() {
    let desk = desk("08_two_typed");
    desk.filter(TYPES).fails(0, &[":5: warning", ":6: warning", "two-typed", "--repair"]);
    let want = ["two-typed|DequantizeLinear|21", "two-typed|QuantizeLinear|21"];
    assert_eq!(desk.problems(TYPES, "code op opset"), want);
    assert_eq!(desk.disabled(&format!("{TYPES} --repair")), [3, 4, 7]);
}

#[test]
fn a_byte_order_mark_is_no_part_of_the_config() {
    let desk = desk("09_bom_crlf");
    assert_eq!(desk.disabled(""), [5]);
    assert!(!desk.filter("").ok().contains('\r'));
    assert_eq!(desk.problems("", "code file line"), ["encoding|config|1"]);
    let wide = text("09_bom_crlf.config").unwrap();
    desk.write("config", wide.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(desk.disabled(""), [5]);
}

#[test]
fn opsets_of_one_line_share_their_ops() {
    let desk = desk("10_shared_opsets");
    assert_eq!(desk.problems("", "severity code op"), ["note|shared-opsets|Exp"]);
    assert_eq!(desk.disabled("--repair"), [5]);
}

#[test]
fn wrapper_macros_are_listed_and_repaired() {
    let desk = desk("11_wrapper_macros");
    let want = ["Swish|float", "Blend|double", "Mix|float,int8_t,bool", "Plain|-"];
    assert_eq!(
        desk.rows("source", "domain start op types"),
        want.map(|row| format!("com.microsoft|1|{row}"))
    );
    assert_eq!(desk.disabled("--repair"), [6, 7, 8]);
}

#[test]
fn a_misspelt_region_op_matches_no_kernel() {
    let desk = desk("12_old_region");
    desk.write(&format!("ort/{REGION_1_12}"), text("12_old_region.region.txt").unwrap());
    let rows = desk.problems(&format!("--ort-root ort {TYPES} {EXTENDED}"), "code op line message");
    let [row] = &rows[..] else { panic!("{rows:?}") };
    assert!(row.starts_with("region-op|UnSqueeze|4|") && row.ends_with("mean Unsqueeze?"), "{row}");
}
