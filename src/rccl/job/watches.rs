//! PyTorch's watchdog lines of the last attempt that has any.

use hashbrown::HashMap;

use super::{Job, Place};
use crate::rccl::parse::Watch;
use crate::rccl::summary::WatchdogLine;
use crate::text::{Time, Timescale};

/// A rank dies of its first timeout. One that times out again this much later was restarted.
const RESTART_SECONDS: f64 = 120.0;

#[derive(Clone, Copy)]
pub(crate) struct PlacedWatchdogLine<'a> {
    pub watch: &'a Watch,
    pub place: Place<'a>,
    pub time: Option<Time>,
}

impl<'a> Job<'a> {
    /// By place.
    pub fn watches(&self) -> Vec<PlacedWatchdogLine<'a>> {
        let mut all = Vec::new();
        for log in self.logs() {
            let place = |line| Place::in_log(self.summary, log, line);
            all.extend(log.watches.iter().map(|&WatchdogLine { ref watch, line, time }| {
                PlacedWatchdogLine { watch, place: place(line), time }
            }));
        }
        let scale = Timescale::of(all.iter().filter_map(|seen| seen.time));
        all.sort_by_key(|seen| (scale.at(seen.time), seen.place));
        let mut previous: HashMap<_, Time> = HashMap::new();
        let timeouts = all.iter().filter(|seen| seen.watch.work.is_some());
        let restarts = timeouts.filter_map(|seen| {
            let (time, rank) = (seen.time?, seen.watch.world_rank?);
            let gap = time.seconds_since(previous.insert(rank, time)?);
            (gap >= RESTART_SECONDS).then_some((time, gap))
        });
        // The attempts part halfway between a rank's last two timeouts.
        if let Some((again, gap)) = restarts.last() {
            all.retain(|seen| seen.time.is_none_or(|time| again.seconds_since(time) < gap / 2.0));
        }
        all.sort_by_key(|seen| (seen.place, seen.watch.rank));
        all
    }
}
