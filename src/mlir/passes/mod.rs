//! What the passes of a log did.

mod growth;
mod namesakes;

pub(super) use growth::History;
pub(super) use namesakes::Namesakes;
