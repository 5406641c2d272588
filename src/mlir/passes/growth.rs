//! How the IR changes from one dump to the next.

use std::cmp::Reverse;
use std::sync::Arc;

use hashbrown::HashMap;

use super::blame;
use super::identity::Identities;
use super::namesakes::Namesakes;
use crate::mlir::dialects::{Nature, OpId, Ops};
use crate::mlir::dump::{Change, CodeId, Dump, Size, Symbol, Warning};
use crate::mlir::scan::Stage;

/// How many kinds of added op are kept for each dump.
const MOST_ADDED: usize = 5;
/// Bounds the way out through holders, which a jumbled log can make a circle.
const MOST_HOLDERS: usize = 64;

type Counts = HashMap<OpId, i64>;

/// A pipeline mixes passes on the module with passes on its functions. Comparing only a symbol's
/// own dumps would blame a module pass for what a function pass did, and the other way round.
#[derive(Default)]
pub(crate) struct History {
    identities: Identities,
    namesakes: Namesakes,
    previous: HashMap<CodeId, Size>,
    latest: HashMap<CodeId, Occurrence>,
}

struct Occurrence {
    counts: Vec<(OpId, i64)>,
    /// The symbol right around it, if a dump has shown that.
    within: Option<CodeId>,
    /// The pass that was about to run on it then, if the dump was a `Before`.
    next_pass: Option<Arc<str>>,
    has_inner_dumps: bool,
}

impl History {
    /// Takes the dump's symbols, and fills in its change. `index` is its place in the series.
    pub fn add(&mut self, dump: &mut Dump, index: usize, ops: &Ops) {
        let symbols = std::mem::take(&mut dump.symbols);
        let codes = self.identities.of(&symbols);
        let Some((&code, inner)) = codes.split_last() else { return };
        inner.iter().for_each(|inner| self.namesakes.see(*inner, index));
        let Some(header) = &dump.header else { return };
        // A dump that is cut short shows growth, but not shrinking.
        let shown = |change: i64| Some(change).filter(|change| dump.is_complete || *change > 0);
        let since_previous = self.previous.get(&code).map_or([None; 3], |old| {
            let new = dump.size;
            [(new.ops, old.ops), (new.slices, old.slices), (new.depth, old.depth)]
                .map(|(now, then)| shown(now as i64 - then as i64))
        });
        let (changes, seen) = match self.latest.get(&code) {
            Some(seen) => Some((difference(&symbols[inner.len()], seen), seen)),
            None => self.change_within(&symbols, inner).filter(|_| dump.is_complete),
        }
        .unzip();
        let growth = changes.as_ref().and_then(|changes| shown(changes.values().sum()));
        let changes = changes.unwrap_or_default();
        let made_by = match header.stage {
            Stage::Before => seen.and_then(|seen| seen.next_pass.clone()),
            _ => Some(Arc::clone(&header.pass)),
        };
        let mut added: Vec<_> = changes
            .iter()
            .map(|(op, count)| (*op, *count))
            .filter(|(_, count)| *count > 0)
            .collect();
        added.sort_unstable_by_key(|(op, count)| (Reverse(*count), ops.name(*op)));
        let added = added.into_iter().take(MOST_ADDED).collect();
        let calls = changes.iter().filter(|(op, _)| ops.nature(**op) == Nature::Call);
        let lost_calls = calls.map(|(_, count)| count).sum::<i64>() < 0;
        let follows_inner =
            self.latest.get(&code).is_none_or(|seen| seen.has_inner_dumps) && seen.is_some();
        if dump.is_complete {
            let next_pass = (header.stage == Stage::Before).then(|| Arc::clone(&header.pass));
            self.previous.insert(code, dump.size);
            self.tell_holders(code, &changes, &next_pass);
            self.record(symbols, &codes, &next_pass);
        }
        dump.code = Some(code);
        dump.change = Change {
            since_previous,
            growth,
            made_by,
            wrapper: None,
            added,
            lost_calls,
            follows_inner,
        };
    }

    /// Settles what only later dumps could tell. The warning is about the dump at that index.
    pub fn finish(self, dumps: &mut [Dump]) -> Option<(usize, Warning)> {
        let warning = self.namesakes.withdraw_changes(dumps);
        blame::correct(dumps);
        warning
    }

    /// For a module's first dump: the change of what was dumped alone, and what changed most.
    fn change_within(&self, symbols: &[Symbol], inner: &[CodeId]) -> Option<(Counts, &Occurrence)> {
        let (mut all, mut most) = (Counts::new(), None);
        for (symbol, code) in symbols.iter().zip(inner) {
            let Some(seen) = self.latest.get(code).filter(|seen| seen.within.is_none()) else {
                continue;
            };
            let changes = difference(symbol, seen);
            let size = changes.values().sum::<i64>().abs();
            most = most.filter(|(largest, _)| *largest > size).or(Some((size, seen)));
            changes.into_iter().for_each(|(op, count)| *all.entry(op).or_default() += count);
        }
        Some((all, most?.1))
    }

    fn tell_holders(&mut self, code: CodeId, changes: &Counts, next_pass: &Option<Arc<str>>) {
        let mut holder = self.latest.get(&code).and_then(|seen| seen.within);
        for _ in 0..MOST_HOLDERS {
            let Some(outer) = holder.and_then(|holder| self.latest.get_mut(&holder)) else {
                return;
            };
            for (&op, &change) in changes.iter().filter(|(_, change)| **change != 0) {
                match outer.counts.iter_mut().find(|(other, _)| *other == op) {
                    Some((_, count)) => *count += change,
                    None => outer.counts.push((op, change)),
                }
            }
            outer.next_pass.clone_from(next_pass);
            (outer.has_inner_dumps, holder) = (true, outer.within);
        }
    }

    fn record(&mut self, symbols: Vec<Symbol>, codes: &[CodeId], next_pass: &Option<Arc<str>>) {
        // The symbols around the one at hand, each with the first that is within it.
        let mut holders: Vec<(CodeId, usize)> = Vec::new();
        for (at, Symbol { counts, first_within, .. }) in symbols.into_iter().enumerate().rev() {
            while holders.pop_if(|(_, first)| *first > at).is_some() {}
            let known = || self.latest.get(&codes[at])?.within;
            let within = holders.last().map(|(holder, _)| *holder).or_else(known);
            self.latest.insert(
                codes[at],
                Occurrence { counts, within, next_pass: next_pass.clone(), has_inner_dumps: false },
            );
            holders.push((codes[at], first_within));
        }
    }
}

fn difference(now: &Symbol, then: &Occurrence) -> Counts {
    let mut changes: Counts = now.counts.iter().copied().collect();
    then.counts.iter().for_each(|(op, count)| *changes.entry(*op).or_default() -= count);
    changes
}
