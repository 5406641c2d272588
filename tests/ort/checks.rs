//! `problems` and `missing`.

use super::*;

fn missing(desk: &Desk, need: &str, flags: &str) -> Vec<String> {
    desk.write("need", need);
    desk.rows(&format!("--ort-root ort -c config --need need -t missing {flags}"), "op opset types")
}

#[test]
fn slips_get_a_suggestion() {
    let source = table(&["Softmax 13 float", "Gelu@kMSDomain 1"]);
    let cases = [
        ("ai.onnx;13;SoftMax".to_owned(), "did you mean Softmax?"),
        ("ai.onnx;13;Sotfmax".to_owned(), "did you mean Softmax?"),
        ("ai.onnx;13;Gelu".to_owned(), "did you mean domain com.microsoft?"),
        (";13;Softmax".to_owned(), "did you mean domain ai.onnx?"),
        ("ai.onnx;13;Foo".to_owned(), "custom op"),
        ("ai.onnx;12;Softmax".to_owned(), "the next starts at 13"),
        ("ai.onnx;99;Softmax".to_owned(), "opset 99 is above 13"),
        (format!("ai.onnx;13;{}", typed("Softmax", &["float32"])), "did you mean float?"),
        (format!("ai.onnx;13;{}", typed("Softmax", &["int64"])), "did you mean int64_t?"),
        (format!("ai.onnx;13;{}", typed("Softmax", &["bool"])), "no kernel for bool"),
        ("ai.onnx;13;Softmax\n!globally_allowed_types;bool".to_owned(), "leave Softmax no kernel"),
    ];
    for (config, want) in cases {
        let desk = Desk::new(&config, &source);
        let rows = desk.problems(TYPES, "severity line message");
        assert!(
            rows.len() == 1 && rows[0].starts_with("warning|1|") && rows[0].contains(want),
            "{rows:?}"
        );
        desk.sh(&format!("ortkernels source -c config --check {TYPES}")).fails(1, &[]);
    }
    Desk::new("ai.onnx;13;Constant,Softmax", &source)
        .sh("ortkernels source -c config --check")
        .ok();
}

#[test]
fn an_open_range_ends_where_the_op_next_changes() {
    let desk = Desk::new("ai.onnx;13;Pad", &table(&["Pad 13", "Pad 19", "Abs 20"]));
    assert_eq!(missing(&desk, "ai.onnx;14,19;Pad,Constant", ""), ["Pad|19|-"]);
    desk.write("config", "ai.onnx;21;Abs");
    assert_eq!(missing(&desk, "ai.onnx;20,21;Abs", ""), ["Abs|21|-"]);
}

#[test]
fn types_are_compared_for_typed_and_untyped_kernels() {
    let source = table(&["Relu 13 float", "Relu 13 double", "Add 13 int64_t", "Cast 13"]);
    let line =
        |types: &[&str]| format!("ai.onnx;13;{},{}", typed("Relu", types), typed("Cast", types));
    let desk = Desk::new(format!("{},{}", line(&["float"]), typed("Add", &["float"])), &source);
    let need = format!("{},{}", line(&["double", "float"]), typed("Add", &["int64_t"]));
    assert_eq!(missing(&desk, &need, TYPES), ["Cast|13|double", "Relu|13|double"]);
    assert_eq!(missing(&desk, &need, ""), [""; 0]);
    desk.write(
        "ort/onnxruntime/core/providers/cpu/tensor/cast.cc",
        "ORT_SPECIFY_OP_KERNEL_ARG_REQUIRED_TYPES_ALL_OPSETS(kCpu, kOnnxDomain, Cast, Input, 0, double);",
    );
    assert_eq!(missing(&desk, &need, TYPES), ["Relu|13|double"]);
    desk.write("need", "ai.onnx;13;Relu");
    desk.sh(&format!("ortkernels source -c config --need need {TYPES}"))
        .fails(0, &["some types only"]);
}

#[test]
fn a_kernel_counts_only_if_the_build_has_it() {
    let desk = Desk::new("com.microsoft;1;Gelu,Fast", &table(&["Gelu@kMSDomain 1"]));
    desk.write(
        "ort/onnxruntime/contrib_ops/cuda/cuda_contrib_kernels.cc",
        table(&["Fast@kMSDomain 1"]),
    );
    let need = "com.microsoft;1;Gelu,Fast";
    assert_eq!(missing(&desk, need, ""), ["Fast|1|-"]);
    for flags in ["--use_cuda", "--use_tensorrt", "--use_nv_tensorrt_rtx --use_cuda"] {
        assert_eq!(missing(&desk, need, flags), [""; 0], "{flags}");
    }
    for flag in ["--enable_cuda_minimal_build", "--cmake_extra_defines onnxruntime_CUDA_MINIMAL=ON"]
    {
        assert_eq!(missing(&desk, need, &format!("--use_tensorrt {flag}")), ["Fast|1|-"], "{flag}");
    }
    assert_eq!(missing(&desk, need, "--use_cuda --disable_contrib_ops"), ["Fast|1|-", "Gelu|1|-"]);
}

#[test]
fn no_check_is_made_without_all_its_inputs() {
    let desk = Desk::new("ai.onnx;13;Abs", &table(&["Abs 13"]));
    desk.sh("ortkernels source -t problems").fails(2, &["needs --config"]);
    desk.sh("ortkernels source -c config -t missing").fails(2, &["needs --need"]);
    desk.sh("ortkernels source absent -c config -t problems").fails(2, &["no check was made"]);
}

#[test]
fn a_need_for_all_ops_is_limited_by_its_global_types() {
    let source = table(&["Abs 13 float", "Abs 13 double", "BitShift 11 uint8_t", "Shape 13"]);
    let desk = Desk::new(format!("ai.onnx;13;{}", typed("Abs", &["double"])), &source);
    let need = "!no_ops_specified_means_all_ops_are_required\n!globally_allowed_types;float";
    assert_eq!(missing(&desk, need, TYPES), ["Abs|13|float", "Shape|13|-"]);
}

#[test]
fn an_untyped_kernel_does_not_stand_in_for_a_typed_one() {
    let config = |kind| format!("ai.onnx;13;{}", typed("Conv", &[kind]));
    let desk = Desk::new(config("float"), &table(&["Conv 13", "Conv 13 MLFloat16"]));
    desk.write(
        "ort/onnxruntime/core/providers/cpu/tensor/cast.cc",
        "ORT_SPECIFY_OP_KERNEL_ARG_REQUIRED_TYPES_ALL_OPSETS(kCpu, kOnnxDomain, Cast, Input, 0, double);",
    );
    assert_eq!(missing(&desk, &config("MLFloat16"), TYPES), ["Conv|13|MLFloat16"]);
    assert_eq!(missing(&desk, &config("float"), TYPES), [""; 0]);
}

#[test]
fn required_types_count_only_where_they_are_compiled() {
    let config = |kind| format!("ai.onnx;13;{}", typed("Transpose", &[kind]));
    let desk = Desk::new(config("float"), &table(&["Transpose 13"]));
    let line = |kind| {
        format!(
            "ORT_SPECIFY_OP_KERNEL_ARG_{kind}_TYPE_LIST_ALL_OPSETS(kCpu, kOnnxDomain, Transpose, Input, 0, All);\n"
        )
    };
    desk.write(
        "ort/onnxruntime/core/providers/cpu/tensor/transpose.cc",
        format!(
            "{}#ifndef ORT_MINIMAL_BUILD  // why\n{}#endif\n",
            line("DEFAULT"),
            line("REQUIRED")
        ),
    );
    assert_eq!(missing(&desk, &config("double"), TYPES), [""; 0]);
    assert_eq!(
        missing(&desk, &config("double"), &format!("{TYPES} --minimal_build")),
        ["Transpose|13|double"]
    );
}

#[test]
fn a_need_without_ops_is_refused() {
    let desk = Desk::new("ai.onnx;13;Abs", &table(&["Abs 13"]));
    for need in ["", "# only a header\n"] {
        desk.write("need", need);
        desk.sh("ortkernels source -c config --need need --check").fails(2, &["names no op"]);
    }
}
