//! Gathers JSON and XML from among a host's lines, and has each read once it is whole.

use bstr::ByteSlice;

use super::fault::{COPY_AGAIN, Fault};
use super::listing::Listing;
use super::{json, xml};
use crate::topo::topology::Topology;

/// The JSON of 64 GPUs or partitions takes one. Once parsed, it takes twenty times its size.
const MAX_MEBIBYTES: usize = 16;

/// Whether a document may start with this trimmed line.
pub(super) fn starts(text: &[u8]) -> bool {
    starts_json(text) || starts_xml(text)
}

fn starts_json(text: &[u8]) -> bool {
    let after = |at: usize| text[at..].trim_ascii_start();
    match text.first() {
        Some(b'[') => matches!(after(1), [] | [b'{', ..]),
        Some(b'{') => matches!(after(1), [] | [b'"', ..]),
        _ => false,
    }
}

fn starts_xml(text: &[u8]) -> bool {
    let is_root = |text: &[u8]| text.starts_with(b"<system ") || text.starts_with(b"<system>");
    is_root(text) || text.starts_with(b"<?xml") && text.contains_str("<system")
}

pub(super) struct Document {
    line: u64,
    text: Vec<u8>,
    is_xml: bool,
    /// The open brackets of JSON.
    depth: usize,
    is_whole: bool,
}

impl Document {
    pub fn new(line: u64, first: &[u8]) -> Self {
        Self { line, text: Vec::new(), is_xml: starts_xml(first), depth: 0, is_whole: false }
    }

    /// Whether this trimmed line cannot be part of it.
    pub fn is_ended_by(&self, text: &[u8]) -> bool {
        if self.is_xml {
            starts_xml(text)
        } else {
            !text.first().is_some_and(|first| b"\"{}[],".contains(first))
        }
    }

    fn is_too_long(&self) -> bool {
        self.text.len() > MAX_MEBIBYTES << 20
    }

    /// Returns whether it is whole.
    pub fn push(&mut self, text: &[u8]) -> bool {
        if !self.is_too_long() {
            self.text.extend_from_slice(text);
            self.text.push(b'\n');
        }
        if self.is_xml {
            self.is_whole = text.contains_str("</system>");
        } else {
            // No string in a topology holds a bracket.
            let count = |set: &[u8]| text.iter().filter(|byte| set.contains(byte)).count();
            self.depth = (self.depth + count(b"[{")).saturating_sub(count(b"]}"));
            self.is_whole = self.depth == 0;
        }
        self.is_whole
    }

    /// One result for each host in it, and none if it is about something else.
    pub fn read(self, listing: &mut Listing) -> Vec<Result<Topology, Fault>> {
        let (name, may_be_ours) = if self.is_xml {
            ("XML", xml::may_be_ours(&self.text))
        } else {
            ("JSON", json::may_be_ours(&self.text))
        };
        if !may_be_ours {
            return Vec::new();
        }
        let hosts = match (self.is_whole, self.is_xml) {
            _ if self.is_too_long() => {
                Err(format!("the {name} is over {MAX_MEBIBYTES} MiB, which is the limit"))
            }
            (false, _) => Err(format!("the {name} is cut short; {COPY_AGAIN}")),
            (true, true) => xml::read(&self.text),
            (true, false) => json::read(&self.text, listing).map(Vec::from_iter),
        };
        match hosts {
            Ok(hosts) => hosts.into_iter().map(Ok).collect(),
            Err(problem) => vec![Err(Fault::at(self.line, problem))],
        }
    }
}
