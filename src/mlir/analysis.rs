//! What the reader tells each analysis of the IR's structure.

use std::sync::Arc;

use super::dialects::{Nature, OpId, Role};
use super::draft::Draft;
use super::syntax::symbol;

/// An op, up to its end or its first region.
#[derive(Clone, Copy)]
pub(super) struct Op<'a> {
    /// For `torch.operator`, these three are of the op that it names.
    pub id: OpId,
    pub role: Role,
    pub nature: Nature,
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
        let (id, role, nature) = (OpId::MAX, Role::Other, Nature::Plain);
        Self {
            id,
            role,
            nature,
            results: b"",
            has_one_result: false,
            body: b"",
            is_generic: false,
            line,
        }
    }

    pub fn symbol(&self) -> Option<Arc<str>> {
        symbol(self.body, self.is_generic)
    }
}

/// What is wrong with an op.
pub(super) enum Flaw {
    /// It is one that chains are made of, in a syntax that is not known.
    Unreadable,
    /// It is in a form that no chain is made of, such as a scatter to many places.
    Unexamined,
    /// It defines a name that its region already has.
    Redefinition,
}

/// The end of an op with regions.
pub(super) struct End<'a> {
    /// Its `body` is what follows the last region.
    pub op: Op<'a>,
    /// That of the last brace.
    pub line: u64,
    pub symbol: Option<&'a Arc<str>>,
}

impl End<'_> {
    pub fn is_definition(&self) -> bool {
        self.symbol.is_some() || matches!(self.op.role, Role::Module)
    }

    pub fn function(&self) -> Option<&Arc<str>> {
        self.symbol.filter(|_| !matches!(self.op.role, Role::Module))
    }
}

/// An op with regions is `open`, then for each region its ops and `leave_region`, then `close`.
pub(super) trait Analysis {
    /// An op without regions.
    fn op(&mut self, op: &Op<'_>) -> Result<(), Flaw>;
    /// Enters the op's first region.
    fn open(&mut self, op: &Op<'_>, is_symbol: bool, draft: &mut Draft);
    /// Enters a later region. `text` stands before it.
    fn next_region(&mut self, text: &[u8]);
    /// Ends a block, and starts one with the arguments in `text`.
    fn label(&mut self, text: &[u8]);
    /// After a stray brace, this comes outside any region.
    fn leave_region(&mut self);
    fn close(&mut self, end: &End<'_>, draft: &mut Draft) -> Result<(), Flaw>;
    /// `name` starts with its `#` or `!`.
    fn alias(&mut self, name: &[u8], value: &[u8], draft: &mut Draft);
    /// A line between `{-#` and `#-}`.
    fn trailer(&mut self, line: &[u8]);
    /// Comes outside any region. The aliases so far stay defined.
    fn end_dump(&mut self, draft: &mut Draft);
    fn forget_aliases(&mut self);
}

/// Two analyses of one text. The second runs only if its answer is wanted.
impl<A: Analysis, B: Analysis> Analysis for (A, Option<B>) {
    #[inline]
    fn op(&mut self, op: &Op<'_>) -> Result<(), Flaw> {
        self.0.op(op).and(self.1.as_mut().map_or(Ok(()), |second| second.op(op)))
    }

    fn open(&mut self, op: &Op<'_>, is_symbol: bool, draft: &mut Draft) {
        self.0.open(op, is_symbol, draft);
        if let Some(second) = &mut self.1 {
            second.open(op, is_symbol, draft);
        }
    }

    fn next_region(&mut self, text: &[u8]) {
        self.0.next_region(text);
        if let Some(second) = &mut self.1 {
            second.next_region(text);
        }
    }

    fn label(&mut self, text: &[u8]) {
        self.0.label(text);
        if let Some(second) = &mut self.1 {
            second.label(text);
        }
    }

    fn leave_region(&mut self) {
        self.0.leave_region();
        if let Some(second) = &mut self.1 {
            second.leave_region();
        }
    }

    fn close(&mut self, end: &End<'_>, draft: &mut Draft) -> Result<(), Flaw> {
        self.0
            .close(end, draft)
            .and(self.1.as_mut().map_or(Ok(()), |second| second.close(end, draft)))
    }

    fn alias(&mut self, name: &[u8], value: &[u8], draft: &mut Draft) {
        self.0.alias(name, value, draft);
        if let Some(second) = &mut self.1 {
            second.alias(name, value, draft);
        }
    }

    fn end_dump(&mut self, draft: &mut Draft) {
        self.0.end_dump(draft);
        if let Some(second) = &mut self.1 {
            second.end_dump(draft);
        }
    }

    fn trailer(&mut self, line: &[u8]) {
        self.0.trailer(line);
        if let Some(second) = &mut self.1 {
            second.trailer(line);
        }
    }

    fn forget_aliases(&mut self) {
        self.0.forget_aliases();
        if let Some(second) = &mut self.1 {
            second.forget_aliases();
        }
    }
}
