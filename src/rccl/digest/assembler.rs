//! Collects the lines of the digests in one input, however a launcher has mixed them.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::line::{
    BODY_BYTES, CHECKSUM_BYTES, Line, MARKER, VERSION, checksum_at_end, is_body_byte,
};
use super::payload::decode;
use crate::rccl::summary::{Map, Summary};
use crate::text::Cursor;

/// A launcher has at most one cut line open for each rank.
const MAX_HALVES: usize = 1 << 14;

#[derive(Clone, Default)]
pub(crate) struct Assembler {
    digests: Map<u64, Parts>,
    /// The starts of lines that were cut, each with its line number, until the rest turns up.
    halves: Vec<(u64, Vec<u8>)>,
    /// The first line whose fields could not be read.
    first_damaged: Option<u64>,
    /// The first line with a format version that we do not know, and that version.
    unknown_version: Option<(u64, u32)>,
    is_in_use: bool,
}

#[derive(Clone)]
struct Parts {
    first_line: u64,
    /// The first line whose checksum is cut or wrong.
    first_unchecked: Option<u64>,
    total: u32,
    payloads: BTreeMap<u32, Vec<u8>>,
    lines: u64,
}

/// A digest that was found in the input, or the remains of one.
pub(crate) struct FoundDigest {
    pub line: u64,
    /// `digest 0123456789abcdef`.
    pub name: String,
    pub copies: u64,
    /// Or what is wrong with it, as a sentence without its subject.
    pub summary: Result<Summary, String>,
}

impl Assembler {
    /// Whether a digest line has been seen. From then on, any text may be half of one.
    pub fn is_in_use(&self) -> bool {
        self.is_in_use
    }

    pub fn take_line(&mut self, number: u64, text: &[u8]) {
        self.is_in_use = true;
        let text = text.trim_ascii_end();
        let rest = self.take_ending(number, text).unwrap_or(text);
        for piece in rest.split_str(MARKER).skip(1) {
            let mut at = Cursor::new(piece);
            match at.number::<u32>().filter(|_| at.skip(" ")) {
                Some(1..=VERSION) => self.take_start(number, at.take_while(is_body_byte)),
                Some(version) => _ = self.unknown_version.get_or_insert((number, version)),
                None => {}
            }
        }
    }

    /// Takes the body that `text` ends with, or ends. Returns what stands before.
    ///
    /// An ending with only part of a checksum could belong to any line, so it is never taken:
    /// its own line does without it, and the line that it is glued to is tried without it.
    fn take_ending<'a>(&mut self, number: u64, text: &'a [u8]) -> Option<&'a [u8]> {
        checksum_at_end(text)?;
        let split = |length: usize| Some(text.split_at(text.len().checked_sub(length)?));
        let is_ours = |before: &[u8]| {
            let version = before
                .rsplit_once_str(MARKER)
                .and_then(|(_, rest)| Cursor::new(rest).number::<u32>());
            version.is_none_or(|version| (1..=VERSION).contains(&version))
        };
        if let Some((before, body)) = split(BODY_BYTES)
            && let Some(line) = Line::parse(body).filter(|_| is_ours(before))
        {
            self.accept(number, &line);
            return Some(before);
        }
        let (index, before, body) = (0..=CHECKSUM_BYTES).find_map(|glued| {
            self.halves.iter().enumerate().find_map(|(index, (_, start))| {
                let start = &start[..start.len().checked_sub(glued)?];
                let (before, end) = split(BODY_BYTES - start.len())?;
                let body = [start, end].concat();
                Line::parse(&body).is_some().then_some((index, before, body))
            })
        })?;
        let (number, _) = self.halves.remove(index);
        self.accept(number, &Line::parse(&body)?);
        Some(before)
    }

    fn take_start(&mut self, number: u64, start: &[u8]) {
        if let Some(line) = start.get(..BODY_BYTES).and_then(Line::parse) {
            self.accept(number, &line);
        } else if let Some(line) = Line::unchecked(start) {
            // The digest's id still vouches for the payload.
            self.accept(number, &line).first_unchecked.get_or_insert(number);
        } else if start.len() < BODY_BYTES && self.halves.len() < MAX_HALVES {
            self.halves.extend((!start.is_empty()).then(|| (number, start.to_vec())));
        } else {
            self.first_damaged.get_or_insert(number);
        }
    }

    fn accept(&mut self, first_line: u64, line: &Line<'_>) -> &mut Parts {
        let parts = self.digests.entry(line.id).or_insert(Parts {
            first_line,
            first_unchecked: None,
            total: line.total,
            payloads: BTreeMap::new(),
            lines: 0,
        });
        parts.payloads.entry(line.number).or_insert_with(|| line.payload.to_vec());
        parts.lines += 1;
        parts
    }

    /// Each digest is unpacked only when its turn comes.
    pub fn deliveries(self) -> impl Iterator<Item = FoundDigest> {
        let fault = |line, problem| FoundDigest {
            line,
            name: "a digest".to_owned(),
            copies: 1,
            summary: Err(problem),
        };
        let unknown_version = self.unknown_version.map(|(line, version)| {
            let cure = if version > VERSION {
                "use a newer rcclsum"
            } else {
                "no release wrote that, so make it again"
            };
            fault(
                line,
                format!(
                    "has format version {version}, and this rcclsum reads up to {VERSION}; {cure}"
                ),
            )
        });
        // A shorter half may be nothing but the end of another line's checksum.
        let first_half = self.halves.iter().find(|(_, start)| start.len() > CHECKSUM_BYTES);
        let first_broken =
            self.first_damaged.into_iter().chain(first_half.map(|half| half.0)).min();
        let broken = first_broken
            .map(|line| fault(line, "has a line that is cut or damaged; make it again".to_owned()));
        unknown_version
            .into_iter()
            .chain(broken)
            .chain(self.digests.into_iter().map(|(id, parts)| parts.deliver(id)))
    }
}

impl Parts {
    fn deliver(self, id: u64) -> FoundDigest {
        let (found, total) = (self.payloads.len(), self.total);
        let summary = if found == total as usize {
            decode(id, &self.payloads.into_values().collect::<Vec<_>>().concat())
        } else {
            Err(format!(
                "is cut, with {found} of its {total} lines, and was left out; make it again"
            ))
        };
        let copies = self.lines.div_ceil(total.into());
        let line = self.first_unchecked.filter(|_| summary.is_err()).unwrap_or(self.first_line);
        FoundDigest { line, name: format!("digest {id:016x}"), copies, summary }
    }
}
