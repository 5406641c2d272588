//! MLIR text: the unrolled slice chains in it, and the loops that replace them.
//!
//! `scan` cuts text into statements, `reader` follows functions and dumps, `flow` follows values
//! into a `chain`, and `summary` keeps what the `tables` show.

mod analysis;
mod chain;
mod dialects;
mod dump;
mod flow;
mod linear;
mod mlirchains;
mod names;
mod nest;
mod passes;
#[cfg(test)]
mod properties;
mod reader;
mod scan;
mod shortcuts;
mod summary;
mod syntax;
mod tables;

pub(crate) use mlirchains::Mlirchains;
