//! Blocks of ops that stand several times in a row, and the source lines that made the ops.
//!
//! `token` reduces an op to its name and types, `runs` finds the periods in a block's tokens,
//! `wiring` keeps those whose operands repeat too, and `choose` settles overlaps and nesting.

mod blame;
mod census;
mod choose;
mod runs;
mod scope;
mod stacks;
mod token;
mod tracker;
mod wiring;

pub(super) use census::Census;
