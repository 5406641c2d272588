//! Source locations, whose aliases are mostly defined after the ops that use them.

use std::borrow::Cow;

use bstr::ByteSlice;
use compact_str::{CompactString, format_compact};
use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexSet;
use memchr::{memrchr, memrchr_iter};

use super::tokens::{Tokens, is_name_byte};
use crate::text::Cursor;

/// A fused location can be any length. Its first place comes early.
const LONGEST_KEPT: usize = 1024;
const MOST_FALSE_STARTS: usize = 4;
const PAGE: u64 = 16;

/// The location in `text`, which follows an op's types, in the form that `describe` reads.
pub(crate) fn trailing_location(text: &[u8]) -> Option<CompactString> {
    let mut text = Cursor::new(text);
    text.peek()?;
    let start = &text.rest[..text.rest.len().min(LONGEST_KEPT)];
    if text.keyword("loc").is_some() {
        return Some(start.trim_ascii_end().to_str_lossy().into());
    }
    // --mlir-pretty-debuginfo prints a bare `file:line:column`, perhaps within `"name"(...)`.
    start.split(|byte| b" \n()[],".contains(byte)).find_map(|word| {
        let mut parts = word.to_str().ok()?.rsplitn(3, ':');
        let mut number = || parts.next()?.parse::<u32>().ok();
        let (column, line) = (number()?, number()?);
        Some(format_compact!("\"{}\":{line}:{column}", parts.next()?))
    })
}

/// `text`, which ends an op, without its location, and what is within that `loc(...)`.
pub(crate) fn split_location(text: &[u8]) -> (&[u8], Option<Cow<'_, [u8]>>) {
    let text = text.trim_ascii_end();
    if let [inside @ .., b')'] = text {
        let alias = inside.iter().rposition(|byte| !is_name_byte(*byte)).unwrap_or(0);
        if let Some(before) =
            inside[..alias].strip_suffix(b" loc(").filter(|_| inside[alias] == b'#')
        {
            return (before, Some(inside[alias..].into()));
        }
        let is_start = |&at: &usize| {
            text[..at].ends_with(b"loc")
                && text[..at - 3].last().is_none_or(|byte| !is_name_byte(*byte))
        };
        // A name within the location may hold `loc(` too.
        for at in memrchr_iter(b'(', text).filter(is_start).take(MOST_FALSE_STARTS) {
            let mut rest = Cursor::new(&text[at..]);
            if let Some(location) = rest.group().filter(|_| rest.is_empty()) {
                return (&text[..at - 3], Some(location.into()));
            }
        }
    } else if text.last().is_some_and(u8::is_ascii_digit) {
        let (before, word) = text.split_at(memrchr(b' ', text).unwrap_or(0));
        if let Some(location) = word.contains(&b':').then(|| trailing_location(word)).flatten() {
            return (before, Some(location.as_bytes().to_vec().into()));
        }
    }
    (text, None)
}

/// A file with its line and column, or just a name.
#[derive(Clone, Copy)]
struct Place {
    text: u32,
    position: Option<(u32, u32)>,
}

#[derive(Clone, Copy, Default)]
enum Slot {
    #[default]
    Undefined,
    Unknown,
    At(Place),
}

/// Any alias may turn out to be needed, and there can be millions: `#loc17` is kept as a number.
#[derive(Default)]
pub(crate) struct Locations {
    texts: IndexSet<Box<[u8]>, DefaultHashBuilder>,
    /// By the name without its digits, and the number's page.
    pages: HashMap<(u32, u64), Box<[Slot; PAGE as usize]>>,
}

impl Locations {
    pub fn is_defined(&mut self, name: &[u8]) -> bool {
        !matches!(self.slot(name), Slot::Undefined)
    }

    pub fn define(&mut self, name: &[u8], value: &[u8]) {
        *self.slot(name) = self.first_place(value).map_or(Slot::Unknown, Slot::At);
    }

    /// `file:line:column` of the first place in `location`; failing that, its first name.
    pub fn describe(&mut self, location: &str) -> Option<String> {
        let place = self.first_place(location.as_bytes())?;
        let text = unescaped(&self.texts[place.text as usize]);
        Some(match place.position {
            Some((line, column)) => format!("{text}:{line}:{column}"),
            None => text,
        })
    }

    fn first_place(&mut self, location: &[u8]) -> Option<Place> {
        let mut text = Cursor::new(location);
        let (mut name, mut named_alias) = (None, None);
        while let Some(byte) = text.peek() {
            match byte {
                b'"' => {
                    let Some(string) = text.string() else { break };
                    if let Some(line) = text.need(b':').and_then(|()| text.number()) {
                        let column = text.need(b':').and_then(|()| text.number()).unwrap_or(0);
                        let position = Some((line, column));
                        return Some(Place { text: self.intern(string), position });
                    }
                    name = name.or(Some(string));
                }
                b'#' => {
                    text.advance();
                    match *self.slot(text.name()) {
                        Slot::At(place) if place.position.is_some() => return Some(place),
                        Slot::At(place) => named_alias = named_alias.or(Some(place)),
                        _ => {}
                    }
                }
                // The metadata of `fused<...>` is no place.
                b'<' if text.group().is_some() => {}
                _ => text.advance(),
            }
        }
        name.map(|name| Place { text: self.intern(name), position: None }).or(named_alias)
    }

    fn slot(&mut self, name: &[u8]) -> &mut Slot {
        let stem = name.trim_end_with(|letter| letter.is_ascii_digit());
        let digits = &name[stem.len()..];
        let (stem, number) = match Cursor::new(digits).number::<u32>() {
            Some(number) if digits[0] != b'0' => (stem, u64::from(number)),
            _ => (name, 0),
        };
        let key = (self.intern(stem), number / PAGE);
        &mut self.pages.entry(key).or_default()[(number % PAGE) as usize]
    }

    fn intern(&mut self, text: &[u8]) -> u32 {
        let known = self.texts.get_index_of(text);
        known.unwrap_or_else(|| self.texts.insert_full(text.into()).0) as u32
    }
}

/// MLIR doubles a backslash, and prints a quote or a byte outside ASCII as `\` and two hex digits.
pub(crate) fn unescaped(string: &[u8]) -> String {
    let (mut text, mut bytes) = (Cursor::new(string), Vec::new());
    loop {
        bytes.extend(text.take_while(|byte| byte != b'\\'));
        if !text.skip("\\") {
            return bytes.to_str_lossy().into_owned();
        }
        let digits = text.rest.get(..2).filter(|digits| digits.iter().all(u8::is_ascii_hexdigit));
        match digits.and_then(|digits| Cursor::new(digits).hex::<u8>()) {
            Some(byte) => {
                text.take(2);
                bytes.push(byte);
            }
            None if text.skip("\"") => bytes.push(b'"'),
            None => {
                text.skip("\\");
                bytes.push(b'\\');
            }
        }
    }
}
