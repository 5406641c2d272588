//! Functions of different modules may share a name, and a function's dump does not name its module.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::mlir::dump::{Dump, Warning};

const ADVICE: &str = "add --mlir-print-ir-module-scope --mlir-disable-threading to tell them apart";

/// What the module dumps of one file show of the names within them. A dump goes by its line.
#[derive(Default)]
pub(crate) struct Namesakes {
    /// The last dump that held each name, for each op that has had it.
    held: HashMap<(Rc<str>, Option<usize>), u64>,
    /// The names that some dump held twice, and those dumps.
    shared: HashSet<Rc<str>>,
    holders: HashSet<u64>,
}

impl Namesakes {
    pub fn see(&mut self, symbol: &Rc<str>, op: Option<usize>, dump: u64) {
        if self.held.insert((Rc::clone(symbol), op), dump) == Some(dump) {
            self.shared.insert(Rc::clone(symbol));
            self.holders.insert(dump);
        }
    }

    /// Takes back each change that may compare two functions, and says why.
    pub fn withdraw_changes(&self, dumps: &mut [Dump]) -> Option<Warning> {
        let mut by_symbol: IndexMap<Rc<str>, Vec<usize>> = IndexMap::new();
        let mut follows_shared = false;
        for (at, dump) in dumps.iter_mut().enumerate().filter(|(_, dump)| dump.header.is_some()) {
            let Some(symbol) = &dump.symbol else { continue };
            // A module's growth is net of that of the functions dumped before it.
            if self.holders.contains(&dump.line) && std::mem::take(&mut follows_shared) {
                dump.change.growth = None;
            }
            follows_shared |= self.shared.contains(symbol);
            if !dump.is_module || self.shared.contains(symbol) {
                by_symbol.entry(Rc::clone(symbol)).or_default().push(at);
            }
        }
        let held: HashSet<_> = self.held.keys().map(|(symbol, _)| symbol).collect();
        let mut warning: Option<Warning> = None;
        for (symbol, own) in by_symbol {
            let (doubtful, cause) = match () {
                () if self.shared.contains(&symbol) => (own, "is in several modules"),
                () if held.contains(&symbol) => continue,
                () => (
                    restarts(dumps, &own),
                    "goes through the same passes again, so it may be in several modules",
                ),
            };
            let Some(&first) = doubtful.first() else { continue };
            for at in doubtful {
                (dumps[at].change.since_previous, dumps[at].change.growth) = Default::default();
            }
            let message = format!(
                "@{symbol} {cause}; changes that may compare two of them are left out; {ADVICE}"
            );
            warning.get_or_insert(Warning { line: dumps[first].line, message, times: 0 }).times +=
                1;
        }
        warning
    }
}

/// If the passes of `own` are one pipeline over and over: the dumps where it starts on other IR.
fn restarts(dumps: &[Dump], own: &[usize]) -> Vec<usize> {
    let repeats_after = |length: usize| {
        own.len().is_multiple_of(length)
            && own.iter().zip(&own[length..]).all(|(&a, &b)| dumps[a].header == dumps[b].header)
    };
    let length =
        (1..=own.len() / 2).find(|&length| repeats_after(length)).filter(|&length| length > 1);
    let starts = length.into_iter().flat_map(|length| own.iter().copied().step_by(length).skip(1));
    starts.filter(|&at| dumps[at].change.growth.is_some_and(|growth| growth != 0)).collect()
}
