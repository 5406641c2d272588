//! What is kept of the input: each dump's counts, and the chains that will be shown.

use std::cmp::Reverse;
use std::rc::Rc;

use hashbrown::HashSet;

use super::chain::Chain;
use super::dialects::Ops;
use super::dump::{Dump, Warning};
use super::passes::History;

/// Which chains are wanted.
#[derive(Clone, Copy)]
pub(super) struct Selection {
    pub limit: Option<usize>,
    pub min_fragments: u64,
    /// Leave out a chain that an earlier dump of the file had too.
    pub first_sightings_only: bool,
}

impl Selection {
    /// Puts `chains` in their order, and cuts them to the limit.
    pub fn rank(&self, chains: &mut Vec<Chain>) {
        chains.sort_by_key(|c| (Reverse(c.fragments), c.first_line, c.dump, c.last_line));
        chains.truncate(self.limit.unwrap_or(usize::MAX));
    }

    /// Keeps memory to the limit, without sorting often.
    fn prune(&self, chains: &mut Vec<Chain>) {
        if self.limit.is_some_and(|limit| chains.len() / 2 > limit.max(512)) {
            self.rank(chains);
        }
    }
}

pub(super) struct Summary {
    pub ops: Ops,
    pub selection: Selection,
    pub dumps: Vec<Dump>,
    /// The dump being read, and what is wrong with its file.
    pub current: Dump,
    pub warnings: Vec<Warning>,
    pub chains: Vec<Chain>,
    /// The chains of the dump being read.
    pub fresh: Vec<Chain>,
    /// How many chains were wanted, whatever the limit.
    pub wanted: u64,
    /// These two are among all chains, wanted or not.
    pub deepest: Option<Chain>,
    pub longest: Option<Chain>,
    pub history: History,
    /// What tells the chains of earlier dumps apart, and those of this one.
    sightings: [HashSet<String>; 2],
}

impl Summary {
    pub fn new(ops: Ops, selection: Selection) -> Self {
        Self {
            ops,
            selection,
            dumps: Vec::new(),
            current: Dump::default(),
            warnings: Vec::new(),
            chains: Vec::new(),
            fresh: Vec::new(),
            wanted: 0,
            deepest: None,
            longest: None,
            history: History::default(),
            sightings: Default::default(),
        }
    }

    /// `--mlir-print-ir-tree-dir` writes a file for each dump. Any other file stands alone.
    pub fn start_file(&mut self) {
        if self.dumps.last().is_none_or(|last| last.number != Some(1)) {
            self.history = History::default();
            self.sightings = Default::default();
        }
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
        let may_repeat = self.selection.first_sightings_only && dump.header.is_some();
        if chain.fragments >= self.selection.min_fragments && !(may_repeat && self.was_seen(&chain))
        {
            self.wanted += 1;
            self.fresh.push(chain);
            self.selection.prune(&mut self.fresh);
        }
    }

    pub fn add_dump(&mut self, mut dump: Dump, inner: Vec<(Rc<str>, u64)>) {
        dump.change = self.history.add(&dump, inner);
        self.dumps.push(dump);
        let [earlier, latest] = &mut self.sightings;
        earlier.extend(latest.drain());
        self.selection.prune(&mut self.chains);
    }

    fn was_seen(&mut self, chain: &Chain) -> bool {
        let types = (chain.fragment_type(), chain.dest_type());
        let mark = format!("{:?}", (&chain.function, chain.kind, chain.fragments, types));
        let [earlier, latest] = &mut self.sightings;
        let was_seen = earlier.contains(&mark);
        latest.insert(mark);
        was_seen
    }

    pub fn has_passes(&self) -> bool {
        self.dumps.iter().any(|dump| dump.header.is_some())
    }

    pub fn count(&self, dump: &Dump, name: &str) -> u64 {
        let is_named = |(op, _): &&(usize, u64)| self.ops.name(*op) == name.as_bytes();
        dump.counts.iter().find(is_named).map_or(0, |(_, count)| *count)
    }
}
