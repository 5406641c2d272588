//! `ortreduce` and `ortkernels`. `real_tree.py` and `real_models.py` hold the tests that
//! need ONNX Runtime's sources.

mod cases;
mod checks;
mod configs;
mod corpus;
mod listing;
mod models;
mod trees;
mod verdicts;

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::support::{Ran, case, columns, run, shell};

const CPU: &str = "onnxruntime/core/providers/cpu/cpu_execution_provider.cc";
const OVERRIDES: &str = "onnxruntime/core/providers/op_kernel_type_control_overrides.inc";
const REGION_1_12: &str = "onnxruntime/core/framework/kernel_def_hash_helpers.cc";
const REGION_1_13: &str =
    "onnxruntime/core/optimizer/transpose_optimizer/layout_transformation_potentially_added_ops.h";
const REGION_1_16: &str = "onnxruntime/core/optimizer/layout_transformation/layout_transformation_potentially_added_ops.h";
const TYPES: &str = "--enable_type_reduction";
const EXTENDED: &str = "--is_extended_minimal_build_or_higher";
const REDUCE_TREE: &str = "ortreduce config --ort-root ort --cmake_build_dir build";

/// A folder with `config`, `source`, and in `ort` a tree whose CPU file is that source.
struct Desk(TempDir);

impl Desk {
    fn new(config: impl AsRef<[u8]>, source: &str) -> Self {
        let desk = Self(TempDir::new().unwrap());
        desk.write("config", config).write("source", source);
        for ep in ["cpu", "cuda"] {
            desk.write(
                &format!("ort/onnxruntime/core/providers/{ep}/{ep}_execution_provider.cc"),
                "",
            )
            .write(&format!("ort/onnxruntime/contrib_ops/{ep}/{ep}_contrib_kernels.cc"), "")
            .write(
                &format!("ort/orttraining/orttraining/training_ops/{ep}/{ep}_training_kernels.cc"),
                "",
            );
        }
        desk.write(&format!("ort/{CPU}"), source);
        desk.write(&format!("ort/{OVERRIDES}"), fs::read(case("ort/overrides.txt")).unwrap());
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    fn generated(&self, name: &str) -> String {
        fs::read_to_string(self.path("build/op_reduction.generated").join(name)).unwrap()
    }

    fn sh(&self, script: &str) -> Ran {
        run(shell(script).current_dir(self.0.path()))
    }

    fn filter(&self, flags: &str) -> Ran {
        self.sh(&format!("ortreduce config {flags} < source"))
    }

    /// The lines that the filter comments out.
    #[track_caller]
    fn disabled(&self, flags: &str) -> Vec<usize> {
        let reduced = self.filter(flags).ok();
        reduced
            .lines()
            .zip(1..)
            .filter(|(line, _)| line.starts_with("// "))
            .map(|row| row.1)
            .collect()
    }

    #[track_caller]
    fn rows(&self, arguments: &str, wanted: &str) -> Vec<String> {
        columns(&self.sh(&format!("ortkernels -H {arguments}")).ok(), wanted)
    }

    #[track_caller]
    fn problems(&self, flags: &str, wanted: &str) -> Vec<String> {
        self.rows(&format!("source --config config -t problems {flags}"), wanted)
    }
}

/// A line for each of `kernels`, which look like `Relu 6 12 float`, `Shape 13` or `Gelu@kMSDomain 1`.
fn table(kernels: &[&str]) -> String {
    let entry = |kernel: &&str| {
        let (op, rest) = kernel.split_once(' ').unwrap();
        let (op, domain) = op.split_once('@').unwrap_or((op, "kOnnxDomain"));
        let words: Vec<_> = rest.split(' ').collect();
        let versions = words.iter().filter(|word| word.parse::<u32>().is_ok()).count();
        let versioned = ["", "VERSIONED_"][versions - 1];
        let typed = ["", "TYPED_", "TWO_TYPED_", "THREE_TYPED_"][words.len() - versions];
        let arguments = format!("kCpuExecutionProvider, {domain}, {}, {op}", words.join(", "));
        format!(
            "  BuildKernelCreateInfo<ONNX_OPERATOR_{versioned}{typed}KERNEL_CLASS_NAME({arguments})>,\n"
        )
    };
    kernels.iter().map(entry).collect()
}

/// `op` with types for its first input.
fn typed(op: &str, types: &[&str]) -> String {
    format!(r#"{op}{{"inputs": {{"0": {types:?}}}}}"#)
}
