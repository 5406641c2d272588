//! Picks the repeats of a block: the largest first, no two overlapping, then those within each.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use super::runs::{self, Run};
use super::wiring::Sequence;

/// Two trips of fewer written ops in all are no loop, but chance.
const FEWEST_OPS_IN_TWO_TRIPS: u32 = 8;
/// Most blocks are this short, and have no op twice.
const SHORT_BLOCK: usize = 12;

/// Adds the repeats among `ops` to `found`. Of one within another, only the first trip's is taken.
pub(super) fn choose(sequence: &Sequence<'_>, ops: Range<usize>, found: &mut Vec<Run>) {
    let tokens = &sequence.tokens[ops.clone()];
    if tokens.len() <= SHORT_BLOCK
        && (1..tokens.len()).all(|at| !tokens[..at].contains(&tokens[at]))
    {
        return;
    }
    let candidate = |run: Run, is_checked: bool| {
        let (trips, weight) = ((run.end - run.start) / run.period, sequence.weight(run));
        let is_large = trips > 2 || trips == 2 && weight >= FEWEST_OPS_IN_TWO_TRIPS;
        is_large.then_some((weight, trips, Reverse(run), is_checked))
    };
    let in_block = |run: Run| Run { start: run.start + ops.start, end: run.end + ops.start, ..run };
    let runs = runs::find(tokens).into_iter().map(in_block);
    let mut candidates: BinaryHeap<_> = runs.filter_map(|run| candidate(run, false)).collect();
    // The end of each chosen repeat, and its start.
    let mut taken = BTreeMap::new();
    while let Some((_, _, Reverse(run), is_checked)) = candidates.pop() {
        let mut free = Vec::new();
        let mut start = run.start;
        let rivals = taken.range(run.start + 1..).take_while(|(_, first)| **first < run.end);
        for (&after, &end) in rivals.chain([(&run.end, &run.end)]) {
            if start < end {
                free.push(Run { start, end, ..run });
            }
            start = after;
        }
        if free != [run] {
            candidates.extend(free.into_iter().filter_map(|part| candidate(part, false)));
        } else if !is_checked {
            let parts = sequence.repeats_in(run).into_iter();
            candidates.extend(parts.filter_map(|part| candidate(part, true)));
        } else {
            taken.insert(run.end, run.start);
            found.push(run);
            choose(sequence, run.start..run.start + run.period, found);
        }
    }
}
