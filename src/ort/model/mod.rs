//! Models, as the kernels that they need. Weights are never read.

mod flatbuffer;
mod inference;
mod nodes;
mod onnx;
mod ort;
mod pages;
mod protobuf;
mod read;
pub(super) mod schema;
mod slots;

pub(super) use nodes::{Format, Model, Node, Type};
pub(super) use read::{format_of, read};
