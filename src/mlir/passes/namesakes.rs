//! Functions of different modules may share a name, and a function's dump does not name its module.

use hashbrown::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::mlir::dump::{CodeId, Dump, Warning};

const ADVICE: &str = "add --mlir-print-ir-module-scope --mlir-disable-threading to tell them apart";

/// What the module dumps of one series show of the symbols within them. A dump goes by its index.
#[derive(Default)]
pub(super) struct Namesakes {
    /// The last dump that held each symbol.
    held: HashMap<CodeId, usize>,
    /// The symbols that some dump held twice, and those dumps.
    shared: HashSet<CodeId>,
    holders: HashSet<usize>,
}

impl Namesakes {
    pub fn see(&mut self, code: CodeId, dump: usize) {
        if self.held.insert(code, dump) == Some(dump) {
            self.shared.insert(code);
            self.holders.insert(dump);
        }
    }

    /// Takes back each change that may compare two functions, and says why, and at which dump.
    pub fn withdraw_changes(&self, dumps: &mut [Dump]) -> Option<(usize, Warning)> {
        let mut by_symbol: IndexMap<CodeId, Vec<usize>> = IndexMap::new();
        let mut follows_shared = false;
        for (at, dump) in dumps.iter_mut().enumerate() {
            let Some(code) = dump.code else { continue };
            // A module's growth is net of that of the functions dumped before it.
            if self.holders.contains(&at) && std::mem::take(&mut follows_shared) {
                (dump.change.growth, dump.change.added) = Default::default();
            }
            follows_shared |= self.shared.contains(&code);
            if !dump.is_module || self.shared.contains(&code) {
                by_symbol.entry(code).or_default().push(at);
            }
        }
        let mut warning = None;
        for (code, own) in by_symbol {
            let (doubtful, cause) = match () {
                () if self.shared.contains(&code) => (own, "is in several modules"),
                () if self.held.contains_key(&code) => continue,
                () => (
                    restarts(dumps, &own),
                    "goes through the same passes again, so it may be in several modules",
                ),
            };
            let Some(&first) = doubtful.first() else { continue };
            for at in doubtful {
                let change = &mut dumps[at].change;
                (change.since_previous, change.growth, change.added) = Default::default();
            }
            // Such as IREE's initializers, which no flag tells apart.
            if dumps[first].is_anonymous && !dumps[first].is_module {
                continue;
            }
            let (symbol, line) =
                (dumps[first].symbol.as_deref().unwrap_or_default(), dumps[first].line);
            let message = format!(
                "@{symbol} {cause}; changes that may compare two of them are left out; {ADVICE}"
            );
            warning.get_or_insert((first, Warning { line, message, times: 0 })).1.times += 1;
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
