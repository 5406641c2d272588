//! Runs a child and passes its output on, so that the child cannot tell or come to harm.

mod channel;
mod pump;
mod supervise;

use std::ffi::OsString;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use rustix::process::Signal;

use crate::cli::{Ending, Report};
use crate::error::Error;
pub(crate) use channel::Buffering;
pub(crate) use pump::Tap;
use supervise::Supervisor;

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
    status: ExitStatus,
    /// Why output could not be passed on.
    write_errors: Vec<Error>,
    was_held_open: bool,
    has_lost_tap: bool,
}

/// Why no child was started.
pub(crate) enum Failure {
    Ours(Error),
    Program { name: OsString, error: io::Error },
}

/// `new_tap` is given the name of a stream, on the thread that will use the tap.
pub(crate) fn run<T: Tap>(
    mut command: Command,
    wrapping: Wrapping,
    new_tap: impl Fn(&'static str) -> T + Send + Clone + 'static,
) -> Result<Run<T>, Failure> {
    let ours = |error| Failure::Ours(Error::io("cannot set up the command", error));
    let channels = channel::connect(&mut command, wrapping.buffering).map_err(ours)?;
    let supervisor = Supervisor::start(channels, wrapping, new_tap).map_err(ours)?;
    let child = spawn(command)?;
    supervisor.wait(child).map_err(ours)
}

/// Consumes `command`: it holds the writing ends of the channels, so they would never end.
///
/// The child stays in our process group. In its own, it would be stopped for reading the terminal.
fn spawn(mut command: Command) -> Result<Child, Failure> {
    #[cfg(target_os = "linux")]
    #[allow(unsafe_code, reason = "the only way to run code between fork and exec")]
    // SAFETY: the closure makes one system call, and touches no memory or lock.
    unsafe {
        // SIGKILL cannot be forwarded. TERM rather than KILL lets a launcher end its ranks.
        command.pre_exec(|| {
            let _ = rustix::process::set_parent_process_death_signal(Some(Signal::TERM));
            Ok(())
        });
    }
    command
        .spawn()
        .map_err(|error| Failure::Program { name: command.get_program().to_owned(), error })
}

impl Failure {
    pub fn report(self, report: &Report) -> Result<Ending, Error> {
        match self {
            Self::Ours(error) => Err(error),
            Self::Program { name, error } => Ok(report.cannot_run(&name, error)),
        }
    }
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
        self.write_errors.iter().for_each(|error| report.trouble(error));
        if has_failed_check {
            report.fail_check();
        }
        match (self.status.signal(), self.status.code()) {
            (Some(signal), _) => Ending::Signal(signal),
            (None, Some(code @ 1..)) => Ending::Code(code as u8),
            (None, _) => Ending::Done,
        }
    }
}
