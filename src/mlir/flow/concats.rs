//! Concatenates. One that feeds another is part of it, so all wait for the end of their block.

use std::iter::repeat_n;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::fragment::{Concat, Destination, DestinationId, Fragment, Origin, Piece, Slice};
use super::state::Flow;
use super::values::{Meaning, Span};
use super::windows::take_apart;
use crate::mlir::analysis::Op;
use crate::mlir::chain::{ChainKind, Shape};
use crate::mlir::dialects::{Extent, JoinReader, Parts, from_end};
use crate::mlir::nest::Term;
use crate::mlir::syntax::{Entry, dimensions, uses};

/// Slices of one tensor are a chain from this many on, and other pieces from that many.
const FEWEST_SLICES: usize = 2;
const FEWEST_IN_RUN: usize = 3;

type Offsets = SmallVec<[Extent; 4]>;

/// A piece, where it lands in the outermost concatenate.
struct Placed {
    content: Meaning,
    part_type: u32,
    offsets: Offsets,
    shape: u32,
    origin: Origin,
}

impl Flow {
    pub(super) fn list(&mut self, op: &Op<'_>) -> Option<Meaning> {
        let mut is_known = |(used, _)| self.values.term(Entry::Value(used)).number().is_some();
        if uses(op.body).all(&mut is_known) {
            return Some(Meaning::Constant);
        }
        if op.body.trim_ascii_end().ends_with(b"list<int>") {
            return None;
        }
        let parts =
            take_apart(op, &mut self.values, &mut self.signature, &self.elements, &self.aliases)?;
        let start = self.listed.len();
        self.listed.extend(pieces(&parts, |name| self.shapes.add_type(name, &self.aliases))?);
        Some(Meaning::List(Span::new(start..self.listed.len())))
    }

    pub(super) fn concatenate(&mut self, op: &Op<'_>, read: JoinReader) -> Option<Meaning> {
        let parts =
            take_apart(op, &mut self.values, &mut self.signature, &self.elements, &self.aliases)?;
        let (join, sizes) = (read(&parts)?, dimensions(parts.last_type())?);
        let terms = parts.terms_from(0).filter(|terms| {
            terms.iter().all(|term| term.number().is_some() || term.resource().is_some())
        });
        if let Some(terms) = terms.filter(|terms| sizes == [Some(terms.len() as i64)]) {
            // The index of `x.at[i, j]`, or a shape.
            return Some(self.integers(terms));
        }
        let whole_type = self.shapes.add_type(parts.last_type(), &self.aliases);
        let mut pieces = match self.values.meaning(parts.operands.first()?.value) {
            Meaning::List(span) if join.takes_list => self.listed[span.range()].to_vec(),
            _ if join.takes_list => return None,
            _ => pieces(&parts, |name| self.shapes.add_type(name, &self.aliases))?,
        };
        let (axis, rank) = (from_end(join.axis, sizes.len())?, sizes.len());
        let mut depth = 1;
        for piece in &mut pieces {
            if let Meaning::Joined(index) = self.values.meaning(piece.value)
                && let Some(inner) = self.block.concats.get_mut(index as usize)
                && inner.result == piece.value
                && inner.rank == rank
                && !std::mem::replace(&mut inner.is_inner, true)
            {
                (piece.inner, depth) = (Some(index), depth.max(inner.depth.saturating_add(1)));
            }
        }
        let (result, origin) = (self.values.next_id(), self.origin_at_end(op));
        let adds_axis = join.adds_axis;
        let concat = Concat {
            pieces,
            axis,
            adds_axis,
            rank,
            whole_type,
            result,
            origin,
            depth,
            is_inner: false,
        };
        self.block.concats.push(concat);
        Some(Meaning::Joined(self.block.concats.len() as u32 - 1))
    }

    pub(super) fn settle_concats(&mut self) {
        let concats = std::mem::take(&mut self.block.concats);
        for concat in concats.iter().filter(|concat| !concat.is_inner) {
            let pieces = self.place(concat, &concats);
            let source = |piece: &Placed| match piece.content {
                Meaning::Slice(slice) | Meaning::Reshaped(slice) => {
                    let Slice { whole, shape, .. } = self.slices[slice as usize];
                    Some((whole, shape, piece.part_type))
                }
                _ => None,
            };
            let mut alike: HashMap<_, usize> = HashMap::new();
            pieces
                .iter()
                .filter_map(source)
                .for_each(|source| *alike.entry(source).or_default() += 1);
            let is_extract =
                |piece| source(piece).is_some_and(|source| alike[&source] >= FEWEST_SLICES);
            let are_extracts: Vec<_> = pieces.iter().map(is_extract).collect();
            let has_run =
                are_extracts.iter().filter(|is_extract| !**is_extract).count() >= FEWEST_IN_RUN;
            for (index, (piece, is_extract)) in pieces.into_iter().zip(are_extracts).enumerate() {
                if is_extract {
                    self.add_piece(ChainKind::ExtractToConcat, piece, index, concat);
                } else if has_run {
                    self.add_piece(ChainKind::ConcatRun, piece, index, concat);
                }
            }
        }
    }

    /// The pieces of `outermost` in order, with those of the concatenates that feed it.
    fn place(&mut self, outermost: &Concat, concats: &[Concat]) -> Vec<Placed> {
        let mut placed = Vec::with_capacity(outermost.pieces.len());
        let mut open =
            vec![(outermost, outermost.pieces.iter(), Offsets::from_elem(Some(0), outermost.rank))];
        // Most pieces have the shape of the one before.
        let mut latest = None;
        while let Some((concat, pieces, next)) = open.last_mut() {
            let Some(&Piece { value, part_type, inner }) = pieces.next() else {
                open.pop();
                continue;
            };
            let key = (part_type, concat.adds_axis.then_some(concat.axis));
            let shape = match latest {
                Some((known, shape)) if known == key => shape,
                _ => latest.insert((key, self.shape_in(outermost, key))).1,
            };
            let (offsets, origin) = (Offsets::from_slice(next), concat.origin);
            let length = self.shapes.get(shape).0.extents[concat.axis];
            next[concat.axis] = next[concat.axis].and_then(|at| at.checked_add(length?));
            match inner.map(|inner| &concats[inner as usize]) {
                Some(inner) => open.push((inner, inner.pieces.iter(), offsets)),
                None => {
                    let content = self.values.meaning(value);
                    placed.push(Placed { content, part_type, offsets, shape, origin });
                }
            }
        }
        placed
    }

    /// The shape of a piece of `concat`, whose type may lack an axis.
    fn shape_in(&mut self, concat: &Concat, (part_type, lacking): (u32, Option<usize>)) -> u32 {
        let [whole, part] = [concat.whole_type, part_type].map(|name| self.shapes.get_type(name));
        let mut extents = dimensions(part.as_bytes()).unwrap_or_default();
        if let Some(axis) = lacking.filter(|&axis| axis <= extents.len()) {
            extents.insert(axis, Some(1));
        }
        if extents.len() != concat.rank {
            extents = vec![None; concat.rank];
        }
        extents.resize(2 * concat.rank, Some(1));
        self.shapes.add([whole.as_bytes(), part.as_bytes()], &extents, false, || Shape {
            combines: false,
            whole_type: whole.to_string(),
            part_type: part.to_string(),
            extents: extents.clone(),
        })
    }

    fn add_piece(&mut self, kind: ChainKind, piece: Placed, index: usize, concat: &Concat) {
        let Placed { content, offsets, shape, origin, .. } = piece;
        // After a piece of unknown size, each offset is an unknown of its own.
        let (terms, unknown) =
            (self.terms.len(), Term::FIRST_NAMELESS.saturating_add(index as u32));
        self.terms.extend(
            offsets.iter().map(|at| at.and_then(Term::known).unwrap_or(Term::unknown(unknown))),
        );
        self.terms.extend(repeat_n(Term::unknown(unknown), self.shapes.get(shape).1));
        let read = content.slice().map(|slice| self.slices[slice as usize]);
        let first =
            read.filter(|_| kind == ChainKind::ExtractToConcat).map_or(origin, |read| read.origin);
        let slice = Slice { whole: concat.result, shape, terms, origin };
        let write =
            Destination { slice, id: DestinationId::Concat(concat.result), depth: concat.depth };
        self.add(&Fragment {
            kind,
            read,
            write: Some(write),
            message: None,
            first,
            last_line: concat.origin.line,
        });
        self.terms.truncate(terms);
    }
}

/// Each operand with its type, which `number` numbers.
fn pieces(parts: &Parts<'_>, mut number: impl FnMut(&[u8]) -> u32) -> Option<Vec<Piece>> {
    let mut last: Option<(&[u8], u32)> = None;
    let typed = parts.operands.iter().zip(parts.types.get(..parts.operands.len())?);
    let pieces = typed.map(|(operand, &name)| {
        let part_type =
            last.filter(|last| last.0 == name).map_or_else(|| number(name), |last| last.1);
        last = Some((name, part_type));
        Piece { value: operand.value, part_type, inner: None }
    });
    Some(pieces.collect())
}
