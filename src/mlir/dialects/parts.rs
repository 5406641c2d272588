//! An op taken apart, and what a dialect's code makes of the parts.

use std::ops::Range;

use bstr::ByteSlice;

use crate::mlir::names::ValueId;
use crate::mlir::nest::Term;
use crate::mlir::syntax::{
    Aliases, Entry, Tokens, custom_list, dimensions, integers, is_word_byte, uses,
};
use crate::text::Cursor;

/// In a generic op's list, this takes the next operand.
const DYNAMIC: i64 = i64::MIN;

/// A size or an offset. None is known only at run time.
pub(crate) type Extent = Option<i64>;

pub(crate) struct Operand<'a> {
    pub value: ValueId,
    pub term: Term,
    /// Its elements, if it is a short vector of integers.
    pub elements: &'a [Term],
}

pub(crate) struct Parts<'a> {
    /// What stands between the op's name and its types.
    pub text: &'a [u8],
    pub is_generic: bool,
    pub operands: Vec<Operand<'a>>,
    /// As written, without aliases. There is at least one.
    pub types: Vec<&'a [u8]>,
    pub aliases: &'a Aliases,
}

/// The part of a whole that an op reads or writes.
pub(crate) struct Window<'a> {
    /// Which operands are the whole, and the piece that is written.
    pub whole: usize,
    pub piece: Option<usize>,
    pub offsets: Vec<Term>,
    pub sizes: Vec<Extent>,
    pub strides: Vec<Term>,
    pub whole_type: &'a [u8],
    pub part_type: &'a [u8],
}

/// How an op joins its pieces.
pub(crate) struct Join {
    /// If it is negative, it counts from the end.
    pub axis: i64,
    /// Whether the first operand is a list of the pieces. If not, each operand is one.
    pub takes_list: bool,
    /// Whether the pieces lack the axis.
    pub adds_axis: bool,
}

impl Join {
    pub fn along(axis: i64) -> Self {
        Self { axis, takes_list: false, adds_axis: false }
    }
}

/// `index` as Python reads it in `length` items.
pub(crate) fn from_end(index: i64, length: usize) -> Option<usize> {
    let index = if index < 0 { index.checked_add(length as i64)? } else { index };
    usize::try_from(index).ok().filter(|index| *index < length)
}

impl<'a> Window<'a> {
    /// A read of the first operand, with strides of 1.
    pub fn new(
        offsets: Vec<Term>,
        sizes: Vec<Extent>,
        whole_type: &'a [u8],
        part_type: &'a [u8],
    ) -> Self {
        let strides = vec![Term::ONE; sizes.len()];
        Self { whole: 0, piece: None, offsets, sizes, strides, whole_type, part_type }
    }

    /// The row or element at `position`, which may be shorter than the rank.
    pub fn row(mut position: Vec<Term>, whole_type: &'a [u8], part_type: &'a [u8]) -> Option<Self> {
        let mut sizes = dimensions(whole_type)?;
        sizes.get_mut(..position.len())?.fill(Some(1));
        position.resize(sizes.len(), Term::ZERO);
        Some(Self::new(position, sizes, whole_type, part_type))
    }

    /// A window at the origin.
    pub fn corner(sizes: Vec<Extent>, whole_type: &'a [u8], part_type: &'a [u8]) -> Self {
        Self::new(vec![Term::ZERO; sizes.len()], sizes, whole_type, part_type)
    }

    /// Moves the window along one axis, with Python's meaning of negative numbers.
    pub fn moved(mut self, axis: i64, start: Term, stride: Term) -> Option<Self> {
        let axis = from_end(axis, self.sizes.len())?;
        self.offsets[axis] = match (start.number(), *dimensions(self.whole_type)?.get(axis)?) {
            (Some(start), Some(length)) if start < 0 => {
                Term::known(start.saturating_add(length).max(0))?
            }
            _ => start,
        };
        self.strides[axis] = stride;
        Some(self)
    }

    /// The same window, where operand `piece` is written to operand `whole`.
    pub fn written(self, piece: usize, whole: usize) -> Self {
        Self { whole, piece: Some(piece), ..self }
    }
}

impl<'a> Parts<'a> {
    pub fn first_type(&self) -> &'a [u8] {
        self.types[0]
    }

    pub fn last_type(&self) -> &'a [u8] {
        self.types[self.types.len() - 1]
    }

    pub fn type_at(&self, index: usize) -> Option<&'a [u8]> {
        self.types.get(index).copied()
    }

    pub fn term(&self, operand: usize) -> Option<Term> {
        Some(self.operands.get(operand)?.term)
    }

    pub fn terms(&self, operands: Range<usize>) -> Option<Vec<Term>> {
        operands.map(|operand| self.term(operand)).collect()
    }

    pub fn terms_from(&self, first: usize) -> Option<Vec<Term>> {
        self.terms(first..self.operands.len())
    }

    /// The `length` elements of an operand that is a vector.
    pub fn vector(&self, operand: usize, length: usize) -> Option<Vec<Term>> {
        let Operand { value, term, elements } = *self.operands.get(operand)?;
        match elements {
            [_, ..] => (elements.len() == length).then(|| elements.to_vec()),
            _ if length == 1 || term.number().is_some() => Some(vec![term; length]),
            _ => (0..length).map(|index| Term::shifted(value, index as i64)).collect(),
        }
    }

    /// The numbers after `key`, in any of `key = [1]`, `key = array<i64: 1>`, `key(1)` and the like.
    pub fn numbers(&self, key: &str) -> Option<Vec<i64>> {
        let is_key = |&at: &usize| {
            let (before, after) = (self.text[..at].last(), self.text.get(at + key.len()));
            before.is_none_or(|byte| *byte == b'.' || !is_word_byte(*byte) && *byte != b'%')
                && after.is_some_and(|byte| !is_word_byte(*byte))
        };
        let mut text =
            Cursor::new(&self.text[self.text.find_iter(key).find(is_key)? + key.len()..]);
        let _ = text.eat(b'=') || text.eat(b'(');
        if text.peek()? == b'#' {
            let start = text.rest;
            text.advance();
            text.rest = self.aliases.attribute(&start[..1 + text.name().len()]);
        }
        integers(text)
    }

    pub fn number(&self, key: &str) -> Option<i64> {
        self.numbers(key)?.first().copied()
    }

    /// As `numbers`, where one number may stand for all.
    pub fn numbers_of(&self, key: &str, length: usize) -> Option<Vec<i64>> {
        let numbers = self.numbers(key)?;
        Some(if numbers.len() == 1 { numbers.repeat(length) } else { numbers })
    }

    /// The position in `%v[%i, 2]`, or in generic form the list `key` and the operands from `first`.
    pub fn position(&self, key: &str, first: usize) -> Option<Vec<Term>> {
        let mut entries = Vec::new();
        let mut next = first..;
        if self.is_generic {
            entries.extend(self.numbers(key)?.into_iter().map(|n| (n != DYNAMIC).then_some(n)));
        } else {
            let (before, list) = self.text.split_at(self.text.find_byte(b'[')?);
            next = uses(before).count()..;
            custom_list(&mut Cursor::new(list), |entry| {
                entries.push(if let Entry::Integer(number) = entry { Some(number) } else { None });
            })?;
        }
        let term = |entry: Option<i64>| entry.map_or_else(|| self.term(next.next()?), Term::known);
        entries.into_iter().map(term).collect()
    }
}

pub(crate) fn known(numbers: Vec<i64>) -> Option<Vec<Term>> {
    numbers.into_iter().map(Term::known).collect()
}
