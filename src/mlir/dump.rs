//! One print of the IR, and what is kept of it.

use std::fmt;
use std::sync::Arc;

use super::dialects::OpId;
use super::scan::Header;

/// A function or a module, from dump to dump.
pub(super) type CodeId = usize;

/// Something wrong with the text, at its first line.
pub(super) struct Warning {
    pub line: u64,
    pub message: String,
    pub times: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Size {
    pub ops: u64,
    pub slices: u64,
    pub depth: u64,
    pub fragments: u64,
}

/// A pass's dump, one of the inputs that `// -----` separates, or a whole file.
#[derive(Default)]
pub(super) struct Dump {
    pub file: Arc<str>,
    pub number: Option<u64>,
    pub header: Option<Header>,
    pub line: u64,
    /// The name of its first op, or that op's own name if it has none.
    pub symbol: Option<Arc<str>>,
    pub is_anonymous: bool,
    pub is_module: bool,
    /// Each op that occurs, and how often.
    pub counts: Vec<(OpId, u64)>,
    /// The same for the ops that stand behind `torch.operator`.
    pub operators: Vec<(OpId, u64)>,
    pub size: Size,
    pub is_complete: bool,
    /// The largest first. There may have been more than are kept.
    pub repeats: Vec<Repeat>,
    pub sources: Vec<SourceCount>,
    pub repeats_found: usize,
    pub sources_found: usize,
    /// Each after those within it, so its own is last. They go once the change is known.
    pub symbols: Vec<Symbol>,
    pub code: Option<CodeId>,
    pub change: Change,
}

/// An op of a pass's dump that a pass may run on.
pub(super) struct Symbol {
    /// The op's own name if it has no other.
    pub name: Arc<str>,
    pub family: usize,
    pub is_module: bool,
    /// The regions around it.
    pub depth: usize,
    /// The dump's symbols from this one up to itself are within it.
    pub first_within: usize,
    pub counts: Vec<(OpId, i64)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Change {
    /// The ops, slices and depth, less those of the same symbol's previous dump.
    pub since_previous: [Option<i64>; 3],
    /// The ops added since this code was last seen in a dump of any symbol.
    pub growth: Option<i64>,
    pub made_by: Option<Arc<str>>,
    /// The pass that would be `made_by`, if it did more than run others.
    pub wrapper: Option<Arc<str>>,
    /// The ops that grew most in number.
    pub added: Box<[(OpId, i64)]>,
    pub lost_calls: bool,
    /// Whether something within it was dumped since it was.
    pub follows_inner: bool,
}

/// A block of ops that stands several times in a row.
#[derive(Default)]
pub(super) struct Repeat {
    pub trips: u64,
    /// The written ops of one trip.
    pub ops: u64,
    pub first_line: u64,
    pub last_line: u64,
    pub function: Option<Arc<str>>,
    pub first_op: OpId,
    pub location: Option<SourceLine>,
}

impl Repeat {
    pub fn total_ops(&self) -> u64 {
        self.trips * self.ops
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SourceLine {
    pub file: Arc<str>,
    pub number: u32,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.number)
    }
}

pub(super) struct SourceCount {
    pub line: SourceLine,
    /// The ops made at the line, and those made at it or in what it calls.
    pub ops: u64,
    pub through: u64,
}
