//! GPU topology dumps: which GPUs, NICs and CPUs belong together.

mod caveats;
mod dot;
mod export;
mod fleet;
mod link;
mod load;
mod nvpairs;
mod parse;
mod place;
mod probe;
mod tables;
mod topology;

pub(crate) use nvpairs::Nvpairs;
