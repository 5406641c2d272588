//! An operator config: which ops a build needs, at which opsets, with which types.

mod merge;
mod parse;
mod types;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::dialect::Dialect;
use super::text;
use crate::error::Result;
use crate::input::{Source, whole};
pub(super) use merge::merge;
pub(super) use types::OpTypes;

pub(super) const ALL_OPS: &str = "!no_ops_specified_means_all_ops_are_required";
const GLOBAL_TYPES: &str = "!globally_allowed_types;";
/// How upstream's generator heads a config that it made from unoptimised models.
const FROM_ONNX_MODELS: &str = "# Generated from ONNX model/s:";

/// Whose rules apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rules {
    Upstream,
    /// What the config's author meant.
    Repaired,
}

/// A config's text, not yet parsed.
pub(super) struct ConfigFile {
    pub source: Source,
    text: String,
    /// Each line whose bytes upstream cannot read, and what is wrong with them.
    pub encoding_faults: Vec<(usize, &'static str)>,
}

impl ConfigFile {
    pub fn read(path: &Path) -> Result<Self> {
        let source = Source::new(path);
        let stored = whole::stored(&source)?;
        let decoded = whole::decoded(&stored, &source)?;
        let mut encoding_faults = Vec::new();
        if decoded != stored {
            let fault = match stored[..] {
                [0xEF, ..] => "a byte order mark (BOM)",
                [0xFF | 0xFE | 0, ..] | [_, 0, ..] => "UTF-16 text",
                _ => "compressed data",
            };
            encoding_faults.push((1, fault));
        }
        let text = text::unix_newlines(String::from_utf8_lossy(&decoded).into_owned());
        for (content, line) in text.split('\n').zip(1..) {
            if content.contains('\x1b') {
                encoding_faults.push((line, "colour codes"));
            }
            // Joining files with `cat` leaves their marks inside.
            if content.starts_with('\u{FEFF}') {
                encoding_faults.push((line, "a byte order mark (BOM)"));
            }
            if content.contains('\u{FFFD}') && str::from_utf8(&decoded).is_err() {
                encoding_faults.push((line, "bytes that are not UTF-8"));
            }
        }
        Ok(Self { source, text: text::tidy(text.as_bytes()), encoding_faults })
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// Without `reads_types` the type information is passed over unchecked.
    pub fn parse(&self, dialect: &Dialect, rules: Rules, reads_types: bool) -> Result<Config> {
        parse::Parser { source: &self.source, dialect, rules, reads_types }.parse(&self.text)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Config {
    pub lines: Vec<OpLine>,
    pub global_types: Option<BTreeSet<String>>,
    /// The line that asks for all ops if no other names any.
    pub all_ops_line: Option<usize>,
    /// The first line with type information, whether or not it was read.
    pub first_typed_line: Option<usize>,
    pub is_from_onnx_models: bool,
}

/// `domain;opsets;ops`
#[derive(Clone, Debug)]
pub(super) struct OpLine {
    pub line: usize,
    pub domain: String,
    pub opsets: Vec<i64>,
    pub ops: Vec<(String, Option<OpTypes>)>,
}

/// One op on one line.
#[derive(Clone, Copy)]
pub(super) struct Mention<'a> {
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
pub(super) fn by_op<'a>(
    mentions: impl Iterator<Item = Mention<'a>>,
) -> BTreeMap<(&'a str, &'a str), Vec<Mention<'a>>> {
    let mut ops: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for mention in mentions {
        ops.entry((mention.domain, mention.op)).or_default().push(mention);
    }
    ops
}
