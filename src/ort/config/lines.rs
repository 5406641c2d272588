//! A config as it was parsed.

use std::collections::{BTreeMap, BTreeSet};

use super::types::OpTypes;
use crate::ort::processors::{Processor, processor};

pub(in crate::ort) const ALL_OPS: &str = "!no_ops_specified_means_all_ops_are_required";
pub(in crate::ort) const GLOBAL_TYPES: &str = "!globally_allowed_types;";
/// How upstream's generator heads a config that it made from unoptimised models.
pub(super) const FROM_ONNX_MODELS: &str = "# Generated from ONNX model/s:";

/// Whose rules apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::ort) enum Rules {
    Upstream,
    /// What the config's author meant.
    Repaired,
}

#[derive(Clone, Debug, Default)]
pub(in crate::ort) struct Config {
    pub lines: Vec<OpLine>,
    pub global_types: Option<BTreeSet<String>>,
    /// The line that asks for all ops if no other names any.
    pub all_ops_line: Option<usize>,
    /// The first line with type information, whether or not it was read.
    pub first_typed_line: Option<usize>,
    pub is_from_onnx_models: bool,
    /// The models that we made it from.
    pub models: Vec<String>,
}

/// `domain;opsets;ops`
#[derive(Clone, Debug)]
pub(in crate::ort) struct OpLine {
    pub line: usize,
    pub domain: String,
    pub opsets: Vec<i64>,
    pub ops: Vec<(String, Option<OpTypes>)>,
}

/// One op on one line.
#[derive(Clone, Copy)]
pub(in crate::ort) struct Mention<'a> {
    pub line: usize,
    pub domain: &'a str,
    pub op: &'a str,
    pub opsets: &'a [i64],
    pub types: Option<&'a OpTypes>,
}

impl Config {
    pub fn requires_all_ops(&self) -> bool {
        self.all_ops_line.is_some() && self.lines.is_empty()
    }

    pub fn mentions(&self) -> impl Iterator<Item = Mention<'_>> {
        self.lines.iter().flat_map(|OpLine { line, domain, opsets, ops }| {
            ops.iter().map(move |(op, types)| Mention {
                line: *line,
                domain,
                op,
                opsets,
                types: types.as_ref(),
            })
        })
    }
}

/// The mentions of each domain and op, in their order.
pub(in crate::ort) fn by_op<'a>(
    mentions: impl Iterator<Item = Mention<'a>>,
) -> BTreeMap<(&'a str, &'a str), Vec<Mention<'a>>> {
    let mut ops: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for mention in mentions {
        ops.entry((mention.domain, mention.op)).or_default().push(mention);
    }
    ops
}

impl OpTypes {
    /// What upstream keeps of one op's mentions.
    pub fn last<'a>(mentions: &[Mention<'a>]) -> Option<&'a Self> {
        mentions.iter().rev().find_map(|mention| mention.types)
    }

    /// What satisfies all of one op's mentions. None stands for every type.
    pub fn union(mentions: &[Mention<'_>]) -> Option<Self> {
        let (first, others) = mentions.split_first()?;
        let mut union = first.types?.clone();
        let mut is_widened = false;
        for other in others {
            let other = other.types?;
            is_widened |= !union.arguments.keys().eq(other.arguments.keys());
            union.arguments.retain(|argument, names| {
                other.arguments.get(argument).map(|more| names.extend(more.clone())).is_some()
            });
            union.triples.extend(other.triples.clone());
        }
        // JSON without the deciding argument is an error, so only a bare name can lift its limit.
        let deciding = processor(first.domain, first.op).and_then(Processor::argument);
        let is_lifted = deciding.is_some_and(|argument| !union.arguments.contains_key(&argument));
        Some(union).filter(|_| !(is_widened && is_lifted))
    }
}
