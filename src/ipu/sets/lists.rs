//! Allow, deny and ignore lists: one pattern on each line.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::PathBuf;

use aho_corasick::AhoCorasick;
use bstr::ByteSlice;
use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexMap;

use super::glob::{self, Glob};
use crate::error::{Error, Result};
use crate::input::{BlockEnd, Input, Source, Subject, whole};
use crate::text::Cursor;

pub(super) struct Entry {
    /// As typed.
    pub text: Vec<u8>,
    pub file: String,
    pub line: u64,
}

pub(super) struct List {
    pub entries: Vec<Entry>,
    globs: Vec<Glob>,
    /// Finds the rarest literal of each entry, so that a name meets only entries that may match.
    literals: AhoCorasick,
    by_literal: Vec<Vec<usize>>,
}

impl List {
    pub fn new(entries: Vec<Entry>, is_substring: bool) -> Result<Self> {
        let globs: Vec<Glob> =
            entries.iter().map(|entry| Glob::new(&entry.text, is_substring)).collect();
        let mut by_literal: IndexMap<&[u8], Vec<usize>, DefaultHashBuilder> = IndexMap::default();
        let mut users: HashMap<&[u8], usize> = HashMap::new();
        globs
            .iter()
            .flat_map(Glob::literals)
            .for_each(|literal| *users.entry(literal).or_default() += 1);
        for (index, glob) in globs.iter().enumerate() {
            let rarest =
                glob.literals().min_by_key(|literal| (users[literal], Reverse(literal.len())));
            by_literal.entry(rarest.unwrap_or_default()).or_default().push(index);
        }
        drop(users);
        let literals = AhoCorasick::new(by_literal.keys())
            .map_err(|error| Error::usage(format_args!("a list is too large: {error}")))?;
        Ok(Self { entries, literals, by_literal: by_literal.into_values().collect(), globs })
    }

    /// The entries that may match `name`, in their order.
    pub fn candidates(&self, name: &[u8], candidates: &mut Vec<usize>) {
        candidates.clear();
        candidates.extend(
            self.literals
                .find_overlapping_iter(name)
                .flat_map(|found| &self.by_literal[found.pattern().as_usize()]),
        );
        candidates.sort_unstable();
        candidates.dedup();
    }

    pub fn matches(&self, entry: usize, name: &[u8]) -> bool {
        self.globs[entry].matches(name)
    }

    pub fn first_match(&self, name: &[u8]) -> Option<&Entry> {
        let mut candidates = Vec::new();
        if !self.entries.is_empty() {
            self.candidates(name, &mut candidates);
        }
        candidates
            .into_iter()
            .find(|&entry| self.matches(entry, name))
            .map(|entry| &self.entries[entry])
    }
}

/// A blank line is no entry: as a pattern it would admit everything.
pub(super) fn read(paths: &[PathBuf]) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for source in paths.iter().map(|path| Source::new(path)) {
        let (mut line, mut bytes) = (0, 0);
        Input::read_lines(&source, &Subject::TEXT, |block| {
            bytes += block.text.len();
            whole::check_size(bytes, &source)?;
            for text in block.text.lines() {
                line += 1;
                if block.end == BlockEnd::Split || text.contains(&0) {
                    let problem = "this is no list of names; give one pattern on each line";
                    return Err(Error::unusable(format_args!("{source}:{line}"), problem));
                }
                // Lists that were joined with cat have a byte order mark in the middle.
                let text = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text);
                if !text.trim_ascii().is_empty() {
                    entries.push(Entry { text: text.to_vec(), file: source.label(), line });
                }
            }
            Ok(())
        })?;
    }
    Ok(entries)
}

/// A list that admits these `names`.
pub(super) fn write<'a>(names: impl Iterator<Item = &'a [u8]>, masks_numbers: bool) -> Vec<u8> {
    let entry = |name: &[u8]| {
        let mut at = Cursor::new(name);
        let is_numbered =
            !at.take_while(|byte| byte.is_ascii_digit()).is_empty() && at.rest.starts_with(b"/");
        if masks_numbers && is_numbered {
            [b"[0-9]*", &glob::escape(at.rest)[..], b"\n"].concat()
        } else {
            [&glob::escape(name)[..], b"\n"].concat()
        }
    };
    names.map(entry).collect::<BTreeSet<_>>().into_iter().flatten().collect()
}
