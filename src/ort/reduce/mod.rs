//! What a config does to the sources: which kernels it keeps, and the files that say so.

pub(super) mod generated;
pub(super) mod losses;
pub(super) mod overrides;
pub(super) mod plan;
pub(super) mod reduction;
pub(super) mod region;
pub(super) mod selection;
