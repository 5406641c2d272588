//! Operands, attributes and types of an op whose syntax is not known.

use std::iter::from_fn;
use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use super::tokens::{Entry, Tokens, Use};
use crate::mlir::shortcuts;
use crate::text::lanes::run_length;
use crate::text::{Cursor, has};

/// Moves to the first of `stops`, or to the end.
#[inline]
fn skip_to<'c, 'a, const N: usize>(
    text: &'c mut Cursor<'a>,
    stops: &[u8; N],
) -> &'c mut Cursor<'a> {
    text.take(run_length(
        text.rest,
        |lanes| !lanes.are_any_of(stops),
        |byte| !stops.contains(&byte),
    ));
    text
}

/// Every value that `text` names, each with the text that follows it.
pub(crate) fn uses(text: &[u8]) -> impl Iterator<Item = (Use<'_>, &[u8])> {
    let mut text = Cursor::new(text);
    from_fn(move || {
        loop {
            skip_to(&mut text, b"%\"");
            if *text.rest.first()? == b'"' {
                text.string()?;
            } else if let Some(value) = text.value() {
                return Some((value, text.rest));
            }
        }
    })
}

/// The keys and values of an op's own dictionaries, `{...}` and `<{...}>`.
pub(crate) fn attributes(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut text = Cursor::new(text);
    let mut is_inside = false;
    from_fn(move || {
        while !is_inside || text.eat(b'}') {
            skip_to(&mut text, b"\"([{<").peek()?;
            is_inside = text.skip("<{") || text.skip("{");
            if !is_inside {
                text.skip_item()?;
            }
        }
        let key = if text.peek()? == b'"' { text.string()? } else { text.bare_word() };
        text.eat(b'=');
        let start = text.rest;
        while !matches!(skip_to(&mut text, b",}\"([{<").peek()?, b',' | b'}') {
            text.skip_item()?;
        }
        let value = start[..start.len() - text.rest.len()].trim_ascii();
        text.eat(b',');
        Some((key, value))
    })
}

pub(crate) fn attribute<'a>(text: &'a [u8], key: &str) -> Option<&'a [u8]> {
    attributes(text).find(|(name, _)| *name == key.as_bytes()).map(|(_, value)| value)
}

/// The name in `func.func private @name`, or in `sym_name = "name"`.
pub(crate) fn symbol(body: &[u8], is_generic: bool) -> Option<Arc<str>> {
    // Most ops with regions have no name, and a search costs less than reading their attributes.
    let named = || has(body, "sym_name").then(|| attribute(body, "sym_name"))?;
    let mut text = Cursor::new(if is_generic { named()? } else { body });
    if !is_generic {
        while !text.bare_word().is_empty() || text.peek() == Some(b'"') && text.string().is_some() {
        }
        text.need(b'@')?;
    }
    let name = if text.peek()? == b'"' { text.string()? } else { text.name() };
    // `@outer::@inner` refers to a symbol, and defines none.
    (!name.is_empty() && !text.skip("::")).then(|| name.to_str_lossy().into())
}

/// The types of a signature such as `(a, b) -> c` or `a to b`, and whether each is a result.
/// `text` is left after the last, where a location may follow.
pub(crate) fn types<'a>(text: &mut Cursor<'a>) -> impl Iterator<Item = (&'a [u8], bool)> {
    let (mut is_result, mut is_first) = (false, true);
    from_fn(move || {
        let mut is_joined = std::mem::take(&mut is_first);
        loop {
            match text.peek()? {
                b'(' | b')' => text.advance(),
                b',' => is_joined = text.skip(","),
                b'-' if text.skip("->") => (is_joined, is_result) = (true, true),
                _ if is_joined && !text.rest.starts_with(b"loc(") => break,
                _ => {
                    is_joined =
                        text.keyword("to").or_else(|| text.keyword("into")).map(|()| true)?
                }
            }
        }
        Some((text.type_text()?, is_result))
    })
}

/// The last signature that was read. The ops of a chain all have the same.
#[derive(Default)]
pub(crate) struct Signature {
    text: Vec<u8>,
    types: Vec<Range<usize>>,
}

impl Signature {
    pub fn types_in<'a>(&mut self, text: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        if self.text != text || !shortcuts::are_on() {
            text.clone_into(&mut self.text);
            self.types.clear();
            let start = |name: &[u8]| name.as_ptr().addr() - text.as_ptr().addr();
            let place = |name| start(name)..start(name) + name.len();
            self.types.extend(all_types(&mut Cursor::new(text)).map(place));
        }
        self.types.iter().map(|place| &text[place.clone()])
    }
}

/// As `types`, where a signature may also tie a result to an operand, or give run-time sizes.
fn all_types<'a>(text: &mut Cursor<'a>) -> impl Iterator<Item = &'a [u8]> {
    let (mut is_first, mut last) = (true, &b""[..]);
    from_fn(move || {
        let mut is_joined = std::mem::take(&mut is_first);
        loop {
            match text.peek()? {
                b'(' | b')' => text.advance(),
                b'{' => text.skip_item()?,
                b'%' => is_joined = text.value().and(text.keyword("as")).is_some(),
                _ if text.skip(",") || text.skip("->") => is_joined = true,
                _ if is_joined && !text.rest.starts_with(b"loc(") => {
                    // The pieces of a list or a concatenate mostly have one type.
                    last = match text.rest.strip_prefix(last) {
                        Some([b',' | b')' | b' ' | b'\n', ..]) if last.ends_with(b">") => {
                            text.take(last.len())
                        }
                        _ => text.type_text()?,
                    };
                    return Some(last);
                }
                _ => {
                    is_joined =
                        matches!(text.bare_word(), b"to" | b"into" | b"from").then_some(true)?
                }
            }
        }
    })
}

/// The operands before an op's signature, each with the bare word before it, as in `from %core`.
/// A number after such a word counts as one.
pub(crate) struct Operands<'a> {
    /// After the last operand, this is the signature.
    pub text: Cursor<'a>,
    depth: usize,
    is_done: bool,
}

impl<'a> Operands<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text: Cursor::new(text), depth: 0, is_done: false }
    }
}

impl<'a> Iterator for Operands<'a> {
    type Item = (&'a [u8], Entry<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let text = &mut self.text;
        let mut word: &[u8] = b"";
        while !self.is_done {
            match text.peek()? {
                b'%' => return Some((word, Entry::Value(text.value()?))),
                b'0'..=b'9' if !word.is_empty() => {
                    return Some((word, Entry::Integer(text.integer()?)));
                }
                b'a'..=b'z' | b'A'..=b'Z' => word = text.bare_word(),
                b'(' | b'[' => {
                    self.depth += 1;
                    text.advance();
                }
                b')' | b']' => {
                    self.depth = self.depth.saturating_sub(1);
                    text.advance();
                }
                b':' if text.skip("::") => {}
                b':' if self.depth == 0 => self.is_done = text.skip(":"),
                b'=' => text.advance(),
                b',' => {
                    word = b"";
                    text.advance();
                }
                _ => {
                    word = b"";
                    text.skip_item()?;
                }
            }
        }
        None
    }
}
