//! The names that are in scope, and what each stands for.

use std::hash::BuildHasher;

use bstr::ByteSlice;
use compact_str::{CompactString, format_compact};
use hashbrown::hash_table::Entry as Slot;
use hashbrown::{DefaultHashBuilder, HashTable};
use indexmap::IndexSet;

use crate::mlir::linear::Linear;
use crate::mlir::nest::Term;
use crate::mlir::syntax::{Entry, Use};

/// A place on the stack of values. It is used again once its region has closed.
pub(super) type ValueId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// Used without a definition in sight, as an argument in an unknown syntax is.
    Undeclared,
    Opaque,
    Integer(i64),
    /// A run-time value or sum, plus a constant.
    Shifted(Term),
    Same(ValueId),
    Slice(u32),
    /// The result of ops with one operand each, starting from a slice.
    ComputedFrom(u32),
    Received(u32),
    Inserted {
        run: u32,
        depth: u32,
    },
}

#[derive(Default)]
pub(super) struct Values {
    /// Each value's meaning, and where its name ends in `names`.
    stack: Vec<(Meaning, usize)>,
    names: Vec<u8>,
    /// The innermost value of each name.
    table: HashTable<ValueId>,
    /// Each value that hides another of its name, and that other.
    hidden: Vec<(ValueId, ValueId)>,
    /// The bases from `Term::FIRST_SUM` on.
    pub sums: IndexSet<Vec<(ValueId, i64)>, DefaultHashBuilder>,
    hasher: DefaultHashBuilder,
}

#[inline(always)]
fn name_of<'a>(stack: &[(Meaning, usize)], names: &'a [u8], value: ValueId) -> &'a [u8] {
    let start = (value as usize).checked_sub(1).map_or(0, |before| stack[before].1);
    &names[start..stack[value as usize].1]
}

impl Values {
    pub fn next_id(&self) -> ValueId {
        self.stack.len() as ValueId
    }

    /// Returns the value that had this name until now.
    #[inline(always)]
    pub fn define(&mut self, name: &[u8], meaning: Meaning) -> Option<ValueId> {
        let value = self.next_id();
        self.names.extend_from_slice(name);
        self.stack.push((meaning, self.names.len()));
        let name_of = |value: &ValueId| name_of(&self.stack, &self.names, *value);
        let rehash = |value: &ValueId| self.hasher.hash_one(name_of(value));
        match self.table.entry(self.hasher.hash_one(name), |other| name_of(other) == name, rehash) {
            Slot::Vacant(slot) => {
                slot.insert(value);
                None
            }
            Slot::Occupied(mut slot) => {
                let older = std::mem::replace(slot.get_mut(), value);
                self.hidden.push((value, older));
                Some(older)
            }
        }
    }

    /// The value that `used` names, looking through casts.
    #[inline(always)]
    pub fn resolve(&mut self, used: Use<'_>) -> ValueId {
        let value = match used.result {
            0 => self.find_or_add(used.name),
            _ => self.later_result(used),
        };
        match self.meaning(value) {
            Meaning::Same(original) => original,
            _ => value,
        }
    }

    #[cold]
    fn later_result(&mut self, used: Use<'_>) -> ValueId {
        self.find_or_add(format_compact!("{}#{}", used.name.as_bstr(), used.result).as_bytes())
    }

    #[inline(always)]
    fn find_or_add(&mut self, name: &[u8]) -> ValueId {
        let has_name = |value: &ValueId| name_of(&self.stack, &self.names, *value) == name;
        match self.table.find(self.hasher.hash_one(name), has_name) {
            Some(value) => *value,
            None => self.add_undeclared(name),
        }
    }

    #[cold]
    fn add_undeclared(&mut self, name: &[u8]) -> ValueId {
        self.define(name, Meaning::Undeclared);
        self.next_id() - 1
    }

    #[inline(always)]
    pub fn meaning(&self, value: ValueId) -> Meaning {
        self.stack[value as usize].0
    }

    #[inline(always)]
    pub fn term_of(&self, value: ValueId) -> Term {
        match self.meaning(value) {
            Meaning::Integer(number) => Term::known(number),
            Meaning::Shifted(term) => Some(term),
            _ => None,
        }
        .unwrap_or(Term::unknown(value))
    }

    #[inline(always)]
    pub fn term(&mut self, entry: Entry<'_>) -> Term {
        match entry {
            Entry::Integer(number) => Term::known(number).unwrap_or(Term::ABSENT),
            Entry::Value(used) => {
                let value = self.resolve(used);
                self.term_of(value)
            }
        }
    }

    /// A size or stride that is not known keeps its own name.
    pub fn extent(&mut self, entry: Entry<'_>) -> Term {
        match (self.term(entry), entry) {
            (term, Entry::Value(used)) if term.number().is_none() => {
                Term::unknown(self.resolve(used))
            }
            (term, _) => term,
        }
    }

    pub fn linear(&self, term: Term) -> Linear {
        let parts = term.base().map(|base| {
            let sum =
                base.checked_sub(Term::FIRST_SUM).and_then(|at| self.sums.get_index(at as usize));
            sum.cloned().unwrap_or_else(|| vec![(base, 1)])
        });
        Linear { constant: term.addend(), parts: parts.unwrap_or_default() }
    }

    pub fn meaning_of(&mut self, linear: Linear) -> Option<Meaning> {
        let base = match linear.parts[..] {
            [] => return Some(Meaning::Integer(linear.constant)),
            [(value, 1)] => value,
            _ => Term::FIRST_SUM + self.sums.insert_full(linear.parts).0 as u32,
        };
        Term::shifted(base, linear.constant).map(Meaning::Shifted)
    }

    pub fn redefine(&mut self, value: ValueId, meaning: Meaning) {
        if let Some((old, _)) = self.stack.get_mut(value as usize) {
            *old = meaning;
        }
    }

    /// `%name`, or `?` for what is no value.
    pub fn spell(&self, value: Option<ValueId>) -> CompactString {
        match value.filter(|value| *value < self.next_id()) {
            Some(value) => {
                format_compact!("%{}", name_of(&self.stack, &self.names, value).as_bstr())
            }
            None => "?".into(),
        }
    }

    /// Forgets `first` and every later value.
    pub fn truncate(&mut self, first: ValueId) {
        if first == 0 && self.stack.len() * 16 > self.table.capacity() {
            self.table.clear();
            self.hidden.clear();
        } else {
            for value in (first..self.next_id()).rev() {
                let hash = self.hasher.hash_one(name_of(&self.stack, &self.names, value));
                let Ok(mut slot) = self.table.find_entry(hash, |other| *other == value) else {
                    continue;
                };
                match self.hidden.pop_if(|(newer, _)| *newer == value) {
                    Some((_, older)) => *slot.get_mut() = older,
                    None => drop(slot.remove()),
                }
            }
        }
        self.stack.truncate(first as usize);
        self.names.truncate(self.stack.last().map_or(0, |(_, end)| *end));
    }
}
