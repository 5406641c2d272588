//! The lines of a report's memory section that list vertex types.

use bstr::ByteSlice;

use crate::text::Cursor;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holding {
    /// `Vertex Data (N B):`
    Data,
    /// `Vertex Code (N B):`
    Code,
}

/// Follows one list: `By Category:` and its rows, then `By Type:` and its rows.
#[derive(Clone, Copy, Default)]
pub(super) struct TypeList {
    is_by_type: bool,
}

pub(super) enum ListLine<'a> {
    Type {
        name: &'a [u8],
        bytes: u64,
    },
    Other,
    /// The line is past the list.
    End,
}

impl TypeList {
    pub fn read<'a>(&mut self, line: &'a [u8]) -> ListLine<'a> {
        let line = line.trim_ascii();
        if line.ends_with(b"By Type:") && !self.is_by_type {
            self.is_by_type = true;
            return ListLine::Other;
        }
        match (sized(line), self.is_by_type) {
            (Some((label, _)), false) if !label.ends_with(b"Gaps:") => ListLine::Other,
            (Some((name, bytes)), true) if !name.ends_with(b":") => {
                // `(c++)` or `(asm)`
                let language = name.rfind(" (").filter(|_| name.ends_with(b")"));
                ListLine::Type {
                    name: without_prefix(&name[..language.unwrap_or(name.len())]),
                    bytes,
                }
            }
            (None, false) if line.ends_with(b"By Category:") => ListLine::Other,
            // A blank line, or the dots for what someone left out.
            _ if line.is_empty() || line.ends_with(b".") => ListLine::Other,
            _ => ListLine::End,
        }
    }
}

/// The label and the number of `LABEL   1,234 B`.
fn sized(line: &[u8]) -> Option<(&[u8], u64)> {
    let line = line.strip_suffix(b"B")?.trim_ascii_end();
    let (label, digits) = line.split_at(line.rfind_byteset(b" \t")?);
    let digits = digits.trim_ascii().replace(",", "");
    let mut at = Cursor::new(&digits);
    Some((label.trim_ascii_end(), at.number().filter(|_| at.is_empty())?))
}

/// The last word, though a type may hold blanks inside its brackets.
pub(super) fn without_prefix(text: &[u8]) -> &[u8] {
    let text = text.trim_ascii_end();
    let mut depth = 0_usize;
    let start = text.iter().rposition(|&byte| {
        depth = (depth + usize::from(byte == b'>')).saturating_sub(usize::from(byte == b'<'));
        depth == 0 && byte.is_ascii_whitespace()
    });
    &text[start.map_or(0, |blank| blank + 1)..]
}
