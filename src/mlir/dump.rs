//! One print of the IR, and what is kept of it.

use std::rc::Rc;

use super::scan::Header;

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
    pub file: Rc<str>,
    pub number: Option<u64>,
    pub header: Option<Header>,
    pub line: u64,
    /// The name of its first op, or that op's own name if it has none.
    pub symbol: Option<Rc<str>>,
    pub is_module: bool,
    /// Each op that occurs, and how often.
    pub counts: Vec<(usize, u64)>,
    pub size: Size,
    pub is_complete: bool,
    pub change: Change,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Change {
    /// The ops, slices and depth, less those of the same symbol's previous dump.
    pub since_previous: [Option<i64>; 3],
    /// The ops added since this code was last seen in a dump of any symbol.
    pub growth: Option<i64>,
    pub made_by: Option<String>,
}
