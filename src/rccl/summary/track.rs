//! The order of collectives, stored once for all the ranks that agree on it.
//!
//! A track costs two or three bytes per collective. A rank is only a position on one.

use hashbrown::HashMap;

use super::packed::{read_change, read_number, write_change, write_number};
use super::{CallId, FileId};

/// Ranks that differ in more ways than this are counted but no longer compared.
const MAX_VARIANTS: u32 = 64;

#[derive(Clone, Default)]
pub(crate) struct Track {
    /// Stands for the communicator, as far as it was known while reading.
    pub key: u64,
    pub length: u64,
    /// Two LEB128 numbers per step: the call, and the zigzagged change in line.
    pub steps: Vec<u8>,
    /// Where the steps' file changes: the first step, and the file.
    pub files: Vec<(u64, FileId)>,
    /// The line of the last step.
    pub line: u64,
}

/// A collective, and the first place at which a rank on this track made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub call: CallId,
    pub file: FileId,
    pub line: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub track: u32,
    /// The steps that this rank has taken.
    pub length: u64,
    /// Where the next step is encoded. Only valid while recording.
    pub offset: usize,
}

impl Track {
    pub fn new(key: u64) -> Self {
        Self { key, ..Self::default() }
    }

    pub fn push(&mut self, step: Step) {
        if self.files.last().is_none_or(|&(_, file)| file != step.file) {
            self.files.push((self.length, step.file));
        }
        write_number(&mut self.steps, u64::from(step.call));
        write_change(&mut self.steps, self.line, step.line);
        self.length += 1;
        self.line = step.line;
    }

    pub fn steps(&self) -> impl Iterator<Item = Step> {
        let (mut offset, mut line, mut file) = (0, 0_u64, 0);
        let mut files = self.files.iter().peekable();
        (0..self.length).map_while(move |index| {
            if let Some(&(_, next)) = files.next_if(|&&(start, _)| start == index) {
                file = next;
            }
            let call = read_number(&self.steps, &mut offset)?.try_into().ok()?;
            line = read_change(&self.steps, &mut offset, line)?;
            Some(Step { call, file, line })
        })
    }
}

/// The tracks of the one log that is being read.
#[derive(Clone, Default)]
pub(crate) struct Recording {
    pub tracks: Vec<Track>,
    /// For each key: its first track, and how many it has.
    roots: HashMap<u64, (u32, u32)>,
    /// The track to follow from (track, step) for a call other than the one recorded there.
    forks: HashMap<(u32, u64, CallId), u32>,
}

impl Recording {
    pub fn start(&mut self, key: u64) -> Position {
        let (track, _) = *self.roots.entry(key).or_insert_with(|| {
            self.tracks.push(Track::new(key));
            (self.tracks.len() as u32 - 1, 1)
        });
        Position { track, length: 0, offset: 0 }
    }

    /// Moves a rank on by one collective. False if there is no room to record it.
    #[inline]
    pub fn advance(&mut self, position: &mut Position, call: CallId, line: u64) -> bool {
        let track = &mut self.tracks[position.track as usize];
        let mut offset = position.offset;
        match read_number(&track.steps, &mut offset) {
            Some(recorded) if recorded == u64::from(call) => {
                read_number(&track.steps, &mut offset);
            }
            Some(_) => return self.fork(position, call, line),
            None => {
                track.push(Step { call, file: 0, line });
                offset = track.steps.len();
            }
        }
        position.length += 1;
        position.offset = offset;
        true
    }

    /// A fork starts as a copy of the steps so far, so offsets carry over to it.
    #[cold]
    fn fork(&mut self, position: &mut Position, call: CallId, line: u64) -> bool {
        let turning = (position.track, position.length, call);
        if !self.forks.contains_key(&turning) {
            let trunk = &self.tracks[position.track as usize];
            match self.roots.get_mut(&trunk.key) {
                Some((_, variants)) if *variants < MAX_VARIANTS => *variants += 1,
                _ => return false,
            }
            let mut fork = Track::new(trunk.key);
            trunk.steps().take(position.length as usize).for_each(|step| fork.push(step));
            self.forks.insert(turning, self.tracks.len() as u32);
            self.tracks.push(fork);
        }
        position.track = self.forks[&turning];
        self.advance(position, call, line)
    }
}
