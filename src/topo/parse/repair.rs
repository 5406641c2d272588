//! Undoes what browsers, Markdown and quoting do to a line.

use bstr::ByteSlice;

use crate::input::unescaped;

const REPLACEMENTS: &[(&str, &str)] = &[
    // What is left of the header's underline.
    ("[4m", ""),
    ("[0m", ""),
    ("^[", ""),
    ("\x1b", ""),
    ("\r\n", "\n"),
    ("\u{fffd}", ""),
    ("\u{241b}", ""),
    ("\\033", ""),
    ("#033", ""),
    ("\u{feff}", ""),
    ("\u{200b}", ""),
    ("**", ""),
    ("```", ""),
    ("\\_", "_"),
    ("#011", "\t"),
    ("^I", "\t"),
    ("\r", "\n"),
    ("\u{2002}", " "),
    ("\u{2003}", " "),
    ("\u{202f}", " "),
    ("\u{3000}", " "),
    ("\u{2013}", "-"),
    ("&nbsp;", " "),
    ("&gt;", ">"),
];

static STARTS_ONE: [bool; 256] = {
    let (mut starts, mut at) = ([false; 256], 0);
    while at < REPLACEMENTS.len() {
        starts[REPLACEMENTS[at].0.as_bytes()[0] as usize] = true;
        at += 1;
    }
    starts
};

/// `line` as it was printed, which may be several lines. A whole line is not copied.
pub(super) fn repair<'a>(line: &'a [u8], scratch: &'a mut Vec<u8>) -> &'a [u8] {
    let next = |text: &[u8]| text.iter().position(|&byte| STARTS_ONE[usize::from(byte)]);
    if next(line).is_none() && !line.starts_with(b"|") {
        return line;
    }
    scratch.clear();
    // A dump that a program quoted in the middle of its log is in no envelope.
    let unquoted = line.contains_str("\\").then(|| unescaped(line));
    let mut rest = unquoted.as_deref().unwrap_or(line);
    while let Some(at) = next(rest) {
        scratch.extend_from_slice(&rest[..at]);
        rest = &rest[at..];
        let opens_json = rest == b"[" && matches!(scratch.last(), None | Some(b' ' | b'\t' | b':'));
        if matches!(rest, b"[" | b"[0" | b"[m") && !opens_json {
            // The underline's end, cut by wrapping or in its short form.
            rest = b"";
            break;
        }
        let found = REPLACEMENTS.iter().find(|(damage, _)| rest.starts_with(damage.as_bytes()));
        scratch.extend_from_slice(found.map_or(&rest[..1], |(_, whole)| whole.as_bytes()));
        rest = &rest[found.map_or(1, |(damage, _)| damage.len())..];
    }
    scratch.extend_from_slice(rest);
    if line.starts_with(b"|") {
        // A row of a Markdown table.
        scratch.iter_mut().filter(|byte| **byte == b'|').for_each(|byte| *byte = b'\t');
    }
    scratch
}
