//! Finds the places in one line where a record, a banner or a line of PyTorch's may begin.

use bstr::ByteSlice;
use smallvec::SmallVec;

use super::Level;
use crate::text::has;
use crate::text::lanes::{Lanes, for_each_place};

/// What a `CCL` in a line turned out to be part of.
pub(super) enum Marker {
    Record { level: Level, length: usize },
    Banner,
    Torch,
}

const LEVELS: [(&[u8], Level); 6] = [
    (b"NCCL INFO", Level::Info),
    (b"NCCL WARN", Level::Warn),
    (b"NCCL ATTN", Level::Attention),
    (b"NCCL TRACE", Level::Trace),
    (b"NCCL CALL", Level::Call),
    (b"NCCL ERROR", Level::Error),
];
pub(super) const DIGEST: &str = "CCL-DIGEST ";
/// RCCL 2.27 and later report HIP errors with no `NCCL` in the line.
const FATAL: &str = "[FATAL ERROR]:";
const HOLE: &str = "\0\0\0\0";

#[derive(Default)]
pub(super) struct Survey<'a> {
    /// Without its newline.
    pub line: &'a [u8],
    pub has_hole: bool,
    has_return_or_nul: bool,
    /// Where `CCL` stands.
    names: SmallVec<[usize; 4]>,
    fatal: Option<usize>,
}

impl<'a> Survey<'a> {
    pub fn of_first_line(text: &'a [u8]) -> Self {
        let line = &text[..text.find_byte(b'\n').unwrap_or(text.len())];
        let mut survey = Self { line, ..Self::default() };
        let are_starts = |lanes: Lanes, next: Lanes| {
            let is_pair = |[a, b]: [u8; 2]| lanes.are_any_of(&[a]) & next.are_any_of(&[b]);
            lanes.are_any_of(b"\r\0") | is_pair(*b"CC") | is_pair(*b"[F")
        };
        for_each_place(line, are_starts, |at| match &line[at..] {
            [b'C', b'C', b'L', ..] => survey.names.push(at),
            rest @ [b'\r' | 0, ..] => {
                survey.has_return_or_nul = true;
                survey.has_hole |= rest.starts_with_str(HOLE);
            }
            rest if rest.starts_with_str(FATAL) => _ = survey.fatal.get_or_insert(at),
            _ => {}
        });
        survey
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && !self.has_return_or_nul && self.fatal.is_none()
    }

    pub fn is_digest(&self) -> bool {
        self.names.iter().any(|&at| self.line[at..].starts_with_str(DIGEST))
    }

    /// Whether the `[dev]` of a record ends after `start`.
    pub fn has_record_after(&self, start: usize) -> bool {
        let heads = self.names.iter().filter_map(|&at| at.checked_sub("] N".len()));
        heads.filter(|&at| at > start).any(|at| self.line[at..].starts_with(b"] NCCL "))
    }

    /// Each with the place where it starts.
    pub fn markers(&self) -> impl Iterator<Item = (usize, Marker)> {
        let fatal = self.fatal.filter(|_| !has(self.line, "NCCL "));
        let fatal =
            fatal.map(|at| (at, Marker::Record { level: Level::Error, length: FATAL.len() }));
        fatal.into_iter().chain(self.names.iter().filter_map(|&hit| marker_at(self.line, hit)))
    }
}

/// `hit` is the place of a `CCL`.
pub(super) fn marker_at(line: &[u8], hit: usize) -> Option<(usize, Marker)> {
    let at = hit.checked_sub(1)?;
    let (before, word) = line.split_at(at);
    let level = LEVELS.iter().find(|(name, _)| word.starts_with(name));
    if let Some(&(name, level)) = level
        && word.get(name.len()).is_none_or(u8::is_ascii_whitespace)
    {
        Some((at, Marker::Record { level, length: name.len() }))
    } else if word.starts_with(b"NCCL version") || word.starts_with(b"RCCL version") {
        Some((at, Marker::Banner))
    } else {
        (before.ends_with(b"ProcessGroup") || before.ends_with(b"Work"))
            .then_some((at, Marker::Torch))
    }
}
