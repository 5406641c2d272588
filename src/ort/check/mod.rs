//! Checks a config against the sources before the build does.

mod advice;
mod call;
mod catalog;
mod doubts;
mod judge;
mod knowledge;
mod mend;
mod missing;
mod problem;
mod problems;
mod savings;
mod spelling;
mod switches;
mod type_control;
mod unit;

pub(super) use catalog::Catalog;
pub(super) use knowledge::Knowledge;
pub(super) use missing::{Coverage, Gap, Need, missing};
pub(super) use problem::Problem;
pub(super) use problems::problems;
pub(super) use savings::allowed_flags;
pub(super) use spelling::nearest;
pub(super) use switches::SwitchArgs;
pub(super) use unit::{Listed, Role, Unit, listing};
