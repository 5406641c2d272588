//! What every tool's command line shares: options, messages and exit codes.

#[cfg(test)]
mod manual;
mod options;

use std::process::ExitCode;

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::error::{Error, Result};
pub(crate) use crate::report::{Ending, Report};
use crate::table::Table;
pub(crate) use options::{OutputArgs, refuse_overwriting};

/// A tool's arguments, and what it does with them.
pub(crate) trait Tool: clap::Parser {
    const NAME: &'static str;
    /// Every table, in the order of `--list-tables`, the man page and `-t all`.
    const TABLES: &'static [&'static Table];
    /// The exit code for wrong usage, an I/O error or unusable input.
    const TROUBLE: u8 = 2;

    /// For a tool whose code depends on its arguments, which may not parse.
    fn trouble_code() -> u8 {
        Self::TROUBLE
    }

    fn run(self, report: &Report) -> Result<Ending>;
}

/// Runs a tool. This is the only place where a result becomes an exit code.
pub(crate) fn main<T: Tool>() -> ExitCode {
    let report = Report::new(T::NAME);
    let result = match T::try_parse() {
        Ok(tool) => tool.run(&report),
        Err(message) if message.use_stderr() => {
            let _ = message.print();
            Ok(Ending::Code(T::trouble_code()))
        }
        Err(help) => help
            .print()
            .map(|()| Ending::Done)
            .map_err(|error| Error::io("(standard output)", error)),
    };
    let ending = result.unwrap_or_else(|error| {
        report.error(&error);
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
        Ending::Done if report.had_error() => T::trouble_code(),
        Ending::Done => u8::from(report.has_failed_check()),
    })
}
