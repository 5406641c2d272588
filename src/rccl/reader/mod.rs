//! Reads one log into a summary. This is where the order of lines matters.

mod banners;
mod calls;
mod epilogue;
mod members;
#[cfg(test)]
mod properties;
mod recorder;
mod seams;
mod speakers;
mod warnings;

use super::digest::Inbox;
use super::parse::{Event, Level, Scanner};
use super::summary::Summary;
use crate::input::{Block, BlockEnd};
use recorder::Recorder;

/// A record, as the `events` table shows it.
pub(super) struct Heard<'a> {
    pub line: u64,
    /// None where the record has none, or where other text may be glued to it.
    pub host: Option<&'a str>,
    pub pid: Option<u32>,
    pub tid: Option<u32>,
    pub device: Option<u32>,
    pub level: Level,
    pub kind: &'static str,
    pub message: &'a [u8],
}

pub(super) type Listener<'a, 'b> = Option<&'a mut (dyn FnMut(Heard<'_>) + 'b)>;

/// What one input held.
pub(super) struct Contents {
    pub summary: Summary,
    pub digests: Inbox,
}

impl Contents {
    pub fn is_empty(&self) -> bool {
        !self.summary.has_records() && self.summary.facts.is_empty() && !self.digests.is_in_use()
    }

    /// What was never read must not count against a rank.
    pub fn mark_cut_short(&mut self) {
        self.summary.logs.iter_mut().for_each(|log| log.is_cut_short = true);
    }
}

pub(super) struct Reader {
    scanner: Scanner,
    recorder: Recorder,
}

impl Reader {
    pub fn new(file: String) -> Self {
        Self::with_scanner(file, Scanner::new())
    }

    pub fn with_scanner(file: String, scanner: Scanner) -> Self {
        Self { scanner, recorder: Recorder::new(file) }
    }

    pub fn feed(&mut self, block: Block<'_>, mut listener: Listener<'_, '_>) {
        let Self { scanner, recorder } = self;
        let first = recorder.log.lines + 1;
        let mut apply = |line, event| recorder.apply(first + line, &event, &mut listener);
        let newlines = scanner.scan(block, &mut apply);
        recorder.log.lines += newlines + u64::from(block.end == BlockEnd::Eof);
    }

    /// Takes whole lines that another thread has scanned. What was fed must end in a newline.
    pub fn feed_scanned(&mut self, events: &[(u64, Event<'_>)], newlines: u64) {
        let first = self.recorder.log.lines + 1;
        events.iter().for_each(|(line, event)| self.recorder.apply(first + line, event, &mut None));
        self.recorder.log.lines += newlines;
    }

    pub fn finish(self) -> Contents {
        self.recorder.finish()
    }
}
