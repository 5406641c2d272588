//! What flight-recorder dumps show: `groups` joins them, `votes` compares the ranks' calls,
//! `stand` follows who waits for whom, and `lateness` finds who keeps the others waiting.

mod groups;
mod lateness;
mod stand;
mod votes;

pub(super) use groups::{Flight, call_in_words};
pub(super) use lateness::{Lateness, stragglers};
pub(super) use stand::{Party, Standstill};
pub(super) use votes::{Disagreement, disagreements};
