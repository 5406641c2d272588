//! A config's bytes as text.

use super::lines::{Config, Rules};
use super::parse;
use crate::error::Result;
use crate::input::Source;
use crate::ort::dialect::Dialect;
use crate::ort::text;

/// A config's text, not yet parsed.
pub(in crate::ort) struct ConfigFile {
    pub source: Source,
    text: String,
    /// Each line whose bytes upstream cannot read, and what is wrong with them.
    pub encoding_faults: Vec<(usize, &'static str)>,
    /// Whether the text is ours, so that its line numbers mean nothing to the user.
    pub is_derived: bool,
}

impl ConfigFile {
    /// The text that we wrote for the models in `source`.
    pub fn derived(source: Source, text: String) -> Self {
        Self { source, text, encoding_faults: Vec::new(), is_derived: true }
    }

    pub fn new(source: Source, stored: &[u8], decoded: &[u8]) -> Self {
        let mut encoding_faults = Vec::new();
        if decoded != stored {
            let fault = match stored[..] {
                [0xEF, ..] => "a byte order mark (BOM)",
                [0xFF | 0xFE | 0, ..] | [_, 0, ..] => "UTF-16 text",
                _ => "compressed data",
            };
            encoding_faults.push((1, fault));
        }
        let text = text::unix_newlines(String::from_utf8_lossy(decoded).into_owned());
        for (content, line) in text.split('\n').zip(1..) {
            if content.contains('\x1b') {
                encoding_faults.push((line, "colour codes"));
            }
            // Joining files with `cat` leaves their marks inside.
            if content.starts_with('\u{FEFF}') {
                encoding_faults.push((line, "a byte order mark (BOM)"));
            }
            if content.contains('\u{FFFD}') && str::from_utf8(decoded).is_err() {
                encoding_faults.push((line, "bytes that are not UTF-8"));
            }
        }
        Self { source, text: text::tidy(text.as_bytes()), encoding_faults, is_derived: false }
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// Without `reads_types` the type information is passed over unchecked.
    pub fn parse(&self, dialect: &Dialect, rules: Rules, reads_types: bool) -> Result<Config> {
        parse::Parser { source: &self.source, dialect, rules, reads_types }.parse(&self.text)
    }
}
