//! Where each rank stands, for whom it waits there, and which ranks wait for nobody.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use super::groups::{Flight, Recorded};
use crate::rccl::summary::{Dump, Front, Lane, Map};

/// A rank's counter for a group is believed if it is at most this far past the collective in question.
const NEAR_COUNTS: u64 = 64;
/// So many ranks that got equally far show how far a rank that is still running gets.
const TELLING_PEERS: usize = 3;
/// Their roots may end without the other ranks.
const ROOTED_OPS: [&str; 4] = ["broadcast", "reduce", "gather", "scatter"];

/// The ranks that stand at one collective, or the one that stands at a batch of transfers.
pub(crate) struct Party {
    pub group: usize,
    pub sequence: u64,
    pub ranks: Vec<u32>,
    /// Those with a dump that have not got there.
    pub waits_for: Vec<u32>,
    pub without_dump: Vec<u32>,
}

#[derive(Default)]
pub(crate) struct Standstill {
    pub parties: Vec<Party>,
    /// The ranks that are waited for, and wait for nobody.
    pub roots: BTreeSet<u32>,
    /// Ranks that still hold a collective which the others have finished, with its group and number.
    pub stuck: Map<u32, (usize, u64)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    NoDump,
    /// It has not queued it.
    Absent,
    /// It has no entry for the group, and its counters do not tell.
    Unknown,
    Holding,
    Done,
}

impl Standstill {
    pub fn of(flight: &Flight<'_>) -> Self {
        let stuck = stuck_ranks(flight);
        let mut fronts = Map::<_, Vec<u32>>::default();
        for (&rank, own) in flight.dumps.iter().filter(|(rank, _)| !stuck.contains_key(*rank)) {
            if let Some(front) = &own.dump.front {
                let alone = (!front.peers.is_empty()).then_some(rank);
                fronts
                    .entry((own.groups[front.lane as usize], front.sequence, alone))
                    .or_default()
                    .push(rank);
            }
        }
        let mut parties = Vec::from_iter(
            fronts
                .into_iter()
                .filter_map(|((group, sequence, _), ranks)| party(flight, group, sequence, ranks)),
        );
        let mut roots = BTreeSet::new();
        for party in &mut parties {
            let stopped = stopped_early(flight, party);
            party.ranks.retain(|rank| !stopped.contains(rank));
            party.waits_for.extend(&stopped);
            roots.extend(stopped);
        }
        let waiting =
            HashSet::<u32>::from_iter(parties.iter().flat_map(|party| party.ranks.iter().copied()));
        roots.extend(
            parties
                .iter()
                .flat_map(|party| &party.waits_for)
                .filter(|rank| !waiting.contains(*rank)),
        );
        // Those next to the cause come first.
        parties.sort_by_cached_key(|party| {
            let is_next = party.waits_for.iter().any(|rank| roots.contains(rank));
            (
                !is_next,
                !party.waits_for.is_empty(),
                party.waits_for.iter().any(|rank| !roots.contains(rank)),
                Reverse(party.ranks.len()),
            )
        });
        Self { parties, roots, stuck }
    }

    /// Where there is no root: the parties that wait for each other in a circle, or for one.
    pub fn circle(&self) -> Vec<&Party> {
        let mut parties = Vec::from_iter(&self.parties);
        loop {
            let awaited = HashSet::<u32>::from_iter(
                parties.iter().flat_map(|party| party.waits_for.iter().copied()),
            );
            let before = parties.len();
            parties.retain(|party| party.ranks.iter().any(|rank| awaited.contains(rank)));
            if parties.len() == before {
                return parties;
            }
        }
    }
}

/// None if these ranks do not wait.
fn party(flight: &Flight<'_>, index: usize, sequence: u64, ranks: Vec<u32>) -> Option<Party> {
    let group = &flight.groups[index];
    let front = |rank: &u32| flight.dumps[rank].dump.front.as_ref();
    let is_unfinished = ranks.iter().filter_map(front).any(|front| front.is_unfinished);
    let (mut waits_for, mut without_dump) = (Vec::new(), Vec::new());
    let Front { peers, .. } = front(&ranks[0])?;
    for &peer in peers.iter().filter_map(|&peer| group.ranks.get(peer as usize)) {
        match flight.dumps.get(&peer) {
            None => without_dump.push(peer),
            Some(other) if transfers_with(flight, other, ranks[0]) => {}
            Some(_) => waits_for.push(peer),
        }
    }
    if peers.is_empty() {
        let (here, all) = (
            HashSet::<&u32>::from_iter(&ranks),
            progress_of_all(flight, index, sequence, ranks[0]),
        );
        let is_over = all.iter().any(|(_, progress)| *progress == Progress::Done);
        for (rank, progress) in all.into_iter().filter(|(rank, _)| !here.contains(rank)) {
            match progress {
                Progress::NoDump => without_dump.push(rank),
                Progress::Unknown if is_over || !is_unfinished => {}
                Progress::Absent | Progress::Unknown | Progress::Holding => waits_for.push(rank),
                Progress::Done => {}
            }
        }
        // Gloo retires a collective a moment after its ranks have gone on.
        let is_everyone = ranks.iter().filter_map(front).all(|front| front.is_unfinished)
            && ranks.len() == here.len().max(group.lanes.len());
        let is_inside =
            is_unfinished && (is_everyone || group.lanes[&ranks[0]].unfinished.is_some());
        if waits_for.is_empty() && !(is_inside && group.ranks.len() > 1) {
            return None;
        }
    }
    Some(Party { group: index, sequence, ranks, waits_for, without_dump })
}

fn transfers_with(flight: &Flight<'_>, own: &Recorded<'_>, rank: u32) -> bool {
    own.dump.front.as_ref().is_some_and(|front| {
        let ranks = &flight.groups[own.groups[front.lane as usize]].ranks;
        front.peers.iter().any(|&peer| ranks.get(peer as usize) == Some(&rank))
    })
}

/// How far each rank of a group is with a collective that `holder` has queued.
fn progress_of_all(
    flight: &Flight<'_>,
    index: usize,
    sequence: u64,
    holder: u32,
) -> Vec<(u32, Progress)> {
    let group = &flight.groups[index];
    let usual_id = group.lanes[&holder].local_id;
    let progress = |rank: u32| match (flight.dumps.get(&rank), group.lanes.get(&rank)) {
        (None, _) => Progress::NoDump,
        (_, Some(Lane { last: Some(last), .. })) if *last < sequence => Progress::Absent,
        (_, Some(Lane { unfinished: Some(first), .. })) if *first <= sequence => Progress::Holding,
        (_, Some(Lane { last: Some(_), .. })) => Progress::Done,
        (Some(own), lane) => {
            by_counters(own.dump, lane.and_then(|lane| lane.local_id), usual_id, sequence)
        }
    };
    group.ranks.iter().map(|&rank| (rank, progress(rank))).collect()
}

/// For a dump with no collective of the group: it may hold only unfinished entries, and the buffer
/// wraps. `usual_id` is another rank's number for the group, which is alike on most ranks.
fn by_counters(dump: &Dump, own_id: Option<u32>, usual_id: Option<u32>, sequence: u64) -> Progress {
    let is_free = |id: u32| dump.lanes.iter().all(|lane| lane.local_id != Some(id));
    let queued_in =
        |id| dump.counters.iter().find(|(other, _)| Some(*other) == id).map(|(_, queued)| *queued);
    // A counter that is far ahead counts the group's transfers.
    let is_just_past =
        |queued: u64| queued.checked_sub(sequence).is_some_and(|past| past <= NEAR_COUNTS);
    let is_one_short =
        |&(id, queued): &(u32, u64)| queued.checked_add(1) == Some(sequence) && is_free(id);
    match (queued_in(own_id), queued_in(usual_id.filter(|&id| is_free(id)))) {
        (Some(queued), _) if queued < sequence => Progress::Absent,
        (Some(queued), _) if is_just_past(queued) => Progress::Done,
        (None, _) if sequence == 1 => Progress::Unknown,
        (None, _) if dump.counters.iter().any(is_one_short) => Progress::Absent,
        (None, Some(queued)) if is_just_past(queued) => Progress::Done,
        _ => Progress::Unknown,
    }
}

fn stuck_ranks(flight: &Flight<'_>) -> Map<u32, (usize, u64)> {
    let (mut stuck, mut is_over) = (Map::default(), HashMap::new());
    for (&rank, own) in &flight.dumps {
        let front = own.dump.front.as_ref().map(|front| front.lane as usize);
        let mut lanes = Vec::from_iter(own.dump.lanes.iter().zip(&own.groups).enumerate());
        lanes.sort_by_key(|(index, _)| Some(*index) != front);
        for (index, (lane, &group)) in lanes {
            let Some(sequence) = lane.unfinished else { continue };
            let judge = || {
                let all = progress_of_all(flight, group, sequence, rank);
                let count = |wanted| all.iter().filter(|(_, progress)| *progress == wanted).count();
                let (done, is_whole) =
                    (count(Progress::Done), count(Progress::Absent) + count(Progress::NoDump) == 0);
                let is_rooted = || {
                    let call = lane.collectives().find(|one| one.sequence == sequence);
                    call.is_none_or(|one| {
                        ROOTED_OPS.contains(&own.dump.calls[one.call as usize].0.as_str())
                    })
                };
                done >= count(Progress::Holding).max(1)
                    && (is_whole && Some(index) == front || !is_rooted())
            };
            if *is_over.entry((group, sequence)).or_insert_with(judge) {
                stuck.entry(rank).or_insert((group, sequence));
            }
        }
    }
    stuck
}

/// Ranks that wait at one collective go on queueing others until they need a result. One that
/// queued fewer than its peers stopped by itself, though it seems only to wait.
fn stopped_early(flight: &Flight<'_>, party: &Party) -> BTreeSet<u32> {
    let mut depths = Map::<usize, Vec<(u64, u32)>>::default();
    for &rank in &party.ranks {
        let own = &flight.dumps[&rank];
        for (lane, &group) in own.dump.lanes.iter().zip(&own.groups) {
            let depth = lane
                .last
                .zip(lane.unfinished)
                .map_or(0, |(last, first)| last.saturating_sub(first).saturating_add(1));
            depths.entry(group).or_default().push((depth, rank));
        }
    }
    let is_complete = party.waits_for.is_empty() && party.without_dump.is_empty();
    let mut stopped = BTreeSet::new();
    for mut depths in depths.into_values() {
        depths.sort_unstable();
        let (fewer, deepest) =
            depths.split_at(depths.partition_point(|one| one.0 < depths[depths.len() - 1].0));
        let is_telling = deepest.len() >= TELLING_PEERS * fewer.len()
            || is_complete && deepest.len() >= fewer.len();
        stopped.extend(fewer.iter().filter(|_| is_telling).map(|(_, rank)| rank));
    }
    stopped
}
