//! Runs a child and passes its output on, so that the child cannot tell or come to harm.

mod channel;
mod family;
mod inherited;
mod pump;
mod run;
mod supervise;

use std::ffi::OsString;
use std::io;
use std::process::{Child, Command};

use crate::cli::{Ending, Report};
use crate::error::Error;
pub(crate) use channel::Buffering;
pub(crate) use pump::{Slot, Tap};
pub(crate) use run::{Run, Wrapping};
use supervise::Supervisor;
pub(crate) use supervise::Watcher;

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
    watcher: Option<&mut Watcher<'_, T>>,
) -> Result<Run<T>, Failure> {
    let ours = |error| Failure::Ours(Error::io("cannot set up the command", error));
    let channels = channel::connect(&mut command, wrapping.buffering).map_err(ours)?;
    let supervisor = Supervisor::start(channels, wrapping, new_tap).map_err(ours)?;
    let child = spawn(command)?;
    supervisor.wait(child, watcher).map_err(ours)
}

/// Consumes `command`: it holds the writing ends of the channels, so they would never end.
///
/// The child stays in our process group. In its own, it would be stopped for reading the terminal.
fn spawn(mut command: Command) -> Result<Child, Failure> {
    inherited::prepare_child(&mut command);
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
