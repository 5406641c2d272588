//! Messages on stderr, and how a tool ends.

use std::ffi::OsStr;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};
use crate::text::human;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// The exit code follows from what was reported.
    Done,
    /// The exit code of a child.
    Code(u8),
    /// Die of this signal, so that a shell loop around us stops too.
    Signal(i32),
}

/// Messages on stderr, and what they mean for the exit code. Threads may share one.
pub(crate) struct Report {
    tool: &'static str,
    had_error: AtomicBool,
    check_failed: AtomicBool,
}

impl Report {
    pub fn new(tool: &'static str) -> Self {
        Self { tool, had_error: false.into(), check_failed: false.into() }
    }

    pub fn has_failed_check(&self) -> bool {
        self.check_failed.load(Ordering::Relaxed)
    }

    /// Something that the user should know, and that leaves the answer right.
    pub fn note(&self, message: impl Display) {
        let message = message.to_string();
        // On a terminal, a progress bar may hold the line.
        let start = if io::stderr().is_terminal() { "\r\x1b[K" } else { "" };
        let line = format!("{start}{}: {}\n", self.tool, human::printable(message.as_bytes()));
        // With stderr gone there is nowhere left to complain.
        let _ = io::stderr().write_all(line.as_bytes());
    }

    /// An error after which the tool goes on, as grep does after an unreadable file.
    pub fn error(&self, error: &Error) {
        if !matches!(error, Error::ClosedPipe) {
            self.note(error);
            self.had_error.store(true, Ordering::Relaxed);
        }
    }

    /// Reports a command that did not start, and ends as a shell or `env` would.
    pub fn cannot_run(&self, program: &OsStr, error: io::Error) -> Ending {
        let code = if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 };
        self.note(Error::io(format_args!("cannot run {}", program.display()), error));
        Ending::Code(code)
    }

    /// How a filter ends once it has `answered`. A signal that cut its input short is passed on.
    pub fn ending(&self, signal: Option<i32>, answered: Result<()>) -> Ending {
        answered.unwrap_or_else(|error| self.error(&error));
        let Some(signal) = signal else { return Ending::Done };
        self.note("interrupted; the answer covers what had been read");
        Ending::Signal(signal)
    }

    pub fn had_error(&self) -> bool {
        self.had_error.load(Ordering::Relaxed)
    }

    /// Call it before writing output, so that a closed pipe cannot hide the failure.
    pub fn fail_check(&self) {
        self.check_failed.store(true, Ordering::Relaxed);
    }
}
