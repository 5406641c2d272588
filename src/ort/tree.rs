//! An ONNX Runtime source tree: where it is, which files matter, and which dialect it speaks.

use std::fs;
use std::path::{Path, PathBuf};

use super::dialect::{self, Dialect, NEWEST, OLDEST, RegionFile};
use super::scan::{self, Definitions, tokens::Token};
use super::text::{self, split_word};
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

/// Where the runtime names its lists of types.
const TYPE_LISTS: [&str; 2] =
    ["onnxruntime/core/framework/element_type_lists.h", "onnxruntime/core/framework/data_types.cc"];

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

    /// Reads the sources beside the registration files, and shows each to `inspect`.
    /// `is_compiled` judges the condition of an `#if`.
    pub fn definitions(
        &self,
        use_cuda: bool,
        is_compiled: &dyn Fn(&str) -> bool,
        mut inspect: impl FnMut(&[Token]),
    ) -> Definitions {
        let providers = ["cpu", "cuda"].into_iter().take(1 + usize::from(use_cuda));
        let paths = providers.flat_map(registration_files).flat_map(|table| {
            let folder = table.rsplit_once('/').map_or("", |(folder, _)| folder);
            let sources = self.matching(&format!("{folder}/**/*.cc"));
            sources.into_iter().filter(move |path| !path.ends_with(&table))
        });
        let sources = paths.filter_map(|path| {
            let source = optional_text(&path);
            if !source.contains("OPERATOR_") && !source.contains("ORT_SPECIFY_") {
                return None;
            }
            let stem = path.file_stem()?.display();
            let header = |end| optional_text(&path.with_file_name(format!("{stem}{end}")));
            let whole = [header("_base.h"), header(".h"), source].join("\n");
            Some(scan::prepared(&whole, is_compiled))
        });
        let lists = TYPE_LISTS.map(|path| optional_text(&self.root.join(path))).join("\n");
        Definitions::read(&scan::prepared(&lists, is_compiled), sources.inspect(|own| inspect(own)))
    }

    /// The release of ONNX that the build downloads, such as `1.17.0`.
    pub fn onnx_version(&self) -> Option<String> {
        let dependencies = optional_text(&self.root.join("cmake/deps.txt"));
        let address = dependencies.lines().find_map(|line| line.strip_prefix("onnx;"))?;
        Some(address.split_once("/tags/v")?.1.split_once(".zip")?.0.to_owned())
    }

    /// The version of the .ort format that it writes.
    pub fn ort_format(&self) -> Option<i64> {
        let header =
            optional_text(&self.root.join("onnxruntime/core/flatbuffers/ort_format_version.h"));
        let (_, value) = header.split_once("kOrtModelVersion = ")?;
        split_word(value.trim_start_matches('"')).0.parse().ok()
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

/// A file that only adds to what is known, and that an excerpt of a tree may lack.
fn optional_text(path: &Path) -> String {
    text::tidy(&fs::read(path).unwrap_or_default())
}

/// A line such as `"kAcmeDomain": "com.acme",`.
fn domain_pair(line: &str) -> Option<(String, String)> {
    const QUOTES: [char; 2] = ['"', '\''];
    let (constant, rest) = split_word(line.trim_start().strip_prefix(QUOTES)?);
    let rest = rest.strip_prefix(QUOTES)?.trim_start().strip_prefix(':')?.trim_start();
    let (domain, _) = rest.strip_prefix(QUOTES)?.split_once(QUOTES)?;
    constant.starts_with('k').then(|| (constant.to_owned(), domain.to_owned()))
}
