//! Python's `repr` of text or bytes, as in a printed `CompletedProcess`.

use bstr::{ByteSlice, ByteVec};

use super::inner::Inner;
use crate::input::subject::Subject;
use crate::text::Cursor;

/// Whether the start of an overlong line may be the start of a `repr` of several lines.
pub(super) fn may_start(piece: &[u8]) -> bool {
    piece[..piece.len().min(4096)].find_byteset("'\"").is_some()
        && piece.find_iter("\\n").nth(1).is_some()
}

/// Takes each literal of several lines in `line`. False if there is none that holds a log.
///
/// Source code has such literals too, so one must be a whole line, or a process's captured output.
pub(super) fn take(line: &[u8], subject: &Subject, is_first: bool, inner: &mut Inner) -> bool {
    if !line.contains_str("\\n") {
        return false;
    }
    let (mut rest, mut is_taken) = (line, false);
    while let Some(quote) = rest.find_byteset("'\"") {
        let before = rest[..quote].strip_suffix(b"b").unwrap_or(&rest[..quote]);
        let Some((literal, after)) = split_literal(&rest[quote..]) else { break };
        let is_captured =
            ["stdout=", "stderr=", "output="].iter().any(|name| before.ends_with_str(name));
        let is_bytes = before.len() < quote;
        let is_alone = matches!(before, b"" | b"(" | b", " | b"[")
            && matches!(after.first(), None | Some(b',' | b')' | b']'));
        let starts_input = is_first && rest.len() == line.len();
        let is_log = is_captured
            || is_alone && (starts_input || is_taken)
            || (is_bytes || is_alone) && subject.is_in(literal);
        if is_log && literal.contains_str("\\n") {
            inner.push(None, &unescaped(literal));
            is_taken = true;
        }
        rest = after;
    }
    is_taken
}

/// `text` starts with a quote. Returns what the quotes hold, and what follows them.
fn split_literal(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut at = 1;
    loop {
        at += memchr::memchr2(text[0], b'\\', text.get(at..)?)?;
        if text[at] != b'\\' {
            return Some((&text[1..at], &text[at + 1..]));
        }
        at += 2;
    }
}

/// Undoes the backslash escapes that Python and JSON share. An unknown one stays as it is.
pub(crate) fn unescaped(text: &[u8]) -> Vec<u8> {
    let (mut at, mut plain) = (Cursor::new(text), Vec::with_capacity(text.len()));
    loop {
        plain.extend_from_slice(at.take_while(|byte| byte != b'\\'));
        let [_, kind, rest @ ..] = at.rest else { return [&plain, at.rest].concat() };
        let code = |width: usize| {
            let mut digits = Cursor::new(rest.get(..width)?);
            digits.hex::<u32>().filter(|_| digits.is_empty())
        };
        let width = match kind {
            b'x' => 2,
            b'u' => 4,
            b'U' => 8,
            _ => 0,
        };
        let code = code(width);
        match (kind, code) {
            (b'n', _) => plain.push(b'\n'),
            (b't', _) => plain.push(b'\t'),
            (b'r', _) => plain.push(b'\r'),
            (b'\\' | b'\'' | b'"', _) => plain.push(*kind),
            (b'x', Some(byte)) => plain.push(byte as u8),
            (_, Some(code)) => plain.push_char(char::from_u32(code).unwrap_or('\u{FFFD}')),
            (_, None) => plain.extend_from_slice(&at.rest[..2]),
        }
        at.take(2 + code.map_or(0, |_| width));
    }
}
