//! What a check could not know. None of it passes in silence.

use std::collections::{BTreeMap, BTreeSet};

use crate::text::lists::join;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Doubt {
    Narrowed,
    Guarded,
    HalfKernel,
    KernelTypes,
    NodeTypes,
    Untyped,
    Body,
    Optimisers,
    NewOpset,
}

/// The ops or files that each doubt is about.
#[derive(Default)]
pub(in crate::ort) struct Doubts(BTreeMap<Doubt, BTreeSet<String>>);

impl Doubts {
    pub(super) fn add(&mut self, doubt: Doubt, about: impl ToString) {
        self.0.entry(doubt).or_default().insert(about.to_string());
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(doubt, about)| note(*doubt, &join(about, ", ")))
    }
}

fn note(doubt: Doubt, about: &str) -> String {
    match doubt {
        Doubt::Narrowed => {
            format!("kept for some types only, and --need does not say which it uses: {about}")
        }
        Doubt::Guarded => {
            format!("taken as built, though {about}; say with -D or -U what is defined")
        }
        Doubt::HalfKernel => {
            format!(
                "float16 kernels are taken as not built, as on x86-64: {about}; say with -D or -U what is defined"
            )
        }
        Doubt::KernelTypes => format!(
            "types not checked in full, since the kernels' own sources were not found under \
             --ort-root or not understood: {about}"
        ),
        Doubt::NodeTypes => format!(
            "types not checked in full, since the model does not declare them: {about}; \
             run ONNX's shape inference on it, or give the .ort model"
        ),
        Doubt::Untyped => format!(
            "{about}: a config from .onnx models has no types, so a type without a kernel, or \
             a Cast that float16 needs, goes unseen; give the models themselves"
        ),
        Doubt::Body => format!(
            "with some attributes or types, a function needs ops that cannot run: {about}; \
             give the model itself"
        ),
        Doubt::Optimisers => format!(
            "unless it is loaded with optimisation off, a .onnx model may be given ops that the \
             config disables: {about}; convert it to .ort, and check that"
        ),
        Doubt::NewOpset => {
            format!("the revisions of ops at {about} are not known to this release of ortkernels")
        }
    }
}
