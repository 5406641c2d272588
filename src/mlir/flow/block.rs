//! The chains of one block, while they grow.

use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexMap;

use super::fragment::{Concat, DestinationId, Waiting};
use super::overlap::overlap;
use crate::mlir::chain::{Chain, ChainKind};
use crate::mlir::names::ValueId;
use crate::mlir::nest::Term;

/// How many later chains of its destination each is compared with.
const MOST_RIVALS: usize = 16;

/// What the fragments of a chain have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub kind: ChainKind,
    pub destination: Option<DestinationId>,
    /// The tensor that is read, and the shape.
    pub read: Option<(ValueId, u32)>,
    /// The shape that is written. An `insert_run` may have several, and goes by their rank.
    pub write: Option<u32>,
    pub combines: bool,
    pub payload_type: Option<u32>,
}

/// A chain that may still grow, and its first fragment's slices.
pub(super) struct Growing {
    pub chain: Chain,
    pub first_depth: u64,
    pub read: Option<(ValueId, u32)>,
    pub write_shape: Option<u32>,
    pub unknown_extents: Box<[Term]>,
}

/// The chains of one block.
#[derive(Default)]
pub(super) struct Block {
    /// Earlier runs belong to other blocks.
    pub first_run: usize,
    pub chains: IndexMap<Key, Box<Growing>, DefaultHashBuilder>,
    /// The chain of the last fragment, which is most often that of the next.
    pub latest: usize,
    writes: HashMap<ValueId, u32>,
    pub waiting: Vec<Waiting>,
    pub concats: Vec<Concat>,
}

impl Block {
    pub fn is_empty(&self) -> bool {
        self.chains.is_empty() && self.waiting.is_empty() && self.concats.is_empty()
    }

    /// The depth of a write to `buffer`: one more than the writes before it.
    pub fn count_write(&mut self, buffer: ValueId) -> u32 {
        let writes = self.writes.entry(buffer).or_default();
        *writes = writes.saturating_add(1);
        *writes
    }

    /// Leaves the block empty.
    pub fn hand_over(&mut self, closed: &mut Vec<Chain>) {
        self.chains.values_mut().for_each(|growing| growing.chain.close());
        self.mark_entangled();
        closed.extend(std::mem::take(&mut self.chains).into_values().map(|growing| growing.chain));
        self.writes = HashMap::new();
    }

    fn mark_entangled(&mut self) {
        let writers =
            self.chains.keys().enumerate().filter_map(|(at, key)| Some((key.destination?, at)));
        let mut writers = Vec::from_iter(writers);
        writers.sort_unstable();
        for (next, &(destination, a)) in (1..).zip(&writers) {
            let rivals = writers[next..].iter().take_while(|(other, _)| *other == destination);
            for &(_, b) in rivals.take(MOST_RIVALS) {
                let (first, second) = (&self.chains[a].chain, &self.chains[b].chain);
                if self.chains[b].first_depth < first.depth
                    && first.loops().or_else(|| second.loops()).is_some()
                    && overlap(first, second)
                {
                    self.chains[a].chain.is_entangled = true;
                    self.chains[b].chain.is_entangled = true;
                }
            }
        }
    }
}
