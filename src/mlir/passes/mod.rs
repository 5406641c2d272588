//! What the passes of a log did, and how long each took.

mod blame;
mod growth;
mod identity;
mod namesakes;
mod timing;
mod tree;

pub(super) use blame::is_wrapper;
pub(super) use growth::History;
pub(super) use timing::{Timing, TimingReader};
pub(super) use tree::TreePlace;
