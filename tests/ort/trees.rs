//! The generated tree, the detection of dialects, and the Python module.

use std::os::unix::fs::symlink;
use std::time::{Duration, SystemTime};

use super::*;

fn desk() -> Desk {
    Desk::new("ai.onnx;13;Shape", &table(&["Shape 13", "Size 13"]))
}

#[test]
fn unchanged_files_keep_their_timestamps_and_stale_ones_go() {
    let desk = desk();
    let first = desk.sh(&format!("{REDUCE_TREE} --use_cuda"));
    assert_eq!((first.stdout.as_str(), first.stderr.lines().count()), ("", 1), "{}", first.stderr);
    let path = |name| desk.path("build/op_reduction.generated").join(name);
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30);
    for name in [CPU, OVERRIDES] {
        fs::File::open(path(name)).unwrap().set_modified(long_ago).unwrap();
    }
    desk.write("config", "ai.onnx;13;Size").write("build/precious/file", "mine");
    symlink(desk.path("build/precious"), path("link")).unwrap();
    desk.sh(REDUCE_TREE).fails(0, &["1 of 4 files changed"]);
    let is_old = |name| path(name).metadata().unwrap().modified().unwrap() == long_ago;
    assert_eq!((is_old(CPU), is_old(OVERRIDES)), (false, true));
    assert!(!path("link").exists() && !path("onnxruntime/contrib_ops/cuda").exists());
    assert_eq!(
        desk.sh("ls -A build; cat build/precious/file").ok(),
        "op_reduction.generated\nprecious\nmine"
    );
}

#[test]
fn a_failure_leaves_the_old_tree_whole() {
    let desk = desk();
    desk.sh(REDUCE_TREE).ok();
    let old = desk.generated(CPU);
    desk.write("config", "!globally_allowed_types;float").write(&format!("ort/{OVERRIDES}"), "\n");
    desk.sh(&format!("{REDUCE_TREE} {TYPES}")).fails(2, &["insertion_point_begin"]);
    desk.sh(&format!("rm -r ort/orttraining; {REDUCE_TREE}"))
        .fails(2, &["cpu_training_kernels.cc"]);
    assert_eq!(desk.generated(CPU), old);
}

#[test]
fn a_link_in_place_of_the_tree_is_not_followed() {
    let desk = desk();
    desk.write("elsewhere/file", "mine").write("build/other", "");
    symlink(desk.path("elsewhere"), desk.path("build/op_reduction.generated")).unwrap();
    desk.sh(REDUCE_TREE).fails(2, &["link"]);
    assert_eq!(desk.sh("ls elsewhere").ok(), "file\n");
}

#[test]
fn the_root_is_found_from_below_and_flags_may_be_cut_short() {
    let desk = desk();
    let ran = desk.sh("cd ort/onnxruntime/core && ortreduce ../../../config --cmake_b ../../../build --use --verbose");
    ran.fails(
        0,
        &[":1: kept ai.onnx:Shape(13+)", ":2: disabled ai.onnx:Size(13+): op is not", "7 of 7"],
    );
    desk.sh("ortreduce config --cmake_build_dir build").fails(2, &["--ort-root"]);
}

#[test]
fn the_dialect_comes_from_the_trees_files_and_not_its_number() {
    let source = table(&["ATen@kPytorchAtenDomain 1", "Pair 1 float float", "Gather 11", "Size 1"]);
    let region = "@@region_begin(extended_minimal_build_required_kernels)@@\n\
                  OpIdentifierWithStringViews{kOnnxDomain, \"Gather\", 11},\n\
                  OpIdentifierWithStringViews{kOnnxDomain,\"Size\", 1},\n";
    let trees: [(_, _, &[usize]); 3] = [
        (REGION_1_13, "", &[4]),
        (REGION_1_13, "kPytorchAtenDomain", &[1, 4]),
        (REGION_1_16, "kPytorchAtenDomain TWO_TYPED", &[1, 2, 4]),
    ];
    for (file, scanner, want) in trees {
        let desk = Desk::new("", &source);
        desk.write(&format!("ort/{file}"), region).write("ort/VERSION_NUMBER", "2.0.0");
        desk.write("ort/tools/ci_build/op_registration_utils.py", scanner);
        assert_eq!(desk.disabled(&format!("--ort-root ort {EXTENDED}")), want, "{scanner}");
    }
}

#[test]
fn a_forks_own_domains_are_known() {
    let desk = Desk::new("com.acme;1;Warp", &table(&["Warp@kAcmeDomain 1", "Weft@kAcmeDomain 1"]));
    desk.write(
        "ort/tools/ci_build/op_registration_utils.py",
        "TWO_TYPED\n \"kAcmeDomain\": \"com.acme\",\n",
    );
    assert_eq!(desk.disabled("--ort-root ort"), [2]);
}

#[test]
#[ignore = "needs Python"]
fn peer_the_python_module_takes_the_keywords_of_build_py() {
    let desk = Desk::new("!globally_allowed_types;float", &table(&["Gather 11", "Size 13"]));
    let region = "@@region_begin(layout_transformation_required_kernels)@@\n{\"Gather_11\", 1},";
    desk.write(&format!("ort/{REGION_1_12}"), region);
    desk.write("ort/tools/ci_build/reduce_op_kernels.py", "theirs");
    desk.write(
        "ort/tools/ci_build/build.py",
        "from reduce_op_kernels import reduce_ops\n\
         reduce_ops(config_path='config', build_dir='build', enable_type_reduction=True,\n\
         use_cuda=True, is_extended_minimal_build_or_higher=True)",
    );
    let install =
        format!("make -C '{}' ort-shim ORT_ROOT=\"$PWD/ort\"", env!("CARGO_MANIFEST_DIR"));
    desk.sh(&format!("{install} && {install}")).ok();
    assert_eq!(desk.sh("cat ort/tools/ci_build/*_upstream.py").ok(), "theirs");
    desk.sh("python3 ort/tools/ci_build/build.py").fails(0, &["kept 1 of 2", "7 of 7"]);
    assert!(desk.generated(OVERRIDES).contains("GLOBAL_ALLOWED_TYPES(float)"));
    desk.write("config", "oops");
    desk.sh("python3 ort/tools/ci_build/build.py").fails(1, &["config:1: ", "RuntimeError"]);
}
