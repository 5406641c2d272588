//! An operator config: which ops a build needs, at which opsets, with which types.

mod file;
mod lines;
mod merge;
mod parse;
mod types;

pub(super) use file::ConfigFile;
pub(super) use lines::{ALL_OPS, Config, GLOBAL_TYPES, Mention, OpLine, Rules, by_op};
pub(super) use merge::merge;
pub(super) use types::OpTypes;
