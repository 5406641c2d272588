//! The source files of a build, and one name for each of their kernels.

use crate::ort::reduce::reduction::{Reduction, SourceFile};
use crate::ort::reduce::selection::Verdict;
use crate::ort::scan::Registration;

/// A file's part in the build.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::ort) enum Role {
    Reduced,
    /// A CUDA file, in a build without CUDA.
    Unbuilt,
    OtherProvider,
}

pub(in crate::ort) struct Unit {
    pub file: SourceFile,
    pub role: Role,
    /// Only for a reduced file, and only with a config.
    pub reduction: Option<Reduction>,
}

/// A registration's place in `listing`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::ort) struct KernelId(usize);

pub(in crate::ort) struct Listed<'a> {
    pub id: KernelId,
    pub unit: &'a Unit,
    pub registration: &'a Registration,
    /// None if the file has no reduction.
    pub verdict: Option<Verdict>,
}

/// Every registration, in the order of the sources.
pub(in crate::ort) fn listing(units: &[Unit]) -> impl Iterator<Item = Listed<'_>> {
    let all = units.iter().flat_map(|unit| {
        let mut verdicts = unit.reduction.iter().flat_map(|reduction| &reduction.verdicts).copied();
        unit.file.scan.registrations.iter().map(move |own| (unit, own, verdicts.next()))
    });
    let ids = (0..).map(KernelId);
    all.zip(ids).map(|((unit, registration, verdict), id)| Listed {
        id,
        unit,
        registration,
        verdict,
    })
}
