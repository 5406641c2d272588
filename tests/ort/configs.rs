//! The config's grammar, the type filter, and `--merge`.

use super::*;

#[test]
fn errors_name_the_line_and_the_cause() {
    let cases = [
        ("ai.onnx;13", "3 fields"),
        ("ai.onnx;7-13;Relu", "`7-13` is no integer"),
        ("ai.onnx;13;Relu # a; b", "comment"),
        ("ai.onnx;13;Relu{\"inputs\": {", "braces"),
        ("ai.onnx;13;Relu{oops}", "bad JSON for Relu"),
        ("ai.onnx;13;Relu{}", "no types for input 0"),
        ("!globally_allowed_types;string", "`string` is no global type"),
        ("!globally_allowed_types;float,", "an empty item"),
        ("!no_ops", "no directive"),
    ];
    for (line, cause) in cases {
        let ran = Desk::new(format!("# a\r\r{line}\n"), &table(&["Relu 13 float"])).filter(TYPES);
        ran.fails(2, &["ortreduce: config:3: ", cause]);
        assert_eq!(ran.stdout, "");
    }
    let (global, own) = ("!globally_allowed_types;float", "ai.onnx;13;Shape{}");
    for (first, second) in [(global, own), (own, global), (global, global)] {
        let desk = Desk::new(format!("{first}\n{second}"), &table(&["Relu 13 float"]));
        desk.filter(TYPES).fails(2, &["config:2: ", "line 1"]);
        desk.filter("").ok();
    }
}

#[test]
fn upstreams_oddities_of_grammar_are_kept_and_told() {
    let source = table(&["Relu 13 float", "Shape 13", "Size 13"]);
    let all = "!no_ops_specified_means_all_ops_are_required";
    assert_eq!(Desk::new(" ai.onnx ; +1_3 ; Relu,, Shape{oops}", &source).disabled(TYPES), [3]);
    assert_eq!(Desk::new(all, &source).disabled(""), [0; 0]);
    assert_eq!(Desk::new(format!("{all}\nai.onnx;13;"), &source).disabled(""), [1, 2, 3]);
    for (ops, cause) in [("Size{}Shape", "no comma"), ("Size,Shape # why", "trailing # comment")] {
        let desk = Desk::new(format!("ai.onnx;13;{ops}"), &source);
        desk.filter("").fails(0, &["config:1: warning: `Shape` is lost", cause, "--repair"]);
        assert_eq!((desk.disabled(""), desk.disabled("--repair")), (vec![1, 2], vec![1]));
    }
}

#[test]
fn compound_types_pass_the_global_filter_only_when_repaired() {
    let kernels = ["Dropout 13 float_float", "Dropout 13 float_double", "Code 1 string_int64"];
    let source = table(&kernels) + &table(&["OneHot 11 int64_t_string_int64_t", "Add 7 int32_t"]);
    let config = "!no_ops_specified_means_all_ops_are_required\n\
                  !globally_allowed_types;float,int64_t,std::string";
    let desk = Desk::new(config, &source);
    desk.filter(TYPES).fails(0, &[":1: warning: Dropout", ":3: warning: Code", "compound"]);
    assert_eq!(desk.disabled(TYPES), [1, 2, 3]);
    assert_eq!(desk.disabled(&format!("{TYPES} --repair")), [2]);
}

#[test]
fn a_bare_mention_asks_for_every_type() {
    let config = format!("ai.onnx;13;Relu\nai.onnx;14;{}", typed("Relu", &["float"]));
    let desk = Desk::new(config, &table(&["Relu 13 float", "Relu 13 double"]));
    desk.filter(TYPES).fails(0, &["config:2: warning", "bare mention"]);
    assert_eq!(desk.disabled(TYPES), [2]);
    assert_eq!(desk.disabled(&format!("{TYPES} --repair")), [0; 0]);
}

#[test]
fn a_merged_config_has_one_opset_a_line_and_all_types_at_each_mention() {
    let hot = |name| format!(r#"OneHot{{"custom": [["{name}", "float", "int64_t"]]}}"#);
    let first = format!("ai.onnx;12,13;{},Abs,{}", typed("Relu", &["float"]), hot("float"));
    let second = [typed("Relu", &["double"]), typed("Abs", &["float"]), hot("int64_t")].join(",");
    let desk = Desk::new(first, "");
    desk.write("other", format!("\u{FEFF}ai.onnx;13;Exp,{second}"));
    let both =
        r#"OneHot{"custom": [["float", "float", "int64_t"], ["int64_t", "float", "int64_t"]]}"#;
    let relu = typed("Relu", &["double", "float"]);
    let want = format!("ai.onnx;12;Abs,{both},{relu}\nai.onnx;13;Abs,Exp,{both},{relu}\n");
    assert_eq!(desk.sh("ortreduce --merge config other").ok(), want);
    assert_eq!(desk.sh("ortreduce --merge other config | ortreduce --merge -").ok(), want);
}

#[test]
fn global_types_survive_a_merge_only_if_every_config_has_them() {
    let desk = Desk::new("!globally_allowed_types;float\nai.onnx;13;Abs", "");
    desk.write("bare", "ai.onnx;13;Exp");
    desk.write("all", "!globally_allowed_types;bool\n!no_ops_specified_means_all_ops_are_required");
    let want = "!globally_allowed_types;bool,float\n!no_ops_specified_means_all_ops_are_required\n";
    assert_eq!(desk.sh("ortreduce --merge config all").ok(), want);
    let mixed = desk.sh("ortreduce --merge config bare");
    mixed.fails(0, &["only some configs have global types"]);
    assert_eq!(mixed.stdout, "ai.onnx;13;Abs,Exp\n");
}

#[test]
fn colour_codes_and_inner_byte_order_marks_hide_no_op() {
    let config = "ai.onnx;13;\x1b[31mShape\x1b[0m\n\u{FEFF}ai.onnx;13;Size";
    let source = table(&["Shape 13", "Size 13", "Abs 13"]).replace("Abs", "\x1b[1mAbs\x1b[m");
    let desk = Desk::new(config, &source);
    assert_eq!(desk.disabled(""), [3]);
    assert_eq!(desk.problems("", "code line"), ["encoding|1", "encoding|2"]);
}
