//! Whether a build runs a model. `ORACLE.tsv` has what the wheel of 1.22.1 does with each.

use std::collections::BTreeSet;

use super::*;

const CONTRIB: &str = "onnxruntime/contrib_ops/cpu/cpu_contrib_kernels.cc";
const TRAINING: &str = "orttraining/orttraining/training_ops/cpu/cpu_training_kernels.cc";

/// Kernels as `table` takes them, each with its constraints as that wheel has them, in part.
const KERNELS: &str = "Abs 13 float:T=float; Abs 13 double:T=double; Add 14 float:T=float; \
    Cast 13 18:T1=All T2=All; Cast 19 20:T1=All T2=All; Conv 11 21:T=float; \
    ConvInteger 10:T1=uint8_t T2=uint8_t; DequantizeLinear 13 18 uint8_t:T=uint8_t; \
    DequantizeLinear 21 Int4x2:T1=Int4x2; Exp 13 float:T=float; Gather 13:T=All; \
    GatherElements 13:T=All; Gelu 20:T=float; HardSigmoid 6 21:T=float; Identity 16 18:V=All; \
    If 16 18:V=All; LogSoftmax 13 float:T=float; Loop 16 18:V=All; MatMul 13 float:T=float; \
    MatMul 13 int32_t:T=int32_t,uint32_t; Max 13:T=float,int32_t; Mul 14 float:T=float; \
    Multinomial 7:T1=float; Neg 13 float:T=float; OneHot 11 int64_t_float_int64_t:T1=int64_t T3=float; \
    QuantizeLinear 13 18 uint8_t:T2=uint8_t; RandomNormal 1:T=float; RandomNormalLike 1:T2=float; \
    RandomUniform 1:T=float; RandomUniformLike 1:T2=float; ReduceMean 13 17 float:T=float; \
    Relu 14 float:T=float; Reshape 13 13:T=All; Reshape 14 18:T=All; Shape 13 14:T=All; Sigmoid 13 float:T=float; \
    Slice 13:T=All; Sqrt 13 double:T=double; Squeeze 13 20:T=All; Tanh 13 float:T=float; \
    Transpose 13 20:T=All; Unsqueeze 13 20:T=All; Where 16 float:T=float; Where 16 double:T=double; \
    Where 16 int32_t:T=int32_t; Where 16 int64_t:T=int64_t; \
    LinearClassifier@kMLDomain 1:T1=float; ZipMap@kMLDomain 1:; Gelu@kMSDomain 1:T=float; \
    BiasGelu@kMSDomain 1:T=float; FusedConv@kMSDomain 1 float:T=float; \
    QLinearAdd@kMSDomain 1 uint8_t:T=uint8_t";

/// A tree in the runtime's style, with the models beside it in `m`.
fn tree() -> Desk {
    let kernels: Vec<_> = KERNELS.split("; ").map(|own| own.split_once(':').unwrap()).collect();
    let mut source = "#define LIST(...) BuildKernelDefConstraints<__VA_ARGS__>()\n\
                      using All = boost::mp11::mp_push_back<element_type_lists::Numbers, bool>;\n"
        .to_owned();
    for (kernel, constraints) in &kernels {
        let entry = table(&[kernel]);
        let (name, rest) = entry.split_once('<').unwrap().1.split_once("CLASS_NAME(").unwrap();
        let words: Vec<_> = rest.split_once(')').unwrap().0.split(", ").collect();
        let [provider, middle @ .., op] = &words[..] else { panic!() };
        source += &format!("{name}EX({op}, {}, {provider}, KernelDefBuilder()", middle.join(", "));
        for (name, types) in constraints.split(' ').filter_map(|own| own.split_once('=')) {
            source += &format!(".TypeConstraint(\"{name}\", LIST({types}))");
        }
        source += ", Op);\n";
    }
    let (contrib, own): (Vec<_>, Vec<_>) =
        kernels.iter().map(|own| own.0).partition(|own| own.contains("kMSD"));
    let desk = Desk::new("!no_ops_specified_means_all_ops_are_required", &table(&own));
    desk.write(&format!("ort/{CONTRIB}"), table(&contrib))
        .write(&format!("ort/{TRAINING}"), table(&["SoftmaxCrossEntropyLoss 13"]))
        .write("ort/onnxruntime/core/providers/cpu/math/all.cc", source)
        .write(
            "ort/onnxruntime/core/framework/element_type_lists.h",
            "using Numbers = TypeList<float, double, MLFloat16, int32_t, int64_t, Float8E4M3FN>;",
        )
        .write("ort/cmake/deps.txt", "onnx;https://example.com/tags/v1.17.0.zip;0\n");
    std::os::unix::fs::symlink(case("ort/models"), desk.path("m")).unwrap();
    desk
}

impl Desk {
    fn check(&self, arguments: &str) -> Ran {
        self.sh(&format!("ortkernels --ort-root ort -t problems,missing --check {arguments}"))
    }

    #[track_caller]
    fn missing(&self, arguments: &str, wanted: &str) -> Vec<String> {
        self.rows(&format!("--ort-root ort -t missing {arguments}"), wanted)
    }
}

#[test]
fn each_verdict_is_the_wheels_and_each_config_has_the_ops_that_it_runs() {
    let desk = tree();
    for row in fs::read_to_string(case("ort/models/ORACLE.tsv")).unwrap().lines() {
        let [name, verdict, ops] = row.split('\t').collect::<Vec<_>>()[..] else { panic!() };
        let model = format!("m/{name}.onnx");
        for config in ["config", &model] {
            let gaps = desk.missing(&format!("-c {config} --need {model}"), "op reason");
            assert_eq!(gaps.is_empty(), verdict == "loads", "{name}: {gaps:?}");
        }
        let config = desk.sh(&format!("ortreduce --merge --ort-root ort {model}")).ok();
        let listed: BTreeSet<_> = config.split([';', ',', '\n']).collect();
        // These three were loaded with their fusions.
        if verdict == "loads" && !["16", "17", "21"].contains(&&name[..2]) {
            let mut ops = ops.split(',').map(|op| op.rsplit(':').next().unwrap());
            assert!(ops.all(|op| listed.contains(op)), "{name}: {config}");
        }
        let converted = format!("m/{name}.ort");
        if desk.path(&converted).exists() {
            let flags = format!("-c {converted} --need {converted} {TYPES} --repair");
            assert_eq!(desk.missing(&flags, "op reason"), [""; 0], "{name}");
        }
    }
}

#[test]
fn what_a_row_says_to_add_mends_it() {
    let desk = tree();
    let cases = [
        ("03_local_functions.onnx", "Exp|ai.onnx;17;Exp"),
        ("08_schema_function.onnx", "HardSwish|ai.onnx;14;HardSigmoid,Mul"),
        ("09_castlike.onnx", "CastLike|ai.onnx;18;Cast"),
        ("10_fp16_cast_inserted.onnx", "Cast|ai.onnx;17;Cast"),
        (
            "14_matmul_uint32.ort.types",
            r#"MatMul|ai.onnx;13;MatMul{"inputs": {"0": ["int32_t", "uint32_t"]}}"#,
        ),
        ("16_runtime_optimisations.ort", "FusedConv|com.microsoft;1;FusedConv"),
        (
            "18_training_kernel_only.onnx",
            "SoftmaxCrossEntropyLoss|ai.onnx;13;GatherElements,LogSoftmax,Neg,ReduceMean,Reshape,Shape,Slice,Squeeze,Transpose,Unsqueeze",
        ),
        ("19_domain_not_imported.onnx", "Gelu|com.microsoft;1;Gelu"),
    ];
    for (name, want) in cases {
        let config = fs::read_to_string(desk.path(&format!("m/{name}.config"))).unwrap();
        let flags = format!("-c config --need m/{} {TYPES}", name.trim_end_matches(".types"));
        desk.write("config", &config);
        assert_eq!(desk.missing(&flags, "op add")[0], want);
        desk.write("config", config + &desk.missing(&flags, "add").join("\n"));
        assert_eq!(desk.missing(&flags, "op"), [""; 0], "{name}");
    }
    desk.write("config", "ai.onnx;13;Sigmoid,Cast\n!globally_allowed_types;double");
    let flags = format!("-c config --need m/10_fp16_cast_inserted.onnx {TYPES}");
    assert_eq!(desk.missing(&flags, "add"), ["!globally_allowed_types;MLFloat16,double,float"; 2]);
}

#[test]
fn a_config_is_judged_by_revisions_bodies_and_real_types() {
    let desk = tree();
    let own = |name: &str, more: &str| format!("-c m/{name}.config --need m/{name}.config {more}");
    assert_eq!(desk.missing(&own("23_random_opset22", ""), "opset"), ["22"; 5]);
    assert!(
        desk.missing(&own("11_schema_newer_than_kernel.onnx", ""), "reason")[0]
            .contains("revised at opset 22")
    );
    assert_eq!(
        desk.missing(&own("12_convinteger_int8.need", TYPES), "op types"),
        ["ConvInteger|int8_t"]
    );
    assert_eq!(desk.missing(&own("13_max_int16.need", TYPES), "op types"), ["Max|int16_t"]);
    assert_eq!(desk.missing(&own("09_castlike.onnx", ""), "add"), ["ai.onnx;18;Cast"]);
    assert!(
        desk.check(&own("08_schema_function.onnx", ""))
            .stdout
            .contains("add ai.onnx;14;HardSigmoid,Mul")
    );
    desk.check(&own("18_training_kernel_only.onnx", "")).fails(1, &[]);
    desk.check(&own("18_training_kernel_only.onnx", "--enable_training_ops")).ok();
    desk.check(&format!("-c config --need m/14_matmul_uint32.ort.types.config {TYPES}")).ok();
    assert!(!desk.check(&own("06_ml_domain.ort", "")).ok().contains("guarded"));

    let float8 = format!("-c m/22_float8_disabled.config {TYPES}");
    desk.sh(&format!("ortkernels --ort-root ort --check {float8}")).ok();
    for flag in ["-D DISABLE_FLOAT8_TYPES", "--disable_types optional float8", "--android"] {
        let rows =
            desk.rows(&format!("--ort-root ort -t problems {float8} {flag}"), "severity code");
        assert_eq!(rows, ["error|type-disabled"]);
    }
    let xnnpack = "ort/onnxruntime/core/providers/xnnpack/xnnpack_execution_provider.cc";
    desk.write(xnnpack, "KERNEL_CREATE_INFO(19, Resize, kMSInternalNHWCDomain),\n");
    let reason = || desk.missing(&own("24_xnnpack_kernel", "--all-providers"), "reason").remove(0);
    assert!(reason().contains("XNNPACK has one"));
    let js = "ort/onnxruntime/core/providers/js/js_execution_provider.cc";
    desk.write(js, table(&["Resize@kMSInternalNHWCDomain 19"]).replace("kCpu", "kJs"));
    assert!(reason().contains("JS and XNNPACK have one"));
}

#[test]
fn repair_keeps_a_kernel_that_is_named_for_another_type() {
    let source = table(&["MatMul 13 float", "MatMul 13 int32_t"]);
    let desk = Desk::new(format!("ai.onnx;13;{}", typed("MatMul", &["uint32_t"])), &source);
    assert_eq!(desk.disabled(TYPES), [1, 2]);
    desk.filter(TYPES).fails(0, &["named for another", "--repair"]);
    assert_eq!(desk.disabled(&format!("{TYPES} --repair")), [1]);

    desk.write("config", format!("ai.onnx;13;{}", typed("MatMul", &["double"]))).write(
        "ort/onnxruntime/core/providers/cpu/matmul.cc",
        r#"ONNX_CPU_OPERATOR_TYPED_KERNEL(MatMul, 13, float,
             KernelDefBuilder().TypeConstraint("T", BuildKernelDefConstraints<float, double>()), M);"#,
    );
    assert_eq!(desk.disabled(&format!("{TYPES} --repair --ort-root ort")), [2]);
}

#[test]
fn what_cannot_be_known_is_said() {
    let desk = tree();
    let own = |name: &str| format!("-c m/{name} --need m/{name}");
    desk.check(&own("17_qdq_add.onnx")).fails(0, &["QLinearAdd"]);
    desk.check(&own("21_gelu_bias_fusion.onnx")).fails(0, &["BiasGelu"]);
    desk.check(&own("10_fp16_cast_inserted.onnx.config")).fails(0, &["float16"]);
    desk.sh("ortkernels source -c config --need m/13_max_int16.onnx")
        .fails(0, &["not checked", "Max"]);
    for name in ["17_qdq_add.onnx", "17_qdq_add.onnx.config"] {
        let reasons = desk.missing(&format!("{} --minimal_build", own(name)), "reason");
        assert!(reasons[0].contains("proves nothing"), "{reasons:?}");
    }
}

#[test]
fn a_model_that_is_newer_than_the_tree_does_not_load() {
    let desk = tree();
    desk.write("ort/cmake/deps.txt", "onnx;https://example.com/tags/v1.22.0.zip;0\n")
        .write("need", "ai.onnx;26,27;Abs");
    assert_eq!(desk.missing("-c config --need need", "opset"), ["27"]);
    desk.write("ort/cmake/deps.txt", "onnx;https://example.com/tags/v1.13.0.zip;0\n").write(
        "ort/onnxruntime/core/flatbuffers/ort_format_version.h",
        "int kOrtModelVersion = 5;",
    );
    assert!(
        desk.missing("-c config --need m/01_plain.onnx", "reason")[0].contains("IR version is 9")
    );
    assert!(desk.missing("-c config --need m/01_plain.ort", "reason")[0].contains("version 6"));
}

/// A minimal build of 1.21.0 from these five models' config loaded them, and refused the others.
#[test]
fn the_verdicts_on_a_compiled_build_hold() {
    let desk = tree();
    let loaded = ["01", "02", "07", "17", "20"];
    let models = loaded.map(|number| format!("m/{number}*.ort")).join(" ");
    desk.sh(&format!("ortreduce --merge {TYPES} {models} -o config")).ok();
    for number in loaded.into_iter().chain(["03", "06", "08", "10", "14", "15", "16", "18", "21"]) {
        let gaps = desk
            .missing(&format!("-c config {TYPES} --minimal_build --need m/{number}*.ort"), "op");
        assert_eq!(gaps.is_empty(), loaded.contains(&number), "{number}: {gaps:?}");
    }
}

#[test]
fn unused_kernels_and_the_flags_that_the_models_allow() {
    let desk = tree();
    desk.write("config", "ai.onnx;17;Abs,Sqrt,Identity,If,Loop,Exp\ncom.microsoft;1;Gelu");
    let flags = "--ort-root ort -c config --need m/02_subgraphs.ort -t unused";
    assert_eq!(desk.rows(flags, "op types"), ["Abs|float", "Exp|float", "Gelu|-"]);
    desk.sh(&format!("ortkernels {flags}"))
        .fails(0, &["allow --disable_ml_ops --disable_contrib_ops"]);
    let ran = desk.check("-c m/07_contrib.ort --need m/07_contrib.ort");
    assert!(ran.stderr.ends_with("allow --disable_ml_ops\n"), "{}", ran.stderr);
    desk.sh("ortkernels source -c config -t unused").fails(2, &["needs --need"]);
}

#[test]
fn a_line_of_build_py_can_be_pasted() {
    let desk = tree();
    let line = "--need m/16_runtime_optimisations.ort --config MinSizeRel --parallel 8 --skip_tests \
                --cmake_extra_defines A=1 B=2 --enable_reduced_operator_type_support \
                --include_ops_by_config m/16_runtime_optimisations.ort.types.config";
    desk.check(&format!("{line} --minimal_build")).fails(0, &["--parallel --skip_tests"]);
    assert_eq!(
        desk.missing(&format!("{line} --minimal_build custom_ops extended"), "op"),
        ["FusedConv"]
    );
    desk.check(&format!("{line} --disable_ml_op")).fails(2, &["--disable_ml_ops"]);
    desk.sh("ortkernels --minimal_build source").ok();
}

#[test]
fn nothing_in_a_pasted_line_that_removes_a_kernel_is_passed_over() {
    let desk = tree();
    let line = "--need m/07_contrib.ort --include_ops_by_config m/07_contrib.ort";
    let define = |value: &str| format!("{line} --cmake_extra_defines A=1 onnxruntime_{value}");
    for value in ["DISABLE_CONTRIB_OPS=ON", "DISABLE_CONTRIB_OPS:BOOL=1"] {
        assert_eq!(desk.missing(&define(value), "op"), ["Gelu", "QLinearAdd"]);
    }
    desk.check(&define("DISABLE_CONTRIB_OPS=off --disable_contrib_ops")).fails(0, &[": A=1\n"]);
    for value in ["MINIMAL_BUILD=ON", "EXTENDED_MINIMAL_BUILD=ON"] {
        let reasons = desk.missing(&define(&format!("{value} --need m/01_plain.onnx")), "reason");
        assert!(reasons[0].contains("proves nothing"), "{reasons:?}");
    }
    desk.check(&format!("{line} --disable_contrib")).fails(2, &["--disable_contrib_ops"]);
    desk.check(&format!("{line} --skip_tests @flags.txt")).fails(2, &["@flags.txt"]);
    desk.check(&format!("{line} --parallel m/01_plain.ort")).fails(2, &["is a model"]);
}

#[test]
fn a_pasted_line_may_have_its_script_and_no_operator_config() {
    let desk = tree();
    for script in ["./build.sh", "python3 tools/ci_build/build.py", "'.\\build.bat'"] {
        let line =
            format!("--need m/06_ml_domain.ort {script} --config MinSizeRel --minimal_build");
        desk.check(&line).fails(0, &["keeps every kernel"]);
        desk.check(&format!("{line} -c m/06_ml_domain.ort")).ok();
        let ops = desk.missing(&format!("{line} --disable_ml_ops"), "op");
        assert_eq!(ops, ["LinearClassifier", "ZipMap"]);
    }
    desk.check("--need m/06_ml_domain.ort").fails(2, &["--config"]);
}

#[test]
fn each_word_of_a_glob_after_need_is_a_need() {
    let desk = tree();
    for needs in ["m/0[17]*.ort", "m/0[17]*.ort.config"] {
        let ops = desk.rows(&format!("source -t missing -c m/01_plain.ort --need {needs}"), "op");
        assert_eq!(ops, ["DequantizeLinear", "Gelu", "QLinearAdd"]);
    }
}
