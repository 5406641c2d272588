//! Tells where an op starts, without knowing its dialect.

use crate::mlir::syntax::{Tokens, are_name_bytes, integer_width, is_name_byte};
use crate::text::Cursor;
use crate::text::lanes::run_length;

/// Ops that are printed without their dialect, and may have no result to give them away.
const BARE_OPS: &[&str] = &[
    "return",
    "call",
    "call_indirect",
    "call_opaque",
    "module",
    "func",
    "yield",
    "assign",
    "verbatim",
];

const TERMINATORS: [&str; 2] = ["yield", "return"];

/// Where the parts of `%a, %b = dialect.op` or `"dialect.op"` lie. It is copied for every op, so
/// it is kept small.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Head {
    results_end: u32,
    name_start: u32,
    name_end: u32,
    end: u32,
    pub has_dialect: bool,
    /// Whether the results are just `%name =`.
    pub has_one_result: bool,
    /// The listener's number for the name, if that was remembered with the line's form.
    pub number: Option<u32>,
}

impl Head {
    pub fn read(text: &[u8]) -> Option<Self> {
        let mut cursor = Cursor::new(text);
        let at = |cursor: &Cursor<'_>| text.len() - cursor.rest.len();
        let mut ahead = cursor;
        let has_one_result = ahead.skip("%") && !ahead.name().is_empty() && ahead.skip(" =");
        let results_end = match cursor.peek()? {
            _ if has_one_result => {
                cursor = ahead;
                at(&cursor)
            }
            b'%' => skip_results(&mut cursor).map(|()| at(&cursor))?,
            _ => 0,
        };
        let is_generic = cursor.eat(b'"');
        let name_start = at(&cursor);
        cursor.peek().filter(|byte| byte.is_ascii_alphabetic() || *byte == b'_')?;
        let name = if is_generic { cursor.name() } else { cursor.bare_word() };
        let name_end = at(&cursor);
        let dot = run_length(
            &text[name_start..],
            |lanes| are_name_bytes(lanes) & !lanes.are_any_of(b"."),
            |byte| is_name_byte(byte) && byte != b'.',
        );
        let has_dialect = dot + 1 < name.len() && !name.ends_with(b".");
        let is_op = if is_generic {
            cursor.skip("\"") && starts_operand_list(cursor)
        } else {
            results_end > 0 || (has_dialect || is_bare_op(name)) && can_follow_name(cursor)
        };
        is_op.then_some(Self {
            results_end: results_end as u32,
            name_start: name_start as u32,
            name_end: name_end as u32,
            end: at(&cursor).try_into().ok()?,
            has_dialect,
            has_one_result,
            number: None,
        })
    }

    pub fn with_number(self, number: Option<u32>) -> Self {
        Self { number, ..self }
    }

    /// `%a, %b =`, or nothing.
    pub fn results<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[..self.results_end as usize]
    }

    pub fn has_results(&self) -> bool {
        self.results_end > 0
    }

    pub fn name<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.name_start as usize..self.name_end as usize]
    }

    /// Where the operands start.
    pub fn end(&self) -> usize {
        self.end as usize
    }

    pub fn is_generic(&self) -> bool {
        self.end > self.name_end
    }

    /// Whether this is an op even within brackets, which must then have been left open.
    pub fn is_unmistakable(&self, text: &[u8]) -> bool {
        let mut rest = Cursor::new(&text[self.end()..]);
        rest.eat(b'(');
        self.has_dialect
            && (self.has_results() || self.is_generic() || matches!(rest.peek(), Some(b'%' | b'@')))
    }
}

/// Skips `%a, %b:2 =`.
fn skip_results(text: &mut Cursor<'_>) -> Option<()> {
    loop {
        text.need(b'%')?;
        text.name();
        if text.eat(b'=') {
            return Some(());
        }
        if text.eat(b':') {
            text.integer()?;
        }
        if !text.eat(b',') {
            return text.need(b'=');
        }
    }
}

fn starts_operand_list(mut text: Cursor<'_>) -> bool {
    text.peek().is_none() || text.eat(b'(') && matches!(text.peek(), None | Some(b'%' | b')'))
}

/// Rules out a file's name in a message, and a dictionary's key.
fn can_follow_name(mut text: Cursor<'_>) -> bool {
    text.rest.first().is_none_or(|byte| *byte <= b' ' || b"(<[{}\"%@".contains(byte))
        && (!matches!(text.peek(), Some(b'=' | b',')) || text.skip("=>"))
}

pub(super) fn is_bare_op(word: &[u8]) -> bool {
    BARE_OPS.iter().any(|name| name.as_bytes() == word)
}

/// Whether `text` is results whose op is on the next line.
pub(super) fn is_only_results(text: &[u8]) -> bool {
    let mut text = Cursor::new(text);
    skip_results(&mut text).is_some() && text.peek().is_none()
}

/// Where the results start, if `text` ends with `%a, %b:2 =`.
pub(super) fn results_at_end(text: &[u8]) -> Option<usize> {
    let without = |text: &[u8], keeps: fn(u8) -> bool| {
        text.iter().rposition(|&byte| !keeps(byte)).map_or(0, |last| last + 1)
    };
    let mut text = text.trim_ascii_end().strip_suffix(b"=")?;
    let mut start = None;
    loop {
        text = text.trim_ascii_end();
        let uncounted = text[..without(text, |byte| byte.is_ascii_digit())].trim_ascii_end();
        text = uncounted.strip_suffix(b":").unwrap_or(text).trim_ascii_end();
        let Some(before) = text[..without(text, is_name_byte)].strip_suffix(b"%") else {
            return start;
        };
        start = Some(before.len());
        let Some(before) = before.trim_ascii_end().strip_suffix(b",") else { return start };
        text = before;
    }
}

/// Whether `text` starts with `#name =` or `!name =`.
pub(super) fn is_alias(text: &[u8]) -> bool {
    let mut text = Cursor::new(text);
    (text.skip("#") || text.skip("!")) && !text.name().is_empty() && text.eat(b'=')
}

/// Whether `text` starts with something that only starts a statement or ends a region.
pub(super) fn is_start(text: &[u8]) -> bool {
    let marks: [&[u8]; 4] = [b"}", b"//", b"^bb", b"{-#"];
    marks.iter().any(|mark| text.starts_with(mark)) || is_alias(text) || Head::read(text).is_some()
}

/// Whether an op could end with `text`, so that another may follow on the same line.
pub(super) fn could_end_op(text: &[u8]) -> bool {
    let text = text.trim_ascii_end();
    let start = text.iter().rposition(|&byte| !is_name_byte(byte));
    let (before, word) = text.split_at(start.map_or(0, |at| at + 1));
    match (before, word) {
        ([.., b'-' | b'=', b'>'], []) => false,
        ([] | [.., b'>' | b')' | b'}'] | [b'^', .., b':'], []) => true,
        ([.., b'%' | b'!'], [_, ..]) => true,
        (_, [b'f', b'0'..=b'9', ..] | b"bf16" | b"return") => true,
        _ => integer_width(word).is_some(),
    }
}

/// Whether the op that `head` seems to start is the name that `before` waits for.
pub(super) fn is_named_by(head: Head, before: &[u8]) -> bool {
    !head.has_results() && {
        let before = before.trim_ascii_end();
        before.ends_with(b"=") || head.is_generic() && before.ends_with(b"torch.operator")
    }
}

/// Whether a block's name after `text` is the target of a branch, and no label.
pub(super) fn awaits_block(text: &[u8]) -> bool {
    let text = text.trim_ascii_end();
    text.ends_with(b",") || text.ends_with(b"br")
}

/// Whether the name of an op or of a block could go on with `text`.
pub(super) fn may_await_name(text: &[u8]) -> bool {
    let text = text.trim_ascii_end();
    text.ends_with(b"=") || text.ends_with(b"torch.operator") || awaits_block(text)
}

/// Whether `text` starts an op whatever came before it, unless that waits for a name.
pub(super) fn is_sure_start(text: &[u8]) -> bool {
    Head::read(text).is_some_and(|head| {
        let name = head.name(text);
        head.is_unmistakable(text)
            || head.has_dialect && TERMINATORS.iter().any(|end| name.ends_with(end.as_bytes()))
    })
}

/// Whether a brace after `text` can only open a dictionary, however it is wrapped.
pub(super) fn awaits_dictionary(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    let is_slice = |head: Head| {
        let name = head.name(text);
        name.ends_with(b"_slice") || name.ends_with(b".subview")
    };
    // The regions of a generic op stand within round brackets.
    let ends_generic = |text: &[u8]| {
        text.starts_with(b")") || Head::read(text).is_some_and(|head| head.is_generic())
    };
    text.ends_with(b")") && ends_generic(text)
        || text.ends_with(b" attributes")
        || text.ends_with(b"]") && Head::read(text).is_some_and(is_slice)
}

/// Whether a brace with `inside` after it opens a region rather than a dictionary.
/// Printers break the line after a region's brace, but people also wrap dictionaries.
pub(super) fn opens_region(inside: &[u8], is_on_next_line: bool) -> bool {
    let mut text = Cursor::new(inside);
    let is_op = || is_on_next_line || Head::read(inside).is_some();
    let key = match text.peek() {
        Some(b'^') => return true,
        Some(b'%') => return is_op(),
        Some(b'"') => text.string().unwrap_or_default(),
        _ => text.bare_word(),
    };
    match text.peek() {
        Some(b'=' | b',') => false,
        Some(b'}') if !key.is_empty() => {
            TERMINATORS.iter().any(|end| key.ends_with(end.as_bytes()))
        }
        _ => is_op(),
    }
}
