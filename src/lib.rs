//! Unix filters for accelerator toolchains.
//!
//! The tools are the product. This library only holds their entry points, each of which reads
//! the process's arguments and returns its exit code.

mod cli;
mod error;
mod input;
mod ipu;
mod mlir;
mod ort;
mod probe;
mod rccl;
mod report;
mod signals;
mod table;
mod text;
mod topo;
mod wrap;

use std::process::ExitCode;

/// Runs `rcclsum`.
pub fn rcclsum() -> ExitCode {
    cli::main::<rccl::Rcclsum>()
}

/// Runs `rcclrun`.
pub fn rcclrun() -> ExitCode {
    cli::main::<rccl::Rcclrun>()
}

/// Runs `nvpairs`.
pub fn nvpairs() -> ExitCode {
    cli::main::<topo::Nvpairs>()
}

/// Runs `mlirchains`.
pub fn mlirchains() -> ExitCode {
    cli::main::<mlir::Mlirchains>()
}

/// Runs `ipusets`.
pub fn ipusets() -> ExitCode {
    cli::main::<ipu::Ipusets>()
}

/// Runs `ipudev`.
pub fn ipudev() -> ExitCode {
    cli::main::<ipu::Ipudev>()
}

/// Runs `ortreduce`.
pub fn ortreduce() -> ExitCode {
    cli::main::<ort::Ortreduce>()
}

/// Runs `ortkernels`.
pub fn ortkernels() -> ExitCode {
    cli::main::<ort::Ortkernels>()
}
