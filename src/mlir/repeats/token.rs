//! Reduces an op's text to what must stay the same from trip to trip: its types, and whom it calls.

use memchr::memchr;

use crate::mlir::syntax::{Tokens, Use, uses};
use crate::text::Cursor;

const MARKS: &[u8] = b"%\"{[]()<>:=o";

static IS_MARK: [bool; 256] = {
    let (mut table, mut index) = ([false; 256], 0);
    while index < MARKS.len() {
        table[MARKS[index] as usize] = true;
        index += 1;
    }
    table
};

#[derive(Clone, Copy, Default)]
pub(super) struct Token(pub u64);

impl Token {
    pub fn mix(&mut self, number: u64) {
        let mixed =
            (self.0.rotate_left(23) ^ number).wrapping_add(1).wrapping_mul(0xD6E8_FEB8_6659_FD93);
        self.0 = mixed ^ (mixed >> 32);
    }

    fn push(&mut self, byte: u8) {
        self.0 = (self.0 << 8).wrapping_add(self.0).wrapping_add(byte.into());
    }

    /// Adds the types in `text`, which has no location, and hands out each value with what follows.
    pub fn add_types<'a>(&mut self, text: &'a [u8], mut value: impl FnMut(Use<'a>, &'a [u8])) {
        let mut text = Cursor::new(text);
        // Types follow a colon, up to the bracket that closes around it.
        let mut types_depth: Option<usize> = None;
        let (mut depth, mut squares, mut angles) = (0_usize, 0_usize, 0_usize);
        loop {
            let plain = text.take_while(|byte| !IS_MARK[usize::from(byte)]);
            if types_depth.is_some() {
                plain
                    .iter()
                    .filter(|byte| **byte > b' ' && **byte != b',')
                    .for_each(|byte| self.push(*byte));
            }
            let Some(&mark) = text.rest.first() else { return };
            match mark {
                b'%' => {
                    if let Some(used) = text.value() {
                        value(used, text.rest);
                    }
                    continue;
                }
                // Attributes may differ: they are constants.
                b'{' | b'<' if mark == b'{' || types_depth.is_none() => {
                    if let Some(inside) = text.group() {
                        if memchr(b'%', inside).is_some() {
                            uses(inside).for_each(|(used, rest)| value(used, rest));
                        }
                        continue;
                    }
                    text.rest = b"";
                }
                b'"' if text.string().is_some() => continue,
                b'"' => return,
                b'o' if text.skip("offset:") => {
                    text.take_while(|byte| !b">,".contains(&byte));
                    continue;
                }
                b'(' => depth += 1,
                b')' => {
                    types_depth = types_depth.filter(|opened| *opened < depth);
                    depth = depth.saturating_sub(1);
                }
                b'[' => squares += 1,
                b']' => squares = squares.saturating_sub(1),
                b'<' => angles += 1,
                b'>' => angles = angles.saturating_sub(1),
                b':' if text.skip("::") => continue,
                b':' if squares == 0 => types_depth = types_depth.or(Some(depth)),
                b'=' if angles == 0 => types_depth = None,
                _ => {}
            }
            if types_depth.is_some() {
                self.push(mark);
            }
            text.advance();
        }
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
}
