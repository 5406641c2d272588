//! What is known about ops: a table for each dialect. Any other op is only counted.

mod arith;
mod channels;
mod iree;
mod llvm;
mod onnx;
mod ops;
mod parts;
mod role;
mod stablehlo;
mod tensor;
mod torch;
mod tosa;
mod vector;

pub(super) use channels::{ChannelOp, ID_NAMES, MOST_OPERANDS};
pub(super) use llvm::is_on_descriptor;
#[cfg(test)]
pub(super) use ops::DIALECTS;
pub(super) use ops::{COUNTED, Nature, OpId, Ops};
pub(super) use parts::{Extent, Operand, Parts, from_end};
pub(super) use role::{JoinReader, Layout, Role, WindowReader};
