//! Numbers the names of ops, and looks each up in its dialect's table.

use std::sync::{Arc, Mutex, PoisonError};

use bstr::ByteSlice;
use hashbrown::DefaultHashBuilder;
use indexmap::{IndexMap, IndexSet};

use super::channels::{self, ChannelOp};
use super::role::{Form, Role};
use super::{arith, iree, llvm, onnx, stablehlo, tensor, torch, tosa, vector};

pub(crate) const DIALECTS: &[&[Form]] = &[
    arith::FORMS,
    channels::FORMS,
    iree::FORMS,
    llvm::FORMS,
    onnx::FORMS,
    stablehlo::FORMS,
    tensor::FORMS,
    torch::FORMS,
    tosa::FORMS,
    vector::FORMS,
];

/// The ops of the `counts` table.
pub(crate) const COUNTED: [&str; 6] = [
    "tensor.extract_slice",
    "tensor.insert_slice",
    "spat.channel_send",
    "spat.channel_receive",
    "scf.for",
    "tensor.empty",
];

/// Words in the names of ops that chains may be made of, and in those that only sound so.
const SLICE_WORDS: &[&str] = &[
    "slice",
    "insert",
    "extract",
    "concat",
    ".cat",
    ".stack",
    "scatter",
    "gather",
    "update",
    "subview",
    "split",
    ".pad",
    "index_put",
    "cmd.copy",
    "transfer_write",
];
const OTHER_WORDS: &[&str] = &["all_gather", "allgather", "reduce_scatter", "metadata", "pointer"];

pub(crate) type OpId = usize;

/// What an op's name tells of it, in any dialect.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Nature {
    Plain,
    Constant,
    Call,
    /// Its custom form names the one op of its region.
    Reduction,
}

impl Nature {
    fn of(name: &[u8]) -> Self {
        let name = name.to_ascii_lowercase();
        let has = |words: &[&str]| {
            name.split_str(".").any(|part| words.iter().any(|word| part == word.as_bytes()))
        };
        if has(&["constant", "const", "const_shape", "literal"]) {
            Self::Constant
        } else if has(&["call", "custom_call", "dispatch", "launch_func"]) {
            Self::Call
        } else if name.ends_with(b"hlo.reduce") {
            Self::Reduction
        } else {
            Self::Plain
        }
    }
}

#[derive(Clone, Copy)]
struct Known {
    role: Role,
    nature: Nature,
    family: usize,
}

/// Each thread has a clone, and all clones give an op the same number.
#[derive(Clone, Default)]
pub(crate) struct Ops {
    known: IndexMap<Box<[u8]>, Known, DefaultHashBuilder>,
    families: IndexSet<Box<[u8]>, DefaultHashBuilder>,
    /// The ops that no table has, as any clone first met them, and how many of them this one knows.
    met: Arc<Mutex<Vec<Box<[u8]>>>>,
    met_known: usize,
}

impl Ops {
    /// The family of `func.func`, `llvm.func` and the like.
    pub const FUNCTIONS: usize = 0;

    pub fn new(sends: &[ChannelOp], receives: &[ChannelOp]) -> Self {
        let forms = DIALECTS.iter().copied().flatten();
        let known = forms.flat_map(|form| form.names.split(' ').map(|name| (name, form.role)));
        let sends = sends.iter().map(|op| (op.name.as_str(), Role::Send(op.layout)));
        let receives = receives.iter().map(|op| (op.name.as_str(), Role::Receive(op.layout)));
        let families = IndexSet::from_iter([b"func".as_slice().into()]);
        let mut ops = Self { families, ..Self::default() };
        for (name, role) in known.chain(sends).chain(receives) {
            ops.add(name.as_bytes(), role);
        }
        ops
    }

    pub fn intern(&mut self, name: &[u8]) -> OpId {
        self.known.get_index_of(name).unwrap_or_else(|| self.meet(name))
    }

    /// Learns the ops that other clones have met.
    pub fn catch_up(&mut self) {
        let met = Arc::clone(&self.met);
        self.learn(&met.lock().unwrap_or_else(PoisonError::into_inner));
    }

    #[cold]
    fn meet(&mut self, name: &[u8]) -> OpId {
        let met = Arc::clone(&self.met);
        let mut met = met.lock().unwrap_or_else(PoisonError::into_inner);
        self.learn(&met);
        self.known.get_index_of(name).unwrap_or_else(|| {
            met.push(name.into());
            self.learn(&met);
            self.known.len() - 1
        })
    }

    fn learn(&mut self, met: &[Box<[u8]>]) {
        for name in &met[std::mem::replace(&mut self.met_known, met.len())..] {
            self.add(name, Role::Other);
        }
    }

    pub fn name(&self, op: OpId) -> &[u8] {
        self.known.get_index(op).map_or(b"", |(name, _)| name)
    }

    pub fn role(&self, op: OpId) -> Role {
        self.known[op].role
    }

    pub fn nature(&self, op: OpId) -> Nature {
        self.known[op].nature
    }

    /// Ops whose names end in the same word share one: lowering turns each into the next.
    pub fn family(&self, op: OpId) -> usize {
        self.known[op].family
    }

    /// Whether the op is in no table, and its name suggests that chains may be made of it.
    pub fn sounds_like_slice(&self, op: OpId) -> bool {
        let name = self.name(op).to_ascii_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| name.contains_str(word));
        matches!(self.role(op), Role::Other) && has(SLICE_WORDS) && !has(OTHER_WORDS)
    }

    fn add(&mut self, name: &[u8], role: Role) {
        let last_word = name.rsplit_str(".").next().unwrap_or_default();
        let family = self.families.insert_full(last_word.into()).0;
        self.known.insert(name.into(), Known { role, nature: Nature::of(name), family });
    }
}
