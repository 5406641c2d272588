//! Sends and receives, in any dialect.

use super::fragment::Message;
use super::state::Flow;
use super::values::Meaning;
use crate::mlir::analysis::Op;
use crate::mlir::chain::IDS;
use crate::mlir::dialects::{ID_NAMES, Layout, MOST_OPERANDS};
use crate::mlir::nest::Term;
use crate::mlir::syntax::{Operands, Tokens, attributes, integer_width, types};
use crate::text::Cursor;

/// An op's operands, each with the id that a word before it names.
struct Call<'a> {
    operands: [(Term, Option<u8>); MOST_OPERANDS],
    count: usize,
    signature: Cursor<'a>,
}

impl Flow {
    pub(super) fn send(&mut self, op: &Op<'_>, layout: Layout) -> Option<Meaning> {
        let call = self.call(op);
        let slice_at = |position: usize| match self
            .content(call.operands[..call.count].get(position)?.0.value()?)
        {
            Meaning::Slice(slice) => Some((position, slice)),
            _ => None,
        };
        let data = match layout.data {
            Some(position) => slice_at(usize::from(position)),
            None => (0..call.count).find_map(slice_at),
        };
        if let Some((position, slice)) = data {
            let message = self.message(op, &call, layout, Some(position), false);
            self.sent(self.slices[slice as usize], message);
        }
        (call.count > 0).then_some(Meaning::Opaque)
    }

    pub(super) fn receive(&mut self, op: &Op<'_>, layout: Layout) -> Option<Meaning> {
        let call = self.call(op);
        let position = layout.data.map(usize::from).or_else(|| self.buffer_position(op, &call));
        let message = self.message(op, &call, layout, position, true);
        self.messages.push(message);
        let received = Meaning::Received(self.messages.len() as u32 - 1);
        let Some(position) = position else { return Some(received) };
        let buffer = call.operands[..call.count].get(position)?.0.value();
        self.store(
            received,
            buffer.filter(|buffer| *buffer < self.values.next_id())?,
            message.origin,
        );
        Some(Meaning::Opaque)
    }

    /// A receive without a result fills a buffer: the operand of that type, or else the first.
    fn buffer_position(&self, op: &Op<'_>, call: &Call<'_>) -> Option<usize> {
        if !op.results.is_empty() || call.count == 0 {
            return None;
        }
        let mut signature = call.signature;
        let is_buffer = |(name, _)| self.aliases.attribute(name).starts_with(b"memref");
        let typed = if op.is_generic { types(&mut signature).position(is_buffer) } else { None };
        typed.or_else(|| {
            call.operands[..call.count]
                .iter()
                .position(|(term, id)| term.value().is_some() && id.is_none())
        })
    }

    fn call<'a>(&mut self, op: &Op<'a>) -> Call<'a> {
        let mut text = Operands::new(op.body);
        let (mut operands, mut count) = ([(Term::ABSENT, None); MOST_OPERANDS], 0);
        for (word, entry) in text.by_ref() {
            let id = match word {
                b"channel" | b"tag" => Some(0),
                b"from" | b"source" => Some(1),
                b"to" | b"target" => Some(2),
                _ => None,
            };
            if let Some(operand) = operands.get_mut(count) {
                *operand = (self.values.term(entry), id);
                count += 1;
            }
        }
        Call { operands, count, signature: text.text }
    }

    fn message(
        &mut self,
        op: &Op<'_>,
        call: &Call<'_>,
        layout: Layout,
        data: Option<usize>,
        is_receive: bool,
    ) -> Message {
        let mut ids = ids(call, layout, data);
        if ids.contains(&Term::ABSENT) {
            add_attribute_ids(op.body, &mut ids);
        }
        let (payload_type, rest) = self.payload_type(call.signature, is_receive, data.is_none());
        Message { ids, payload_type, origin: self.origin(op, rest) }
    }

    /// The type of the data, and what follows the signature.
    fn payload_type<'a>(
        &mut self,
        signature: Cursor<'a>,
        is_receive: bool,
        is_result: bool,
    ) -> (Option<u32>, &'a [u8]) {
        let last = usize::from(is_receive);
        if let Some((number, rest)) = self.shapes.last_messages[last].recall(signature.rest)
            && !matches!(rest.trim_ascii_start(), [b'-' | b',', ..])
        {
            return (Some(number), rest);
        }
        let mut text = signature;
        let candidates = types(&mut text).map(|(name, side)| (self.aliases.attribute(name), side));
        let best = candidates
            .filter(|(name, _)| integer_width(name).is_none())
            .min_by_key(|(name, side)| (name.starts_with(b"!"), *side != is_result));
        let number = best.map(|(name, _)| self.shapes.add_type(name, &self.aliases));
        if let Some(number) = number {
            let spelling = &signature.rest[..signature.rest.len() - text.rest.len()];
            self.shapes.last_messages[last].remember(spelling, number);
        }
        (number, text.rest)
    }
}

/// Words such as `from` name the ids if the op has any, and the user has not placed them.
fn ids(call: &Call<'_>, layout: Layout, data: Option<usize>) -> [Term; IDS] {
    let operands = &call.operands[..call.count];
    let mut ids = [Term::ABSENT; IDS];
    if layout == Layout::IN_ORDER && operands.iter().any(|(_, id)| id.is_some()) {
        for (position, (term, id)) in operands.iter().enumerate() {
            if let Some(id) = id.filter(|_| Some(position) != data) {
                ids[usize::from(id)] = *term;
            }
        }
        return ids;
    }
    let uncounted = data.filter(|_| layout.data.is_none());
    layout.ids.map(|position| {
        let position = position.map(usize::from);
        let position =
            position.map(|at| at + usize::from(uncounted.is_some_and(|data| data <= at)));
        position.and_then(|at| operands.get(at)).map_or(Term::ABSENT, |(term, _)| *term)
    })
}

/// Fills in ids from attributes such as `channel = 3` or `targetCoreId = 1`.
fn add_attribute_ids(body: &[u8], ids: &mut [Term; IDS]) {
    if !body.contains(&b'{') {
        return;
    }
    for (key, value) in attributes(body) {
        if let Some(id) = ID_NAMES.iter().position(|name| key.starts_with(name.as_bytes()))
            && let Some(term) = Cursor::new(value).integer().and_then(Term::known)
            && ids[id] == Term::ABSENT
        {
            ids[id] = term;
        }
    }
}
