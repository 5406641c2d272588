//! ONNX Runtime's kernel registrations, and the configs and models that reduce them.
//!
//! "Upstream" is ONNX Runtime's own `reduce_op_kernels.py`.

mod build_line;
mod check;
mod config;
mod derive;
mod dialect;
mod given;
mod load;
mod model;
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
