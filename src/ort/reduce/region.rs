//! The ops that an extended minimal build keeps whatever the config says.

use crate::error::{Error, Result};
use crate::input::Source;
use crate::ort::dialect::{Dialect, ONNX, RegionFile};
use crate::ort::text::{self, integer, is_space, split_word};
use crate::ort::tree::Tree;

#[derive(Default)]
pub(in crate::ort) struct Region {
    pub file: String,
    pub ops: Vec<AddedOp>,
}

pub(in crate::ort) struct AddedOp {
    pub domain: String,
    pub op: String,
    pub opset: i64,
    pub line: usize,
}

impl Region {
    pub fn read(tree: &Tree, dialect: &Dialect) -> Result<Self> {
        let source = Source::File(tree.root.join(dialect.region.path()));
        let mut region = Self { file: source.label(), ops: Vec::new() };
        let mut is_inside = false;
        for (content, line) in text::read_exact(&source)?.split('\n').zip(1..) {
            if let Some(opens) = boundary(dialect.region, content) {
                is_inside = opens;
            } else if is_inside && let Some((constant, op, opset)) = entry(dialect.region, content)
            {
                let domain =
                    if constant.is_empty() { Some(ONNX) } else { dialect.domain(constant) };
                let domain = domain.ok_or_else(|| {
                    let problem = format!("unknown domain constant {constant}; check --dialect");
                    Error::unusable(format_args!("{source}:{line}"), problem)
                })?;
                region.ops.push(AddedOp { domain: domain.into(), op: op.into(), opset, line });
            }
        }
        Ok(region)
    }
}

/// The domain constant, which the oldest format leaves empty, the op and the opset.
fn entry(file: RegionFile, line: &str) -> Option<(&str, &str, i64)> {
    match file {
        // {"Gather_11", 123ULL},
        RegionFile::KernelHashes => first_after(line, "{\"", |rest| {
            let (name, rest) = word(rest)?;
            let (op, opset) = name.rsplit_once('_').filter(|(op, _)| !op.is_empty())?;
            word(after_gap(rest, "\",")?)?.1.strip_prefix("},")?;
            Some(("", op, digits(opset)?))
        }),
        // OpIdentifierWithStringViews{kOnnxDomain, "Gather", 11}
        _ => first_after(line, "OpIdentifierWithStringViews{", |rest| {
            let (constant, rest) = word(rest)?;
            let (op, rest) = word(after_gap(rest, ",")?.strip_prefix('"')?)?;
            let (opset, rest) = word(after_gap(rest, "\",")?)?;
            rest.strip_prefix('}')?;
            Some((constant, op, digits(opset)?))
        }),
    }
}

fn first_after<'a, T>(
    line: &'a str,
    start: &str,
    read: impl Fn(&'a str) -> Option<T>,
) -> Option<T> {
    line.match_indices(start).find_map(|(at, _)| read(&line[at + start.len()..]))
}

fn word(text: &str) -> Option<(&str, &str)> {
    Some(split_word(text)).filter(|(word, _)| !word.is_empty())
}

/// What follows `start` and at least one space.
fn after_gap<'a>(text: &'a str, start: &str) -> Option<&'a str> {
    Some(text.strip_prefix(start)?.strip_prefix(is_space)?.trim_start_matches(is_space))
}

fn digits(text: &str) -> Option<i64> {
    integer(text).filter(|_| text.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Whether `line` opens or closes the region, if it does either.
fn boundary(file: RegionFile, line: &str) -> Option<bool> {
    let name = match file {
        RegionFile::KernelHashes => "(layout_transformation_required_kernels)@@",
        _ => "(extended_minimal_build_required_kernels)@@",
    };
    first_after(line, "@@region_", |rest| {
        let (edge, rest) = split_word(rest);
        (matches!(edge, "begin" | "end") && rest.starts_with(name)).then_some(edge == "begin")
    })
}
