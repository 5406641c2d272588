//! Tells which code a symbol in a dump is, since its name alone does not.
//!
//! A function is told by its name and the family of its op, so `func.func @f` lives on as
//! `llvm.func @f`, apart from `iree_codegen.dispatch_config @f`. Modules and the like often share a
//! name or have none, so they are told by the functions that they hold.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::mlir::dialects::Ops;
use crate::mlir::dump::{CodeId, Symbol};

type Name = (usize, Arc<str>);

#[derive(Default)]
pub(super) struct Identities {
    /// None where several holders have had the name.
    by_name: HashMap<Name, Option<CodeId>>,
    /// By a holder's name, a function within it, and how many levels down that is.
    by_function: HashMap<(Name, Arc<str>, usize), CodeId>,
    /// For each code: the last dump that had it, and whether a dump has had it within another.
    last_dump: Vec<u64>,
    is_nested: Vec<bool>,
    dumps: u64,
}

impl Identities {
    /// `symbols` are those of one dump, each after those within it.
    pub fn of(&mut self, symbols: &[Symbol]) -> Vec<CodeId> {
        self.dumps += 1;
        // The outermost goes first, so that none within is taken for it.
        let mut codes: Vec<_> =
            (0..symbols.len()).rev().map(|at| self.identify(symbols, at)).collect();
        codes.reverse();
        codes
    }

    fn identify(&mut self, symbols: &[Symbol], at: usize) -> CodeId {
        let (symbol, is_nested) = (&symbols[at], at + 1 < symbols.len());
        let name = (symbol.family, Arc::clone(&symbol.name));
        let within =
            &symbols[if symbol.family == Ops::FUNCTIONS { at } else { symbol.first_within }..at];
        let functions = within.iter().filter(|inner| inner.family == Ops::FUNCTIONS);
        let keys = functions
            .map(|inner| (name.clone(), Arc::clone(&inner.name), inner.depth - symbol.depth));
        let is_holder = keys.clone().next().is_some();
        let is_free = |code: &CodeId| {
            self.last_dump[*code] != self.dumps
                && !(symbol.is_module && is_nested && !self.is_nested[*code])
        };
        let named =
            self.by_name.get(&name).copied().flatten().filter(|code| !is_holder || is_free(code));
        let known = keys.clone().find_map(|key| self.by_function.get(&key).copied());
        let code = known.or(named).unwrap_or(self.last_dump.len());
        if code == self.last_dump.len() {
            self.last_dump.push(0);
            self.is_nested.push(false);
        }
        self.last_dump[code] = self.dumps;
        self.is_nested[code] |= is_nested;
        self.by_function.extend(keys.map(|key| (key, code)));
        self.by_name.entry(name).or_insert(Some(code)).take_if(|other| *other != code);
        code
    }
}
