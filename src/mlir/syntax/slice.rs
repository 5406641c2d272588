//! The slice ops, in custom and generic form.

use bstr::ByteSlice;

use super::aliases::Aliases;
use super::operands::{Operands, attributes, types};
use super::tokens::{Entry, Tokens, Use};
use crate::text::Cursor;

/// In a generic op's list, this takes the next operand.
const DYNAMIC: i64 = i64::MIN;
/// The offsets, sizes and strides, each with the value that stood for `DYNAMIC` in old releases.
const LISTS: [(&str, Option<i64>); 3] =
    [("static_offsets", None), ("static_sizes", Some(-1)), ("static_strides", None)];

/// Which way an op moves a part of a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// `tensor.extract_slice`, `tensor.insert_slice` or `memref.subview`.
pub(crate) struct SliceText<'a> {
    /// The offsets, then the sizes, then the strides. The three are equally long.
    pub entries: Vec<Entry<'a>>,
    pub whole_type: &'a [u8],
    pub part_type: &'a [u8],
    /// What follows the types.
    pub rest: &'a [u8],
}

/// Hands out the entries of `[0, %i]`.
pub(crate) fn custom_list<'a>(
    text: &mut Cursor<'a>,
    mut push: impl FnMut(Entry<'a>),
) -> Option<()> {
    text.need(b'[')?;
    if text.eat(b']') {
        return Some(());
    }
    loop {
        while let [digit @ b'0'..=b'9', b',', b' ', rest @ ..] = text.rest {
            push(Entry::Integer((digit - b'0').into()));
            text.rest = rest;
        }
        push(match text.peek()? {
            b'%' => Entry::Value(text.value()?),
            _ => Entry::Integer(text.integer()?),
        });
        if !(text.skip(", ") || text.eat(b',')) {
            return text.need(b']');
        }
    }
}

/// Hands out the entries of `0, 1>` or `0, 1]`, and leaves the bracket. `operands` fill the gaps.
pub(crate) fn generic_list<'a>(
    list: &mut Cursor<'_>,
    operands: &mut Cursor<'a>,
    old_dynamic: Option<i64>,
    mut push: impl FnMut(Entry<'a>),
) -> Option<()> {
    while !matches!(list.peek()?, b']' | b'>') {
        let number = list.integer()?;
        push(if number == DYNAMIC || Some(number) == old_dynamic {
            Entry::Value(operands.need(b',').and_then(|()| operands.value())?)
        } else {
            Entry::Integer(number)
        });
        list.eat(b',');
    }
    Some(())
}

/// A generic slice from the end of its operands to its offsets, and the rest, if that is spelt
/// as MLIR prints it.
pub(crate) fn split_at_offsets(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let text = &text[text.find_byte(b')')?..];
    let rest = Cursor::after(text, " static_offsets = array<i64:")?.rest;
    Some((&text[..text.len() - rest.len()], rest))
}

impl<'a> SliceText<'a> {
    /// Reads the inserted value, if it is a write, and the whole tensor. Both forms begin so.
    pub fn values(text: &mut Cursor<'a>, access: Access) -> Option<(Option<Use<'a>>, Use<'a>)> {
        let is_generic = text.eat(b'(');
        let first = text.value()?;
        if access == Access::Read {
            return Some((None, first));
        }
        if is_generic { text.need(b',') } else { text.keyword("into") }?;
        Some((Some(first), text.value()?))
    }

    /// Reads on from `values`.
    pub fn custom(mut text: Cursor<'a>, access: Access) -> Option<Self> {
        let mut entries = Vec::with_capacity(16);
        let mut ends = [0; 3];
        for end in &mut ends {
            custom_list(&mut text, |entry| entries.push(entry))?;
            *end = entries.len();
        }
        if text.peek()? == b'{' {
            text.group()?;
        }
        text.need(b':')?;
        let first = text.type_text()?;
        text.keyword(if access == Access::Write { "into" } else { "to" })?;
        let second = text.type_text()?;
        let types = if access == Access::Write { [second, first] } else { [first, second] };
        Self::checked(entries, ends, types, text.rest)
    }

    /// Reads on from `values`.
    pub fn generic(mut text: Cursor<'a>, access: Access, aliases: &Aliases) -> Option<Self> {
        let mut operands = text;
        while text.eat(b',') {
            text.value()?;
        }
        text.need(b')')?;
        let mut signature = Operands::new(text.rest);
        signature.next();
        let mut lists = [None; 3];
        for (key, value) in attributes(&text.rest[..text.rest.len() - signature.text.rest.len()]) {
            if let Some(list) = LISTS.iter().position(|(name, _)| name.as_bytes() == key) {
                lists[list] = Some(aliases.attribute(value));
            }
        }
        let mut entries = Vec::with_capacity(16);
        let mut ends = [0; 3];
        for ((list, (_, old_dynamic)), end) in lists.into_iter().zip(LISTS).zip(&mut ends) {
            let mut list = Cursor::new(list?);
            let _ = list.skip("[") || list.skip("array<i64") && list.eat(b':');
            generic_list(&mut list, &mut operands, old_dynamic, |entry| entries.push(entry))?;
            *end = entries.len();
        }
        operands.need(b')')?;
        let mut text = signature.text;
        let (first, (last, is_result)) = {
            let mut types = types(&mut text);
            (types.next()?.0, types.last()?)
        };
        let types = if access == Access::Write { [last, first] } else { [first, last] };
        Self::checked(entries, ends, types, text.rest).filter(|_| is_result)
    }

    fn checked(
        entries: Vec<Entry<'a>>,
        ends: [usize; 3],
        types: [&'a [u8]; 2],
        rest: &'a [u8],
    ) -> Option<Self> {
        let is_whole = |name: &&[u8]| name.ends_with(b">") || name.starts_with(b"!");
        let [whole_type, part_type] = types;
        (ends == [ends[0], 2 * ends[0], 3 * ends[0]] && types.iter().all(is_whole))
            .then_some(Self { entries, whole_type, part_type, rest })
    }
}
