//! Folds a dump's entries into lanes, and finds the entry at which the rank stands.

use super::record::{Entry, Recording};
use crate::rccl::parse::Text;
use crate::rccl::summary::{Collective, Dump, Front, Lane, Map, Set, Stride};

/// It closes a batch. Only it is ever retired, and not the entries of the batch.
const BATCH_END: &str = "coalesced";

/// An entry, understood.
struct Work<'e> {
    entry: &'e Entry<'e>,
    lane: usize,
    op: &'e str,
    dtype: &'e str,
    /// The other end of a send or a receive.
    peer: Option<u32>,
    is_transfer: bool,
    is_finished: bool,
}

/// `location` gives the user's frame of the entry with that index.
pub(super) fn dump(
    rank: u32,
    recording: &Recording<'_>,
    location: impl Fn(usize) -> Option<Text>,
) -> Result<Dump, String> {
    let mut lanes = checked_lanes(rank, recording)?;
    let mut works = Vec::from_iter(recording.entries.iter().map(|entry| work(entry, &mut lanes)));
    settle_batches(&mut works, lanes.len(), recording);

    let mut calls = Set::<(&str, &str)>::default();
    let mut collectives = vec![Vec::<Collective>::new(); lanes.len()];
    for work in works.iter().filter(|work| !work.is_transfer) {
        let (entry, lane, own) = (work.entry, &mut lanes[work.lane], &mut collectives[work.lane]);
        let sequence = entry.collective_seq_id;
        // The entries of a batch share their number, and the last stands for them.
        own.pop_if(|last| last.sequence == sequence);
        let call = calls.insert_full((work.op, work.dtype)).0 as u32;
        let (elements, time) = (entry.input_sizes.0, entry.time_created_ns / 1000);
        own.push(Collective { sequence, call, elements, time, duration: duration(entry) });
        lane.last = Some(sequence);
        // Gloo retires a collective that timed out, and one that succeeded only a moment later.
        let is_unfinished = !work.is_finished && !entry.profiling_name.0.starts_with("gloo");
        lane.unfinished = lane.unfinished.or(is_unfinished.then_some(sequence));
    }
    lanes.values_mut().zip(&collectives).for_each(|(lane, own)| lane.pack(own));
    let front = front_of(&works).map(|index| {
        let (work @ Work { entry, .. }, rest) = (&works[index], works[index..].iter());
        let batch = rest.take_while(|other| {
            other.lane == work.lane
                && other.entry.p2p_seq_id == entry.p2p_seq_id
                && other.is_transfer
        });
        Front {
            lane: work.lane as u32,
            sequence: if work.is_transfer { entry.p2p_seq_id } else { entry.collective_seq_id },
            call: calls.insert_full((work.op, work.dtype)).0 as u32,
            elements: entry.input_sizes.0,
            peers: batch.filter_map(|other| other.peer).collect(),
            is_unfinished: !work.is_finished,
            location: location(index),
        }
    });
    let counters = recording.pg_status.iter().filter_map(|(id, status)| {
        Some((id.parse().ok()?, status.last_enqueued_collective.get().unwrap_or(0)))
    });
    let (mut counters, mut lanes) = (Vec::from_iter(counters), Vec::from_iter(lanes.into_values()));
    counters.sort_unstable();
    number_lanes(&mut lanes, &counters);
    Ok(Dump {
        rank,
        entries: works.len() as u64,
        time: recording.entries.last().map_or(0, |last| last.time_created_ns / 1000),
        calls: calls.into_iter().map(|(op, dtype)| (op.into(), dtype.into())).collect(),
        lanes,
        counters,
        front,
        last_location: works.len().checked_sub(1).and_then(location),
    })
}

/// The lanes of a recording that is new enough, and may be of `rank`.
fn checked_lanes<'e>(
    rank: u32,
    recording: &'e Recording<'_>,
) -> Result<Map<&'e str, Lane>, String> {
    let is_unnamed = recording.entries.iter().any(|entry| entry.process_group.0.0.is_empty());
    if !recording.version.starts_with("2.") && (is_unnamed || recording.version.is_empty()) {
        return Err(format!(
            "has format {:?}, and only 2.1 and later name their process groups",
            recording.version
        ));
    }
    let lanes = configured_lanes(recording)?;
    let mut members = lanes.values().flat_map(|lane| &lane.members).peekable();
    let is_gloo = recording.pg_config.iter().any(|(name, _)| name.is_empty());
    if members.peek().is_some()
        && !is_gloo
        && !members.any(|stride| stride.ranks().any(|member| member == rank))
    {
        return Err(format!("is named as that of rank {rank}, which is in none of its groups"));
    }
    Ok(lanes)
}

fn configured_lanes<'e>(recording: &'e Recording<'_>) -> Result<Map<&'e str, Lane>, String> {
    let mut lanes = Map::default();
    for (name, config) in &recording.pg_config {
        let numbers = config.ranks.split(['[', ']', ',', ' ']).filter(|number| !number.is_empty());
        let ranks =
            numbers.map(|number| number.parse().ok().filter(|&rank| rank < Dump::MOST_RANKS));
        let ranks = ranks
            .collect::<Option<Vec<u32>>>()
            .ok_or("is damaged (a group's ranks are no list of ranks)")?;
        // Gloo lists one group with no name and with ranks from 0, which the world has too.
        let name = if name.is_empty() { Dump::DEFAULT_GROUP } else { name };
        let (description, members) = (config.desc.as_ref().into(), Stride::fold(ranks.into_iter()));
        lanes.insert(name, Lane { name: name.into(), description, members, ..Lane::default() });
    }
    Ok(lanes)
}

fn work<'e>(entry: &'e Entry<'e>, lanes: &mut Map<&'e str, Lane>) -> Work<'e> {
    let (name, description) = (&*entry.process_group.0.0, &*entry.process_group.1.0);
    let slot = lanes.entry(name);
    let index = slot.index();
    let lane = slot.or_insert_with(|| Lane { name: name.into(), ..Lane::default() });
    if lane.local_id.is_none() {
        (lane.local_id, lane.description) = (entry.pg_id, description.into());
    }
    let name = &*entry.profiling_name.0;
    let op = name.split_once(':').map_or(name, |(_, op)| op);
    let (op, ends) = op.split_once(' ').unwrap_or((op, ""));
    let peer = ends.rsplit(['>', '-']).next().and_then(|peer| peer.parse().ok());
    let is_transfer = op.starts_with("send") || op.starts_with("recv");
    let is_finished = entry.retired || entry.state.0 == "completed";
    let dtype = entry.input_dtypes.0.as_ref().map_or("", |word| &word.0);
    Work { entry, lane: index, op, dtype, peer, is_transfer, is_finished }
}

/// Marks as finished what the rest of the dump shows to be so.
fn settle_batches(works: &mut [Work<'_>], lanes: usize, recording: &Recording<'_>) {
    for index in 1..works.len() {
        let (before, end) = (&works[index - 1], &works[index]);
        works[index].is_transfer |= end.op == BATCH_END
            && before.is_transfer
            && before.lane == end.lane
            && before.op != BATCH_END;
    }
    // By lane: whether a later work has finished, and the number of its last transfer.
    let mut later = vec![(false, None); lanes];
    for work in works.iter_mut().rev() {
        let (has_finished, last_transfer) = &mut later[work.lane];
        if work.is_transfer {
            last_transfer.get_or_insert(work.entry.p2p_seq_id);
        }
        let is_counted = || {
            let status = recording.pg_status.get(&work.entry.pg_id?.to_string())?;
            let (queued, done) =
                (status.last_enqueued_collective.get()?, status.last_completed_collective.get()?);
            // The counters are those of the last work, whichever kind that was.
            Some(
                queued == done
                    || Some(queued) == *last_transfer
                        && work.entry.p2p_seq_id <= done
                        && done < queued,
            )
        };
        work.is_finished =
            work.is_finished || *has_finished || work.is_transfer && is_counted() == Some(true);
        // Lone transfers have streams of their own, and Gloo has threads.
        *has_finished |= work.is_finished && (!work.is_transfer || work.op == BATCH_END);
    }
}

/// Only an entry ties a group's name to the process's own number for it. But both count up as
/// groups are made, so where each group has a counter, they are in the same order.
fn number_lanes(lanes: &mut [Lane], counters: &[(u32, u64)]) {
    let mut lanes = Vec::from_iter(
        lanes.iter_mut().map(|lane| (lane.name.parse::<u32>().ok(), &mut lane.local_id)),
    );
    lanes.sort_unstable();
    let fits = lanes
        .iter()
        .zip(counters)
        .all(|((name, known), (id, _))| name.is_some() && known.is_none_or(|known| known == *id));
    if fits && lanes.len() == counters.len() {
        lanes.into_iter().zip(counters).for_each(|((_, known), (id, _))| *known = Some(*id));
    }
}

fn front_of(works: &[Work<'_>]) -> Option<usize> {
    let may_have_failed = |last: &Work<'_>| !last.is_transfer && last.entry.state.0 != "completed";
    let last = || works.last().filter(|last| may_have_failed(last)).map(|_| works.len() - 1);
    works.iter().position(|work| !work.is_finished).or_else(last)
}

fn duration(entry: &Entry<'_>) -> u64 {
    let discovered = || entry.time_discovered_completed_ns?.checked_sub(entry.time_created_ns);
    let timed = entry.duration_ms.map(|milliseconds| (milliseconds * 1e6) as u64);
    timed.or_else(discovered).map_or(0, |nanoseconds| (nanoseconds / 1000).max(1))
}
