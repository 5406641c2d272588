//! One large plain file, read by several threads that take turns to use what they read.

use std::fs::File;
use std::io::{self, Seek};
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};

use memchr::{memchr, memrchr};

use super::decode::{SNIFF_BYTES, Storage};
use super::lines::MAX_LINE_BYTES;
use super::{Input, Source, aligned};
use crate::error::{Error, Result};

/// Small enough to stay in a core's cache, and to hold no overlong line.
const SEGMENT_BYTES: usize = MAX_LINE_BYTES / 4;

/// A stretch of the file. Only `lines` can be understood without its neighbours.
pub(crate) struct Segment<'a> {
    index: u64,
    /// Up to and including the first newline.
    pub before: &'a [u8],
    pub lines: &'a [u8],
    /// What follows the last newline.
    pub after: &'a [u8],
    /// Why the segment is short, if reading it failed.
    failure: Option<io::Error>,
}

struct Turns<State> {
    /// The index of the segment whose turn it is.
    next: u64,
    /// Set by the first short segment or error. Later segments are dropped.
    ending: Option<Result<()>>,
    state: State,
}

pub(crate) struct Segments<'a, State> {
    input: &'a Input,
    source: &'a Source,
    file: File,
    claimed: AtomicU64,
    turns: Mutex<Turns<State>>,
    turn_over: Condvar,
}

impl<'a, State> Segments<'a, State> {
    /// None if `source` is small, or must be read in order: a pipe, compressed, or transcoded.
    pub fn open(input: &'a Input, source: &'a Source, state: State) -> Option<Self> {
        let metadata = source.metadata()?;
        if !metadata.is_file() || metadata.len() < 2 * SEGMENT_BYTES as u64 {
            return None;
        }
        let mut file = source.open().ok()?;
        let mut start = [0; SNIFF_BYTES];
        file.read_exact_at(&mut start, 0).ok()?;
        let is_unread = file.stream_position().ok()? == 0;
        (is_unread && Storage::of(&start) == Storage::Plain).then(|| Self {
            input,
            source,
            file,
            claimed: AtomicU64::new(0),
            turns: Mutex::new(Turns { next: 0, ending: None, state }),
            turn_over: Condvar::new(),
        })
    }

    /// Reads the next unclaimed segment. The caller must pass it to `in_turn`.
    pub fn claim<'b>(&self, buffer: &'b mut Vec<u8>) -> Segment<'b> {
        let index = self.claimed.fetch_add(1, Ordering::Relaxed);
        let buffer = aligned(buffer, SEGMENT_BYTES);
        let (mut filled, mut failure) = (0, None);
        while filled < SEGMENT_BYTES && failure.is_none() && self.input.signal().is_none() {
            let offset = index * SEGMENT_BYTES as u64 + filled as u64;
            match self.file.read_at(&mut buffer[filled..], offset) {
                Ok(0) => break,
                Ok(length) => filled += length,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => failure = Some(error),
            }
        }
        self.input.advance(filled);
        let text = &buffer[..filled];
        let (before, rest) = text.split_at(memchr(b'\n', text).map_or(filled, |at| at + 1));
        let (lines, after) = rest.split_at(memrchr(b'\n', rest).map_or(0, |at| at + 1));
        Segment { index, before, lines, after, failure }
    }

    /// Runs `apply` once every earlier segment has had its turn. False when the file is done.
    pub fn in_turn(
        &self,
        segment: Segment<'_>,
        apply: impl FnOnce(&mut State) -> Result<()>,
    ) -> bool {
        let turns = self.turns.lock().unwrap_or_else(PoisonError::into_inner);
        let mut turns = (self.turn_over.wait_while(turns, |turns| turns.next != segment.index))
            .unwrap_or_else(PoisonError::into_inner);
        turns.next += 1;
        self.turn_over.notify_all();
        if turns.ending.is_none() {
            let length = segment.before.len() + segment.lines.len() + segment.after.len();
            let admitted = self.input.memory.admit(length, self.source);
            turns.ending = match (admitted.and_then(|()| apply(&mut turns.state)), segment.failure)
            {
                (Err(error), _) => Some(Err(error)),
                (_, Some(error)) => Some(Err(Error::io(self.source, error))),
                _ => (length < SEGMENT_BYTES).then_some(Ok(())),
            };
        }
        turns.ending.is_none()
    }

    pub fn finish(self) -> Result<()> {
        self.turns.into_inner().unwrap_or_else(PoisonError::into_inner).ending.unwrap_or(Ok(()))
    }
}
