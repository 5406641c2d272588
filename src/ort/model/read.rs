//! Tells a model from other files, and reads one.

use std::fs::File;

use super::nodes::{Format, Model};
use super::pages::{Fault, MAX_DEPTH, MAX_ITEMS, Pages, Read};
use super::{inference, onnx, ort};
use crate::error::{Error, Result};
use crate::input::{Source, memory_budget};
use crate::text::{human, quote};

/// By a file's first eight bytes. A `.onnx` has no magic, but starts with its IR version.
pub(in crate::ort) fn format_of(start: &[u8]) -> Option<Format> {
    match start {
        _ if start.get(4..8) == Some(ort::MAGIC) => Some(Format::Ort),
        [0x08, 1..=0x7F, ..] => Some(Format::Onnx),
        _ => None,
    }
}

pub(in crate::ort) fn read(file: &File, format: Format, source: &Source) -> Result<Model> {
    let mut model = Model::new(format);
    model.label = source.label();
    let problem = match parse(file, &mut model) {
        Ok(()) => match unwritable_name(&model) {
            None => return Ok(model),
            Some(name) => format!("{} cannot be the name of an op or a domain", quote::word(name)),
        },
        Err(Fault::Io(error)) => return Err(Error::io(source, error)),
        Err(Fault::Cut) => "this model is cut short or damaged; copy or export it again".to_owned(),
        Err(Fault::Damaged(how)) => format!("this model is damaged: {how}; export it again"),
        Err(Fault::Joined) => {
            "this is several models, one after the other; name each, or their archive".to_owned()
        }
        Err(Fault::OutOfMemory) => format!(
            "its nodes fill {}, a quarter of the memory allowed; allow more",
            human::bytes(memory_budget().into())
        ),
        Err(Fault::TooDeep) => format!(
            "its graphs or functions are nested over {MAX_DEPTH} deep, which is the limit; \
             does a function call itself?"
        ),
        Err(Fault::TooLarge) => format!(
            "this model has over {} nodes, arguments and attributes, which is the limit",
            human::count(MAX_ITEMS.into())
        ),
    };
    Err(Error::unusable(source, problem))
}

fn parse(file: &File, model: &mut Model) -> Read<()> {
    let mut pages = Pages::new(file)?;
    if model.format == Format::Ort {
        return ort::parse(&mut pages, model);
    }
    let (graph, functions) = onnx::parse(&mut pages, model)?;
    inference::walk(&graph, &functions, model)
}

/// A name that would change the meaning of a config's line.
fn unwritable_name(model: &Model) -> Option<&str> {
    let names = model.nodes.keys().flat_map(|node| [node.domain.as_str(), node.op.as_str()]);
    let is_syntax = |next: char| next.is_control() || ";,{}#!\u{FFFD}".contains(next);
    names.into_iter().find(|name| name.contains(is_syntax))
}
