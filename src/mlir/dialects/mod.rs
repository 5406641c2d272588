//! What is known about ops: a table for each dialect. Any other op is only counted.

mod arith;
mod channels;
mod role;
mod tensor;

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use crate::text::lanes::is_same;
pub(super) use channels::{ChannelOp, ID_NAMES, MOST_OPERANDS};
pub(super) use role::{Form, Layout, Role};

pub(super) const DIALECTS: &[&[Form]] = &[arith::FORMS, channels::FORMS, tensor::FORMS];

/// The ops of the `counts` table.
pub(super) const COUNTED: [&str; 6] = [
    "tensor.extract_slice",
    "tensor.insert_slice",
    "spat.channel_send",
    "spat.channel_receive",
    "scf.for",
    "tensor.empty",
];

/// Numbers the names of ops.
pub(super) struct Ops {
    roles: IndexMap<Box<[u8]>, Role, DefaultHashBuilder>,
    /// The last op for each of some traits of its name, which is most often the next one too.
    recent: [u32; 256],
}

impl Ops {
    pub fn new(sends: &[ChannelOp], receives: &[ChannelOp]) -> Self {
        let known = DIALECTS
            .iter()
            .copied()
            .flatten()
            .flat_map(|form| form.names.split(' ').map(|name| (name, form.role)));
        let sends = sends.iter().map(|op| (op.name.as_str(), Role::Send(op.layout)));
        let receives = receives.iter().map(|op| (op.name.as_str(), Role::Receive(op.layout)));
        let all = known.chain(sends).chain(receives);
        Self {
            roles: all.map(|(name, role)| (name.as_bytes().into(), role)).collect(),
            recent: [0; 256],
        }
    }

    #[inline(always)]
    pub fn intern(&mut self, name: &[u8]) -> (usize, Role) {
        let ending = name.last_chunk().map_or(0, |ending| u32::from_le_bytes(*ending));
        let traits = (ending ^ name.len() as u32).wrapping_mul(0x9E37_79B9) >> 24;
        let op = &mut self.recent[traits as usize];
        if !self.roles.get_index(*op as usize).is_some_and(|(known, _)| is_same(known, name)) {
            let known = self.roles.get_index_of(name);
            *op =
                known.unwrap_or_else(|| self.roles.insert_full(name.into(), Role::Other).0) as u32;
        }
        (*op as usize, self.roles[*op as usize])
    }

    pub fn name(&self, op: usize) -> &[u8] {
        self.roles.get_index(op).map_or(b"", |(name, _)| name)
    }
}
