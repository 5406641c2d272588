//! Notices the next run in a file such as `nohup.out`, where no launcher marks it.

use crate::rccl::parse::{Incident, Kind, Utterance, Who};
use crate::text::Time;

/// The ranks of one run start within less than this, and nobody mends a program sooner.
const SOONEST_SECONDS: f64 = 10.0;
/// What a program prints as it ends takes no more lines.
const WITHIN_LINES: u64 = 64;

#[derive(Clone, Default)]
pub(super) struct Reruns {
    /// The words of the first line that has a time.
    opening: Option<Vec<u8>>,
    latest_time: Option<Time>,
    /// The line of the last exception, if that named no writer.
    failure: Option<u64>,
}

impl Reruns {
    pub fn note(&mut self, line: u64, incident: &Incident) {
        if incident.kind.is_trouble() {
            let is_lone = incident.kind == Kind::Exception && incident.who == Who::default();
            self.failure = is_lone.then_some(line);
        }
    }

    /// Whether `said` repeats the log's opening words, just after a failure and at a later time.
    pub fn begins_one(&mut self, line: u64, said: &Utterance<'_>) -> bool {
        let Some(time) = said.time else { return false };
        let earlier = self.latest_time.replace(time);
        if said.who != Who::default() {
            return false;
        }
        let is_again = self.opening.get_or_insert_with(|| said.body.to_vec()) == said.body
            && earlier.is_some_and(|earlier| time.seconds_since(earlier) >= SOONEST_SECONDS);
        is_again && self.failure.take().is_some_and(|failure| line - failure <= WITHIN_LINES)
    }
}
