//! MLIR's tokens.

use memchr::memchr2;
use wide::u8x16;

use crate::text::Cursor;
use crate::text::lanes::{Lanes, run_length};

/// `%name` or `%name#result`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Use<'a> {
    pub name: &'a [u8],
    pub result: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Entry<'a> {
    Integer(i64),
    Value(Use<'a>),
}

const GROUPING: &[u8; 9] = b"\"([{<)]}>";
const WORD: u8 = 1;
const DASH: u8 = 2;
const GROUPS: u8 = 4;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | b'.' => WORD,
            b'-' => DASH,
            b'"' | b'(' | b'[' | b'{' | b'<' | b')' | b']' | b'}' | b'>' => GROUPS,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// Whether `byte` can be part of a bare word, such as an op's name.
pub(crate) fn is_word_byte(byte: u8) -> bool {
    CLASSES[usize::from(byte)] == WORD
}

/// Whether `byte` can be part of a value's or a block's name.
pub(crate) fn is_name_byte(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & (WORD | DASH) != 0
}

fn are_word_bytes(lanes: Lanes) -> u8x16 {
    lanes.are_letters() | lanes.are_digits() | lanes.are_any_of(b"_$.")
}

pub(crate) fn are_name_bytes(lanes: Lanes) -> u8x16 {
    lanes.are_letters()
        | lanes.are_digits()
        | lanes.are_within(b'-', b'.')
        | lanes.are_any_of(b"_$")
}

/// The bits of `index`, `i32`, `si8` and the like.
pub(crate) fn integer_width(name: &[u8]) -> Option<u32> {
    let mut text = Cursor::new(name);
    let _ = text.skip("s") || text.skip("u");
    let width = if text.skip("index") { 64 } else { text.expect("i")?.number()? };
    text.is_empty().then_some(width)
}

/// Each method first skips blanks. One that fails may have consumed part of the token.
pub(crate) trait Tokens<'a> {
    fn peek(&mut self) -> Option<u8>;
    fn advance(&mut self);
    fn eat(&mut self, byte: u8) -> bool;
    fn need(&mut self, byte: u8) -> Option<()>;
    /// Empty if there is none.
    fn bare_word(&mut self) -> &'a [u8];
    /// What follows a `%`, `@`, `#` or `!` at once. Empty if there is none.
    fn name(&mut self) -> &'a [u8];
    fn keyword(&mut self, word: &str) -> Option<()>;
    fn value(&mut self) -> Option<Use<'a>>;
    fn integer(&mut self) -> Option<i64>;
    /// What is between the quotes, with its escapes.
    fn string(&mut self) -> Option<&'a [u8]>;
    /// What is between a bracket of any kind and its partner.
    fn group(&mut self) -> Option<&'a [u8]>;
    /// A type other than a function type. It ends where its brackets close.
    fn type_text(&mut self) -> Option<&'a [u8]>;
    /// Skips a string, a group or one byte.
    fn skip_item(&mut self) -> Option<()>;
}

impl<'a> Tokens<'a> for Cursor<'a> {
    fn peek(&mut self) -> Option<u8> {
        while let [byte, rest @ ..] = self.rest {
            if *byte > b' ' {
                return Some(*byte);
            }
            self.rest = rest;
        }
        None
    }

    fn advance(&mut self) {
        self.rest = self.rest.get(1..).unwrap_or_default();
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        if is_next {
            self.advance();
        }
        is_next
    }

    fn need(&mut self, byte: u8) -> Option<()> {
        self.eat(byte).then_some(())
    }

    #[inline]
    fn bare_word(&mut self) -> &'a [u8] {
        self.peek();
        self.take(run_length(self.rest, are_word_bytes, is_word_byte))
    }

    #[inline]
    fn name(&mut self) -> &'a [u8] {
        self.take(run_length(self.rest, are_name_bytes, is_name_byte))
    }

    #[inline]
    fn keyword(&mut self, word: &str) -> Option<()> {
        let mut ahead = *self;
        ahead.peek();
        let is_next =
            ahead.skip(word) && !ahead.rest.first().is_some_and(|&byte| is_word_byte(byte));
        is_next.then(|| *self = ahead)
    }

    #[inline(always)]
    fn value(&mut self) -> Option<Use<'a>> {
        self.need(b'%')?;
        let name = self.name();
        let mut ahead = *self;
        let result = if ahead.eat(b'#') { ahead.number() } else { None };
        if result.is_some() {
            *self = ahead;
        }
        (!name.is_empty()).then_some(Use { name, result: result.unwrap_or(0) })
    }

    #[inline]
    fn integer(&mut self) -> Option<i64> {
        if let Some(b'1'..=b'9') = self.peek() {
            return self.number();
        }
        let is_negative = self.eat(b'-');
        let magnitude: u64 = if self.skip("0x") { self.hex() } else { self.number() }?;
        if is_negative {
            0_i64.checked_sub_unsigned(magnitude)
        } else {
            i64::try_from(magnitude).ok()
        }
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        self.need(b'"')?;
        let mut end = 0;
        loop {
            end += memchr2(b'"', b'\\', self.rest.get(end..)?)?;
            if self.rest[end] == b'"' {
                let inside = &self.rest[..end];
                self.rest = &self.rest[end + 1..];
                return Some(inside);
            }
            end += 2;
        }
    }

    fn group(&mut self) -> Option<&'a [u8]> {
        self.peek().filter(|byte| matches!(byte, b'(' | b'[' | b'{' | b'<'))?;
        let text = self.rest;
        let (mut at, mut depth) = (1, 1_usize);
        loop {
            at += run_length(
                text.get(at..)?,
                |lanes| !lanes.are_any_of(GROUPING),
                |byte| CLASSES[usize::from(byte)] != GROUPS,
            );
            match *text.get(at)? {
                b'"' => {
                    let mut quoted = Cursor::new(&text[at..]);
                    at += quoted.string()?.len() + 1;
                }
                b'<' | b'>' if text.get(at + 1) == Some(&b'=') => {}
                b'>' if matches!(text[at - 1], b'-' | b'=') => {}
                b'(' | b'[' | b'{' | b'<' => depth += 1,
                b')' | b']' | b'}' | b'>' if depth > 1 => depth -= 1,
                b')' | b']' | b'}' | b'>' => {
                    self.rest = &text[at + 1..];
                    return Some(&text[1..at]);
                }
                _ => {}
            }
            at += 1;
        }
    }

    fn type_text(&mut self) -> Option<&'a [u8]> {
        self.peek().filter(|byte| byte.is_ascii_alphabetic() || *byte == b'!')?;
        let start = self.rest;
        self.advance();
        self.name();
        let mut ahead = *self;
        if ahead.peek() == Some(b'<') {
            ahead.group()?;
            *self = ahead;
        }
        Some(&start[..start.len() - self.rest.len()])
    }

    fn skip_item(&mut self) -> Option<()> {
        match self.peek()? {
            b'"' => self.string().map(drop),
            b'(' | b'[' | b'{' | b'<' => self.group().map(drop),
            _ => {
                self.advance();
                Some(())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_agree_with_single_bytes() {
        for byte in 0..=u8::MAX {
            let lanes = Lanes::new(&[byte; 16]);
            assert_eq!(are_word_bytes(lanes).all(), is_word_byte(byte), "{byte}");
            assert_eq!(GROUPING.contains(&byte), CLASSES[usize::from(byte)] == GROUPS, "{byte}");
            assert_eq!(are_name_bytes(lanes).all(), is_name_byte(byte), "{byte}");
        }
    }
}
