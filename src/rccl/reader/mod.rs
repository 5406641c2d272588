//! Reads one log into a summary. This is where the order of lines matters.

mod attention;
mod banners;
mod calls;
mod contents;
mod document;
mod echo;
mod epilogue;
mod incidents;
mod ledger;
mod members;
mod memo;
mod messages;
mod outlines;
#[cfg(test)]
mod properties;
mod recorder;
mod reruns;
mod seams;
mod state;
mod traceback;
mod warnings;
mod writers;

use super::parse::{Event, Scanner};
use crate::input::{Block, BlockEnd};
pub(super) use contents::{Contents, EventRow, Listener};
pub(super) use document::{read_document, starts_document};
pub(super) use echo::is_own_row;
use state::Recorder;

pub(super) struct Reader {
    scanner: Scanner,
    recorder: Recorder,
}

impl Reader {
    pub fn new(file: String) -> Self {
        Self { scanner: Scanner::new(), recorder: Recorder::new(file) }
    }

    #[cfg(test)]
    fn without_fast_paths(mut self) -> Self {
        (self.scanner, self.recorder.memos.are_off) = (Scanner::without_fast_paths(), true);
        self.recorder.incidents.are_short_cuts_off = true;
        self
    }

    pub fn feed(&mut self, block: Block<'_>, mut listener: Listener<'_, '_>) {
        let Self { scanner, recorder } = self;
        let first = recorder.log.lines + 1;
        let mut apply =
            |line, event: &Event<'_>| recorder.apply(first + line, event, &mut listener);
        let newlines = scanner.scan(block, &mut apply);
        recorder.log.lines += newlines + u64::from(block.end == BlockEnd::Eof);
    }

    /// Takes whole lines that another thread has scanned. What was fed must end in a newline.
    pub fn feed_scanned(&mut self, events: &[(u64, Event<'_>)], newlines: u64) {
        let first = self.recorder.log.lines + 1;
        events.iter().for_each(|(line, event)| self.recorder.apply(first + line, event, &mut None));
        self.recorder.log.lines += newlines;
    }

    /// What the log has held so far.
    pub fn so_far(&self) -> Contents {
        self.recorder.clone().finish()
    }

    /// How many calls have been read, and a number that changes with each row of a test.
    pub fn work_done(&self) -> (u64, usize) {
        (self.recorder.call_records, self.recorder.tests.measures())
    }

    pub fn finish(self) -> Contents {
        self.recorder.finish()
    }
}
