//! The output of nccl-tests and rccl-tests: their tables in every layout, and the JSON of `-J`.

mod json;
mod layout;
mod table;

pub(super) use json::{read_report, starts_report};
pub(super) use table::TestReader;
