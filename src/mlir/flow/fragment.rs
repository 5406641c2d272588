//! The parts that a fragment is made of.

use super::values::Meaning;
use crate::mlir::chain::{ChainKind, IDS};
use crate::mlir::names::ValueId;
use crate::mlir::nest::Term;

/// Where an op is: its line, and an index into `Flow::locations`.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub line: u64,
    pub location: Option<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Slice {
    pub whole: ValueId,
    pub shape: u32,
    /// Where its offsets start in `Flow::terms`. The shape's unknown extents follow them.
    pub terms: usize,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub(super) struct Message {
    pub ids: [Term; IDS],
    pub payload_type: Option<u32>,
    pub origin: Origin,
}

/// One destination.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum DestinationId {
    Run(u32),
    Buffer(ValueId),
    Concat(ValueId),
}

pub(super) struct Destination {
    pub slice: Slice,
    pub id: DestinationId,
    pub depth: u32,
}

pub(super) struct Run {
    /// The first insert's destination.
    pub root: ValueId,
    pub tip: ValueId,
}

pub(super) struct Waiting {
    pub content: Meaning,
    pub slice: Slice,
    pub result: ValueId,
    pub depth: u32,
}

pub(super) struct Fragment {
    pub kind: ChainKind,
    pub read: Option<Slice>,
    pub write: Option<Destination>,
    pub message: Option<Message>,
    pub first: Origin,
    pub last_line: u64,
}

/// An operand of a concatenate.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub value: ValueId,
    pub part_type: u32,
    /// The concatenate of the block that made it, and is part of this one.
    pub inner: Option<u32>,
}

pub(super) struct Concat {
    pub pieces: Vec<Piece>,
    pub axis: usize,
    pub adds_axis: bool,
    pub rank: usize,
    pub whole_type: u32,
    pub result: ValueId,
    pub origin: Origin,
    /// The most concatenates that a piece has gone through, with this one.
    pub depth: u32,
    pub is_inner: bool,
}
