//! What the scanner finds in a block of lines.

use super::Head;
use super::call::CallRecord;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Event<'a> {
    Record(Record<'a>),
    /// `NCCL version ...` or `RCCL version ...` with no head.
    Banner {
        line: &'a [u8],
        start: usize,
    },
    /// A line of PyTorch's about its process groups.
    Torch(&'a [u8]),
    /// A line of a digest.
    Digest(&'a [u8]),
    /// A run of NUL bytes, where a network file system has lost a page.
    Hole,
    /// A line with a word that may tell of trouble.
    Notable(&'a [u8]),
    /// One line, with at most a task's number on it.
    Blank(&'a [u8]),
    /// One or more lines of anything else.
    Text(&'a [u8]),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Record<'a> {
    /// What precedes the head on the line. Empty after a cut record.
    pub lead: &'a [u8],
    pub head: Head<'a>,
    /// Whether the host is known to have no other text glued to it.
    pub stands_alone: bool,
    pub level: Level,
    pub message: &'a [u8],
    pub ending: RecordEnd,
    /// The fields of a call in a usual layout. Any other is parsed as its message is.
    pub call: Option<CallRecord<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Info,
    /// Something to know about, which NCCL goes on from. From 2.32.
    Attention,
    Warn,
    Trace,
    Call,
    Error,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Info => "INFO",
            Self::Attention => "ATTN",
            Self::Warn => "WARN",
            Self::Trace => "TRACE",
            Self::Call => "CALL",
            Self::Error => "ERROR",
        }
    }

    pub fn is_problem(self) -> bool {
        matches!(self, Self::Warn | Self::Error)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecordEnd {
    Whole,
    /// Whole, and Ray has dropped lines like it.
    Folded,
    /// Other text took over before the newline.
    Cut,
    /// The input ended before the newline.
    Eof,
}
