//! What differs between the reducers of ONNX Runtime's releases.

use super::text::{integer, split_word};

pub(super) const ONNX: &str = "ai.onnx";
pub(super) const ML: &str = "ai.onnx.ml";
pub(super) const MICROSOFT: &str = "com.microsoft";
pub(super) const NCHWC: &str = "com.microsoft.nchwc";

/// Minor versions of release 1.
pub(super) const OLDEST: i64 = 12;
pub(super) const NEWEST: i64 = 30;

/// Each C++ constant, its domain, and the first release whose reducer knows it.
const DOMAINS: &[(&str, &str, i64)] = &[
    ("kOnnxDomain", ONNX, 12),
    ("kMLDomain", ML, 12),
    ("kMSDomain", MICROSOFT, 12),
    ("kMSExperimentalDomain", "com.microsoft.experimental", 12),
    ("kMSNchwcDomain", NCHWC, 12),
    ("kMSDmlDomain", "com.microsoft.dml", 12),
    ("kNGraphDomain", "com.intel.ai", 12),
    ("kVitisAIDomain", "com.xilinx", 12),
    ("kPytorchAtenDomain", "org.pytorch.aten", 15),
    ("kMSInternalNHWCDomain", "com.ms.internal.nhwc", 15),
];

const TYPES: &str = "float double bool std::string MLFloat16 BFloat16 int8_t int16_t int32_t \
                     int64_t uint8_t uint16_t uint32_t uint64_t";
const FLOAT8_TYPES: &str = "Float8E4M3FN Float8E4M3FNUZ Float8E5M2 Float8E5M2FNUZ";
/// C++ types that no reducer takes as a global type.
const PACKED_TYPES: &str = "Int4x2 UInt4x2 Int2x4 UInt2x4 Float4E2M1x2 Float8E8M0";

/// The file whose marked region lists the ops that an extended minimal build adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RegionFile {
    KernelHashes,
    TransposeOptimizer,
    LayoutTransformation,
}

impl RegionFile {
    pub const NEWEST_FIRST: [Self; 3] =
        [Self::LayoutTransformation, Self::TransposeOptimizer, Self::KernelHashes];

    pub fn path(self) -> &'static str {
        match self {
            Self::KernelHashes => "onnxruntime/core/framework/kernel_def_hash_helpers.cc",
            Self::TransposeOptimizer => {
                "onnxruntime/core/optimizer/transpose_optimizer/layout_transformation_potentially_added_ops.h"
            }
            Self::LayoutTransformation => {
                "onnxruntime/core/optimizer/layout_transformation/layout_transformation_potentially_added_ops.h"
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Dialect {
    minor: i64,
    pub region: RegionFile,
    pub refuses_unknown_domains: bool,
    /// The constants that a tree's own reducer maps, which a fork may have added to.
    pub own_domains: Vec<(String, String)>,
}

impl Dialect {
    pub fn of_release(minor: i64) -> Self {
        let region = match minor {
            ..=12 => RegionFile::KernelHashes,
            13..=15 => RegionFile::TransposeOptimizer,
            _ => RegionFile::LayoutTransformation,
        };
        Self { minor, region, refuses_unknown_domains: minor >= 15, own_domains: Vec::new() }
    }

    /// The value of `--dialect`.
    pub fn parse(version: &str) -> Result<Self, String> {
        let minor = minor_version(version).filter(|&minor| minor >= OLDEST);
        minor.map(Self::of_release).ok_or_else(|| format!("name a release from 1.{OLDEST} on"))
    }

    /// The releases that behave alike.
    pub fn name(&self) -> &'static str {
        match self.minor {
            ..=12 => "1.12",
            13..=14 => "1.13-1.14",
            15 => "1.15",
            _ => "1.16-1.30",
        }
    }

    pub fn reads_two_types(&self) -> bool {
        self.minor >= 16
    }

    pub fn global_types(&self) -> impl Iterator<Item = &'static str> {
        TYPES.split(' ').chain(FLOAT8_TYPES.split(' ').filter(|_| self.minor >= 16))
    }

    /// The domain of a constant, if this reducer knows it.
    pub fn domain(&self, constant: &str) -> Option<&str> {
        let own = self.own_domains.iter().find(|(name, _)| name == constant);
        own.map(|(_, domain)| domain.as_str()).or_else(|| {
            let known = DOMAINS.iter().find(|row| row.0 == constant && row.2 <= self.minor);
            known.map(|row| row.1)
        })
    }

    /// The best name for a constant's domain, whether or not this reducer knows it.
    pub fn domain_label<'a>(&'a self, constant: &'a str) -> &'a str {
        let later = || DOMAINS.iter().find(|row| row.0 == constant).map(|row| row.1);
        self.domain(constant).or_else(later).unwrap_or(constant)
    }
}

/// Every type that a kernel of any release can be given.
pub(super) fn all_types() -> impl Iterator<Item = &'static str> {
    [TYPES, FLOAT8_TYPES, PACKED_TYPES].into_iter().flat_map(|list| list.split(' '))
}

pub(super) fn constant_of(domain: &str) -> Option<&'static str> {
    DOMAINS.iter().find(|row| row.1 == domain).map(|row| row.0)
}

/// The 21 of `1.21`, `v1.21.0` or `1.21dev`.
pub(super) fn minor_version(version: &str) -> Option<i64> {
    let (minor, _) = split_word(version.trim().trim_start_matches('v').strip_prefix("1.")?);
    integer(minor.split(|character: char| !character.is_ascii_digit()).next()?)
}
