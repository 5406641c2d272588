//! Checks a config against the sources before the build does.

mod advice;
mod catalog;
mod missing;
mod problem;
mod problems;
mod spelling;
mod switches;
mod type_control;
mod uses;

pub(super) use catalog::{Catalog, Role, Unit};
pub(super) use missing::{Gap, missing};
pub(super) use problem::Problem;
pub(super) use problems::problems;
pub(super) use switches::SwitchArgs;
pub(super) use type_control::TypeControl;
