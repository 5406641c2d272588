//! Where evidence stands.

use std::cmp::Ordering;

use crate::rccl::summary::{Excerpt, FileId, Summary};
use crate::text::lists::natural_order;

/// A line of a log, or with line 0 a whole file. Places sort by file name, then line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place<'a> {
    pub file: &'a str,
    pub line: u64,
}

impl<'a> Place<'a> {
    pub fn new(summary: &'a Summary, file: FileId, line: u64) -> Self {
        Self { file: &summary.files[file as usize], line }
    }

    pub fn line_number(self) -> Option<u64> {
        Some(self.line).filter(|&line| line > 0)
    }

    pub fn in_log(summary: &'a Summary, log: &Excerpt<'_>, line: u64) -> Self {
        Self::new(summary, log.file, line)
    }
}

impl Ord for Place<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let files = if self.file == other.file {
            Ordering::Equal
        } else {
            natural_order(self.file, other.file)
        };
        files.then(self.line.cmp(&other.line))
    }
}

impl PartialOrd for Place<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl std::fmt::Display for Place<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.file {
            file if self.line == 0 => formatter.write_str(file),
            "-" => write!(formatter, "line {}", self.line),
            file => write!(formatter, "{file}:{}", self.line),
        }
    }
}
