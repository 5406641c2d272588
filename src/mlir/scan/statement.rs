//! What the scanner hands on.

use super::log::Boundary;
use super::starts::Head;

/// The most regions and brackets that may be open at once.
pub(super) const DEEPEST: usize = 1000;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Op(Head),
    /// What follows a region of an op: `else`, or the types. Every region has one.
    Tail,
    Label,
    Alias,
}

/// Text without comments, up to the next statement or the brace of a region.
pub(crate) struct Statement<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    pub line: u64,
    pub opens_region: bool,
    /// Whether the input or the dump ends here, perhaps in the middle of it.
    pub is_last: bool,
}

pub(crate) trait Listener {
    fn number_op(&mut self, name: &[u8]) -> u32;
    fn statement(&mut self, statement: &Statement<'_>);
    /// A line that starts no statement. It may go on with one, or be any other text.
    fn aside(&mut self, line: &[u8]);
    /// A line between `{-#` and `#-}`, or the start of an overlong one.
    fn trailer(&mut self, line: &[u8]);
    fn close_region(&mut self);
    /// A brace closed a region that was never opened.
    fn stray_brace(&mut self, line: u64);
    /// A statement was broken off with brackets open.
    fn broken_statement(&mut self, line: u64);
    /// A report of timings or statistics starts inside the IR.
    fn intruding_report(&mut self, line: u64);
    /// The input ends, or `next` starts at `line`. Regions that are still open stay so.
    fn end(&mut self, next: Option<Boundary>, line: u64);
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("this is MLIR bytecode; convert it to text: mlir-opt FILE.mlirbc | mlirchains")]
    Bytecode,
    #[error(
        "regions and brackets are nested more than {} deep, which is the limit; is this MLIR?",
        DEEPEST
    )]
    TooDeep,
}
