//! The names that are in scope, and what each stands for.

use std::ops::Range;

use bstr::ByteSlice;
use compact_str::{CompactString, format_compact};
use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

use crate::mlir::linear::{Linear, Sum};
use crate::mlir::names::{Names, ValueId};
use crate::mlir::nest::Term;
use crate::mlir::syntax::{Entry, Use};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// Used without a definition in sight, as an argument in an unknown syntax is.
    Undeclared,
    Opaque,
    /// Any constant but those below, or what ops made of constants alone.
    Constant,
    /// A scalar, or every element of a tensor.
    Integer(i64),
    /// A short vector, in `Flow::elements`.
    Integers(Span),
    /// A list of tensors, in `Flow::listed`.
    List(Span),
    /// The result of a concatenate of this block.
    Joined(u32),
    /// A run-time value or sum, plus a constant.
    Shifted(Term),
    Same(ValueId),
    Slice(u32),
    Reshaped(u32),
    /// What ops made of one slice and of constants.
    ComputedFrom(u32),
    Received(u32),
    Inserted {
        run: u32,
        depth: u32,
    },
}

impl Meaning {
    pub fn is_constant(self) -> bool {
        matches!(self, Self::Constant | Self::Integer(_) | Self::Integers(_))
            || matches!(self, Self::Shifted(term) if term.resource().is_some())
    }

    /// The slice that the value is, or was made of.
    pub fn slice(self) -> Option<u32> {
        match self {
            Self::Slice(slice) | Self::Reshaped(slice) | Self::ComputedFrom(slice) => Some(slice),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Span(u32, u32);

impl Span {
    pub fn new(range: Range<usize>) -> Self {
        Self(range.start as u32, range.end as u32)
    }

    pub fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

#[derive(Default)]
pub(super) struct Values {
    meanings: Vec<Meaning>,
    names: Names,
    /// The bases from `Term::FIRST_SUM` on.
    pub sums: IndexSet<Sum, DefaultHashBuilder>,
}

impl Values {
    pub fn next_id(&self) -> ValueId {
        self.meanings.len() as ValueId
    }

    /// Returns the value that had this name until now.
    #[inline(always)]
    pub fn define(&mut self, name: &[u8], meaning: Meaning) -> Option<ValueId> {
        self.meanings.push(meaning);
        self.names.push(name)
    }

    /// The value that `used` names, looking through casts.
    #[inline]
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

    fn find_or_add(&mut self, name: &[u8]) -> ValueId {
        match self.names.find(name) {
            Some(value) => value,
            None => self.add_undeclared(name),
        }
    }

    #[cold]
    fn add_undeclared(&mut self, name: &[u8]) -> ValueId {
        self.define(name, Meaning::Undeclared);
        self.next_id() - 1
    }

    pub fn meaning(&self, value: ValueId) -> Meaning {
        self.meanings[value as usize]
    }

    pub fn term_of(&self, value: ValueId) -> Term {
        match self.meaning(value) {
            Meaning::Integer(number) => Term::known(number),
            Meaning::Shifted(term) => Some(term),
            _ => None,
        }
        .unwrap_or(Term::unknown(value))
    }

    #[inline]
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
            sum.cloned().unwrap_or_else(|| Sum::from_slice(&[(base, 1)]))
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
        if let Some(old) = self.meanings.get_mut(value as usize) {
            *old = meaning;
        }
    }

    /// `%name`, or `?` for what is no value.
    pub fn spell(&self, value: Option<ValueId>) -> CompactString {
        match value.filter(|value| *value < self.next_id()) {
            Some(value) => CompactString::new("%") + &*self.names.get(value).to_str_lossy(),
            None => "?".into(),
        }
    }

    /// Forgets `first` and every later value.
    pub fn truncate(&mut self, first: ValueId) {
        self.meanings.truncate(first as usize);
        self.names.truncate(first);
    }
}
