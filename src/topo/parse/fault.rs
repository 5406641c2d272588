//! Why a host has no topology.

pub(super) const COPY_AGAIN: &str = "copy the dump again, whole";
pub(super) const MAX_DEVICES: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub line: Option<u64>,
    pub problem: String,
    /// Whether the text has no sign of a topology at all.
    pub is_other_text: bool,
}

impl Fault {
    pub(super) fn at(line: u64, problem: impl Into<String>) -> Self {
        Self { line: Some(line), problem: problem.into(), is_other_text: false }
    }
}

pub(super) fn too_many_devices(form: &str) -> String {
    format!("the {form} has more than {MAX_DEVICES} devices, which is the limit")
}
