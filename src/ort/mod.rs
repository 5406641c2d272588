//! ONNX Runtime's kernel registrations, and the operator configs that reduce them.
//!
//! "Upstream" is ONNX Runtime's own `reduce_op_kernels.py`.

mod check;
mod config;
mod dialect;
mod generated;
mod losses;
mod ortkernels;
mod ortreduce;
mod overrides;
mod plan;
mod processors;
mod reduction;
mod region;
mod scan;
mod selection;
mod tables;
mod text;
mod tree;

pub(crate) use ortkernels::Ortkernels;
pub(crate) use ortreduce::Ortreduce;
