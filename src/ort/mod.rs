//! ONNX Runtime's kernel registrations, and the operator configs that reduce them.
//!
//! "Upstream" is ONNX Runtime's own `reduce_op_kernels.py`.

mod check;
mod config;
mod dialect;
mod ortkernels;
mod ortreduce;
mod processors;
mod reduce;
mod scan;
mod tables;
mod text;
mod tree;

pub(crate) use ortkernels::Ortkernels;
pub(crate) use ortreduce::Ortreduce;
