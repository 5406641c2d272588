//! Everything that can stop a tool or spoil its answer.

use std::fmt::Display;
use std::io;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Messages read `what is wrong; what to do`.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("{name}: {}", describe(.source))]
    Io { name: String, source: io::Error },
    /// `place` is `file` or `file:line`.
    #[error("{place}: {problem}")]
    Unusable { place: String, problem: String },
    /// The reader of our output has left, which is no fault.
    #[error("the output was closed")]
    ClosedPipe,
}

impl Error {
    pub fn usage(problem: impl Display) -> Self {
        Self::Usage(problem.to_string())
    }

    pub fn io(name: impl Display, source: io::Error) -> Self {
        match source.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Io { name: name.to_string(), source },
        }
    }

    pub fn unusable(place: impl Display, problem: impl Display) -> Self {
        Self::Unusable { place: place.to_string(), problem: problem.to_string() }
    }
}

/// The system's wording, without Rust's `(os error 2)`.
pub(crate) fn describe(error: &io::Error) -> String {
    let mut text = error.to_string();
    text.truncate(text.find(" (os error ").unwrap_or(text.len()));
    text
}
