//! One large plain file, read by several threads that take turns to use what they read.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};

use memchr::{memchr, memrchr};

use super::block::{Block, BlockEnd};
use super::buffer::{MAX_LINE_BYTES, aligned};
use super::entry::Entry;
use super::lines::Lines;
use super::watch::Watch;
use crate::error::{Error, Result};

/// Small enough to stay in a core's cache, and to hold no overlong line.
const SEGMENT_BYTES: usize = MAX_LINE_BYTES / 4;

/// A stretch of the file.
pub(crate) struct Segment<'a> {
    index: u64,
    /// Up to and including the first newline.
    before: &'a [u8],
    lines: &'a [u8],
    /// What follows the last newline.
    after: &'a [u8],
    /// `lines`, cleaned, if they can probably be understood without their neighbours.
    pub block: Option<Block<'a>>,
    /// Why the segment is short, if reading it failed.
    failure: Option<io::Error>,
}

/// What comes next in the file.
pub(crate) enum Turn<'a> {
    Block(Block<'a>),
    /// The segment's own `block`, on which its thread has been able to work ahead.
    Prepared,
}

struct Turns<State> {
    lines: Lines,
    /// The index of the segment whose turn it is.
    next: u64,
    /// Set by the first short segment or error. Later segments are dropped.
    ending: Option<Result<()>>,
    state: State,
}

pub(crate) struct Segments<'a, State> {
    watch: &'a Watch,
    name: String,
    file: &'a File,
    claimed: AtomicU64,
    turns: Mutex<Turns<State>>,
    turn_over: Condvar,
}

impl<'a, State> Segments<'a, State> {
    /// None if `entry` is small, or must be read in order: a pipe, compressed, or transcoded.
    pub fn open(entry: &Entry<'a>, state: State) -> Option<Self> {
        let file = entry.file?;
        let lines = Lines::new(entry.subject, &entry.name);
        (file.metadata().ok()?.len() >= 2 * SEGMENT_BYTES as u64).then(|| Self {
            watch: entry.watch,
            name: entry.name.clone(),
            file,
            claimed: AtomicU64::new(0),
            turns: Mutex::new(Turns { lines, next: 0, ending: None, state }),
            turn_over: Condvar::new(),
        })
    }

    /// Reads the next unclaimed segment. The caller must pass it to `in_turn`.
    pub fn claim<'b>(&self, [buffer, scratch]: &'b mut [Vec<u8>; 2]) -> Segment<'b> {
        let index = self.claimed.fetch_add(1, Ordering::Relaxed);
        let buffer = aligned(buffer, SEGMENT_BYTES);
        let (mut filled, mut failure) = (0, None);
        while filled < SEGMENT_BYTES && failure.is_none() && self.watch.signal().is_none() {
            let offset = index * SEGMENT_BYTES as u64 + filled as u64;
            match self.file.read_at(&mut buffer[filled..], offset) {
                Ok(0) => break,
                Ok(length) => filled += length,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => failure = Some(error),
            }
        }
        self.watch.advance(filled);
        let text = &buffer[..filled];
        let (before, rest) = text.split_at(memchr(b'\n', text).map_or(filled, |at| at + 1));
        let (lines, after) = rest.split_at(memrchr(b'\n', rest).map_or(0, |at| at + 1));
        let block = Lines::plain(lines, scratch).map(|text| Block { text, end: BlockEnd::Newline });
        Segment { index, before, lines, after, block, failure }
    }

    /// Hands on the segment once every earlier one has had its turn. False when the file is done.
    pub fn in_turn(
        &self,
        segment: Segment<'_>,
        mut apply: impl FnMut(&mut State, Turn<'_>),
    ) -> bool {
        let turns = self.turns.lock().unwrap_or_else(PoisonError::into_inner);
        let mut turns = (self.turn_over.wait_while(turns, |turns| turns.next != segment.index))
            .unwrap_or_else(PoisonError::into_inner);
        turns.next += 1;
        self.turn_over.notify_all();
        if turns.ending.is_none() {
            let length = segment.before.len() + segment.lines.len() + segment.after.len();
            let admitted = self.watch.memory.admit(length, &self.name);
            turns.ending =
                match (admitted.and_then(|()| turns.take(&segment, &mut apply)), segment.failure) {
                    (Err(error), _) => Some(Err(error)),
                    (_, Some(error)) => Some(Err(Error::io(&self.name, error))),
                    _ => (length < SEGMENT_BYTES).then_some(Ok(())),
                };
        }
        turns.ending.is_none()
    }

    pub fn finish(self, mut apply: impl FnMut(&mut State, Block<'_>)) -> Result<()> {
        let Turns { mut lines, mut state, ending, .. } =
            self.turns.into_inner().unwrap_or_else(PoisonError::into_inner);
        ending.unwrap_or(Ok(())).and(lines.finish(&mut |block| {
            apply(&mut state, block);
            Ok(())
        }))
    }
}

impl<State> Turns<State> {
    fn take(
        &mut self,
        segment: &Segment<'_>,
        apply: &mut impl FnMut(&mut State, Turn<'_>),
    ) -> Result<()> {
        let Self { lines, state, .. } = self;
        let (before, own) = (segment.before, segment.lines);
        let mut feed = |lines: &mut Lines, state: &mut State, text: &[u8]| {
            lines.feed(text, &mut |block| {
                apply(state, Turn::Block(block));
                Ok(())
            })
        };
        if segment.index == 0 {
            // The first lines of a file decide together whether it is in reverse order.
            return feed(lines, state, &[before, own, segment.after].concat());
        }
        feed(lines, state, before)?;
        if segment.block.is_none() || !lines.is_idle() {
            return feed(lines, state, own).and_then(|()| feed(lines, state, segment.after));
        }
        apply(state, Turn::Prepared);
        // It has no newline, so it is only held.
        lines.feed(segment.after, &mut |_| Ok(()))?;
        Ok(())
    }
}
