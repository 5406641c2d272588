//! What is kept of the input: each dump's counts and repeats, and the chains that will be shown.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use super::chain::Chain;
use super::dialects::{OpId, Ops};
use super::dump::{Dump, Repeat, Warning};
use super::passes::{History, Timing};

/// Which rows are wanted.
#[derive(Clone, Copy, Default)]
pub(super) struct Selection {
    pub limit: Option<usize>,
    pub min_fragments: u64,
    /// Leave out a chain that an earlier dump of the log had too, or that is like an earlier one.
    pub first_sightings_only: bool,
    /// Whether to find what each pass changed.
    pub compares_dumps: bool,
    /// The most repeats, and the most source lines, of each dump.
    pub repeats: Option<usize>,
    pub sources: Option<usize>,
}

impl Selection {
    /// Puts `chains` in their order, and cuts them to the limit.
    pub fn rank(&self, chains: &mut Vec<Chain>) {
        chains.sort_by_cached_key(|c| (Reverse(c.fragments), c.first_line, c.dump, c.last_line));
        chains.truncate(self.limit.unwrap_or(usize::MAX));
    }

    /// Keeps memory to the limit, without sorting often.
    pub fn prune(&self, chains: &mut Vec<Chain>) {
        if self.limit.is_some_and(|limit| chains.len() / 2 > limit.max(512)) {
            self.rank(chains);
        }
    }

    pub fn cut(&self, dump: &mut Dump) {
        let Dump { repeats, sources, .. } = dump;
        (dump.repeats_found, dump.sources_found) = (repeats.len(), sources.len());
        repeats.sort_by_key(|repeat| (Reverse(repeat.total_ops()), repeat.first_line));
        sources.sort_by(|a, b| (b.ops, b.through, &a.line).cmp(&(a.ops, a.through, &b.line)));
        if let Some(limit) = self.repeats {
            // The gate needs the one with the most trips.
            let longest = (0..repeats.len()).min_by_key(|at| Reverse(repeats[*at].trips));
            let longest = longest.filter(|at| *at >= limit).map(|at| repeats.swap_remove(at));
            repeats.truncate(limit);
            repeats.extend(longest);
            repeats.shrink_to_fit();
        }
        sources.truncate(self.sources.unwrap_or(usize::MAX));
        sources.shrink_to_fit();
    }
}

/// Of one file, or of all.
#[derive(Default)]
pub(super) struct Summary {
    /// Empty in the summary of one file, as the thread that read it keeps them for the next.
    pub ops: Ops,
    pub selection: Selection,
    pub dumps: Vec<Dump>,
    /// What is wrong with a series of dumps, and in which file.
    pub series_warnings: Vec<(Arc<str>, Warning)>,
    pub chains: Vec<Chain>,
    /// How many chains were wanted, whatever the limit.
    pub wanted: u64,
    /// These two are among all chains, wanted or not.
    pub deepest: Option<Chain>,
    pub longest: Option<Chain>,
    /// By op: how many of a dialect's table were in a form that no chain is made of.
    pub unexamined: Vec<u64>,
    pub timings: Vec<Timing>,
    pub has_timing_report: bool,
}

impl Summary {
    pub fn new(selection: Selection) -> Self {
        Self { selection, ..Self::default() }
    }

    /// Keeps `chain` for the gates, if it is the deepest or the longest so far.
    pub fn note_extremes(&mut self, chain: &Chain) {
        if chain.depth > self.deepest.as_ref().map_or(0, |deepest| deepest.depth) {
            self.deepest = Some(chain.clone());
        }
        if chain.fragments > self.longest.as_ref().map_or(0, |longest| longest.fragments) {
            self.longest = Some(chain.clone());
        }
    }

    #[inline]
    pub fn add_unexamined(&mut self, op: OpId, count: u64) {
        if op >= self.unexamined.len() {
            self.unexamined.resize(op + 1, 0);
        }
        self.unexamined[op] += count;
    }

    pub fn append(&mut self, mut later: Self) {
        later.all_chains().for_each(|chain| chain.dump += self.dumps.len());
        for chain in later.deepest.iter().chain(&later.longest) {
            self.note_extremes(chain);
        }
        for (op, count) in later.unexamined.into_iter().enumerate() {
            self.add_unexamined(op, count);
        }
        if self.chains.is_empty() {
            self.chains = later.chains
        } else {
            self.chains.extend(later.chains)
        }
        self.selection.prune(&mut self.chains);
        self.wanted += later.wanted;
        self.dumps.extend(later.dumps);
        self.series_warnings.extend(later.series_warnings);
        self.timings.extend(later.timings);
        self.has_timing_report |= later.has_timing_report;
    }

    /// `history` has seen those dumps, and no others.
    pub fn end_series(&mut self, history: History, dumps: Range<usize>) {
        let dumps = &mut self.dumps[dumps];
        if let Some((at, warning)) = history.finish(dumps) {
            self.series_warnings.push((Arc::clone(&dumps[at].file), warning));
        }
    }

    pub fn has_passes(&self) -> bool {
        self.dumps.iter().any(|dump| dump.header.is_some())
    }

    pub fn count(&self, dump: &Dump, name: &str) -> u64 {
        let is_named = |(op, _): &&(OpId, u64)| self.ops.name(*op) == name.as_bytes();
        dump.counts.iter().chain(&dump.operators).find(is_named).map_or(0, |(_, count)| *count)
    }

    /// Those of all dumps, the largest first.
    pub fn repeats(&self) -> Vec<(&Dump, &Repeat)> {
        let all = self
            .dumps
            .iter()
            .flat_map(|dump| dump.repeats.iter().map(move |repeat| (dump, repeat)));
        let mut all: Vec<_> = all.collect();
        all.sort_by_key(|(_, repeat)| Reverse(repeat.total_ops()));
        all
    }

    /// The first of the dumps with the most ops.
    pub fn largest(dumps: &[Dump]) -> Option<&Dump> {
        dumps.iter().min_by_key(|dump| Reverse(dump.size.ops))
    }

    /// `order` has the old place of each dump.
    pub fn reorder(&mut self, order: &[usize]) {
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(new, old)| places[*old] = new);
        self.all_chains().for_each(|chain| chain.dump = places[chain.dump]);
        self.dumps = order.iter().map(|old| std::mem::take(&mut self.dumps[*old])).collect();
    }

    fn all_chains(&mut self) -> impl Iterator<Item = &mut Chain> {
        self.chains.iter_mut().chain(&mut self.deepest).chain(&mut self.longest)
    }
}
