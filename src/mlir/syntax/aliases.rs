//! `!name = type` and `#name = attribute`, and the one spelling of a type.

use bstr::ByteSlice;
use hashbrown::HashMap;
use memchr::memchr2_iter;

use super::tokens::{Tokens, is_name_byte};
use crate::text::Cursor;

/// A longer alias stays a name. This also stops aliases that double each other.
const LONGEST_ALIAS: usize = 4096;

/// The aliases that can bear on a slice: types, integers, arrays and layouts.
#[derive(Default)]
pub(crate) struct Aliases(HashMap<Box<[u8]>, Box<[u8]>>);

impl Aliases {
    /// `name` starts with its `!` or `#`.
    pub fn define(&mut self, name: &[u8], value: &[u8]) {
        let value = self.attribute(value.trim_ascii());
        let kept = match value.first() {
            _ if value.len() > LONGEST_ALIAS || name.contains(&b'.') => None,
            _ if name.starts_with(b"!") => Cursor::new(value).type_text(),
            Some(b'-' | b'0'..=b'9') => Some(value),
            _ if value.starts_with(b"array<") => Some(value),
            _ if value.starts_with(b"affine_map") || value.starts_with(b"strided") => Some(value),
            _ => None,
        };
        match kept.map(|value| self.expand(value)).filter(|value| value.len() <= LONGEST_ALIAS) {
            Some(value) => self.0.insert(name.into(), value.into()),
            None => self.0.remove(name),
        };
    }

    /// A name with a dot is a dialect's, as in `!torch.int`.
    pub fn may_be_in(text: &[u8]) -> bool {
        memchr2_iter(b'#', b'!', text)
            .any(|at| !Cursor::new(&text[at + 1..]).name().contains(&b'.'))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What `text` stands for if it is an alias, else `text`.
    pub fn attribute<'a>(&'a self, text: &'a [u8]) -> &'a [u8] {
        match text {
            [.., b'>'] => text,
            [b'#' | b'!', ..] => self.0.get(text).map_or(text, |value| value),
            _ => text,
        }
    }

    /// `text` without aliases, and spaced as MLIR prints it.
    pub fn expand(&self, text: &[u8]) -> Vec<u8> {
        let mut spelling = Vec::with_capacity(text.len());
        let mut text = Cursor::new(text);
        loop {
            let before = text.rest.len();
            let Some(byte) = text.peek() else { return spelling };
            let is_spaced = match spelling.last() {
                None | Some(b'<' | b'(' | b'[') => false,
                // torch-mlir prints its types without blanks.
                Some(b',') => !spelling.starts_with(b"!torch."),
                _ => text.rest.len() < before && !b"<>)],".contains(&byte),
            };
            if is_spaced {
                spelling.push(b' ');
            }
            let start = text.rest;
            if byte != b'"' || text.string().is_none() {
                text.advance();
            }
            if is_name_byte(byte) || matches!(byte, b'#' | b'!') {
                text.name();
            }
            spelling.extend_from_slice(self.attribute(&start[..start.len() - text.rest.len()]));
        }
    }

    /// The type of a fragment: a view's `offset` is left out, as it differs from one to the next.
    pub fn fragment_type(&self, text: &[u8]) -> Vec<u8> {
        let mut spelling = self.expand(text);
        if spelling.starts_with(b"memref<")
            && let Some(start) = spelling.find("], offset:")
            && let Some(length) = spelling[start..].find_byte(b'>')
        {
            spelling.drain(start + 1..start + length);
        }
        spelling
    }
}
