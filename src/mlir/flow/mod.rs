//! Follows values from the op that makes a fragment to the op that takes it.

mod block;
mod channels;
mod collect;
mod concats;
mod dispatch;
mod fold;
mod fragment;
mod grouping;
mod overlap;
mod resources;
mod runs;
mod shapes;
mod slices;
mod state;
mod values;
mod windows;

pub(super) use collect::Chains;
