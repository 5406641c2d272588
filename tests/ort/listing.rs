//! The scanner, through `kernels` and `--repair`.

use super::*;

#[test]
fn comments_literals_declarations_and_definitions_are_no_registrations() {
    let entry = table(&["Gone 1"]);
    let (line, name) =
        (entry.trim(), "ONNX_OPERATOR_KERNEL_CLASS_NAME(kCpu, kOnnxDomain, 1, Gone)");
    let source = format!(
        "/*\n{entry}*/ // \\\n{entry}char quote = '\"'; auto text = \"{line} /*\"; int n = 1'000;\n\
         auto raw = R\"x(\n{entry})x\";\nclass {name};\n\
         template <> KernelCreateInfo BuildKernelCreateInfo<{name}>() {{}}\n{}",
        table(&["Live 1"])
    );
    assert_eq!(Desk::new("", &source).rows("source", "op line"), ["Live|11"]);
}

#[test]
fn guards_follow_nesting_and_else() {
    let [a, b, c, d] = ["A 1", "B 1", "C 1", "D 1"].map(|kernel| table(&[kernel]));
    let source =
        format!("#if X || \\\n Y // why\n# ifdef Z\n{a}#endif\n#elif !W\n{b}#else\n{c}#endif\n{d}");
    let want = ["(X || Y) && defined(Z)", "(!(X || Y)) && !W", "(!(X || Y)) && W", "-"];
    assert_eq!(Desk::new("", &source).rows("source", "guard"), want);
}

#[test]
fn wrappers_are_read_from_their_definitions_or_known_by_name() {
    let source = "\
        BuildKernelCreateInfo<CUDA_NHWC_OP_VERSIONED_TYPED_CLASS_NAME(1, 10, float, Conv)>,\n\
        BuildKernelCreateInfo<class ONNX_OPERATOR_KERNEL_CLASS_NAME(kGpu, kOnnxDomain, 6, Abs)>,\n\
        KERNEL_CREATE_INFO_TYPED(10, uint8_t, QLinearConv, kMSDomain),\n\
        KERNEL_CREATE_INFO_VERSIONED(6, 12, Neg),\n\
        #define ACME(Op, V) BuildKernelCreateInfo< \\\n\
        ONNX_OPERATOR_KERNEL_CLASS_NAME(kAcme, kMLDomain, V, Op##Fast)>\n\
        ACME(Tree, 3),\n\
        #define LOOP(V) BuildKernelCreateInfo<LOOP(V)>\n\
        LOOP(1),\n";
    let want = [
        "kCudaExecutionProvider|com.ms.internal.nhwc|Conv|1|10|float",
        "kGpu|ai.onnx|Abs|6|-|-",
        "kXnnpackExecutionProvider|com.microsoft|QLinearConv|10|-|uint8_t",
        "-|ai.onnx|Neg|6|12|-",
        "kAcme|ai.onnx.ml|TreeFast|3|-|-",
    ];
    let desk = Desk::new("", source);
    assert_eq!(desk.rows("source", "provider domain op start end types"), want);
    desk.sh("ortkernels source").fails(0, &["source:9: macro LOOP is not understood"]);
    assert_eq!(desk.disabled("--repair"), [1, 2, 3, 4, 7]);
}

#[test]
fn repair_never_comments_out_other_code() {
    let entry = table(&["Size 1"]);
    let line = entry.trim();
    let last = line.trim_end_matches(',');
    let source =
        format!("t[] = {{ {line}\n{line} {line}\n{line} /* a\nb */ {line}\n{last}}}; // end");
    let want = source.replace(&format!("\n{last}}};"), &format!("\n// {last}}};")) + "\n};\n";
    assert_eq!(Desk::new("", &source).filter("--repair").ok(), want);
}

#[test]
fn a_cut_file_is_listed_with_a_note_and_never_reduced() {
    let source = table(&["Shape 1", "Size 1"]);
    let desk = Desk::new("", &source[..source.len() - 12]);
    desk.sh("ortkernels source").fails(0, &["source:2: ", "cut short"]);
    assert_eq!(desk.rows("source", "op"), ["Shape"]);
    desk.filter("").fails(2, &[":2: "]);
    desk.filter("--repair").fails(2, &[":2: "]);
    desk.sh("echo text | ortkernels").fails(2, &["no kernel registrations"]);
    desk.sh("echo text | ortreduce config").fails(2, &["no kernel registrations"]);
}

#[test]
fn no_damage_causes_a_panic() {
    let whole = fs::read(case("ort/11_wrapper_macros.src.txt")).unwrap();
    let pieces =
        ["é", "\"", "'", "\\\n", "/*", "#if ", "#else\n", "(", ")", ",", "\r", "R\"(", "};"];
    let (desk, mut dice) =
        (Desk::new("com.microsoft;1;Swish,Mix", ""), fastrand::Rng::with_seed(7));
    for round in 0..40 {
        let mut source = whole.clone();
        for _ in 0..3 {
            let at = dice.usize(..source.len() - 3);
            source.splice(at..at + dice.usize(..3), dice.choice(pieces).unwrap().bytes());
        }
        desk.write("source", source);
        for ran in
            [desk.filter("--repair"), desk.sh("ortkernels source -c config --need config -t all")]
        {
            assert!(matches!(ran.code, Some(0..=2)), "round {round}: {}", ran.stderr);
        }
    }
}
