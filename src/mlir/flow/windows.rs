//! Reads and writes of a part of a whole, in the dialects whose tables say how to read them.

use bstr::ByteVec;

use super::fragment::Slice;
use super::state::Flow;
use super::values::{Meaning, Values};
use crate::mlir::analysis::Op;
use crate::mlir::chain::Shape;
use crate::mlir::dialects::{Operand, Parts, WindowReader};
use crate::mlir::names::ValueId;
use crate::mlir::nest::Term;
use crate::mlir::syntax::{Aliases, Entry, Operands, Signature, uses};

const USUAL_OPERANDS: usize = 8;

pub(super) fn take_apart<'a>(
    op: &Op<'a>,
    values: &mut Values,
    signature: &mut Signature,
    elements: &'a [Term],
    aliases: &'a Aliases,
) -> Option<Parts<'a>> {
    let mut text = Operands::new(op.body);
    let operand = |(_, entry)| {
        let Entry::Value(used) = entry else { return None };
        let value = values.resolve(used);
        let elements = match values.meaning(value) {
            Meaning::Integers(span) => &elements[span.range()],
            _ => &[],
        };
        Some(Operand { value, term: values.term_of(value), elements })
    };
    let (mut operands, mut types) =
        (Vec::with_capacity(USUAL_OPERANDS), Vec::with_capacity(USUAL_OPERANDS));
    operands.extend(text.by_ref().filter_map(operand));
    let before_types = &op.body[..op.body.len() - text.text.rest.len()];
    types.extend(signature.types_in(text.text.rest).map(|name| aliases.attribute(name)));
    types.first()?;
    Some(Parts { text: before_types, is_generic: op.is_generic, operands, types, aliases })
}

impl Flow {
    pub(super) fn window(&mut self, op: &Op<'_>, read: WindowReader) -> Option<Meaning> {
        let parts =
            take_apart(op, &mut self.values, &mut self.signature, &self.elements, &self.aliases)?;
        let window = read(&parts)?;
        let rank = window.offsets.len();
        if rank != window.sizes.len() || rank != window.strides.len() {
            return None;
        }
        let whole = parts.operands.get(window.whole)?.value;
        let piece = match window.piece {
            Some(piece) => Some(parts.operands.get(piece)?.value),
            None => None,
        };
        let strides = window.strides.iter().map(|stride| stride.number());
        let mut extents = window.sizes;
        extents.extend(strides);
        let is_all = window.whole_type == window.part_type
            && window.offsets.iter().all(|offset| *offset == Term::ZERO)
            && !extents.contains(&None);
        if is_all && piece.is_none() {
            // Such as the `:` of torch's `x[:, i]`, which is a slice of its own.
            return Some(Meaning::Same(whole));
        }
        let (terms, result) = (self.terms.len(), self.values.next_id());
        self.terms.extend(window.offsets);
        // An unknown size has no name, and is not known to equal that of any other op.
        let unknown = Term::shifted(result, 1)?;
        self.terms.extend(extents[..rank].iter().filter(|size| size.is_none()).map(|_| unknown));
        self.terms.extend(window.strides.iter().filter(|stride| stride.number().is_none()));
        let (whole_type, part_type) = (window.whole_type, window.part_type);
        let combines = self.is_combining;
        let shape = self.shapes.add([whole_type, part_type], &extents, combines, || Shape {
            combines,
            whole_type: self.aliases.expand(whole_type).into_string_lossy(),
            part_type: self.aliases.expand(part_type).into_string_lossy(),
            extents: extents.clone(),
        });
        let slice = Slice { whole, shape, terms, origin: self.origin_at_end(op) };
        let Some(piece) = piece else {
            self.slices.push(slice);
            return Some(Meaning::Slice(self.slices.len() as u32 - 1));
        };
        let result = if op.results.is_empty() { ValueId::MAX } else { result };
        Some(self.add_insert(self.values.meaning(piece), slice, result))
    }

    pub(super) fn reshape(&mut self, op: &Op<'_>) -> Option<Meaning> {
        let operand = self.values.resolve(uses(op.body).next()?.0);
        match self.values.meaning(operand) {
            Meaning::Slice(slice) => Some(Meaning::Reshaped(slice)),
            kept @ (Meaning::Reshaped(_) | Meaning::ComputedFrom(_)) => Some(kept),
            kept if kept.is_constant() => Some(kept),
            _ => None,
        }
    }
}
