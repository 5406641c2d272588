//! Reading models. The configs beside them were written by upstream's script.

use super::*;

fn op_lines(config: &str) -> Vec<&str> {
    config.lines().filter(|line| !line.starts_with('#')).collect()
}

fn in_models(script: &str) -> Ran {
    run(shell(script).current_dir(case("ort/models")))
}

/// A protobuf field that holds bytes.
fn field(number: u64, content: impl AsRef<[u8]>) -> Vec<u8> {
    let content = content.as_ref();
    [varint(number << 3 | 2), varint(content.len() as u64), content.to_vec()].concat()
}

fn varint(value: u64) -> Vec<u8> {
    if value < 0x80 {
        vec![value as u8]
    } else {
        [vec![value as u8 | 0x80], varint(value >> 7)].concat()
    }
}

fn node(domain: &str, op: &str, more: &[u8]) -> Vec<u8> {
    [&field(4, op), &field(7, domain), more].concat()
}

fn function(name: &str, overload: &str, nodes: &[Vec<u8>]) -> Vec<u8> {
    let nodes: Vec<u8> = nodes.iter().flat_map(|node| field(7, node)).collect();
    field(25, [field(1, name), field(10, "local"), field(13, overload), nodes].concat())
}

/// IR version 10 at opset 17, with one node.
fn model(node: &[u8], rest: &[u8]) -> Vec<u8> {
    [&[0x08, 10][..], &field(7, field(1, node)), &field(8, [0x10, 17]), rest].concat()
}

fn merged(model: &[u8]) -> Ran {
    Desk::new("", "").write("m.onnx", model).sh("ortreduce --merge m.onnx")
}

#[test]
fn configs_equal_upstreams_wherever_that_is_right() {
    let mut compared = 0;
    for entry in fs::read_dir(case("ort/models")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let Some(model) = name.strip_suffix(".config") else { continue };
        let (model, flags) = model.strip_suffix(".types").map_or((model, ""), |own| (own, TYPES));
        let is_wrong = [
            "03_local_functions.onnx",
            "16_runtime_optimisations.ort",
            "19_domain_not_imported.onnx",
        ];
        if (model.ends_with(".onnx") || model.ends_with(".ort")) && !is_wrong.contains(&model) {
            let theirs = fs::read_to_string(case("ort/models").join(&name)).unwrap();
            assert_eq!(in_models(&format!("ortreduce --merge {flags} {model}")).ok(), theirs);
            compared += 1;
        }
    }
    assert_eq!(compared, 45);
}

#[test]
fn where_upstream_is_wrong_the_config_has_what_the_runtime_needs() {
    let int4 = format!("ai.onnx;21;{}", typed("DequantizeLinear", &["Int4x2"]));
    let cases: [(&str, &[&str]); 5] = [
        ("03_local_functions.onnx", &["ai.onnx;17;Exp,Tanh"]),
        ("05_external_data_absent.onnx", &["ai.onnx;17;MatMul"]),
        ("15_int4.ort --enable_type_reduction", &[&int4]),
        (
            "16_runtime_optimisations.ort",
            &["ai.onnx;11;Conv", "ai.onnx;14;Relu", "com.microsoft;1;FusedConv"],
        ),
        ("19_domain_not_imported.onnx", &["ai.onnx;17;Abs", "com.microsoft;1;Gelu"]),
    ];
    for (arguments, want) in cases {
        assert_eq!(op_lines(&in_models(&format!("ortreduce --merge {arguments}")).ok()), want);
    }
    in_models("ortreduce --merge 08_schema_function.onnx").fails(0, &["HardSwish", "--ort-root"]);
}

/// The wheel of 1.22.1 runs this model as Add, Erf and Mul, between Casts.
#[test]
fn a_function_of_the_runtimes_own_is_expanded_for_a_type_that_its_kernel_lacks() {
    let kernels = ["Add 14 float", "Cast 13", "Erf 13 float", "Mul 14 float"];
    let source = table(&kernels) + &table(&["Gelu@kMSDomain 1 float"]);
    let desk = Desk::new("com.microsoft;1;Gelu\nai.onnx;17;Cast", &source);
    desk.write(
        "ort/onnxruntime/core/providers/cpu/gelu.cc",
        r#"ONNX_OPERATOR_TYPED_KERNEL_EX(Gelu, kMSDomain, 1, float, kCpuExecutionProvider,
           KernelDefBuilder().TypeConstraint("T", DataTypeImpl::GetTensorType<float>()), Gelu);"#,
    );
    desk.write("ort/cmake/deps.txt", "onnx;https://example.com/tags/v1.17.0.zip;0\n");
    let float16 = field(7, field(11, [field(1, "x"), field(2, field(1, [0x08, 10]))].concat()));
    desk.write("m.onnx", model(&node("com.microsoft", "Gelu", &field(1, "x")), &float16));
    let check = "--ort-root ort -c config --need m.onnx -t missing";
    assert_eq!(desk.rows(check, "op add"), ["Gelu|ai.onnx;17;Add,Erf,Mul"]);
    assert_eq!(desk.rows(&format!("{check} --disable_contrib_ops"), "op add"), ["Gelu|-"]);
}

#[test]
fn a_model_may_be_piped_compressed_or_in_a_directory() {
    let desk = Desk::new("", "");
    for (from, to) in [
        ("01_plain.ort", "d/a.ort"),
        ("01_plain.onnx", "d/a.onnx"),
        ("02_subgraphs.ort", "d/in/b.ORT"),
    ] {
        desk.write(to, fs::read(case("ort/models").join(from)).unwrap());
    }
    desk.write("d/notes.txt", "no config");
    for model in ["d/a.ort", "d/a.onnx"] {
        let want = desk.sh(&format!("ortreduce --merge {model}")).ok();
        for filter in ["cat", "gzip"] {
            let piped = desk.sh(&format!("{filter} < {model} | ortreduce --merge -")).ok();
            assert_eq!(op_lines(&piped), op_lines(&want));
        }
    }
    let both = desk.sh(&format!("ortreduce --merge {TYPES} d/a.ort d/in/b.ORT")).ok();
    assert_eq!(desk.sh(&format!("ortreduce --merge {TYPES} d")).ok(), both);
    assert!(desk.sh("ortreduce --merge d").ok().contains("ai.onnx;17;"));
    desk.sh("ln -s ../ort d/more; ortreduce --merge d").fails(0, &["d/more: a link"]);
    desk.sh("ortreduce --merge ort").fails(2, &["no .onnx or .ort model"]);
    desk.sh("ortreduce --merge d -o d/a.ort").fails(2, &["a.ort"]);
}

#[test]
fn archives_and_compressed_models_are_read_wherever_they_lie() {
    let desk = Desk::new("ai.onnx;17;Sin", "");
    let padding = field(6, vec![b' '; 17 << 20]);
    desk.write("d/a.onnx", model(&node("", "Abs", &[]), &padding))
        .write("d/._a.onnx", b"\0\x05\x16\x07\0\x02\0\0Mac OS X")
        .write("d/notes.txt", "no config")
        .write("d/b.ort", fs::read(case("ort/models/01_plain.ort")).unwrap())
        .write("d/b.onnx", model(&node("", "Cos", &[]), &[]));
    let want = desk.sh(&format!("ortreduce --merge {TYPES} d/a.onnx d/b.ort")).ok();
    desk.sh("mkdir in e && tar cf in/d.tar d && gzip -1 < in/d.tar > d.tgz && cp d/b.ort e && \
             gzip -1 < d/a.onnx > e/a.onnx.gz")
        .ok();
    for arguments in ["d", "d.tgz", "in", "e", "e/a.onnx.gz e/b.ort"] {
        let config = desk.sh(&format!("ortreduce --merge {TYPES} {arguments}")).ok();
        assert_eq!(op_lines(&config), op_lines(&want), "{arguments}");
    }
    assert!(desk.sh("ortreduce --merge d.tgz").ok().contains("# - d.tgz/d/b.onnx\n"));
    desk.sh("tar cf c.tar config; ortreduce --merge c.tar").fails(2, &["no .onnx or .ort model"]);
    let damaged = "head -c 9 d/b.onnx > d/c.onnx; tar cf bad.tar d/b.ort d/c.onnx";
    for (make, want) in [(damaged, "bad.tar/d/c.onnx"), ("head -c 9999 d.tgz > bad.tar", "bad.tar")]
    {
        let ran = desk.sh(&format!("{make}; ortreduce --merge bad.tar"));
        assert_eq!(ran.stdout, "");
        ran.fails(2, &[want]);
    }
}

#[test]
fn a_found_tar_is_read_past_its_external_data() {
    let desk = Desk::new("", "");
    desk.write("a.onnx", model(&node("", "Abs", &[]), &[]))
        .write("b.onnx", model(&node("", "Cos", &[]), &[]));
    desk.sh("mkdir d && truncate -s 65M a.data && tar cf d/all.tar a.onnx a.data b.onnx").ok();
    assert_eq!(op_lines(&desk.sh("ortreduce --merge d").ok()), ["ai.onnx;17;Abs,Cos"]);
}

#[test]
fn models_that_were_joined_are_refused() {
    for suffix in ["onnx", "ort"] {
        in_models(&format!("cat 01_plain.{suffix} 07_contrib.{suffix} | ortreduce --merge -"))
            .fails(2, &["several models"]);
    }
}

/// A download that reserves its space and does not finish leaves zeros at the end.
#[test]
fn a_model_that_ends_in_zeros_is_refused_or_read_whole() {
    let desk = Desk::new("", "");
    let whole = fs::read(case("ort/models/02_subgraphs.ort")).unwrap();
    let merge =
        |bytes: &[u8]| desk.write("m.ort", bytes).sh(&format!("ortreduce --merge {TYPES} m.ort"));
    let want = merge(&whole).ok();
    let mut blank_tables = 0;
    for zeros in (8..800).step_by(16) {
        let ran = merge(&[&whole[..whole.len() - zeros], &vec![0; zeros]].concat());
        if ran.stdout != want {
            ran.fails(2, &["m.ort", "damaged"]);
            blank_tables += usize::from(ran.stderr.contains("did not finish"));
        }
    }
    assert!(blank_tables > 0);
}

#[test]
fn a_model_whose_nodes_outgrow_a_cap_on_memory_is_refused() {
    let nodes = field(7, field(1, field(4, "Abs")).repeat(2_000_000));
    let desk = Desk::new("", "");
    desk.write("m.onnx", model(&node("", "Abs", &[]), &nodes));
    desk.sh("ulimit -v 150000; ortreduce --merge m.onnx").fails(2, &["m.onnx", "memory allowed"]);
}

#[test]
fn a_model_reduces_as_its_config_does() {
    let desk = Desk::new("", &table(&["Add 14 float", "Add 14 double", "Cast 13", "Abs 13 float"]));
    desk.write("config", fs::read(case("ort/models/01_plain.ort")).unwrap());
    assert_eq!(desk.disabled(TYPES), [2, 4]);
}

#[test]
fn a_local_function_is_chosen_by_its_overload() {
    let functions =
        [function("F", "a", &[node("", "Sin", &[])]), function("F", "b", &[node("", "Cos", &[])])];
    let config = merged(&model(&node("local", "F", &field(8, "b")), &functions.concat())).ok();
    assert_eq!(op_lines(&config), ["ai.onnx;17;Cos"]);
}

#[test]
fn functions_that_call_each_other_twice_are_walked_once() {
    let call = |level: usize| node("local", &format!("F{level}"), &[]);
    let level =
        |level: usize| function(&format!("F{level}"), "", &[call(level + 1), call(level + 1)]);
    let mut functions: Vec<u8> = (0..50).flat_map(level).collect();
    functions.extend(function("F50", "", &[node("", "Abs", &[])]));
    assert_eq!(op_lines(&merged(&model(&call(0), &functions)).ok()), ["ai.onnx;17;Abs"]);
}

#[test]
fn what_is_no_whole_model_is_refused_by_name() {
    let nested = (0..70).fold(node("", "Abs", &[]), |inner, _| {
        node("", "If", &field(5, field(6, field(1, inner))))
    });
    let own = node("local", "F", &[]);
    let cases = [
        (model(&nested, &[]), "nested over 64"),
        (model(&own, &function("F", "", std::slice::from_ref(&own))), "call itself"),
        (model(&node("", "Abs\nai.onnx;1;Sin", &[]), &[]), "cannot be the name"),
        (b"version https://git-lfs.github.com/spec/v1\n".to_vec(), "git lfs pull"),
        (b"<html>404</html>".to_vec(), "a web page"),
        (b"not a model".to_vec(), "damaged"),
        (b"\x08\x08".to_vec(), "no graph"),
        (Vec::new(), "is empty"),
    ];
    for (bytes, want) in cases {
        merged(&bytes).fails(2, &["m.onnx", want]);
    }
}

#[test]
fn a_cut_model_is_never_read_in_part() {
    let desk = Desk::new("", "");
    for name in ["02_subgraphs.onnx", "02_subgraphs.ort"] {
        let whole = fs::read(case("ort/models").join(name)).unwrap();
        // The last bytes of a .ort model are padding.
        for length in (0..whole.len() - 4).rev().step_by(whole.len() / 40) {
            desk.write(name, &whole[..length])
                .sh(&format!("ortreduce --merge {name}"))
                .fails(2, &[name]);
        }
    }
}

#[test]
fn weights_are_not_read() {
    const WEIGHTS: u64 = 3 << 30;
    let tensor = [varint(9 << 3 | 2), varint(WEIGHTS)].concat();
    let initialiser = [varint(5 << 3 | 2), varint(tensor.len() as u64 + WEIGHTS), tensor].concat();
    let graph =
        [varint(7 << 3 | 2), varint(initialiser.len() as u64 + WEIGHTS), initialiser].concat();
    let start = [model(&node("", "Abs", &[]), &[]), graph].concat();
    let desk = Desk::new("", "");
    desk.write("m.onnx", &start);
    let file = fs::File::options().write(true).open(desk.path("m.onnx")).unwrap();
    file.set_len(start.len() as u64 + WEIGHTS).unwrap();
    let config = desk.sh("ulimit -v 100000; ortreduce --merge m.onnx").ok();
    assert_eq!(op_lines(&config), ["ai.onnx;17;Abs"]);
}
