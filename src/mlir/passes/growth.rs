//! How the IR changes from one dump to the next, and which pass is to blame.

use std::rc::Rc;

use hashbrown::HashMap;

use crate::mlir::dump::{Change, Dump, Size};
use crate::mlir::scan::Stage;

/// A pipeline mixes passes on the module with passes on its functions. Comparing only a symbol's
/// own dumps would blame a module pass for what a function pass did, and the other way round.
#[derive(Default)]
pub(crate) struct History {
    previous: HashMap<Rc<str>, Size>,
    latest: HashMap<Rc<str>, Sighting>,
}

struct Sighting {
    ops: i64,
    /// The symbol of the last dump that had this one inside it.
    within: Option<Rc<str>>,
    /// The pass that was about to run on it then, if the dump was a `Before`.
    next_pass: Option<String>,
}

impl History {
    /// `inner` has each symbol within the dump's own, and its ops.
    pub fn add(&mut self, dump: &Dump, inner: Vec<(Rc<str>, u64)>) -> Change {
        let (Some(header), Some(symbol)) = (&dump.header, &dump.symbol) else {
            return Change::default();
        };
        // A dump that is cut short shows growth, but not shrinking.
        let difference = |now: u64, then: i64| {
            Some(now as i64 - then).filter(|change| dump.is_complete || *change > 0)
        };
        let since_previous = self.previous.get(symbol).map_or([None; 3], |old| {
            let new = dump.size;
            [(new.ops, old.ops), (new.slices, old.slices), (new.depth, old.depth)]
                .map(|(now, then)| difference(now, then as i64))
        });
        let seen = self.latest.get(symbol);
        let (growth, seen) = match seen {
            Some(seen) => (difference(dump.size.ops, seen.ops), Some(seen)),
            None => self.growth_within(&inner).filter(|_| dump.is_complete).unzip(),
        };
        let made_by = match header.stage {
            Stage::Before => seen.and_then(|seen| seen.next_pass.clone()),
            _ => Some(header.pass.clone()),
        };
        if dump.is_complete {
            let next_pass = (header.stage == Stage::Before).then(|| header.pass.clone());
            self.previous.insert(Rc::clone(symbol), dump.size);
            self.record(symbol, dump.size.ops, inner, next_pass, growth);
        }
        Change { since_previous, growth, made_by }
    }

    /// For a module's first dump: the growth of what was dumped alone, and what grew most.
    fn growth_within(&self, inner: &[(Rc<str>, u64)]) -> Option<(i64, &Sighting)> {
        let changes = inner.iter().filter_map(|(name, ops)| {
            let seen = self.latest.get(name).filter(|seen| seen.within.is_none())?;
            Some((*ops as i64 - seen.ops, seen))
        });
        let (_, most) = changes.clone().max_by_key(|(change, _)| change.abs())?;
        Some((changes.map(|(change, _)| change).sum(), most))
    }

    fn record(
        &mut self,
        symbol: &Rc<str>,
        ops: u64,
        inner: Vec<(Rc<str>, u64)>,
        next_pass: Option<String>,
        growth: Option<i64>,
    ) {
        let within = self.latest.get(symbol).and_then(|seen| seen.within.clone());
        if let Some(outer) = within.as_ref().and_then(|outer| self.latest.get_mut(outer)) {
            outer.ops += growth.unwrap_or(0);
            outer.next_pass.clone_from(&next_pass);
        }
        for (name, ops) in inner {
            let (within, next_pass) = (Some(Rc::clone(symbol)), next_pass.clone());
            self.latest.insert(name, Sighting { ops: ops as i64, within, next_pass });
        }
        self.latest.insert(Rc::clone(symbol), Sighting { ops: ops as i64, within, next_pass });
    }
}
