//! Folds the integer arithmetic that unrolling and tiling leave behind.

use smallvec::SmallVec;

use super::state::Flow;
use super::values::{Meaning, Span};
use crate::mlir::analysis::Op;
use crate::mlir::linear::Linear;
use crate::mlir::nest::Term;
use crate::mlir::shortcuts;
use crate::mlir::syntax::{
    Operands, Tokens, affine, attribute, integer_width, integers, is_name_byte, types, uses,
};
use crate::text::{Cursor, places_of};

/// A run-time value of a narrower type may well wrap around.
const NARROWEST_FOLLOWED: u32 = 32;

/// How most of these ops end.
const INDEX: &[u8] = b" : index\n";
/// How most generic constants start.
const USUAL_GENERIC: &[u8] = b"() <{value = ";

impl Flow {
    pub(super) fn constant(&mut self, op: &Op<'_>) -> Meaning {
        self.scalar(op).or_else(|| self.vector(op)).unwrap_or(Meaning::Constant)
    }

    pub(super) fn integers(&mut self, elements: Vec<Term>) -> Meaning {
        if let [only] = elements[..] {
            return only.number().map_or(Meaning::Shifted(only), Meaning::Integer);
        }
        let start = self.elements.len();
        self.elements.extend(elements);
        Meaning::Integers(Span::new(start..self.elements.len()))
    }

    fn vector(&mut self, op: &Op<'_>) -> Option<Meaning> {
        let Some(start) = places_of("dense<", op.body).next() else {
            return self.resources.elements(op.body).map(|elements| self.integers(elements));
        };
        let elements = integers(Cursor::new(&op.body[start..]))?.into_iter().map(Term::known);
        Some(self.integers(elements.collect::<Option<_>>()?))
    }

    fn scalar(&mut self, op: &Op<'_>) -> Option<Meaning> {
        let generic = || {
            op.body
                .strip_prefix(USUAL_GENERIC)
                .filter(|_| shortcuts::are_on())
                .or_else(|| attribute(op.body, "value"))
        };
        let mut text = Cursor::new(if op.is_generic { generic()? } else { op.body });
        if text.peek()? == b'{' {
            text.group()?;
        }
        text.eat(b'(');
        if text.peek()? == b'#' {
            text.rest = self.aliases.attribute(alias_name(&mut text));
        }
        let number = text.integer()?;
        if text.rest == INDEX {
            return Some(Meaning::Integer(number));
        } else if text.eat(b':') {
            integer_width(self.aliases.attribute(text.type_text()?))?;
        } else if text.peek() == Some(b'.') {
            return None;
        }
        Some(Meaning::Integer(number))
    }

    pub(super) fn arithmetic(
        &mut self,
        op: &Op<'_>,
        apply: fn(i64, i64) -> Option<i64>,
    ) -> Option<Meaning> {
        let mut operands = Operands::new(op.body);
        let mut next = || self.values.term(operands.next()?.1).number();
        let number = apply(next()?, next()?)?;
        self.if_it_fits(number, operands)
    }

    pub(super) fn linear(
        &mut self,
        op: &Op<'_>,
        apply: fn(Linear, Linear) -> Option<Linear>,
    ) -> Option<Meaning> {
        let mut operands = Operands::new(op.body);
        let mut next = || {
            let term = self.values.term(operands.next()?.1);
            Some(self.values.linear(term))
        };
        let result = apply(next()?, next()?)?;
        match result.number() {
            Some(number) => self.if_it_fits(number, operands),
            None if self.width(operands)? < NARROWEST_FOLLOWED => None,
            None => self.values.meaning_of(result),
        }
    }

    pub(super) fn cast(&mut self, op: &Op<'_>) -> Option<Meaning> {
        let operand = self.values.resolve(uses(op.body).next()?.0);
        match self.values.meaning(operand) {
            Meaning::Integer(number) => self.if_it_fits(number, Operands::new(op.body)),
            Meaning::Shifted(_) if self.width(Operands::new(op.body))? < NARROWEST_FOLLOWED => None,
            _ => Some(Meaning::Same(operand)),
        }
    }

    pub(super) fn affine(&mut self, op: &Op<'_>, choose: fn(i64, i64) -> i64) -> Option<Meaning> {
        let mut operands = SmallVec::<[_; 4]>::new();
        for (operand, _) in uses(op.body) {
            let operand = self.values.resolve(operand);
            operands.push(self.values.linear(self.values.term_of(operand)));
        }
        let mut text =
            Cursor::new(if op.is_generic { attribute(op.body, "map")? } else { op.body });
        let map = if text.peek()? == b'#' { alias_name(&mut text) } else { text.rest };
        let results = affine::evaluate(self.aliases.attribute(map), &operands)?;
        let chosen = results
            .into_iter()
            .map(Some)
            .reduce(|a, b| Some(Linear::known(choose(a?.number()?, b?.number()?))));
        self.values.meaning_of(chosen??)
    }

    /// A result that would wrap around in the op's type is left unknown.
    fn if_it_fits(&self, number: i64, operands: Operands<'_>) -> Option<Meaning> {
        let width = self.width(operands)?;
        matches!(number >> (width.clamp(1, 64) - 1), 0 | -1).then_some(Meaning::Integer(number))
    }

    /// That of the op's result, if it is an integer.
    fn width(&self, mut operands: Operands<'_>) -> Option<u32> {
        if operands.text.rest == INDEX {
            return Some(64);
        }
        operands.by_ref().count();
        match types(&mut operands.text).last() {
            Some((name, _)) => integer_width(self.aliases.attribute(name)),
            None => Some(64),
        }
    }
}

fn alias_name<'a>(text: &mut Cursor<'a>) -> &'a [u8] {
    text.take_while(|byte| byte == b'#' || is_name_byte(byte))
}
