//! What the build compiles out, whatever the config says.

use std::collections::BTreeMap;

use crate::ort::scan::evaluate;

/// Flags of `build.py`, and the values of its `--disable_types`, each with its macro.
pub(super) const OP_FLAGS: [(&str, &str); 3] = [
    ("--disable_ml_ops", "DISABLE_ML_OPS"),
    ("--disable_contrib_ops", "DISABLE_CONTRIB_OPS"),
    ("--disable_generation_ops", "DISABLE_GENERATION_OPS"),
];
pub(super) const TYPE_FLAGS: [(&str, &str); 5] = [
    ("float4", "DISABLE_FLOAT4_TYPES"),
    ("float8", "DISABLE_FLOAT8_TYPES"),
    ("optional", "DISABLE_OPTIONAL_TYPE"),
    ("sparsetensor", "DISABLE_SPARSE_TENSORS"),
    ("string", "DISABLE_STRING_TYPE"),
];
const CMAKE_FALSE: [&str; 8] = ["", "0", "OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND"];

/// The macro that removes a C++ type, or a value of `--disable_types`.
pub(super) fn type_macro(name: &str) -> Option<&'static str> {
    let name = name.trim_start_matches("std::").to_lowercase();
    TYPE_FLAGS.iter().find(|(value, _)| name.starts_with(value)).map(|(_, by)| *by)
}

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Switches of the build, for the checks")]
pub(in crate::ort) struct SwitchArgs {
    /// The build leaves out ai.onnx.ml
    #[arg(long = "disable_ml_ops", alias = "disable-ml-ops")]
    disable_ml_ops: bool,

    /// The build leaves out the contrib ops
    #[arg(long = "disable_contrib_ops", alias = "disable-contrib-ops")]
    disable_contrib_ops: bool,

    /// The build leaves out the beam search and sampling ops
    #[arg(long = "disable_generation_ops")]
    disable_generation_ops: bool,

    /// The build leaves out these types
    #[arg(long = "disable_types", value_name = "TYPE", num_args = 1..)]
    #[arg(value_parser = TYPE_FLAGS.map(|(value, _)| value))]
    disable_types: Vec<String>,

    /// The build is for Android, and so leaves out float4 and float8
    #[arg(long)]
    android: bool,

    /// The build has the training kernels
    #[arg(long = "enable_training_ops")]
    enable_training_ops: bool,

    /// The build has the training kernels and the training APIs
    #[arg(long = "enable_training_apis")]
    enable_training_apis: bool,

    /// The build has all of training
    #[arg(long = "enable_training")]
    enable_training: bool,

    /// The build is a minimal one; `extended` and `custom_ops` may follow
    #[arg(long = "minimal_build", alias = "minimal-build")]
    minimal_build: bool,

    /// The build's CUDA provider has no kernels but those that copy memory
    #[arg(long = "enable_cuda_minimal_build")]
    enable_cuda_minimal_build: bool,

    /// The build defines this macro, such as DISABLE_FLOAT8_TYPES
    #[arg(short = 'D', long, value_name = "MACRO[=VALUE]")]
    define: Vec<String>,

    /// The build does not define this macro
    #[arg(short = 'U', long, value_name = "MACRO")]
    undefine: Vec<String>,

    /// Macros that CMake's options define or not. They come last, and so override the flags.
    #[arg(skip)]
    from_cmake: BTreeMap<String, bool>,
}

impl SwitchArgs {
    /// A minimal build that is reduced with the extended flag is an extended one.
    pub fn note_extended(&mut self, is_extended: bool) {
        if is_extended && self.minimal_build {
            self.define.push("ORT_EXTENDED_MINIMAL_BUILD".into());
        }
    }

    /// Takes a definition such as `onnxruntime_DISABLE_ML_OPS=ON`. False if it changes no check.
    pub fn note_cmake(&mut self, definition: &str) -> bool {
        let option = definition.strip_prefix("onnxruntime_").and_then(|own| own.split_once('='));
        let Some((name, value)) = option else { return false };
        let name = name.trim_end_matches(":BOOL");
        let is_on = !CMAKE_FALSE.iter().any(|off| off.eq_ignore_ascii_case(value));
        match name {
            "MINIMAL_BUILD" => self.minimal_build = is_on,
            "EXTENDED_MINIMAL_BUILD" => {
                self.minimal_build |= is_on;
                self.from_cmake.insert(format!("ORT_{name}"), is_on);
            }
            "CUDA_MINIMAL" => self.enable_cuda_minimal_build = is_on,
            "ENABLE_TRAINING" => self.enable_training = is_on,
            "ENABLE_TRAINING_APIS" => self.enable_training_apis = is_on,
            "ENABLE_TRAINING_OPS" => self.enable_training_ops = is_on,
            _ if OP_FLAGS.iter().chain(&TYPE_FLAGS).any(|(_, own)| *own == name) => {
                self.from_cmake.insert(name.to_owned(), is_on);
            }
            _ => return false,
        }
        true
    }

    /// Whether a guard holds. None if that hangs on a macro of which we were not told.
    pub fn allow(&self, guard: &str) -> Option<bool> {
        evaluate(guard, &|name| self.is_defined(name))
    }

    /// The same, for a build that has the defaults wherever we were told nothing.
    pub fn usually_allow(&self, guard: &str) -> Option<bool> {
        let is_off = |name: &str| {
            name.starts_with("DISABLE_")
                || name.starts_with("ENABLE_TRAINING")
                || name.contains("MINIMAL")
        };
        evaluate(guard, &|name| self.is_defined(name).or(is_off(name).then_some(false)))
    }

    pub fn is_minimal(&self) -> bool {
        self.is_defined("ORT_MINIMAL_BUILD") == Some(true)
    }

    /// The macro by which this build removes a type.
    pub(super) fn removing(&self, name: &str) -> Option<&'static str> {
        type_macro(name).filter(|by| self.is_defined(by) == Some(true))
    }

    pub(super) fn is_defined(&self, name: &str) -> Option<bool> {
        if let Some(&is_on) = self.from_cmake.get(name) {
            return Some(is_on);
        }
        let has_apis = self.enable_training || self.enable_training_apis;
        let is_flagged = match name {
            "USE_CUDA_MINIMAL" => self.enable_cuda_minimal_build,
            "DISABLE_ML_OPS" => self.disable_ml_ops,
            "DISABLE_CONTRIB_OPS" => self.disable_contrib_ops,
            "ORT_MINIMAL_BUILD" => self.minimal_build,
            "DISABLE_GENERATION_OPS" => self.disable_generation_ops,
            "DISABLE_FLOAT4_TYPES" | "DISABLE_FLOAT8_TYPES" if self.android => true,
            "ENABLE_TRAINING" | "ENABLE_ATEN" | "ENABLE_TRITON" => self.enable_training,
            "ENABLE_TRAINING_APIS" | "ENABLE_TRAINING_CORE" => has_apis,
            "ENABLE_TRAINING_OPS" => has_apis || self.enable_training_ops,
            _ => self.disable_types.iter().any(|value| type_macro(value) == Some(name)),
        };
        let is_given = self.define.iter().any(|given| given.split('=').next() == Some(name));
        if is_flagged || is_given {
            return Some(true);
        }
        self.undefine.iter().any(|given| given == name).then_some(false)
    }
}
