//! The analysis that finds repeats, and counts the ops of each source line.

use hashbrown::HashMap;

use super::blame::loop_line;
use super::stacks::{LineId, LocationId, Stacks};
use super::tracker::{Found, Tracker};
use crate::mlir::analysis::{Analysis, End, Flaw, Op};
use crate::mlir::dialects::Role;
use crate::mlir::draft::Draft;
use crate::mlir::dump::SourceCount;
use crate::mlir::syntax::split_location;

#[derive(Default)]
pub(crate) struct Census {
    /// None if no repeat is wanted.
    tracker: Option<Tracker>,
    /// For each open op: the first found repeat that is inside it, and whether it is a module.
    open: Vec<(usize, bool)>,
    /// Repeats that have their function, and wait for the aliases of their locations.
    waiting: Vec<Found>,
    stacks: Stacks,
    has_aliases_after_ops: bool,
    /// The ops made at each line, and through it.
    totals: HashMap<LineId, (u64, u64)>,
}

impl Census {
    pub fn new(finds_repeats: bool) -> Self {
        Self { tracker: finds_repeats.then(Tracker::default), ..Self::default() }
    }

    /// Counts an op at the location that ends `text`, and takes that off.
    fn count<'a>(&mut self, text: &'a [u8]) -> (&'a [u8], Option<LocationId>) {
        let (text, location) = split_location(text);
        self.has_aliases_after_ops = false;
        (text, location.map(|location| self.stacks.count(&location)))
    }

    /// Moves on the repeats from `first` on, which no op around them can make needless.
    fn hand_over(&mut self, first: usize) -> &mut [Found] {
        let known = self.waiting.len();
        if let Some(Tracker { found, .. }) = &mut self.tracker {
            self.waiting.extend(found.drain(first.min(found.len())..));
        }
        &mut self.waiting[known..]
    }

    /// Reads the locations so far with the aliases as they stand.
    fn settle(&mut self, draft: &mut Draft) {
        for Found { mut repeat, trip, beside, .. } in self.waiting.drain(..) {
            let line = loop_line(&mut self.stacks, &trip, &beside);
            repeat.location = line.map(|line| self.stacks.source_line(line));
            draft.current.repeats.push(repeat);
        }
        self.stacks.settle(&mut self.totals);
    }
}

impl Analysis for Census {
    fn op(&mut self, op: &Op<'_>) -> Result<(), Flaw> {
        let (text, location) = self.count(op.body);
        if let Some(tracker) = &mut self.tracker {
            tracker.op(op, text, location);
            // Such as a global, or a function without a body.
            let is_in_module = self.open.last().is_none_or(|(_, is_module)| *is_module);
            if is_in_module && op.results.is_empty() && op.symbol().is_some() {
                tracker.part_at_definition();
            }
        }
        Ok(())
    }

    fn open(&mut self, op: &Op<'_>, _: bool, draft: &mut Draft) {
        let is_module = matches!(op.role, Role::Module);
        if is_module && self.open.is_empty() && self.has_aliases_after_ops {
            self.settle(draft);
        }
        self.open.push((self.tracker.as_ref().map_or(0, |tracker| tracker.found.len()), is_module));
        if let Some(tracker) = &mut self.tracker {
            tracker.open(op);
        }
    }

    fn next_region(&mut self, text: &[u8]) {
        if let Some(tracker) = &mut self.tracker {
            tracker.next_region(text);
        }
    }

    fn label(&mut self, text: &[u8]) {
        if let Some(tracker) = &mut self.tracker {
            tracker.label(text);
        }
    }

    fn leave_region(&mut self) {
        if let Some(tracker) = &mut self.tracker {
            tracker.leave_region();
        }
    }

    fn close(&mut self, end: &End<'_>, _: &mut Draft) -> Result<(), Flaw> {
        let (first, _) = self.open.pop().unwrap_or_default();
        let (tail, location) = self.count(end.op.body);
        if end.is_definition() {
            self.hand_over(first)
                .iter_mut()
                .for_each(|found| found.repeat.function = end.function().cloned());
        }
        if let Some(tracker) = &mut self.tracker {
            tracker.close(end.op.results, tail, end.line, location);
            if end.is_definition() {
                tracker.part_at_definition();
            }
        }
        Ok(())
    }

    fn alias(&mut self, name: &[u8], value: &[u8], draft: &mut Draft) {
        let Some(name) = name.strip_prefix(b"#").filter(|_| value.starts_with(b"loc(")) else {
            return;
        };
        if self.stacks.is_in_use(name) {
            // Another module's aliases have begun.
            self.settle(draft);
            self.has_aliases_after_ops = false;
        } else if self.stacks.has_ops() {
            self.has_aliases_after_ops = true;
        }
        self.stacks.define(name, value);
    }

    fn trailer(&mut self, _: &[u8]) {}

    fn end_dump(&mut self, draft: &mut Draft) {
        self.leave_region();
        self.hand_over(0);
        self.settle(draft);
        let count = |(line, (ops, through))| SourceCount {
            line: self.stacks.source_line(line),
            ops,
            through,
        };
        draft.current.sources = self.totals.drain().map(count).collect();
        if let Some(tracker) = &mut self.tracker {
            tracker.restart();
        }
    }

    fn forget_aliases(&mut self) {
        self.stacks = Stacks::default();
    }
}
