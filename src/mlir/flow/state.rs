//! What is known of the values in scope.

use compact_str::CompactString;
use hashbrown::HashMap;

use super::block::Block;
use super::fragment::{Message, Origin, Piece, Run, Slice};
use super::resources::Resources;
use super::shapes::Shapes;
use super::values::{Meaning, Values};
use crate::mlir::analysis::Op;
use crate::mlir::chain::Chain;
use crate::mlir::names::ValueId;
use crate::mlir::nest::Term;
use crate::mlir::syntax::{Aliases, split_location, trailing_location};

/// The lengths of the stacks when a region opened.
#[derive(Default)]
pub(super) struct Marks {
    pub values: ValueId,
    pub sums: usize,
    pub slices: usize,
    pub terms: usize,
    pub elements: usize,
    pub listed: usize,
    pub messages: usize,
    pub runs: usize,
    pub locations: usize,
}

/// Everything here is a stack that a region's end cuts back, so memory follows the live names.
#[derive(Default)]
pub(super) struct Flow {
    pub aliases: Aliases,
    pub resources: Resources,
    pub values: Values,
    pub slices: Vec<Slice>,
    pub terms: Vec<Term>,
    pub elements: Vec<Term>,
    pub listed: Vec<Piece>,
    pub messages: Vec<Message>,
    pub runs: Vec<Run>,
    pub locations: Vec<CompactString>,
    pub shapes: Shapes,
    pub marks: Marks,
    pub block: Block,
    /// The marks and the block of each region around this one.
    pub outer: Vec<(Marks, Block)>,
    /// What a copy or a receive in this block left in a scratch buffer.
    pub held: HashMap<ValueId, Meaning>,
    pub point: Vec<Term>,
    /// Chains whose blocks have ended.
    pub closed: Vec<Chain>,
}

impl Flow {
    pub fn define_alias(&mut self, name: &[u8], value: &[u8]) {
        self.aliases.define(name, value);
        self.shapes.forget_spellings();
    }

    pub fn enter_region(&mut self) {
        let marks = Marks {
            values: self.values.next_id(),
            sums: self.values.sums.len(),
            slices: self.slices.len(),
            terms: self.terms.len(),
            elements: self.elements.len(),
            listed: self.listed.len(),
            messages: self.messages.len(),
            runs: self.runs.len(),
            locations: self.locations.len(),
        };
        let block = std::mem::replace(&mut self.block, Block::new(marks.runs));
        self.outer.push((std::mem::replace(&mut self.marks, marks), block));
    }

    /// Outside any region, this forgets everything so far.
    pub fn leave_region(&mut self) {
        self.end_block();
        let (marks, block) = self.outer.pop().unwrap_or_default();
        let marks = std::mem::replace(&mut self.marks, marks);
        self.block = block;
        self.values.truncate(marks.values);
        self.values.sums.truncate(marks.sums);
        self.slices.truncate(marks.slices);
        self.terms.truncate(marks.terms);
        self.elements.truncate(marks.elements);
        self.listed.truncate(marks.listed);
        self.messages.truncate(marks.messages);
        self.runs.truncate(marks.runs);
        self.locations.truncate(marks.locations);
        if marks.values == 0 {
            self.shapes = Shapes::default();
        }
    }

    /// No chain goes on past a label: the blocks may be alternatives.
    pub fn end_block(&mut self) {
        self.settle_all();
        self.settle_concats();
        let block = std::mem::replace(&mut self.block, Block::new(self.runs.len()));
        self.closed.extend(block.into_chains());
        self.held.clear();
    }

    /// `rest` is what follows the op's types.
    #[inline(always)]
    pub fn origin(&mut self, op: &Op<'_>, rest: &[u8]) -> Origin {
        let written = if rest == b"\n" { None } else { trailing_location(rest) };
        let location = written.map(|location| {
            self.locations.push(location);
            self.locations.len() as u32 - 1
        });
        Origin { line: op.line, location }
    }

    pub fn origin_at_end(&mut self, op: &Op<'_>) -> Origin {
        let (text, _) = split_location(op.body);
        self.origin(op, &op.body[text.len()..])
    }
}
