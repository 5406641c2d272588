//! Joins the summaries of files, in their order. Files of one dump each are one series of passes.

use std::mem::{replace, take};

use super::dialects::Ops;
use super::draft::FileSummary;
use super::dump::Dump;
use super::passes::{History, TreePlace};
use super::sightings::Sightings;
use super::summary::{Selection, Summary};

pub(super) struct Merger {
    ops: Ops,
    summary: Summary,
    /// The dumps from `series_start` on have been given to `history`.
    history: History,
    series_start: usize,
    sightings: Sightings,
    /// By dump: its place, if it is a file of a tree.
    waiting: Vec<Option<TreePlace>>,
}

impl Merger {
    pub fn new(ops: Ops, selection: Selection) -> Self {
        let (history, sightings) = Default::default();
        Self {
            ops,
            summary: Summary::new(selection),
            history,
            series_start: 0,
            sightings,
            waiting: Vec::new(),
        }
    }

    pub fn add(&mut self, FileSummary { summary: mut file, stands_alone, .. }: FileSummary) {
        self.ops.catch_up();
        if stands_alone || self.summary.dumps.last().is_none_or(|last| last.number != Some(1)) {
            self.end_series();
            self.sightings = Sightings::default();
        }
        if !stands_alone && file.selection.first_sightings_only && file.has_passes() {
            let before = file.chains.len();
            file.chains.retain(|chain| chain.dump > 0 || self.sightings.is_new(chain));
            file.wanted -= (before - file.chains.len()) as u64;
            self.sightings.end_dump();
        }
        // The turn of a tree's file is known only once all the files of that tree have come.
        let place = if let [only] = &file.dumps[..] { tree_place(only) } else { None };
        let (start, waits) = (self.summary.dumps.len(), place.is_some());
        if waits {
            self.end_series();
        }
        self.waiting.push(place);
        self.waiting.resize_with(start + file.dumps.len(), || None);
        self.summary.append(file);
        if waits || stands_alone {
            self.series_start = self.summary.dumps.len();
        } else {
            for (dump, at) in self.summary.dumps[start..].iter_mut().zip(start..) {
                self.history.add(dump, at - self.series_start, &self.ops);
            }
        }
    }

    pub fn finish(mut self) -> Summary {
        self.end_series();
        self.compare_trees();
        let Self { ops, mut summary, .. } = self;
        summary.selection.rank(&mut summary.chains);
        Summary { ops, ..summary }
    }

    fn end_series(&mut self) {
        let end = self.summary.dumps.len();
        let start = replace(&mut self.series_start, end);
        if start < end {
            self.summary.end_series(take(&mut self.history), start..end);
        }
    }

    /// Puts the files of each `--mlir-print-ir-tree-dir` in the order that their passes ran.
    fn compare_trees(&mut self) {
        let places = take(&mut self.waiting);
        let mut order = Vec::from_iter(0..places.len());
        let root = |at: &usize| places[*at].as_ref().map(|place| &place.root);
        let mut trees = Vec::new();
        for tree in order.chunk_by_mut(|a, b| root(a) == root(b)) {
            if root(&tree[0]).is_some() {
                trees.push(tree[0]..tree[0] + tree.len());
                tree.sort_by_key(|at| &places[*at]);
            }
        }
        self.summary.reorder(&order);
        for tree in trees {
            let mut history = History::default();
            for (at, dump) in self.summary.dumps[tree.clone()].iter_mut().enumerate() {
                dump.number = Some(at as u64 + 1);
                history.add(dump, at, &self.ops);
            }
            self.summary.end_series(history, tree);
        }
    }
}

fn tree_place(dump: &Dump) -> Option<TreePlace> {
    TreePlace::of(&dump.file).filter(|_| dump.header.is_some() && dump.number == Some(1))
}
