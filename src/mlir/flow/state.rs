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
use crate::mlir::syntax::{Aliases, Signature, split_location, trailing_location};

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
    pub signature: Signature,
    pub marks: Marks,
    pub block: Box<Block>,
    /// The marks and the block of each region around this one.
    pub outer: Vec<(Marks, Box<Block>)>,
    /// Empty blocks. A region is often one op, which costs less to read than a block does to make.
    #[expect(clippy::vec_box, reason = "they are moved about")]
    spare_blocks: Vec<Box<Block>>,
    /// What a copy or a receive in this block left in a scratch buffer.
    pub held: HashMap<ValueId, Meaning>,
    /// Whether the write being read combines its piece with what is there, as `.at[i].add` does.
    pub is_combining: bool,
    pub point: Vec<Term>,
    /// Chains whose blocks have ended.
    pub closed: Vec<Chain>,
}

impl Flow {
    pub fn define_alias(&mut self, name: &[u8], value: &[u8]) {
        self.aliases.define(name, value);
        self.shapes.forget_spellings();
    }

    pub fn forget_aliases(&mut self) {
        if !std::mem::take(&mut self.aliases).is_empty() {
            self.shapes.forget_spellings();
        }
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
        let block = std::mem::replace(&mut self.block, self.spare_blocks.pop().unwrap_or_default());
        self.block.first_run = marks.runs;
        self.outer.push((std::mem::replace(&mut self.marks, marks), block));
    }

    /// Outside any region, this forgets everything so far.
    pub fn leave_region(&mut self) {
        self.end_block();
        let marks = match self.outer.pop() {
            Some((marks, block)) => {
                self.spare_blocks.push(std::mem::replace(&mut self.block, block));
                std::mem::replace(&mut self.marks, marks)
            }
            None => {
                self.block.first_run = 0;
                std::mem::take(&mut self.marks)
            }
        };
        self.values.truncate(marks.values);
        self.values.sums.truncate(marks.sums);
        self.slices.truncate(marks.slices);
        self.terms.truncate(marks.terms);
        self.elements.truncate(marks.elements);
        self.listed.truncate(marks.listed);
        self.messages.truncate(marks.messages);
        self.runs.truncate(marks.runs);
        self.locations.truncate(marks.locations);
        if marks.values == 0 && self.shapes.are_many() {
            self.shapes = Shapes::default();
        }
    }

    /// No chain goes on past a label: the blocks may be alternatives.
    pub fn end_block(&mut self) {
        self.held.clear();
        if !self.block.is_empty() {
            self.settle_all();
            self.settle_concats();
            self.block.hand_over(&mut self.closed);
        }
        self.block.first_run = self.runs.len();
    }

    /// `rest` is what follows the op's types.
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
