//! The dimensions of shaped types, and short lists of integers.

use super::tokens::Tokens;
use crate::text::Cursor;

/// A longer list is data, and no list of offsets.
pub(crate) const LONGEST_LIST: usize = 16;

/// Of a tensor, vector or buffer, in the builtin spelling or torch's. None is a run-time size.
pub(crate) fn dimensions(name: &[u8]) -> Option<Vec<Option<i64>>> {
    let mut sizes = Vec::with_capacity(8);
    read_dimensions(name, |size| sizes.push(size))?;
    Some(sizes)
}

pub(crate) fn element_type(name: &[u8]) -> Option<&[u8]> {
    read_dimensions(name, drop)?.type_text()
}

/// Returns what follows the dimensions.
fn read_dimensions(name: &[u8], mut push: impl FnMut(Option<i64>)) -> Option<Cursor<'_>> {
    let mut text = Cursor::new(name);
    text.take_while(|byte| byte != b'<');
    text.need(b'<')?;
    let is_listed = name.starts_with(b"!torch.");
    if is_listed {
        text.need(b'[')?;
    }
    loop {
        match text.peek()? {
            b'0'..=b'9' => push(Some(text.number()?)),
            b'?' => push(text.skip_item().and(None)),
            // A scalable dimension.
            b'[' => push(text.group().map(|_| None)?),
            b']' if is_listed => {
                text.advance();
                return text.need(b',').map(|()| text);
            }
            b'*' => return None,
            _ => return (!is_listed).then_some(text),
        }
        text.eat(if is_listed { b',' } else { b'x' });
    }
}

/// The integers of `3`, `[1, 2]`, `array<i64: 1, 2>` or `dense<[[1, 2]]>`.
pub(crate) fn integers(mut text: Cursor<'_>) -> Option<Vec<i64>> {
    text.peek()?;
    let is_array = text.skip("array<");
    if is_array {
        text.bare_word();
        text.eat(b':');
    }
    let mut is_list = is_array || text.skip("dense<");
    while text.eat(b'[') {
        is_list = true;
    }
    let mut numbers = Vec::new();
    while !matches!(text.peek()?, b']' | b'>') {
        // A hexadecimal number here is the bits of a float.
        let number = if text.rest.starts_with(b"0x") { None } else { text.integer() };
        numbers
            .push(number.filter(|_| !text.rest.starts_with(b".") && numbers.len() < LONGEST_LIST)?);
        if !is_list {
            return Some(numbers);
        }
        if text.eat(b':') {
            text.bare_word();
        }
        text.eat(b',');
    }
    // Several rows are no one list.
    (!text.rest.starts_with(b"], [")).then_some(numbers)
}
