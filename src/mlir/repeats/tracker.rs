//! Keeps the ops of one function as tokens and wiring, and searches each block as it ends.

use std::ops::Range;

use super::choose::choose;
use super::runs::Run;
use super::scope::Scope;
use super::stacks::LocationId;
use super::token::{Token, TypeReader};
use super::wiring::{Mark, Sequence};
use crate::mlir::analysis::Op;
use crate::mlir::dialects::Nature;
use crate::mlir::dump::Repeat;
use crate::mlir::names::ValueId;
use crate::mlir::syntax::Use;

/// How many locations of a trip, and ops on each side of a repeat, are asked where its loop is.
const MOST_WITNESSES: usize = 256;
const MOST_NEIGHBOURS: usize = 16;

/// What is kept of an op besides its token and its mark.
#[derive(Clone, Copy)]
struct Label {
    op: u32,
    is_constant: bool,
    location: Option<LocationId>,
    lines: (u64, u64),
}

/// An op whose regions are being read.
struct Open {
    token: Token,
    mark: Mark,
    label: Label,
    /// Where its block starts in the lists of ops, and of found repeats.
    outer_block: (usize, usize),
    first_name: ValueId,
}

/// A repeat, and the locations that will tell its source line.
pub(super) struct Found {
    pub repeat: Repeat,
    /// The number of its first written op.
    first: u32,
    pub trip: Vec<LocationId>,
    pub beside: Vec<LocationId>,
}

#[derive(Default)]
pub(super) struct Tracker {
    /// The ops of the open blocks, the innermost last.
    tokens: Vec<u64>,
    marks: Vec<Mark>,
    labels: Vec<Label>,
    /// Where the innermost block starts in the lists of ops, and in `found`.
    block: (usize, usize),
    open: Vec<Open>,
    scope: Scope,
    types: TypeReader,
    ops: u32,
    pub found: Vec<Found>,
}

impl Tracker {
    pub fn op(&mut self, op: &Op<'_>, text: &[u8], location: Option<LocationId>) {
        let (mut token, mark, label) = self.begin(op, location);
        token.mix(self.types.read(text, |used, _| self.scope.add_operand(used)));
        self.finish(token, mark, label, op.results);
    }

    pub fn open(&mut self, op: &Op<'_>) {
        let (token, mark, label) = self.begin(op, None);
        let outer_block = self.block;
        self.open.push(Open {
            token,
            mark,
            label,
            outer_block,
            first_name: self.scope.next_name(),
        });
        self.next_region(op.body);
    }

    /// `text` may both use values and name the region's arguments.
    pub fn next_region(&mut self, text: &[u8]) {
        self.block = (self.tokens.len(), self.found.len());
        self.add_to_open(text, |scope, used, rest| {
            let is_argument = matches!(rest, [b':', ..] | [b' ', b'=', ..]);
            if is_argument || !scope.has(used.name) {
                scope.define(used.name, 1)
            } else {
                scope.add_operand(used)
            }
        });
    }

    pub fn label(&mut self, text: &[u8]) {
        self.end_block();
        self.add_to_open(text, |scope, used, _| scope.define(used.name, 1));
    }

    pub fn leave_region(&mut self) {
        self.end_block();
        self.scope.forget_names(self.open.last().map_or(0, |open| open.first_name));
    }

    /// `tail` follows the last region, on `line`.
    pub fn close(&mut self, results: &[u8], tail: &[u8], line: u64, location: Option<LocationId>) {
        self.add_to_open(tail, |scope, used, _| scope.add_operand(used));
        let Some(Open { token, mark, label, outer_block, .. }) = self.open.pop() else { return };
        self.block = outer_block;
        self.finish(
            token,
            mark,
            Label { location, lines: (label.lines.0, line), ..label },
            results,
        );
    }

    /// Takes back the last op, a definition, which no loop can hold. No repeat reaches past it.
    pub fn part_at_definition(&mut self) {
        let Some(last) = self.marks.len().checked_sub(1).filter(|last| *last >= self.block.0)
        else {
            return;
        };
        let first_operand = self.marks[self.block.0].operands as usize;
        self.search(self.block.0..last);
        self.cut_back();
        // An op that holds a definition is never like another.
        if let Some(open) = self.open.last_mut() {
            open.token.mix(self.ops.into());
        }
        self.scope.operands.truncate(first_operand);
    }

    /// Call it outside any region.
    pub fn restart(&mut self) {
        self.scope.restart();
        (self.ops, self.block) = Default::default();
    }

    fn begin(&mut self, op: &Op<'_>, location: Option<LocationId>) -> (Token, Mark, Label) {
        let mut token = Token::default();
        token.mix(op.id as u64);
        match op.nature {
            Nature::Call => token.add_callee(op.body),
            Nature::Reduction => token.add_hidden_op(op.body),
            Nature::Constant | Nature::Plain => {}
        }
        let (mark, is_constant) = (self.mark(), op.nature == Nature::Constant);
        self.ops = self.ops.wrapping_add(1);
        (token, mark, Label { op: op.id as u32, is_constant, location, lines: (op.line, op.line) })
    }

    fn finish(&mut self, mut token: Token, mark: Mark, label: Label, results: &[u8]) {
        self.scope.define_results(results);
        let end = self.mark();
        let operands = end.operands.wrapping_sub(mark.operands);
        token.mix(u64::from(operands) << 32 | u64::from(end.values.wrapping_sub(mark.values)));
        if let Some(open) = self.open.last_mut() {
            open.token.mix(token.0);
        }
        self.tokens.push(token.0);
        self.marks.push(mark);
        self.labels.push(label);
    }

    fn mark(&self) -> Mark {
        Mark {
            ops: self.ops,
            values: self.scope.next_value(),
            operands: self.scope.operands.len() as u32,
        }
    }

    fn add_to_open(&mut self, text: &[u8], value: impl Fn(&mut Scope, Use<'_>, &[u8])) {
        let types = self.types.read(text, |used, rest| value(&mut self.scope, used, rest));
        if let Some(open) = self.open.last_mut() {
            open.token.mix(types);
        }
    }

    fn end_block(&mut self) {
        self.marks.push(self.mark());
        self.search(self.block.0..self.tokens.len());
        self.cut_back();
    }

    fn cut_back(&mut self) {
        self.tokens.truncate(self.block.0);
        self.marks.truncate(self.block.0);
        self.labels.truncate(self.block.0);
        self.block.1 = self.found.len();
    }

    /// There is a mark at the end of `ops`.
    fn search(&mut self, ops: Range<usize>) {
        let sequence =
            Sequence { tokens: &self.tokens, marks: &self.marks, operands: &self.scope.operands };
        let mut runs = Vec::new();
        choose(&sequence, ops.clone(), &mut runs);
        runs.retain(|run| {
            !self.labels[run.start..][..run.period].iter().all(|label| label.is_constant)
        });
        if runs.is_empty() {
            return;
        }
        // What the regions of later trips hold has been found in the first.
        let later = runs
            .iter()
            .map(|run| (self.marks[run.start + run.period].ops, self.marks[run.end].ops));
        let mut later: Vec<_> = later.collect();
        later.sort_unstable();
        let mut inner = self.found.split_off(self.block.1.min(self.found.len()));
        inner.retain(|found| {
            let begun = later.partition_point(|(start, _)| *start <= found.first);
            later[..begun].last().is_none_or(|(_, end)| found.first >= *end)
        });
        inner.extend(runs.into_iter().map(|run| self.describe(&sequence, run, &ops)));
        self.found.append(&mut inner);
    }

    fn describe(&self, sequence: &Sequence<'_>, run: Run, block: &Range<usize>) -> Found {
        // JAX gives a constant the outermost frame alone.
        let location = |label: &Label| label.location.filter(|_| !label.is_constant);
        // The first and the last trip may begin or end with like ops from outside the loop.
        let trips = (run.end - run.start) / run.period;
        let trip = &self.labels[run.start + trips / 2 * run.period..][..run.period];
        let before = self.labels[block.start..run.start].iter().rev().take(MOST_NEIGHBOURS);
        let after = self.labels[run.end..block.end].iter().take(MOST_NEIGHBOURS);
        let mut located: Vec<_> = trip.iter().filter_map(location).collect();
        located.sort_unstable();
        located.dedup();
        let step = located.len().div_ceil(MOST_WITNESSES).max(1);
        let repeat = Repeat {
            trips: trips as u64,
            ops: sequence.written(run.start..run.start + run.period).into(),
            first_line: self.labels[run.start].lines.0,
            last_line: self.labels[run.end - 1].lines.1,
            first_op: trip[0].op as usize,
            ..Repeat::default()
        };
        Found {
            repeat,
            first: self.marks[run.start].ops,
            trip: located.into_iter().step_by(step).collect(),
            beside: before.chain(after).filter_map(location).collect(),
        }
    }
}
