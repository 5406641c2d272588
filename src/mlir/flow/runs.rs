//! Threads inserts into runs, each taking the result of the one before.
//!
//! Of two inserts into one value only one can carry on its run. So an insert waits until its result
//! is used, and a dead end does not take the place of the insert that goes on.

use super::fragment::{Destination, DestinationId, Run, Slice, Waiting};
use super::state::Flow;
use super::values::Meaning;
use crate::mlir::analysis::Op;
use crate::mlir::names::ValueId;
use crate::mlir::syntax::uses;

/// Beyond this, the oldest insert is settled as it stands.
const MOST_WAITING: usize = 16;
/// The run of an insert that still waits.
const UNSETTLED: u32 = u32::MAX;

impl Flow {
    /// Returns the meaning of `result`.
    pub(super) fn add_insert(
        &mut self,
        content: Meaning,
        slice: Slice,
        result: ValueId,
    ) -> Meaning {
        self.settle_result(slice.whole);
        if self.block.waiting.len() == MOST_WAITING {
            self.settle(0);
        }
        let depth = match self.values.meaning(slice.whole) {
            Meaning::Inserted { depth, .. } => depth.saturating_add(1),
            _ => 1,
        };
        self.block.waiting.push(Waiting { content, slice, result, depth });
        Meaning::Inserted { run: UNSETTLED, depth }
    }

    /// An insert that a `return` or a `yield` takes is no dead end.
    pub(super) fn settle_operands(&mut self, op: &Op<'_>) {
        for (operand, _) in uses(op.body) {
            let value = self.values.resolve(operand);
            self.settle_result(value);
        }
    }

    pub(super) fn settle_all(&mut self) {
        while !self.block.waiting.is_empty() {
            self.settle(0);
        }
    }

    fn settle_result(&mut self, value: ValueId) {
        if let Some(at) = self.block.waiting.iter().rposition(|insert| insert.result == value) {
            self.settle(at);
        }
    }

    fn settle(&mut self, at: usize) {
        let Waiting { content, slice, result, depth } = self.block.waiting.remove(at);
        let run = self.extend_run(slice.whole, result);
        self.values.redefine(result, Meaning::Inserted { run, depth });
        self.write(
            content,
            Destination { slice, id: DestinationId::Run(run), depth },
            slice.origin,
        );
    }

    /// A second insert into the same value starts a run of its own, as its result is another tensor.
    fn extend_run(&mut self, destination: ValueId, tip: ValueId) -> u32 {
        if let Meaning::Inserted { run, .. } = self.values.meaning(destination)
            && run as usize >= self.block.first_run
            && let Some(known) = self.runs.get_mut(run as usize)
            && known.tip == destination
        {
            known.tip = tip;
            return run;
        }
        self.runs.push(Run { root: destination, tip });
        self.runs.len() as u32 - 1
    }
}
