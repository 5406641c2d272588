//! The entries that upstream sees. It goes by how lines start and end, and knows no comments.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem::Finder;

use super::found::Kernel;
use super::macros::Shape;
use crate::ort::dialect::Dialect;
use crate::ort::text::{LineCounter, line_end, line_start, split_arguments, strip};

const START: &str = "BuildKernelCreateInfo<ONNX";
const END_MARKS: [&str; 5] = [")>,", ");", ")>", ")>,};", ")>};"];

/// The first of these that occurs anywhere in an entry is its macro.
const MACROS: [(&str, bool, usize); 6] = [
    ("ONNX_OPERATOR_KERNEL_CLASS_NAME", false, 0),
    ("ONNX_OPERATOR_TYPED_KERNEL_CLASS_NAME", false, 1),
    ("ONNX_OPERATOR_VERSIONED_KERNEL_CLASS_NAME", true, 0),
    ("ONNX_OPERATOR_VERSIONED_TYPED_KERNEL_CLASS_NAME", true, 1),
    ("ONNX_OPERATOR_TWO_TYPED_KERNEL_CLASS_NAME", false, 2),
    ("ONNX_OPERATOR_VERSIONED_TWO_TYPED_KERNEL_CLASS_NAME", true, 2),
];

pub(in crate::ort) struct Entry {
    pub line: usize,
    /// Whole lines. After a trailing comment they hold several registrations.
    pub span: Range<usize>,
    /// None for a macro that upstream does not handle. An error is one at which it stops.
    pub kernel: Option<Result<Kernel, String>>,
}

pub(in crate::ort) fn entries(text: &str, dialect: &Dialect) -> Vec<Entry> {
    let handled = MACROS.iter().filter(|row| row.2 < 2 || dialect.reads_two_types());
    let macros: Vec<_> = handled
        .map(|&(name, is_versioned, types)| (Finder::new(name), Shape { is_versioned, types }))
        .collect();
    let (finder, mut lines) = (Finder::new(START), LineCounter::default());
    let (mut entries, mut from) = (Vec::with_capacity(text.len() / 128), 0);
    while let Some(found) = finder.find(&text.as_bytes()[from..]) {
        let at = from + found;
        let start = line_start(text, at);
        if !strip(&text[start..at]).is_empty() {
            from = line_end(text, at);
            continue;
        }
        let (end, kernel) = match join(text, start) {
            Some((end, code, mark)) => (end, read(&code, mark, &macros)),
            None => (text.len(), Some(Err("this registration never ends".to_owned()))),
        };
        entries.push(Entry { line: lines.line_at(text, at), span: start..end, kernel });
        from = end;
    }
    entries
}

/// The entry's end, its stripped lines run together, and its end mark.
fn join(text: &str, start: usize) -> Option<(usize, Cow<'_, str>, &'static str)> {
    let (mut code, mut end) = (Cow::Borrowed(""), start);
    while end < text.len() {
        let from = end;
        end = line_end(text, from);
        let line = strip(&text[from..end]);
        code += line;
        if let Some(mark) = END_MARKS.into_iter().find(|mark| line.ends_with(mark)) {
            return Some((end, code, mark));
        }
    }
    None
}

fn read(code: &str, mark: &str, macros: &[(Finder<'_>, Shape)]) -> Option<Result<Kernel, String>> {
    let (name_end, shape) = macros.iter().find_map(|(finder, shape)| {
        Some((finder.find(code.as_bytes())? + finder.needle().len(), shape))
    })?;
    let mut inside = code.get(name_end..code.len() - mark.len()).unwrap_or_default().chars();
    inside.next();
    Some(shape.kernel(&split_arguments(inside.as_str())))
}
