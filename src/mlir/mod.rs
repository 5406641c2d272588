//! MLIR text: the unrolled slice chains in it, and the loops that replace them.
//!
//! `scan` cuts text into statements, `reader` follows functions and dumps, `flow` follows values
//! into a `chain`, and `summary` keeps what the `tables` show.

mod chain;
mod dialects;
mod flow;
mod growth;
mod linear;
mod mlirchains;
mod namesakes;
mod nest;
mod reader;
mod scan;
mod summary;
mod syntax;
mod tables;

pub(crate) use mlirchains::Mlirchains;
