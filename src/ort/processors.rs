//! The ops whose types a config can limit one by one, and how their registrations name types.

use std::fmt;

use super::dialect::{MICROSOFT, ONNX};

/// An input or output of an op. The order is that of the overrides file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Argument {
    Input(i64),
    Output(i64),
}

impl fmt::Display for Argument {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(index) => write!(formatter, "input {index}"),
            Self::Output(index) => write!(formatter, "output {index}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Processor {
    /// A typed registration carries the type of `argument`.
    Single { argument: Argument, always_kept: &'static [&'static str] },
    /// Only the output is tracked, yet upstream judges a typed registration by input 0.
    Generator,
    /// OneHot, whose registrations name three types.
    Triple,
}

const fn by(argument: Argument, always_kept: &'static [&'static str]) -> Processor {
    Processor::Single { argument, always_kept }
}

/// The same in every release from 1.12 to 1.30.
pub(super) fn processor(domain: &str, op: &str) -> Option<Processor> {
    use Argument::{Input, Output};
    if domain != ONNX {
        let is_listed = matches!(op, "QLinearAdd" | "QLinearConv" | "QLinearMul");
        return (domain == MICROSOFT && is_listed).then_some(by(Input(0), &[]));
    }
    Some(match op {
        "Abs" | "ArgMax" | "ArgMin" | "AveragePool" | "BatchNormalization" | "BitShift"
        | "Cast" | "Ceil" | "Clip" | "Conv" | "CumSum" | "Exp" | "Expand" | "Floor" | "Gather"
        | "GatherElements" | "Gemm" | "IsNaN" | "Log" | "LogSoftmax" | "LpNormalization"
        | "MatMul" | "Max" | "MaxPool" | "Mean" | "Min" | "NonZero" | "Pad" | "Pow"
        | "QLinearConv" | "QLinearMatMul" | "Range" | "Reciprocal" | "ReduceL1" | "ReduceL2"
        | "ReduceLogSum" | "ReduceLogSumExp" | "ReduceMax" | "ReduceMean" | "ReduceMin"
        | "ReduceProd" | "ReduceSum" | "ReduceSumSquare" | "Relu" | "Resize"
        | "ReverseSequence" | "RoiAlign" | "Round" | "Scatter" | "ScatterElements"
        | "ScatterND" | "Shrink" | "Sigmoid" | "Sign" | "Sin" | "Slice" | "Softmax" | "Split"
        | "SplitToSequence" | "Sqrt" | "Sum" | "Tanh" | "TopK" | "Transpose" | "Unique" => {
            by(Input(0), &[])
        }
        "Add" | "Concat" | "Div" | "Equal" | "Greater" | "Less" | "Mul" | "Neg" | "Sub" => {
            by(Input(0), &["int32_t", "int64_t"])
        }
        "DequantizeLinear" => by(Input(0), &["int8_t", "uint8_t", "int32_t"]),
        "Where" => by(Input(1), &[]),
        "QuantizeLinear" | "DynamicQuantizeLinear" => by(Output(0), &[]),
        "ConstantOfShape" | "Multinomial" | "RandomNormal" | "RandomNormalLike"
        | "RandomUniform" | "RandomUniformLike" => Processor::Generator,
        "OneHot" => Processor::Triple,
        _ => return None,
    })
}

/// The order in which OneHot's registrations and configs name its types.
pub(super) const TRIPLE: [Argument; 3] =
    [Argument::Input(0), Argument::Input(2), Argument::Input(1)];

/// The arguments whose types a generated config records.
pub(super) fn tracked(by: Processor, op: &str) -> impl Iterator<Item = Argument> + use<> {
    let second = match op {
        "Cast" => Some(Argument::Output(0)),
        "Gather" | "GatherElements" | "Pow" | "Slice" => Some(Argument::Input(1)),
        _ => None,
    };
    by.argument().into_iter().chain(second)
}

/// A type that the kernel named for another serves too, for when there is no tree to tell.
pub(super) fn also_served(op: &str, named: &str) -> Option<&'static str> {
    match (op, named) {
        ("MatMul", "int32_t") => Some("uint32_t"),
        ("MatMul", "int64_t") => Some("uint64_t"),
        _ => None,
    }
}

impl Processor {
    /// The argument whose type a typed registration carries.
    pub fn argument(self) -> Option<Argument> {
        match self {
            Self::Single { argument, .. } => Some(argument),
            Self::Generator => Some(Argument::Output(0)),
            Self::Triple => None,
        }
    }

    pub fn always_keeps(self, name: &str) -> bool {
        matches!(self, Self::Single { always_kept, .. } if always_kept.contains(&name))
    }
}

/// The only spelling that upstream translates.
pub(super) fn upstream_type(name: &str) -> &str {
    if name == "string" { "std::string" } else { name }
}

/// `int64_t_string` as `int64_t` and `string`.
pub(super) fn split_compound(types: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(types);
    std::iter::from_fn(move || {
        let text = rest?;
        let is_cut = |&at: &usize| &text[at..] != "_t" && !text[at..].starts_with("_t_");
        let cut = text.match_indices('_').map(|(at, _)| at).find(is_cut);
        rest = cut.map(|at| &text[at + 1..]);
        Some(&text[..cut.unwrap_or(text.len())])
    })
}

/// The C++ types that a registration's type string stands for.
pub(super) fn component_types(types: &str) -> impl Iterator<Item = &str> {
    types.split(", ").flat_map(split_compound).map(|name| match name {
        "int8" => "int8_t",
        "int16" => "int16_t",
        "int32" => "int32_t",
        "int64" => "int64_t",
        "uint8" => "uint8_t",
        "float_t" => "float",
        "double_t" => "double",
        _ => upstream_type(name),
    })
}
