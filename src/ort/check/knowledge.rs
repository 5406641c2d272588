//! What a tree tells beyond its registrations.

use super::switches::SwitchArgs;
use super::type_control::TypeControl;
use crate::ort::model::schema::{self, Release};
use crate::ort::scan::Definitions;
use crate::ort::tree::Tree;

#[derive(Default)]
pub(in crate::ort) struct Knowledge {
    pub(super) definitions: Definitions,
    pub(super) control: TypeControl,
    /// The release of ONNX that it is built with.
    pub(super) onnx: Option<&'static Release>,
    /// The newest version of the .ort format that it loads.
    pub(super) ort_format: Option<i64>,
}

impl Knowledge {
    /// The kernels' own sources take longer to read than all else, and only types need them.
    pub fn read(tree: &Tree, switches: &SwitchArgs, use_cuda: bool, with_types: bool) -> Self {
        let onnx = tree.onnx_version().and_then(|version| schema::release(&version));
        let mut knowledge = Self { onnx, ort_format: tree.ort_format(), ..Self::default() };
        if with_types {
            let is_compiled = |guard: &str| switches.usually_allow(guard) != Some(false);
            let learn = |tokens: &[_]| knowledge.control.learn(tokens);
            knowledge.definitions = tree.definitions(use_cuda, &is_compiled, learn);
        }
        knowledge
    }
}
