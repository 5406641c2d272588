//! What every tool's command line shares: options, messages and exit codes.

#[cfg(test)]
mod manual;
mod options;

use std::ffi::OsStr;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::error::{Error, Result};
use crate::input::Input;
use crate::table::{Table, human};
pub(crate) use options::{OutputArgs, refuse_overwriting};

/// A tool's arguments, and what it does with them.
pub(crate) trait Tool: clap::Parser {
    const NAME: &'static str;
    /// Every table, in the order of `--list-tables`, the man page and `-t all`.
    const TABLES: &'static [&'static Table];
    /// The exit code for wrong usage, an I/O error or unusable input.
    const TROUBLE: u8 = 2;

    fn run(self, report: &Report) -> Result<Ending>;
}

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
    had_trouble: AtomicBool,
    check_failed: AtomicBool,
}

impl Report {
    pub fn new(tool: &'static str) -> Self {
        Self { tool, had_trouble: false.into(), check_failed: false.into() }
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
    pub fn trouble(&self, error: &Error) {
        if !matches!(error, Error::ClosedPipe) {
            self.note(error);
            self.had_trouble.store(true, Ordering::Relaxed);
        }
    }

    /// Reports a command that did not start, and ends as a shell or `env` would.
    pub fn cannot_run(&self, program: &OsStr, error: io::Error) -> Ending {
        let code = if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 };
        self.note(Error::io(format_args!("cannot run {}", program.display()), error));
        Ending::Code(code)
    }

    /// How a filter ends once it has `answered`. A signal that cut its input short is passed on.
    pub fn ending(&self, input: &Input, answered: Result<()>) -> Ending {
        answered.unwrap_or_else(|error| self.trouble(&error));
        let Some(signal) = input.signal() else { return Ending::Done };
        self.note("interrupted; the answer covers what had been read");
        Ending::Signal(signal)
    }

    pub fn had_trouble(&self) -> bool {
        self.had_trouble.load(Ordering::Relaxed)
    }

    /// Call it before writing output, so that a closed pipe cannot hide the failure.
    pub fn fail_check(&self) {
        self.check_failed.store(true, Ordering::Relaxed);
    }
}

/// Runs a tool. This is the only place where a result becomes an exit code.
pub(crate) fn main<T: Tool>() -> ExitCode {
    let report = Report::new(T::NAME);
    let result = match T::try_parse() {
        Ok(tool) => tool.run(&report),
        Err(message) if message.use_stderr() => {
            let _ = message.print();
            Ok(Ending::Code(T::TROUBLE))
        }
        Err(help) => help
            .print()
            .map(|()| Ending::Done)
            .map_err(|error| Error::io("(standard output)", error)),
    };
    let ending = result.unwrap_or_else(|error| {
        report.trouble(&error);
        Ending::Done
    });
    ExitCode::from(match ending {
        Ending::Code(code) => code,
        Ending::Signal(signal) => {
            // The crash was a child's, and our core must not replace its own.
            let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            128_u8.wrapping_add(signal as u8)
        }
        Ending::Done if report.had_trouble() => T::TROUBLE,
        Ending::Done => u8::from(report.has_failed_check()),
    })
}
