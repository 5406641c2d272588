//! What is kept of the input: each dump's counts and repeats, and the chains that will be shown.

use std::cmp::Reverse;
use std::rc::Rc;

use hashbrown::HashMap;

use super::chain::Chain;
use super::dialects::{OpId, Ops};
use super::dump::{Dump, Repeat, Warning};
use super::passes::{History, Timing, TreePlace};

/// Which rows are wanted.
#[derive(Clone, Copy, Default)]
pub(super) struct Selection {
    pub limit: Option<usize>,
    pub min_fragments: u64,
    /// Leave out a chain that an earlier dump of the log had too, or that is like an earlier one.
    pub first_sightings_only: bool,
    /// The most repeats, and the most source lines, of each dump.
    pub repeats: Option<usize>,
    pub sources: Option<usize>,
}

impl Selection {
    /// Puts `chains` in their order, and cuts them to the limit.
    fn rank(&self, chains: &mut Vec<Chain>) {
        chains.sort_by_key(|c| (Reverse(c.fragments), c.first_line, c.dump, c.last_line));
        chains.truncate(self.limit.unwrap_or(usize::MAX));
    }

    /// Keeps memory to the limit, without sorting often.
    fn prune(&self, chains: &mut Vec<Chain>) {
        if self.limit.is_some_and(|limit| chains.len() / 2 > limit.max(512)) {
            self.rank(chains);
        }
    }

    fn cut(&self, dump: &mut Dump) {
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

pub(super) struct Summary {
    pub ops: Ops,
    pub selection: Selection,
    pub dumps: Vec<Dump>,
    /// The dump being read, and what is wrong with its file.
    pub current: Dump,
    pub warnings: Vec<Warning>,
    /// What is wrong with a series of dumps, and in which file.
    pub series_warnings: Vec<(Rc<str>, Warning)>,
    pub chains: Vec<Chain>,
    /// The chains of the dump being read.
    pub fresh: Vec<Chain>,
    /// How many chains were wanted, whatever the limit.
    pub wanted: u64,
    /// How many chains there were of each likeness.
    pub twins: HashMap<u64, u64>,
    /// These two are among all chains, wanted or not.
    pub deepest: Option<Chain>,
    pub longest: Option<Chain>,
    /// Ops of a dialect's table that were in a form that no chain is made of.
    pub unexamined: HashMap<OpId, u64>,
    pub timings: Vec<Timing>,
    pub has_timing_report: bool,
    /// The dumps from `series_start` on are compared, and up to `compared` they have been.
    history: History,
    series_start: usize,
    compared: usize,
    file_start: usize,
    /// For each function and length: the most such chains in an earlier dump, and those in this one.
    sightings: [HashMap<(String, u64), u64>; 2],
}

impl Summary {
    pub fn new(ops: Ops, selection: Selection) -> Self {
        Self {
            ops,
            selection,
            dumps: Vec::new(),
            current: Dump::default(),
            warnings: Vec::new(),
            series_warnings: Vec::new(),
            chains: Vec::new(),
            fresh: Vec::new(),
            wanted: 0,
            twins: HashMap::new(),
            deepest: None,
            longest: None,
            unexamined: HashMap::new(),
            timings: Vec::new(),
            has_timing_report: false,
            history: History::default(),
            series_start: 0,
            compared: 0,
            file_start: 0,
            sightings: Default::default(),
        }
    }

    /// Files of one dump each are one series. Any other file stands alone.
    pub fn start_file(&mut self, file: &str) {
        if self.dumps.last().is_none_or(|last| last.number != Some(1)) {
            self.end_series();
            self.sightings = Default::default();
        }
        self.file_start = self.dumps.len();
        self.current = Dump { file: file.into(), line: 1, is_complete: true, ..Dump::default() };
    }

    /// The dumps of the file being read.
    pub fn dumps_of_file(&mut self) -> &mut [Dump] {
        &mut self.dumps[self.file_start..]
    }

    /// False if the file has no op at all.
    pub fn end_file(&mut self) -> bool {
        let has_ops = self.dumps_of_file().iter().any(|dump| dump.size.ops > 0);
        if !has_ops {
            self.dumps.truncate(self.file_start);
            self.compared = self.compared.min(self.file_start);
        } else if let [only] = self.dumps_of_file()
            && tree_place(only).is_some()
        {
            // Its turn is known only once all the files of its tree have come.
            self.end_series();
            (self.series_start, self.compared) = (self.dumps.len(), self.dumps.len());
        }
        self.compare();
        has_ops
    }

    /// Call it after the last file.
    pub fn finish(&mut self) {
        self.end_series();
        let places: Vec<_> = self
            .dumps
            .iter()
            .map(|dump| tree_place(dump).filter(|_| dump.code.is_none()))
            .collect();
        let mut order: Vec<_> = (0..self.dumps.len()).collect();
        let root = |at: &usize| places[*at].as_ref().map(|place| &place.root);
        let mut trees = Vec::new();
        for tree in
            order.chunk_by_mut(|a, b| root(a) == root(b)).filter(|tree| root(&tree[0]).is_some())
        {
            trees.push(tree[0]..tree[0] + tree.len());
            tree.sort_by_key(|at| &places[*at]);
        }
        self.reorder(&order);
        for tree in trees {
            self.dumps[tree.clone()]
                .iter_mut()
                .zip(1..)
                .for_each(|(dump, number)| dump.number = Some(number));
            (self.series_start, self.compared) = (tree.start, tree.start);
            self.compare_up_to(tree.end);
            self.end_series();
        }
        self.selection.rank(&mut self.chains);
    }

    pub fn warn(&mut self, line: u64, message: &str) {
        match self.warnings.iter_mut().find(|warning| warning.message == message) {
            Some(warning) => warning.times += 1,
            None => self.warnings.push(Warning { line, message: message.to_owned(), times: 1 }),
        }
    }

    /// Takes a chain of the dump being read.
    pub fn add_chain(&mut self, mut chain: Chain) {
        let dump = &mut self.current;
        chain.dump = self.dumps.len();
        dump.size.depth = dump.size.depth.max(chain.depth);
        dump.size.fragments = dump.size.fragments.max(chain.fragments);
        if chain.depth > self.deepest.as_ref().map_or(0, |deepest| deepest.depth) {
            self.deepest = Some(chain.clone());
        }
        if chain.fragments > self.longest.as_ref().map_or(0, |longest| longest.fragments) {
            self.longest = Some(chain.clone());
        }
        // The compiler's result follows the last dump, and has no header.
        let is_in_log = dump.header.is_some() || !self.sightings[0].is_empty();
        let may_repeat = self.selection.first_sightings_only && is_in_log;
        if chain.fragments < self.selection.min_fragments || may_repeat && self.was_seen(&chain) {
            return;
        }
        if self.selection.first_sightings_only && chain.loops().is_some() && !chain.is_entangled {
            let count = self.twins.entry(*chain.twins.insert(chain.likeness())).or_default();
            *count += 1;
            if *count > 1 {
                return;
            }
        }
        self.wanted += 1;
        self.fresh.push(chain);
        self.selection.prune(&mut self.fresh);
    }

    pub fn add_dump(&mut self, mut dump: Dump) {
        self.selection.cut(&mut dump);
        self.dumps.push(dump);
        if self.dumps_of_file().len() > 1 {
            self.compare();
        }
        let [earlier, latest] = &mut self.sightings;
        for (mark, count) in latest.drain() {
            let most = earlier.entry(mark).or_default();
            *most = count.max(*most);
        }
        self.selection.prune(&mut self.chains);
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

    /// Lowering changes a chain's kind and types, but not its length.
    fn was_seen(&mut self, chain: &Chain) -> bool {
        let mark = (lasting_name(&chain.function).to_owned(), chain.fragments);
        let [earlier, latest] = &mut self.sightings;
        let known = earlier.get(&mark).copied().unwrap_or(0);
        let count = latest.entry(mark).or_default();
        *count += 1;
        *count <= known
    }

    fn compare(&mut self) {
        self.compare_up_to(self.dumps.len());
    }

    fn compare_up_to(&mut self, end: usize) {
        for at in std::mem::replace(&mut self.compared, end)..end {
            self.history.add(&mut self.dumps[at], at - self.series_start, &self.ops);
        }
    }

    fn end_series(&mut self) {
        let dumps = &mut self.dumps
            [std::mem::replace(&mut self.series_start, self.compared)..self.compared];
        if let Some((at, warning)) = std::mem::take(&mut self.history).finish(dumps) {
            self.series_warnings.push((Rc::clone(&dumps[at].file), warning));
        }
    }

    /// `order` has the old place of each dump.
    fn reorder(&mut self, order: &[usize]) {
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(new, old)| places[*old] = new);
        for chain in self.chains.iter_mut().chain(&mut self.deepest).chain(&mut self.longest) {
            chain.dump = places[chain.dump];
        }
        self.dumps = order.iter().map(|old| std::mem::take(&mut self.dumps[*old])).collect();
    }
}

/// A function's name, without what IREE appends to it on the way, as in `main$async`.
pub(super) fn lasting_name(function: &Option<Rc<str>>) -> &str {
    function.as_deref().and_then(|name| name.split('$').next()).unwrap_or_default()
}

fn tree_place(dump: &Dump) -> Option<TreePlace> {
    TreePlace::of(&dump.file).filter(|_| dump.header.is_some() && dump.number == Some(1))
}
