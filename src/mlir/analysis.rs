//! What the reader tells each analysis of the IR's structure.

use std::rc::Rc;

use super::dialects::Role;
use super::summary::Summary;

/// An op, up to its end or its first region.
#[derive(Clone, Copy)]
pub(super) struct Op<'a> {
    pub role: Role,
    /// `%a, %b:2 =`, or nothing.
    pub results: &'a [u8],
    pub has_one_result: bool,
    /// What follows the name.
    pub body: &'a [u8],
    pub is_generic: bool,
    pub line: u64,
}

impl Op<'_> {
    /// Stands for text that opens a region, and is no op.
    pub fn unknown(line: u64) -> Self {
        let role = Role::Other;
        Self { role, results: b"", has_one_result: false, body: b"", is_generic: false, line }
    }
}

/// What is wrong with an op.
pub(super) enum Flaw {
    /// It is one that chains are made of, in a syntax that is not known.
    Unreadable,
    /// It defines a name that its region already has.
    Redefinition,
}

/// The end of an op with regions.
pub(super) struct End<'a> {
    pub results: &'a [u8],
    pub symbol: Option<&'a Rc<str>>,
    pub is_module: bool,
}

/// An op with regions is `open`, then for each region its ops and `leave_region`, then `close`.
pub(super) trait Analysis {
    /// An op without regions.
    fn op(&mut self, op: &Op<'_>) -> Result<(), Flaw>;
    /// Enters the op's first region.
    fn open(&mut self, op: &Op<'_>, is_symbol: bool, summary: &mut Summary);
    /// Enters a later region. `text` stands before it.
    fn next_region(&mut self, text: &[u8]);
    /// Ends a block, and starts one with the arguments in `text`.
    fn label(&mut self, text: &[u8]);
    /// After a stray brace, this comes outside any region.
    fn leave_region(&mut self);
    fn close(&mut self, end: &End<'_>, summary: &mut Summary);
    /// `name` starts with its `#` or `!`.
    fn alias(&mut self, name: &[u8], value: &[u8], summary: &mut Summary);
    /// Comes outside any region. The aliases so far stay defined.
    fn end_dump(&mut self, summary: &mut Summary);
    fn forget_aliases(&mut self);
}
