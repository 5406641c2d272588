//! Finds the kernel registrations in C++ source, both as a compiler sees them and as upstream does.

mod definitions;
mod found;
mod guard;
mod macros;
mod mask;
mod registrations;
pub(super) mod tokens;
mod type_lists;
pub(super) mod upstream;

pub(super) use definitions::{Constraints, Definitions, prepared};
pub(super) use found::{Kernel, KernelTable, MAKER, Registration, Scan};
pub(super) use guard::evaluate;
pub(super) use registrations::scan;
