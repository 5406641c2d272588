//! The summary of one file, while that is read. It needs nothing from any other file.

use hashbrown::HashMap;

use super::chain::Chain;
use super::dialects::Ops;
use super::dump::{Dump, Warning};
use super::passes::History;
use super::sightings::Sightings;
use super::summary::{Selection, Summary};

pub(super) struct Draft {
    pub ops: Ops,
    pub summary: Summary,
    pub current: Dump,
    /// The chains of the current dump that wait for their locations.
    pub fresh: Vec<Chain>,
    warnings: Vec<Warning>,
    /// How many chains there were of each likeness.
    twins: HashMap<u64, u64>,
    sightings: Sightings,
    history: History,
    /// How many dumps `history` has seen. It sees none until the file has shown a second pass.
    compared: usize,
}

/// What one file held.
pub(super) struct FileSummary {
    pub summary: Summary,
    pub warnings: Vec<Warning>,
    /// Whether it is a log of several passes, whose dumps have been compared with each other.
    pub stands_alone: bool,
}

impl Draft {
    pub fn new(ops: Ops, selection: Selection, file: &str) -> Self {
        Self {
            ops,
            summary: Summary::new(selection),
            current: Dump { file: file.into(), line: 1, is_complete: true, ..Dump::default() },
            fresh: Vec::new(),
            warnings: Vec::new(),
            twins: HashMap::new(),
            sightings: Sightings::default(),
            history: History::default(),
            compared: 0,
        }
    }

    pub fn warn(&mut self, line: u64, message: &str) {
        match self.warnings.iter_mut().find(|warning| warning.message == message) {
            Some(warning) => warning.times += 1,
            None => self.warnings.push(Warning { line, message: message.to_owned(), times: 1 }),
        }
    }

    /// Takes a chain of the current dump.
    pub fn add_chain(&mut self, mut chain: Chain) {
        let (dump, selection) = (&mut self.current, self.summary.selection);
        chain.dump = self.summary.dumps.len();
        dump.size.depth = dump.size.depth.max(chain.depth);
        dump.size.fragments = dump.size.fragments.max(chain.fragments);
        self.summary.note_extremes(&chain);
        // The compiler's result follows the last dump, and has no header.
        let is_in_log = dump.header.is_some() || !self.sightings.is_empty();
        let may_repeat = selection.first_sightings_only && is_in_log;
        if chain.fragments < selection.min_fragments || may_repeat && !self.sightings.is_new(&chain)
        {
            return;
        }
        if selection.first_sightings_only && chain.loops().is_some() && !chain.is_entangled {
            let count = self.twins.entry(*chain.likeness.insert(chain.hash_looks())).or_default();
            *count += 1;
            if *count > 1 {
                return;
            }
        }
        self.summary.wanted += 1;
        self.fresh.push(chain);
        selection.prune(&mut self.fresh);
    }

    pub fn add_dump(&mut self, mut dump: Dump) {
        let Summary { selection, dumps, chains, .. } = &mut self.summary;
        selection.cut(&mut dump);
        selection.prune(chains);
        let is_log = self.compared > 0 || dump.header.is_some() && dump.number > Some(1);
        dumps.push(dump);
        while is_log && let Some(dump) = dumps.get_mut(self.compared) {
            self.history.add(dump, self.compared, &self.ops);
            self.compared += 1;
        }
        self.sightings.end_dump();
    }

    /// None if the file has no op at all, and no timing report.
    pub fn finish(self) -> (Ops, Option<FileSummary>) {
        let Self { ops, mut summary, warnings, twins, history, compared, .. } = self;
        if summary.dumps.iter().all(|dump| dump.size.ops == 0) {
            summary.dumps.clear();
        } else if compared > 0 {
            summary.end_series(history, 0..compared);
        }
        for chain in &mut summary.chains {
            chain.twins = chain.likeness.map_or(0, |likeness| twins[&likeness] - 1);
        }
        let is_used = !summary.dumps.is_empty() || summary.has_timing_report;
        (ops, is_used.then_some(FileSummary { summary, warnings, stands_alone: compared > 0 }))
    }
}
