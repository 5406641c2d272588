//! Reduces an op's text to what must stay the same from trip to trip: its types, and whom it calls.

use std::hash::BuildHasher;

use hashbrown::DefaultHashBuilder;
use memchr::memchr;

use crate::mlir::shortcuts;
use crate::mlir::syntax::{Tokens, Use, uses};
use crate::text::Cursor;
use crate::text::lanes::run_length;

/// Where the text before an op's types needs a closer look.
const MARKS: &[u8; 9] = b"%\"{<[]():";
const REMEMBERED: usize = 1024;

#[derive(Clone, Copy, Default)]
pub(super) struct Token(pub u64);

impl Token {
    pub fn mix(&mut self, number: u64) {
        let mixed =
            (self.0.rotate_left(23) ^ number).wrapping_add(1).wrapping_mul(0xD6E8_FEB8_6659_FD93);
        self.0 = mixed ^ (mixed >> 32);
    }

    /// Adds the symbol that `body` names. Copies of one function differ by a number.
    pub fn add_callee(&mut self, body: &[u8]) {
        let Some(mut text) = Cursor::after(body, "@") else { return };
        let name =
            if text.peek() == Some(b'"') { text.string().unwrap_or_default() } else { text.name() };
        name.iter().filter(|byte| byte.is_ascii_alphabetic()).for_each(|byte| self.push(*byte));
    }

    /// Adds the op in `applies stablehlo.add`, which stands for a region.
    pub fn add_hidden_op(&mut self, body: &[u8]) {
        let name = Cursor::after(body, "applies").map(|mut text| text.bare_word());
        name.unwrap_or_default().iter().for_each(|byte| self.push(*byte));
    }

    fn push(&mut self, byte: u8) {
        self.0 = (self.0 << 8).wrapping_add(self.0).wrapping_add(byte.into());
    }
}

/// Reads the types of ops, and remembers the last ones: most signatures come again and again.
pub(super) struct TypeReader {
    /// The hash of a signature's text, and its token.
    remembered: Box<[(u64, Token); REMEMBERED]>,
    hasher: DefaultHashBuilder,
}

impl Default for TypeReader {
    fn default() -> Self {
        Self {
            remembered: Box::new([Default::default(); REMEMBERED]),
            hasher: DefaultHashBuilder::default(),
        }
    }
}

impl TypeReader {
    /// `text` has no location. Hands out each value that it names, with what follows that.
    pub fn read<'a>(&mut self, text: &'a [u8], mut value: impl FnMut(Use<'a>, &'a [u8])) -> u64 {
        let (mut text, mut token) = (Cursor::new(text), Token::default());
        let (mut rounds, mut squares) = (0_usize, 0_usize);
        loop {
            text.take(run_length(
                text.rest,
                |lanes| !lanes.are_any_of(MARKS),
                |byte| !MARKS.contains(&byte),
            ));
            let Some(&mark) = text.rest.first() else { return token.0 };
            match mark {
                b'%' | b'"' | b'{' | b'<' => {
                    skip_item(&mut text, &mut value);
                    continue;
                }
                b'(' => rounds += 1,
                b')' => rounds = rounds.saturating_sub(1),
                b'[' => squares += 1,
                b']' => squares = squares.saturating_sub(1),
                _ if text.skip("::") => continue,
                _ if squares > 0 => {}
                _ if rounds == 0 && memchr(b'%', text.rest).is_none() => {
                    token.mix(self.signature(text).0);
                    return token.0;
                }
                _ => {
                    token.mix(types(&mut text, &mut value).0);
                    continue;
                }
            }
            text.advance();
        }
    }

    fn signature(&mut self, mut text: Cursor<'_>) -> Token {
        let hash = self.hasher.hash_one(text.rest);
        let slot = &mut self.remembered[hash as usize % REMEMBERED];
        if slot.0 != hash || !shortcuts::are_on() {
            *slot = (hash, types(&mut text, &mut |_, _| {}));
        }
        slot.1
    }
}

/// Skips a value, a string or attributes, which may differ from trip to trip.
fn skip_item<'a>(text: &mut Cursor<'a>, value: &mut impl FnMut(Use<'a>, &'a [u8])) {
    let first = text.rest[0];
    match first {
        b'%' => {
            if let Some(used) = text.value() {
                value(used, text.rest);
            }
        }
        b'"' if text.string().is_some() => {}
        _ => match text.group() {
            Some(inside) if memchr(b'%', inside).is_some() => {
                uses(inside).for_each(|(used, rest)| value(used, rest))
            }
            Some(_) => {}
            None => text.rest = b"",
        },
    }
}

/// Reads from a colon up to the bracket that closes around it, or up to a value that is assigned.
fn types<'a>(text: &mut Cursor<'a>, value: &mut impl FnMut(Use<'a>, &'a [u8])) -> Token {
    let (mut token, mut rounds, mut angles) = (Token::default(), 0_usize, 0_usize);
    while let Some(byte) = text.peek() {
        match byte {
            b'%' | b'"' | b'{' => {
                skip_item(text, value);
                continue;
            }
            b'o' if text.rest.starts_with(b"offset:") => {
                text.take_while(|byte| !b">,".contains(&byte));
                continue;
            }
            b')' if rounds == 0 => break,
            b'=' if angles == 0 => break,
            b'(' => rounds += 1,
            b')' => rounds -= 1,
            b'<' => angles += 1,
            b'>' => angles = angles.saturating_sub(1),
            _ => {}
        }
        // A view at offset 0 has neither the offset nor its comma.
        if byte != b',' {
            token.push(byte);
        }
        text.advance();
    }
    token
}
