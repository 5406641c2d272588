//! The types that a config says an op is used with, and the kernels that fit them.

use super::catalog::Item;
use crate::ort::config::OpTypes;
use crate::ort::processors::{Argument, Processor, component_types};
use crate::ort::scan::Kernel;

/// A type that a model uses.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Use<'a> {
    At(Argument, &'a str),
    Triple(&'a [String]),
}

impl<'a> Use<'a> {
    pub fn all_of(types: &'a OpTypes) -> impl Iterator<Item = Self> {
        let singles = types
            .arguments
            .iter()
            .flat_map(|(&argument, names)| names.iter().map(move |name| Self::At(argument, name)));
        singles.chain(types.triples.iter().map(|triple| Self::Triple(triple)))
    }

    pub fn name(&self) -> String {
        match self {
            Self::At(_, name) => (*name).to_owned(),
            Self::Triple(triple) => triple.join("/"),
        }
    }

    /// The kernels that would run this use. A provider cannot register a type twice, so where it
    /// has a typed kernel for it, its untyped one is for other types.
    pub fn fitting<'k>(&self, serving: &[Item<'k>], by: Option<Processor>) -> Vec<Item<'k>> {
        let fitting = || serving.iter().copied().filter(|item| self.fits(item, by));
        let decides = matches!(*self, Self::At(argument, _) if argument == deciding(by));
        let has_typed_twin = |own: &Kernel| {
            fitting().any(|Item { kernel, .. }| {
                kernel.types.is_some() && kernel.provider == own.provider
            })
        };
        let gives_way = |own: &Kernel| decides && own.types.is_none() && has_typed_twin(own);
        fitting().filter(|item| !gives_way(item.kernel)).collect()
    }

    /// Whether a kernel's registration allows this use.
    pub fn fits(&self, item: &Item<'_>, by: Option<Processor>) -> bool {
        let Some(types) = &item.kernel.types else { return true };
        match *self {
            Self::Triple(triple) => component_types(types).eq(triple),
            Self::At(argument, name) => {
                argument != deciding(by) || component_types(types).next() == Some(name)
            }
        }
    }
}

/// The argument whose type a typed kernel carries.
pub(super) fn deciding(by: Option<Processor>) -> Argument {
    by.and_then(Processor::argument).unwrap_or(Argument::Input(0))
}
