//! MLIR text: the unrolled loops in it, and the source lines and passes that made them.
//!
//! `scan` cuts text into statements, and `reader` follows functions and dumps. It drives each
//! `analysis`: `flow` follows values into a `chain` with the tables of `dialects`, and `repeats`
//! compares blocks of any ops. `passes` compares dumps. `load` reads each file into a `draft`, and
//! `merge` joins those into the `summary` that the `tables` show.

mod analysis;
mod chain;
mod dialects;
mod draft;
mod dump;
mod flow;
mod gates;
mod linear;
mod load;
mod merge;
mod mlirchains;
mod names;
mod nest;
mod passes;
#[cfg(test)]
mod properties;
mod reader;
mod repeats;
mod scan;
mod shortcuts;
mod sightings;
mod summary;
mod syntax;
mod tables;

pub(crate) use mlirchains::Mlirchains;
