//! Text as Python reads it, since the output must equal that of a Python script.

use memchr::{memchr, memchr_iter};

use crate::error::{Error, Result};
use crate::input::{self, Source, whole};

/// A source file for the reducer. Plain UTF-8 keeps every byte, even a byte order mark.
pub(super) fn read_exact(source: &Source) -> Result<String> {
    let stored = match String::from_utf8(whole::stored(source)?) {
        Ok(text) if memchr(0, text.as_bytes()).is_none() => return Ok(unix_newlines(text)),
        Ok(text) => text.into_bytes(),
        Err(error) => error.into_bytes(),
    };
    strict(whole::decoded(&stored, source)?, source).map(unix_newlines)
}

pub(super) fn strict(bytes: Vec<u8>, source: &Source) -> Result<String> {
    String::from_utf8(bytes).map_err(|error| {
        let line = 1 + newlines(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        let problem = "this line is not valid UTF-8; save the file as UTF-8";
        Error::unusable(format_args!("{source}:{line}"), problem)
    })
}

/// Text without whatever an editor or a terminal added.
pub(super) fn tidy(bytes: &[u8]) -> String {
    unix_newlines(String::from_utf8_lossy(input::clean(bytes, &mut Vec::new())).into_owned())
}

pub(super) fn unix_newlines(text: String) -> String {
    match memchr(b'\r', text.as_bytes()) {
        None => text,
        Some(_) => text.replace("\r\n", "\n").replace('\r', "\n"),
    }
}

pub(super) fn newlines(bytes: &[u8]) -> usize {
    memchr_iter(b'\n', bytes).count()
}

pub(super) fn line_start(text: &str, at: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |newline| newline + 1)
}

/// The offset just past the newline of the line that holds `at`.
pub(super) fn line_end(text: &str, at: usize) -> usize {
    memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |newline| at + newline + 1)
}

/// Line numbers for offsets that never go back.
#[derive(Default)]
pub(super) struct LineCounter {
    offset: usize,
    newlines: usize,
}

impl LineCounter {
    pub fn line_at(&mut self, text: &str, offset: usize) -> usize {
        self.newlines += newlines(&text.as_bytes()[self.offset..offset]);
        self.offset = offset;
        self.newlines + 1
    }
}

pub(super) fn is_space(character: char) -> bool {
    character.is_whitespace() || ('\x1c'..='\x1f').contains(&character)
}

/// Python's `str.strip`.
pub(super) fn strip(text: &str) -> &str {
    let text = text.trim_ascii();
    match text.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] => text,
        _ => text.trim_matches(is_space),
    }
}

/// A macro's arguments, stripped. They are too short for `str::split` to pay.
pub(super) fn split_arguments(text: &str) -> Vec<&str> {
    let (mut arguments, mut start) = (Vec::with_capacity(8), 0);
    for comma in memchr_iter(b',', text.as_bytes()).chain([text.len()]) {
        arguments.push(strip(&text[start..comma]));
        start = comma + 1;
    }
    arguments
}

/// Python's `int`: ` +13`, `013` and `1_3` all pass. Huge values saturate.
pub(super) fn integer(text: &str) -> Option<i64> {
    if let Ok(plain) = text.parse() {
        return Some(plain);
    }
    let text = text.trim();
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    let mut value: i64 = 0;
    for group in digits.split('_') {
        if group.is_empty() {
            return None;
        }
        for character in group.chars() {
            value = value.saturating_mul(10).saturating_add(character.to_digit(10)?.into());
        }
    }
    Some(if text.starts_with('-') { -value } else { value })
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The identifier or number at the start of `text`, which may be empty, and the rest.
pub(super) fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !is_word_byte(byte)).unwrap_or(text.len()))
}
