//! An ONNX Runtime source tree: where it is, which files matter, and which dialect it speaks.

use std::fs;
use std::path::{Path, PathBuf};

use super::dialect::{self, Dialect, NEWEST, OLDEST, RegionFile};
use super::text::split_word;
use crate::cli::Report;
use crate::error::{Error, Result};

pub(super) const OVERRIDES: &str =
    "onnxruntime/core/providers/op_kernel_type_control_overrides.inc";
/// The folder of a build that holds the reduced files.
pub(super) const GENERATED: &str = "op_reduction.generated";
const PROVIDERS: &str = "onnxruntime/core/providers";

/// Where the providers that are never reduced register their kernels.
const OTHER_FILES: [&str; 4] = [
    "onnxruntime/core/providers/*/*_execution_provider.cc",
    "onnxruntime/core/providers/*/*_nhwc_kernels.cc",
    "onnxruntime/contrib_ops/*/*_contrib_kernels.cc",
    "orttraining/orttraining/training_ops/*/*_training_kernels.cc",
];

/// The files that are reduced for `cpu` or `cuda`, relative to the root.
pub(super) fn registration_files(provider: &str) -> [String; 3] {
    [
        format!("{PROVIDERS}/{provider}/{provider}_execution_provider.cc"),
        format!("onnxruntime/contrib_ops/{provider}/{provider}_contrib_kernels.cc"),
        format!("orttraining/orttraining/training_ops/{provider}/{provider}_training_kernels.cc"),
    ]
}

pub(super) struct Tree {
    pub root: PathBuf,
}

impl Tree {
    pub fn at(root: &Path) -> Result<Self> {
        root.metadata().map_err(|error| Error::io(root.display(), error))?;
        if !root.join("onnxruntime/core").is_dir() {
            let problem = "no onnxruntime/core in here; name the root of an ONNX Runtime tree";
            return Err(Error::unusable(root.display(), problem));
        }
        Ok(Self { root: root.to_owned() })
    }

    /// The tree that holds the working directory.
    pub fn around_here() -> Result<Self> {
        let here =
            std::env::current_dir().map_err(|error| Error::io("working directory", error))?;
        // A generated tree looks like a root, but is already reduced.
        let is_root = |path: &&Path| !path.ends_with(GENERATED) && path.join(PROVIDERS).is_dir();
        let root = here.ancestors().find(is_root).ok_or_else(|| {
            let here = here.display();
            Error::usage(format!("no ONNX Runtime tree at or above {here}; give --ort-root DIR"))
        })?;
        Ok(Self { root: root.to_owned() })
    }

    pub fn matching(&self, pattern: &str) -> Vec<PathBuf> {
        let root = glob::Pattern::escape(&self.root.to_string_lossy());
        glob::glob(&format!("{root}/{pattern}")).into_iter().flatten().flatten().collect()
    }

    /// The registration files of the providers that no reducer touches.
    pub fn unreduced_files(&self) -> Vec<PathBuf> {
        let reduced = ["cpu", "cuda"].map(registration_files).concat();
        let files = OTHER_FILES.iter().flat_map(|pattern| self.matching(pattern));
        files.filter(|file| !reduced.iter().any(|name| file.ends_with(name))).collect()
    }

    /// Forks renumber their releases, so the version number is asked last.
    pub fn dialect(&self, report: &Report) -> Dialect {
        let read = |name| fs::read_to_string(self.root.join(name)).ok();
        let scanner = read("tools/ci_build/op_registration_utils.py");
        let script = read("tools/ci_build/reduce_op_kernels.py").unwrap_or_default();
        let version = read("VERSION_NUMBER").and_then(|text| dialect::minor_version(&text));
        let exists = |file: &RegionFile| self.root.join(file.path()).is_file();
        let named = RegionFile::NEWEST_FIRST.into_iter().find(|file| script.contains(file.path()));
        let region = named.or_else(|| RegionFile::NEWEST_FIRST.into_iter().find(exists));

        let minor = match (&scanner, region) {
            (Some(scanner), _) if scanner.contains("TWO_TYPED") => NEWEST,
            (Some(scanner), _) if scanner.contains("kPytorchAtenDomain") => 15,
            (_, Some(RegionFile::KernelHashes)) => 12,
            (Some(_), None) => version.filter(|&minor| minor < 15).unwrap_or(14),
            (Some(_), _) => 14,
            (None, Some(RegionFile::TransposeOptimizer)) => version.unwrap_or(14).clamp(13, 15),
            (None, Some(RegionFile::LayoutTransformation)) => NEWEST,
            (None, None) => version.unwrap_or(NEWEST),
        };
        if minor <= 14 && version.is_some_and(|minor| minor < OLDEST) {
            let root = self.root.display();
            report.note(format_args!(
                "{root}: warning: this tree is older than 1.{OLDEST}, and its own reducer may differ"
            ));
        }
        let mut dialect = Dialect::of_release(minor);
        dialect.region = region.unwrap_or(dialect.region);
        if let Some((_, call)) = script.split_once("map_ort_constant_to_domain(constant_for_domain")
        {
            dialect.refuses_unknown_domains = call.starts_with(", allow_unknown_constant=False");
        }
        dialect.own_domains = scanner.unwrap_or_default().lines().filter_map(domain_pair).collect();
        dialect
    }
}

/// A line such as `"kAcmeDomain": "com.acme",`.
fn domain_pair(line: &str) -> Option<(String, String)> {
    const QUOTES: [char; 2] = ['"', '\''];
    let (constant, rest) = split_word(line.trim_start().strip_prefix(QUOTES)?);
    let rest = rest.strip_prefix(QUOTES)?.trim_start().strip_prefix(':')?.trim_start();
    let (domain, _) = rest.strip_prefix(QUOTES)?.split_once(QUOTES)?;
    constant.starts_with('k').then(|| (constant.to_owned(), domain.to_owned()))
}
