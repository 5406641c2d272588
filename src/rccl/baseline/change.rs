//! One thing that differs from the baseline.

use crate::rccl::job::Place;

/// How likely a change is to have slowed a job, the likeliest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likelihood {
    LostTransport,
    LostGpuDirect,
    Network,
    Setting,
    Version,
    Channels,
    Algorithm,
    Calls,
    Other,
    /// It is the slowdown, and no cause.
    Bandwidth,
}

pub(crate) struct Change<'a> {
    pub likelihood: Likelihood,
    /// The table that shows it in full.
    pub table: &'static str,
    pub name: String,
    pub before: String,
    pub after: String,
    /// Those of this run that have the new value.
    pub hosts: Vec<&'a str>,
    pub place: Option<Place<'a>>,
    /// The finding's message, and whether the hosts are its suspects.
    pub regression: Option<(String, bool)>,
}
