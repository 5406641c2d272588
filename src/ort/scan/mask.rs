//! Blanks comments and literals, so that what is left is code at its own offsets.

use memchr::{memchr, memchr3, memmem};

use crate::ort::text::is_word_byte;

/// `text` with spaces for its comments and literals. Newlines stay.
pub(in crate::ort) fn code_only(text: &str) -> String {
    let bytes = text.as_bytes();
    let mut code = String::with_capacity(text.len());
    let mut at = 0;
    while let Some(found) = memchr3(b'/', b'"', b'\'', &bytes[at..]) {
        let start = at + found;
        let Some(length) = blank_length(&bytes[..start], &bytes[start..]) else {
            at = start + 1;
            continue;
        };
        at = start + length;
        code.push_str(&text[code.len()..start]);
        code.extend(bytes[start..at].iter().map(|&byte| if byte == b'\n' { '\n' } else { ' ' }));
    }
    code.push_str(&text[code.len()..]);
    code
}

/// The length of the comment or literal that starts `rest`.
fn blank_length(before: &[u8], rest: &[u8]) -> Option<usize> {
    let through = |from: usize, end: &[u8]| {
        memmem::find(&rest[from..], end).map_or(rest.len(), |at| from + at + end.len())
    };
    match (before.last(), rest) {
        (_, [b'/', b'/', ..]) => Some(line_comment_length(rest)),
        (_, [b'/', b'*', ..]) => Some(through(2, b"*/")),
        (_, [b'/', ..]) => None,
        // A digit separator.
        (Some(&last), [b'\'', ..]) if is_word_byte(last) => None,
        (Some(b'R'), [b'"', ..]) if memchr(b'(', &rest[..rest.len().min(18)]).is_some() => {
            let open = memchr(b'(', rest)?;
            Some(through(open, &[b")", &rest[1..open], b"\""].concat()))
        }
        _ => Some(literal_length(rest)),
    }
}

/// A backslash at the end of a line carries the comment on.
fn line_comment_length(rest: &[u8]) -> usize {
    let mut ends = memchr::memchr_iter(b'\n', rest);
    ends.find(|&end| rest[end - 1] != b'\\').unwrap_or(rest.len())
}

/// A quote that is not closed ends with its line.
fn literal_length(rest: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = rest.get(at) {
        match byte {
            b'\\' => at += 2,
            b'\n' => return at,
            _ if byte == rest[0] => return at + 1,
            _ => at += 1,
        }
    }
    rest.len()
}
