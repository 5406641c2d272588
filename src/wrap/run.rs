//! How a child is to be run, and how it has ended.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use super::channel::Buffering;
use crate::cli::{Ending, Report};
use crate::error::Error;

/// As `timeout` has it.
const TIMED_OUT: u8 = 124;

#[derive(Clone, Copy)]
pub(crate) struct Wrapping {
    pub buffering: Buffering,
    /// How long to wait for the end of the output after the child has ended.
    pub linger: Duration,
    /// Whether other processes may share our output, so that a write must end at a line end.
    pub keeps_lines_whole: bool,
}

/// A child that has ended.
pub(crate) struct Run<T> {
    pub pid: u32,
    /// One for each stream, less any that panicked.
    pub taps: Vec<T>,
    pub(super) status: ExitStatus,
    /// Why output could not be passed on.
    pub(super) write_errors: Vec<Error>,
    /// Whether we ended it, because its watcher said so.
    pub was_ended: bool,
    pub(super) was_held_open: bool,
    pub(super) has_lost_tap: bool,
}

impl<T> Run<T> {
    pub fn status(&self) -> ExitStatus {
        self.status
    }

    /// A child that failed decides. Otherwise lost output is our failure, and then comes the check.
    pub fn ending(self, report: &Report, has_failed_check: bool) -> Ending {
        if self.has_lost_tap {
            report.note(
                "an internal error stopped the summary; the command's output was still passed on",
            );
        }
        if self.was_held_open {
            report.note("the command has ended, but a process that it started still holds its output, and will fail if it writes; --linger waits longer");
        }
        self.write_errors.iter().for_each(|error| report.error(error));
        if has_failed_check {
            report.fail_check();
        }
        match (self.status.signal(), self.status.code()) {
            _ if self.was_ended => Ending::Code(TIMED_OUT),
            (Some(signal), _) => Ending::Signal(signal),
            (None, Some(code @ 1..)) => Ending::Code(code as u8),
            (None, _) => Ending::Done,
        }
    }
}
