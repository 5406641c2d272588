//! Keeps the ops of one function as tokens and wiring, and searches each block as it ends.

use std::ops::Range;

use super::choose::{FEWEST_OPS, choose};
use super::runs::Run;
use super::stacks::LocationId;
use super::token::Token;
use super::wiring::{Mark, Sequence};
use crate::mlir::analysis::Op;
use crate::mlir::dialects::Nature;
use crate::mlir::dump::Repeat;
use crate::mlir::names::{Names, ValueId};
use crate::mlir::syntax::{Tokens, Use};
use crate::text::Cursor;

/// How many ops of a trip, and on each side of a repeat, are asked where its loop is.
const MOST_WITNESSES: usize = 256;
const MOST_NEIGHBOURS: usize = 16;
/// The number of a value that is not in sight. It is outside every trip.
const UNKNOWN_VALUE: u32 = 0;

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
    operands: Vec<u32>,
    /// Where the innermost block starts in the lists of ops, and in `found`.
    block: (usize, usize),
    open: Vec<Open>,
    names: Names,
    /// The value that each name stands for.
    numbers: Vec<u32>,
    ops: u32,
    values: u32,
    pub found: Vec<Found>,
}

impl Tracker {
    pub fn op(&mut self, op: &Op<'_>, text: &[u8], location: Option<LocationId>) {
        let (mut token, mark, label) = self.begin(op, location);
        token.add_types(text, |used, _| self.add_operand(used));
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
            first_name: self.numbers.len() as ValueId,
        });
        self.next_region(op.body);
    }

    /// `text` may both use values and name the region's arguments.
    pub fn next_region(&mut self, text: &[u8]) {
        self.block = (self.tokens.len(), self.found.len());
        self.add_to_open(text, |tracker, used, rest| {
            let is_argument = matches!(rest, [b':', ..] | [b' ', b'=', ..]);
            match is_argument || tracker.names.find(used.name).is_none() {
                true => tracker.define(used.name, 1),
                false => tracker.add_operand(used),
            }
        });
    }

    pub fn label(&mut self, text: &[u8]) {
        self.end_block();
        self.add_to_open(text, |tracker, used, _| tracker.define(used.name, 1));
    }

    pub fn leave_region(&mut self) {
        self.end_block();
        let first_name = self.open.last().map_or(0, |open| open.first_name);
        self.names.truncate(first_name);
        self.numbers.truncate(first_name as usize);
    }

    /// `tail` follows the last region, on `line`.
    pub fn close(&mut self, results: &[u8], tail: &[u8], line: u64, location: Option<LocationId>) {
        self.add_to_open(tail, |tracker, used, _| tracker.add_operand(used));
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
        self.operands.truncate(first_operand);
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
        let mut text = Cursor::new(results);
        while text.eat(b'%') {
            let name = text.name();
            self.define(name, text.need(b':').and_then(|()| text.number()).unwrap_or(1));
            text.take_while(|byte| byte != b'%');
        }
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
        let values = self.values.wrapping_add(UNKNOWN_VALUE + 1);
        Mark { ops: self.ops, values, operands: self.operands.len() as u32 }
    }

    fn add_to_open(&mut self, text: &[u8], value: impl Fn(&mut Self, Use<'_>, &[u8])) {
        let mut token = Token::default();
        token.add_types(text, |used, rest| value(self, used, rest));
        if let Some(open) = self.open.last_mut() {
            open.token.mix(token.0);
        }
    }

    fn define(&mut self, name: &[u8], results: u16) {
        self.names.push(name);
        self.numbers.push(self.mark().values);
        self.values = self.values.wrapping_add(results.into());
    }

    fn add_operand(&mut self, used: Use<'_>) {
        let first = self.names.find(used.name).map(|name| self.numbers[name as usize]);
        self.operands.push(first.map_or(UNKNOWN_VALUE, |first| first.wrapping_add(used.result)));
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
            Sequence { tokens: &self.tokens, marks: &self.marks, operands: &self.operands };
        if sequence.written(ops.clone()) < FEWEST_OPS {
            return;
        }
        let mut runs = Vec::new();
        choose(&sequence, ops.clone(), &mut runs);
        runs.retain(|run| {
            !self.labels[run.start..][..run.period].iter().all(|label| label.is_constant)
        });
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
        let trip = &self.labels[run.start..][..run.period];
        let before = self.labels[block.start..run.start].iter().rev().take(MOST_NEIGHBOURS);
        let after = self.labels[run.end..block.end].iter().take(MOST_NEIGHBOURS);
        let repeat = Repeat {
            trips: ((run.end - run.start) / run.period) as u64,
            ops: sequence.written(run.start..run.start + run.period).into(),
            first_line: trip[0].lines.0,
            last_line: self.labels[run.end - 1].lines.1,
            first_op: trip[0].op as usize,
            ..Repeat::default()
        };
        Found {
            repeat,
            first: self.marks[run.start].ops,
            trip: trip
                .iter()
                .step_by(run.period.div_ceil(MOST_WITNESSES))
                .filter_map(location)
                .collect(),
            beside: before.chain(after).filter_map(location).collect(),
        }
    }
}
