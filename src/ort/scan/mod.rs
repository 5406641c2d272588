//! Finds the kernel registrations in C++ source, both as a compiler sees them and as upstream does.

mod found;
mod guard;
mod macros;
mod mask;
mod registrations;
pub(super) mod upstream;

pub(super) use found::{Kernel, KernelTable, MAKER, Registration, Scan};
pub(super) use guard::{Guards, evaluate};
pub(super) use mask::code_only;
pub(super) use registrations::scan;
