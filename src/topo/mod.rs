//! GPU topology dumps: which GPUs, NICs and CPUs belong together.

mod caveats;
mod difference;
mod dot;
mod fleet;
mod launch;
mod link;
mod load;
mod nvpairs;
mod parse;
mod place;
mod probe;
mod selection;
mod tables;
mod topology;
mod vendor;

pub(crate) use nvpairs::Nvpairs;
