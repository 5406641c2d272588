//! Decides which chain a fragment belongs to.

use super::block::{Growing, Key};
use super::fragment::{Destination, DestinationId, Fragment, Message, Origin, Slice};
use super::state::Flow;
use super::values::Meaning;
use crate::mlir::chain::{Chain, ChainKind, IDS, Side};
use crate::mlir::names::ValueId;
use crate::mlir::nest::Term;

impl Flow {
    /// An op at `origin` writes `content` to `destination`.
    pub(super) fn write(&mut self, content: Meaning, destination: Destination, origin: Origin) {
        let slice = |slice: u32| self.slices[slice as usize];
        let (kind, read, message, first) = match content {
            Meaning::Slice(read) => {
                (ChainKind::ExtractToInsert, Some(slice(read)), None, slice(read).origin)
            }
            Meaning::Received(message) => {
                let message = self.messages[message as usize];
                (ChainKind::ReceiveToInsert, None, Some(message), message.origin)
            }
            Meaning::Reshaped(read) | Meaning::ComputedFrom(read) => {
                (ChainKind::InsertRun, Some(slice(read)), None, origin)
            }
            _ => (ChainKind::InsertRun, None, None, origin),
        };
        let write = Some(destination);
        self.add(&Fragment { kind, read, write, message, first, last_line: origin.line });
    }

    pub(super) fn sent(&mut self, slice: Slice, message: Message) {
        self.add(&Fragment {
            kind: ChainKind::ExtractToSend,
            read: Some(slice),
            write: None,
            message: Some(message),
            first: slice.origin,
            last_line: message.origin.line,
        });
    }

    /// A slice's offsets, and its unknown extents.
    pub(super) fn terms_of(&self, slice: &Slice) -> (&[Term], &[Term]) {
        let (shape, unknowns) = self.shapes.get(slice.shape);
        self.terms[slice.terms..][..shape.rank() + unknowns].split_at(shape.rank())
    }

    pub(super) fn add(&mut self, fragment: &Fragment) {
        let written = fragment.write.as_ref().map(|destination| &destination.slice);
        let read = fragment.read.map(|slice| (self.source(&slice, fragment), slice.shape));
        let write_shape = written.map(|slice| slice.shape);
        let key = self.key(fragment, read);

        let mut point = std::mem::take(&mut self.point);
        let (write_offsets, write_unknowns) = written.map(|s| self.terms_of(s)).unwrap_or_default();
        let (read_offsets, read_unknowns) =
            fragment.read.map(|s| self.terms_of(&s)).unwrap_or_default();
        point.clear();
        point.extend_from_slice(write_offsets);
        point.extend(fragment.message.map_or([Term::ABSENT; IDS], |message| message.ids));
        point.extend_from_slice(read_offsets);
        let length = point.len();
        if !(write_unknowns.is_empty() && read_unknowns.is_empty()) {
            point.extend(write_unknowns);
            point.extend(if key.read.is_some() { read_unknowns } else { &[] });
        }
        let (offsets, unknown_extents) = point.split_at(length);

        let depth = fragment.write.as_ref().map_or(0, |destination| destination.depth.into());
        if self.block.chains.get_index(self.block.latest).is_none_or(|(latest, _)| *latest != key) {
            self.block.latest = self.block.chains.get_index_of(&key).unwrap_or_else(|| {
                let chain = self.new_chain(fragment, offsets);
                let growing = Growing {
                    chain,
                    first_depth: depth,
                    read,
                    write_shape,
                    unknown_extents: unknown_extents.into(),
                };
                self.block.chains.insert_full(key, Box::new(growing)).0
            });
        }
        let growing = &mut self.block.chains[self.block.latest];
        if growing.read != read && growing.chain.read.is_some() {
            growing.chain.forget_reads();
        }
        growing.chain.has_same_sizes &=
            growing.write_shape == write_shape && *growing.unknown_extents == *unknown_extents;
        growing.chain.push(offsets, (fragment.first.line, fragment.last_line), depth);
        if let Some(points) = &mut growing.chain.unresolved {
            points.push(point.as_slice().into());
        }
        self.point = point;
    }

    fn key(&self, fragment: &Fragment, read: Option<(ValueId, u32)>) -> Key {
        let is_run = fragment.kind.is_run();
        let shape = fragment.write.as_ref().map(|destination| destination.slice.shape);
        Key {
            kind: fragment.kind,
            destination: fragment.write.as_ref().map(|destination| destination.id),
            read: read.filter(|_| !is_run),
            write: shape
                .map(|shape| if is_run { self.shapes.get(shape).0.rank() as u32 } else { shape }),
            combines: shape.is_some_and(|shape| self.shapes.get(shape).0.combines),
            payload_type: fragment.message.and_then(|message| message.payload_type),
        }
    }

    /// An update in place reads each time from the insert before it, which is still one tensor.
    fn source(&self, slice: &Slice, fragment: &Fragment) -> ValueId {
        match (self.values.meaning(slice.whole), &fragment.write) {
            (Meaning::Inserted { run, .. }, Some(write)) if write.id == DestinationId::Run(run) => {
                self.runs[run as usize].root
            }
            _ => slice.whole,
        }
    }

    fn new_chain(&self, fragment: &Fragment, start: &[Term]) -> Chain {
        let side = |slice: &Slice| Side {
            name: self.values.spell(Some(slice.whole)),
            shape: self.shapes.get(slice.shape).0.clone(),
            unknowns: self
                .terms_of(slice)
                .1
                .iter()
                .map(|term| self.values.spell(term.value()))
                .collect(),
        };
        let write = fragment.write.as_ref().map(|destination| side(&destination.slice));
        let mut chain = Chain::new(fragment.kind, fragment.read.as_ref().map(side), write, start);
        let payload_type = fragment.message.and_then(|message| message.payload_type);
        chain.payload_type = payload_type.map(|number| self.shapes.get_type(number));
        chain.unresolved = (!self.resources.is_empty()).then(Box::default);
        chain.location = fragment.first.location.map(|at| self.locations[at as usize].clone());
        chain
    }
}
