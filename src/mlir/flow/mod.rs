//! Follows values from the op that makes a fragment to the op that takes it.

mod block;
mod channels;
mod collect;
mod dispatch;
mod fold;
mod fragment;
mod grouping;
mod overlap;
mod runs;
mod shapes;
mod slices;
mod state;
mod values;

pub(super) use collect::Chains;
