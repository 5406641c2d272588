//! Finds the ranks that keep arriving late at their collectives.
//!
//! Hosts' clocks differ, so a rank that seems late by a fixed amount may only be on a clock that is
//! ahead. Durations need no common clock, and neither does lateness that comes and goes.

use hashbrown::{HashMap, HashSet};

use super::groups::{Flight, Group};
use crate::rccl::summary::{Collective, Lane};

/// Later times are damage, and their differences could overflow.
const LATEST_TIME: u64 = 1 << 60;
const FEWEST_COLLECTIVES: usize = 8;
const FEWEST_LATE: usize = 5;
/// Less than this, in microseconds, is noise.
const LEAST_DELAY: i64 = 10_000;
/// Clocks that are kept in step differ by less.
const LEAST_FIXED_DELAY: i64 = 50_000;
/// A straggler costs at least one part in so many of the time.
const LEAST_SHARE: i64 = 10;
/// The typical rank of a group is found among so many.
const SAMPLED_RANKS: usize = 15;

pub(crate) struct Lateness {
    pub rank: u32,
    pub group: usize,
    /// How often it was late, of how many times, and its median delay then, in microseconds.
    pub late: usize,
    pub collectives: usize,
    pub delay: i64,
}

/// The latest first. A rank that is late because it had waited for another is left out.
pub(crate) fn stragglers(flight: &Flight<'_>) -> Vec<Lateness> {
    let mut all = Vec::from_iter(
        flight.groups.iter().enumerate().flat_map(|(index, group)| late_in(index, group)),
    );
    all.sort_by_key(|one| (std::cmp::Reverse(one.delay.saturating_mul(one.late as i64)), one.rank));
    let late = HashSet::<_>::from_iter(all.iter().map(|one| (one.group, one.rank)));
    let delayed = HashSet::<_>::from_iter(all.iter().map(|one| one.group));
    let suspects = HashSet::<_>::from_iter(all.iter().map(|one| one.rank));
    let groups_of = |rank: u32| flight.dumps[&rank].groups.iter().copied();
    let has_waited = |rank: u32| {
        groups_of(rank).any(|group| delayed.contains(&group) && !late.contains(&(group, rank)))
    };
    // Ranks that are late together, and never for each other, have waited for a transfer or share a host.
    let is_among_like = |rank: u32| {
        groups_of(rank).filter(|group| !delayed.contains(group)).any(|group| {
            let lanes = &flight.groups[group].lanes;
            lanes.len() > 1 && lanes.keys().all(|other| suspects.contains(other))
        })
    };
    let mut seen = HashSet::new();
    all.retain(|one| !has_waited(one.rank) && seen.insert(one.rank));
    if all.iter().any(|one| !is_among_like(one.rank)) {
        all.retain(|one| !is_among_like(one.rank));
    }
    // A stage of a pipeline is late by design.
    if all.len() > 1 && all.len() * 4 > flight.dumps.len() {
        all.clear();
    }
    all
}

fn late_in(index: usize, group: &Group<'_>) -> Vec<Lateness> {
    let lanes = Vec::from_iter(
        group
            .lanes
            .iter()
            .filter(|(_, lane)| lane.collectives().nth(FEWEST_COLLECTIVES - 1).is_some()),
    );
    let [(_, first), _, ..] = lanes[..] else { return Vec::new() };
    let arrivals = Arrivals::of(first, lanes.iter().map(|&(_, &lane)| lane));
    let typical = arrivals
        .typical(lanes.iter().step_by(lanes.len().div_ceil(SAMPLED_RANKS)).map(|&(_, &lane)| lane));
    let times = Vec::from_iter(first.collectives().map(|one| one.time.min(LATEST_TIME) as i64));
    let mut gaps = Vec::from_iter(times.windows(2).map(|pair| pair[1] - pair[0]));
    let (period, elapsed) = (quantile(&mut gaps, 1, 2), times[times.len() - 1] - times[0]);

    let (mut found, mut offsets) = (Vec::new(), Vec::new());
    for &(&rank, lane) in &lanes {
        let (differences, offset) = arrivals.compare(lane);
        let delays = differences
            .iter()
            .filter_map(|(sequence, late)| Some(late - offset - typical.get(sequence)?));
        let mut delays = Vec::from_iter(delays.filter(|&delay| delay >= LEAST_DELAY));
        let (late, collectives, delay) =
            (delays.len(), differences.len(), quantile(&mut delays, 1, 2));
        // One long pause, as for a checkpoint, makes no straggler.
        if late >= FEWEST_LATE && delay.saturating_mul(late as i64 * LEAST_SHARE) >= elapsed {
            found.push(Lateness { rank, group: index, late, collectives, delay });
        }
        offsets.extend((collectives >= FEWEST_COLLECTIVES).then_some((offset, rank, collectives)));
    }
    // Ranks that take turns at being late only have uneven work.
    if found.len() > 1 && found.len() * 2 >= lanes.len() {
        found.clear();
    }
    found.extend(always_late(index, offsets, period));
    found
}

/// When one rank came to each collective of a group, to measure the others against.
struct Arrivals {
    /// Whether all have durations, which need no common clock.
    is_timed: bool,
    by_sequence: HashMap<u64, i64>,
}

impl Arrivals {
    fn of<'l>(first: &Lane, mut all: impl Iterator<Item = &'l Lane>) -> Self {
        let is_timed = all.all(|lane| {
            lane.collectives().take(FEWEST_COLLECTIVES / 2).all(|one| one.duration > 0)
        });
        let mut arrivals = Self { is_timed, by_sequence: HashMap::new() };
        let times =
            first.collectives().filter_map(|one| Some((one.sequence, arrivals.time_of(&one)?)));
        arrivals.by_sequence = times.collect();
        arrivals
    }

    /// All ranks end a collective together, so the one that came last took the shortest time.
    fn time_of(&self, one: &Collective) -> Option<i64> {
        if self.is_timed {
            (one.duration > 0).then(|| -i64::from(u32::try_from(one.duration).unwrap_or(u32::MAX)))
        } else {
            (one.time < LATEST_TIME).then_some(one.time as i64)
        }
    }

    /// How much later a rank came to each collective, and how much of that may be its clock.
    fn compare(&self, lane: &Lane) -> (Vec<(u64, i64)>, i64) {
        let differences = Vec::from_iter(lane.collectives().filter_map(|one| {
            Some((one.sequence, self.time_of(&one)? - self.by_sequence.get(&one.sequence)?))
        }));
        if self.is_timed {
            return (differences, 0);
        }
        let mut sorted = Vec::from_iter(differences.iter().map(|one| one.1));
        (differences, 0.clamp(quantile(&mut sorted, 1, 4), quantile(&mut sorted, 3, 4)))
    }

    /// The median lateness of `lanes` at each collective.
    fn typical<'l>(&self, lanes: impl Iterator<Item = &'l Lane>) -> HashMap<u64, i64> {
        let mut sample = HashMap::<u64, Vec<i64>>::new();
        for (differences, offset) in lanes.map(|lane| self.compare(lane)) {
            for (sequence, late) in differences {
                sample.entry(sequence).or_default().push(late - offset);
            }
        }
        sample.into_iter().map(|(sequence, mut all)| (sequence, quantile(&mut all, 1, 2))).collect()
    }
}

/// Takes each rank's fixed offset, its number, and how many collectives it has.
fn always_late(group: usize, mut offsets: Vec<(i64, u32, usize)>, period: i64) -> Vec<Lateness> {
    offsets.sort_unstable();
    // Nobody can be later than the time between two collectives, so such a gap is between two clocks.
    let clocks = offsets.chunk_by(|a, b| b.0 - a.0 <= period + period / LEAST_SHARE);
    let last_if_late = |clock: &[(i64, u32, usize)]| {
        let [.., (before, ..), (offset, rank, collectives)] = *clock else { return None };
        let delay = offset - before;
        (delay >= LEAST_FIXED_DELAY.max(period / 2).max((before - clock[0].0) * 2))
            .then_some(Lateness { rank, group, late: collectives, collectives, delay })
    };
    clocks.filter_map(last_if_late).collect()
}

/// The value at `parts` in `whole` of the way through, rounded down. 0 if there is none.
fn quantile(values: &mut [i64], parts: usize, whole: usize) -> i64 {
    values
        .len()
        .checked_sub(1)
        .map_or(0, |last| *values.select_nth_unstable(last * parts / whole).1)
}
