//! Extracts and inserts, and the subviews and copies that they are bufferized to.

use bstr::{ByteSlice, ByteVec};

use super::fragment::{Destination, DestinationId, Origin, Slice};
use super::state::Flow;
use super::values::Meaning;
use crate::mlir::analysis::Op;
use crate::mlir::chain::Shape;
use crate::mlir::names::ValueId;
use crate::mlir::syntax::{
    Access, Entry, Operands, SliceText, Tokens, Use, custom_list, generic_list, split_at_offsets,
    types, uses,
};
use crate::text::Cursor;

impl Flow {
    pub(super) fn extract(&mut self, op: &Op<'_>) -> Option<Meaning> {
        let (_, slice) = self.read_slice(op, Access::Read)?;
        self.slices.push(slice);
        Some(Meaning::Slice(self.slices.len() as u32 - 1))
    }

    pub(super) fn insert(&mut self, op: &Op<'_>) -> Option<Meaning> {
        let (part, slice) = self.read_slice(op, Access::Write)?;
        let part = self.values.resolve(part?);
        let result = if op.results.is_empty() { ValueId::MAX } else { self.values.next_id() };
        Some(self.add_insert(self.values.meaning(part), slice, result))
    }

    /// On tensors it is a computation like any other.
    pub(super) fn linalg_copy(&mut self, op: &Op<'_>) -> Option<Meaning> {
        if !op.results.is_empty() {
            return Some(self.other(op));
        }
        let mut operands = uses(op.body).map(|(operand, _)| operand);
        let (from, to) = (operands.next()?, operands.next()?);
        let (from, to) = (self.values.resolve(from), self.values.resolve(to));
        let origin = self.origin(op, op.body.find(" loc(").map_or(b"", |at| &op.body[at..]));
        self.store(self.content(from), to, origin);
        Some(Meaning::Opaque)
    }

    pub(super) fn copy(&mut self, op: &Op<'_>) -> Option<Meaning> {
        let mut operands = uses(op.body).map(|(operand, _)| operand);
        let (from, to) = (operands.next()?, operands.next()?);
        let (from, to) = (self.values.resolve(from), self.values.resolve(to));
        let mut signature = Operands::new(op.body);
        signature.by_ref().count();
        types(&mut signature.text).last()?;
        let origin = self.origin(op, signature.text.rest);
        self.store(self.content(from), to, origin);
        Some(Meaning::Opaque)
    }

    /// What is in a buffer, or what a tensor is.
    pub(super) fn content(&self, value: ValueId) -> Meaning {
        let held = if self.held.is_empty() { None } else { self.held.get(&value) };
        held.copied().unwrap_or(self.values.meaning(value))
    }

    /// Writing to a view is an insert. Any other buffer holds `content` for a later op.
    pub(super) fn store(&mut self, mut content: Meaning, buffer: ValueId, origin: Origin) {
        let Meaning::Slice(view) = self.values.meaning(buffer) else {
            match content {
                Meaning::Slice(_) | Meaning::Received(_) => self.held.insert(buffer, content),
                _ => self.held.remove(&buffer),
            };
            return;
        };
        let slice = self.slices[view as usize];
        if let Meaning::Slice(source) = content
            && self.is_same_place(&self.slices[source as usize], &slice)
        {
            // Bufferization leaves this where a tile was computed in place.
            content = Meaning::Opaque;
        }
        self.held.remove(&slice.whole);
        let depth = self.block.count_write(slice.whole);
        self.write(
            content,
            Destination { slice, id: DestinationId::Buffer(slice.whole), depth },
            origin,
        );
    }

    fn is_same_place(&self, a: &Slice, b: &Slice) -> bool {
        (a.whole, a.shape) == (b.whole, b.shape) && self.terms_of(a) == self.terms_of(b)
    }

    fn read_slice<'a>(&mut self, op: &Op<'a>, access: Access) -> Option<(Option<Use<'a>>, Slice)> {
        let mut text = Cursor::new(op.body);
        let (part, whole) = SliceText::values(&mut text, access)?;
        let (whole, terms) = (self.values.resolve(whole), self.terms.len());
        let recalled = if op.is_generic {
            self.recall_generic_shape(text, access)
        } else {
            self.recall_shape(text, access)
        };
        let recalled = recalled
            .filter(|(shape, _)| self.shapes.get(*shape).0.rank() == self.terms.len() - terms);
        let (shape, rest) = recalled.or_else(|| {
            self.terms.truncate(terms);
            self.read_shape(text, op.is_generic, access)
        })?;
        Some((part, Slice { whole, shape, terms, origin: self.origin(op, rest) }))
    }

    /// Reads only the offsets, if the rest is spelt as in the last such op.
    fn recall_shape<'a>(
        &mut self,
        mut text: Cursor<'a>,
        access: Access,
    ) -> Option<(u32, &'a [u8])> {
        custom_list(&mut text, |entry| self.terms.push(self.values.term(entry)))?;
        self.shapes.last_slices[access as usize].recall(text.rest)
    }

    fn recall_generic_shape<'a>(
        &mut self,
        mut operands: Cursor<'a>,
        access: Access,
    ) -> Option<(u32, &'a [u8])> {
        let (before, after) = &self.shapes.last_generic_slices[access as usize];
        let end = operands.rest.find_byte(b')')?;
        let mut list = Cursor::new(operands.rest[end..].strip_prefix(before.as_slice())?);
        generic_list(&mut list, &mut operands, None, |entry| {
            self.terms.push(self.values.term(entry))
        })?;
        operands.need(b')')?;
        after.recall(list.rest)
    }

    fn read_shape<'a>(
        &mut self,
        mut text: Cursor<'a>,
        is_generic: bool,
        access: Access,
    ) -> Option<(u32, &'a [u8])> {
        let slice = if is_generic {
            SliceText::generic(text, access, &self.aliases)
        } else {
            SliceText::custom(text, access)
        }?;
        let rank = slice.entries.len() / 3;
        let mut extents = Vec::with_capacity(2 * rank);
        for (index, entry) in slice.entries.iter().enumerate() {
            let term =
                if index < rank { self.values.term(*entry) } else { self.values.extent(*entry) };
            if index >= rank {
                extents.push(term.number());
            }
            if index < rank || term.number().is_none() {
                self.terms.push(term);
            }
        }
        let (whole, part) = (slice.whole_type, slice.part_type);
        let shape = self.shapes.add([whole, part], &extents, false, || Shape {
            whole_type: self.aliases.expand(whole).into_string_lossy(),
            part_type: self.aliases.fragment_type(part).into_string_lossy(),
            extents: extents.clone(),
            combines: false,
        });
        if slice.entries[rank..].iter().all(|entry| matches!(entry, Entry::Integer(_))) {
            text.rest = &text.rest[..text.rest.len() - slice.rest.len()];
            self.remember_shape(text, shape, is_generic, access as usize);
        }
        Some((shape, slice.rest))
    }

    fn remember_shape(&mut self, mut text: Cursor<'_>, shape: u32, is_generic: bool, side: usize) {
        if !is_generic && custom_list(&mut text, drop).is_some() {
            self.shapes.last_slices[side].remember(text.rest, shape);
        } else if is_generic
            && let Some((before, offsets)) = split_at_offsets(text.rest)
            && let Some(end) = offsets.find_byte(b'>')
        {
            let (last_before, last_after) = &mut self.shapes.last_generic_slices[side];
            before.clone_into(last_before);
            last_after.remember(&offsets[end..], shape);
        }
    }
}
