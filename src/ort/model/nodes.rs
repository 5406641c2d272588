//! What both formats of a model come down to.

use std::collections::{BTreeMap, BTreeSet};

use compact_str::CompactString;
use indexmap::IndexMap;

use crate::ort::dialect::ONNX;
use crate::ort::processors::Argument;

/// The C++ names of ONNX's element types, from 1. The runtime has no complex types.
const ELEMENTS: [&str; 26] = [
    "float",
    "uint8_t",
    "int8_t",
    "uint16_t",
    "int16_t",
    "int32_t",
    "int64_t",
    "std::string",
    "bool",
    "MLFloat16",
    "double",
    "uint32_t",
    "uint64_t",
    "complex64",
    "complex128",
    "BFloat16",
    "Float8E4M3FN",
    "Float8E4M3FNUZ",
    "Float8E5M2",
    "Float8E5M2FNUZ",
    "UInt4x2",
    "Int4x2",
    "Float4E2M1x2",
    "Float8E8M0",
    "UInt2x4",
    "Int2x4",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::ort) enum Format {
    Onnx,
    Ort,
}

/// A sequence or an optional counts as its element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::ort) enum Type {
    /// An optional argument that is left out.
    Absent,
    Unknown,
    Map,
    Element(u8),
}

impl Type {
    pub const FLOAT: Self = Self::Element(1);
    pub const UINT8: Self = Self::Element(2);
    pub const INT32: Self = Self::Element(6);
    pub const INT64: Self = Self::Element(7);
    pub const STRING: Self = Self::Element(8);
    pub const BOOL: Self = Self::Element(9);

    pub fn numbered(number: i64) -> Self {
        u8::try_from(number).ok().filter(|&number| number > 0).map_or(Self::Unknown, Self::Element)
    }

    pub fn name(self) -> Option<&'static str> {
        let Self::Element(number) = self else { return None };
        Some(ELEMENTS.get(usize::from(number) - 1).unwrap_or(&"a newer type"))
    }

    pub fn or(self, other: Self) -> Self {
        if matches!(self, Self::Absent | Self::Unknown) { other } else { self }
    }
}

/// All that decides a node's kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::ort) struct Node {
    pub domain: CompactString,
    pub op: CompactString,
    /// The model's import for `.onnx`, and the op's revision for `.ort`.
    pub opset: i64,
    pub inputs: Vec<Type>,
    pub outputs: Vec<Type>,
    /// For a function, what the choice of its body may hang on: see `python/onnx_schemas.py`.
    pub traits: Vec<CompactString>,
    pub has_subgraph: bool,
    /// It is not in the graph, but a saved optimisation makes it at load.
    pub is_produced: bool,
}

impl Node {
    pub fn arguments(&self) -> impl Iterator<Item = (Argument, Type)> {
        let inputs = (0..).map(Argument::Input).zip(self.inputs.iter().copied());
        inputs.chain((0..).map(Argument::Output).zip(self.outputs.iter().copied()))
    }
}

/// Which arguments each of an op's type constraints binds.
pub(super) type Bindings = Vec<(CompactString, Argument)>;

pub(in crate::ort) struct Model {
    pub label: String,
    pub format: Format,
    /// ONNX's IR version, or the version of the `.ort` format.
    pub version: i64,
    pub imports: BTreeMap<CompactString, i64>,
    /// Each distinct node, with the name of the first that is like it.
    pub nodes: IndexMap<Node, String>,
    /// By domain, op and revision. Only `.ort` has them.
    pub bindings: BTreeMap<(CompactString, CompactString, i64), Bindings>,
    /// Which of `optional` and `sparsetensor` it declares.
    pub containers: BTreeSet<&'static str>,
}

impl Model {
    pub(super) fn new(format: Format) -> Self {
        Self {
            label: String::new(),
            format,
            version: 0,
            imports: BTreeMap::new(),
            nodes: IndexMap::new(),
            bindings: BTreeMap::new(),
            containers: BTreeSet::new(),
        }
    }
}

pub(super) fn domain_named(name: CompactString) -> CompactString {
    if name.is_empty() { ONNX.into() } else { name }
}
