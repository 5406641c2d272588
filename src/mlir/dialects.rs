//! What is known about ops. Any other op is only counted.

use std::str::FromStr;

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use super::linear::Linear;
use super::syntax::affine::{ceil_div, floor_div};
use super::syntax::is_name_byte;
use crate::text::lanes::is_same;

/// The ops of the `counts` table.
pub(super) const COUNTED: [&str; 6] = [
    "tensor.extract_slice",
    "tensor.insert_slice",
    "spat.channel_send",
    "spat.channel_receive",
    "scf.for",
    "tensor.empty",
];

/// The most operands of a send or a receive that are looked at.
pub(super) const MOST_OPERANDS: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Role {
    Other,
    Module,
    Constant,
    Arithmetic(fn(i64, i64) -> Option<i64>),
    /// Arithmetic that can be followed through run-time values too.
    Linear(fn(Linear, Linear) -> Option<Linear>),
    /// A map with one result, or the least or greatest of several.
    Affine(fn(i64, i64) -> i64),
    /// The result is the operand under another type.
    Cast,
    Extract,
    Subview,
    Insert,
    Copy,
    /// A copy if it is on buffers. In generic form it has a region.
    LinalgCopy,
    Send(Layout),
    Receive(Layout),
}

impl Role {
    pub fn is_slice(self) -> bool {
        matches!(self, Self::Extract | Self::Subview | Self::Insert)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Layout {
    /// Which operand is the data. If None it is found by what it is, and `ids` do not count it.
    pub data: Option<u8>,
    /// Which operands are the channel, the source and the target.
    pub ids: [Option<u8>; 3],
}

impl Layout {
    pub const IN_ORDER: Self = Self { data: None, ids: [Some(0), Some(1), Some(2)] };
}

/// MPI's tag is the channel, and its rank the other end.
const MPI_SEND: Layout = Layout { data: Some(0), ids: [Some(1), None, Some(2)] };
const MPI_RECEIVE: Layout = Layout { data: Some(0), ids: [Some(1), Some(2), None] };
pub(super) const ID_NAMES: [&str; 3] = ["channel", "source", "target"];

fn unsigned(a: i64, b: i64) -> Option<()> {
    (a >= 0 && b >= 0).then_some(())
}

/// Each role, and the ops that have it.
const KNOWN: &[(Role, &str)] = &[
    (Role::Module, "builtin.module"),
    (Role::Extract, "tensor.extract_slice"),
    (Role::Insert, "tensor.insert_slice"),
    (Role::Subview, "memref.subview"),
    (Role::Copy, "memref.copy"),
    (Role::LinalgCopy, "linalg.copy"),
    (Role::Send(Layout::IN_ORDER), "spat.channel_send"),
    (Role::Receive(Layout::IN_ORDER), "spat.channel_receive"),
    (Role::Send(MPI_SEND), "mpi.send mpi.isend"),
    (Role::Receive(MPI_RECEIVE), "mpi.recv mpi.irecv"),
    (Role::Constant, "arith.constant index.constant"),
    (Role::Cast, "tensor.cast memref.cast arith.index_cast arith.extsi arith.trunci index.casts"),
    (Role::Affine(i64::min), "affine.apply affine.min"),
    (Role::Affine(i64::max), "affine.max"),
    (Role::Linear(Linear::plus), "arith.addi index.add"),
    (Role::Linear(Linear::minus), "arith.subi index.sub"),
    (Role::Linear(Linear::times), "arith.muli index.mul"),
    (Role::Arithmetic(i64::checked_div), "arith.divsi index.divs"),
    (Role::Arithmetic(i64::checked_rem), "arith.remsi index.rems"),
    (Role::Arithmetic(|a, b| unsigned(a, b).and(a.checked_div(b))), "arith.divui index.divu"),
    (Role::Arithmetic(|a, b| unsigned(a, b).and(a.checked_rem(b))), "arith.remui index.remu"),
    (Role::Arithmetic(floor_div), "arith.floordivsi index.floordivs"),
    (Role::Arithmetic(ceil_div), "arith.ceildivsi index.ceildivs"),
    (Role::Arithmetic(|a, b| Some(a.min(b))), "arith.minsi index.mins"),
    (Role::Arithmetic(|a, b| Some(a.max(b))), "arith.maxsi index.maxs"),
];

/// The argument of `--send-op` and `--receive-op`: `NAME` or `NAME:ROLE,ROLE`.
#[derive(Clone, Debug)]
pub(super) struct ChannelOp {
    pub name: String,
    layout: Layout,
}

impl FromStr for ChannelOp {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, roles) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b)));
        if !name.contains('.') || !name.bytes().all(is_name_byte) {
            return Err("give one op's whole name, such as noc.send".into());
        }
        let mut layout = if roles.is_some() { Layout::default() } else { Layout::IN_ORDER };
        for (position, role) in roles.into_iter().flat_map(|roles| roles.split(',')).enumerate() {
            let slot = match ID_NAMES.iter().position(|id| *id == role) {
                _ if position >= MOST_OPERANDS => {
                    return Err(format!("at most {MOST_OPERANDS} roles"));
                }
                Some(id) => &mut layout.ids[id],
                None if role == "data" => &mut layout.data,
                None if role == "_" => continue,
                None => {
                    return Err(format!(
                        "no role `{role}`; use data, channel, source, target or _"
                    ));
                }
            };
            if slot.replace(position as u8).is_some() {
                return Err(format!("`{role}` is given twice"));
            }
        }
        Ok(Self { name: name.to_owned(), layout })
    }
}

/// Numbers the names of ops.
pub(super) struct Ops {
    roles: IndexMap<Box<[u8]>, Role, DefaultHashBuilder>,
    /// The last op for each of some traits of its name, which is most often the next one too.
    recent: [u32; 256],
}

impl Ops {
    pub fn new(sends: &[ChannelOp], receives: &[ChannelOp]) -> Self {
        let known =
            KNOWN.iter().flat_map(|(role, names)| names.split(' ').map(|name| (name, *role)));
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
