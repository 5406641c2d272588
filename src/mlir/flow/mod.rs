//! Follows values from the op that makes a fragment to the op that takes it.

mod channels;
mod fold;
mod grouping;
mod names;
mod overlap;
mod runs;
mod shapes;
mod slices;
mod values;

use compact_str::CompactString;
use hashbrown::HashMap;

use super::chain::{Chain, IDS};
use super::dialects::Role;
use super::nest::Term;
use super::syntax::{Aliases, Tokens, trailing_location, uses};
use crate::text::Cursor;
use grouping::Block;
use runs::Run;
use shapes::Shapes;
use values::{Meaning, ValueId, Values};

/// An op without regions.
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

/// What is wrong with an op.
pub(super) enum Flaw {
    /// It is one that chains are made of, in a syntax that is not known.
    Unreadable,
    /// It defines a name that its region already has.
    Redefinition,
}

/// Where an op is: its line, and an index into `Flow::locations`.
#[derive(Clone, Copy)]
struct Origin {
    line: u64,
    location: Option<u32>,
}

#[derive(Clone, Copy)]
struct Slice {
    whole: ValueId,
    shape: u32,
    /// Where its offsets start in `Flow::terms`. The shape's unknown extents follow them.
    terms: usize,
    origin: Origin,
}

#[derive(Clone, Copy)]
struct Message {
    ids: [Term; IDS],
    payload_type: Option<u32>,
    origin: Origin,
}

/// The lengths of the stacks when a region opened.
#[derive(Default)]
struct Marks {
    values: ValueId,
    sums: usize,
    slices: usize,
    terms: usize,
    messages: usize,
    runs: usize,
    locations: usize,
}

/// Everything here is a stack that a region's end cuts back, so memory follows the live names.
#[derive(Default)]
pub(super) struct Flow {
    aliases: Aliases,
    values: Values,
    slices: Vec<Slice>,
    terms: Vec<Term>,
    messages: Vec<Message>,
    runs: Vec<Run>,
    locations: Vec<CompactString>,
    shapes: Shapes,
    marks: Marks,
    block: Block,
    /// The marks and the block of each region around this one.
    outer: Vec<(Marks, Block)>,
    /// What a copy or a receive in this block left in a scratch buffer.
    held: HashMap<ValueId, Meaning>,
    point: Vec<Term>,
    /// Chains whose blocks have ended.
    pub closed: Vec<Chain>,
}

impl Flow {
    /// The flow for what follows in the same text, where aliases may have been defined already.
    pub fn restart(self) -> Self {
        Self { aliases: self.aliases, ..Self::default() }
    }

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
        let block = std::mem::replace(&mut self.block, Block::new(self.runs.len()));
        self.closed.extend(block.into_chains());
        self.held.clear();
    }

    /// Defines the arguments in `text`: each `%a =`, and each `%a:` if they are `typed`.
    pub fn define_arguments(&mut self, text: &[u8], typed: bool) {
        for (argument, rest) in uses(text) {
            if matches!(
                (rest.trim_ascii_start(), typed),
                ([b'=', b' ' | b'%', ..], _) | ([b':', ..], true)
            ) {
                self.values.define(argument.name, Meaning::Opaque);
            }
        }
    }

    /// An op with regions may write to any buffer in sight.
    pub fn define_results_of_regions(&mut self, results: &[u8]) {
        self.held.clear();
        let _ = self.define_results(results, Meaning::Opaque);
    }

    #[inline(always)]
    pub fn op(&mut self, op: &Op<'_>) -> Result<(), Flaw> {
        let meaning = match op.role {
            Role::Other | Role::Module => Some(self.other(op)),
            Role::Constant => self.constant(op).or(Some(Meaning::Opaque)),
            Role::Arithmetic(apply) => self.arithmetic(op, apply).or_else(|| Some(self.other(op))),
            Role::Linear(apply) => self.linear(op, apply).or_else(|| Some(self.other(op))),
            Role::Affine(choose) => self.affine(op, choose).or(Some(Meaning::Opaque)),
            Role::Cast => self.cast(op).or(Some(Meaning::Opaque)),
            Role::Extract | Role::Subview => self.extract(op),
            Role::Insert => self.insert(op),
            Role::Copy => self.copy(op),
            Role::LinalgCopy => self.linalg_copy(op),
            Role::Send(layout) => self.send(op, layout),
            Role::Receive(layout) => self.receive(op, layout),
        };
        let defined = match op.results {
            [b'%', name @ .., _, _] if op.has_one_result => {
                self.define(name, meaning.unwrap_or(Meaning::Opaque))
            }
            [] => Ok(()),
            results => self.define_results(results, meaning.unwrap_or(Meaning::Opaque)),
        };
        meaning.ok_or(Flaw::Unreadable).and(defined)
    }

    /// Gives `meaning` to the first result.
    fn define_results(&mut self, results: &[u8], mut meaning: Meaning) -> Result<(), Flaw> {
        let mut outcome = Ok(());
        let mut text = Cursor::new(results);
        while text.eat(b'%') {
            outcome = self.define(text.name(), meaning).and(outcome);
            meaning = Meaning::Opaque;
            text.take_while(|byte| byte != b'%');
        }
        outcome
    }

    #[inline(always)]
    fn define(&mut self, name: &[u8], meaning: Meaning) -> Result<(), Flaw> {
        match self.values.define(name, meaning) {
            Some(older)
                if older >= self.marks.values
                    && self.values.meaning(older) != Meaning::Undeclared =>
            {
                Err(Flaw::Redefinition)
            }
            _ => Ok(()),
        }
    }

    /// An unknown op may change any buffer that it is given.
    fn other(&mut self, op: &Op<'_>) -> Meaning {
        if !self.held.is_empty() {
            for (operand, _) in uses(op.body) {
                self.held.remove(&self.values.resolve(operand));
            }
        }
        if op.results.is_empty() && self.block.waiting.len() > 1 {
            self.settle_operands(op);
        }
        if op.results.is_empty() || self.slices.is_empty() {
            return Meaning::Opaque;
        }
        let mut operands = uses(op.body);
        let (Some((only, _)), None) = (operands.next(), operands.next()) else {
            return Meaning::Opaque;
        };
        let only = self.values.resolve(only);
        match self.values.meaning(only) {
            Meaning::Slice(slice) | Meaning::ComputedFrom(slice) => Meaning::ComputedFrom(slice),
            _ => Meaning::Opaque,
        }
    }

    /// `rest` is what follows the op's types.
    #[inline(always)]
    fn origin(&mut self, op: &Op<'_>, rest: &[u8]) -> Origin {
        let written = if rest == b"\n" { None } else { trailing_location(rest) };
        let location = written.map(|location| {
            self.locations.push(location.trim_ascii_end().into());
            self.locations.len() as u32 - 1
        });
        Origin { line: op.line, location }
    }
}
