//! Checks what the rest of the program takes for granted about a summary that we did not build.

use crate::rccl::summary::{Dump, Lane, Log, LoggedMembership, Summary, Track, Writer};

/// No log has this many of anything, and sums of such counts cannot overflow.
const MAX_COUNT: u64 = 1 << 42;

pub(super) fn is_sound(summary: &Summary) -> bool {
    summary.tracks.iter().all(|track| is_sound_track(summary, track))
        && summary.logs.iter().all(|log| is_sound_log(summary, log))
}

fn are_counts(counts: impl IntoIterator<Item = u64>) -> bool {
    counts.into_iter().all(|count| count < MAX_COUNT)
}

fn is_sound_track(summary: &Summary, track: &Track) -> bool {
    let steps = track.steps().take_while(|step| {
        (step.call as usize) < summary.calls.len() && (step.file as usize) < summary.files.len()
    });
    steps.count() as u64 == track.length
}

fn is_sound_log(summary: &Summary, log: &Log) -> bool {
    (log.file as usize) < summary.files.len()
        && are_counts([log.lines])
        && are_counts(log.incidents.iter().flat_map(|one| [one.line, one.last_line, one.records]))
        && log.incidents.is_sorted_by_key(|incident| incident.line)
        && log.last_fact.is_none_or(|fact| (fact as usize) < summary.facts.len())
        && log.dump.as_deref().is_none_or(is_sound_dump)
        && log.writers.iter().all(|writer| is_sound_writer(summary, writer))
}

fn is_sound_dump(dump: &Dump) -> bool {
    let is_call = |call: u32| (call as usize) < dump.calls.len();
    let is_sound_lane = |lane: &Lane| {
        let size = lane.members.iter().map(|stride| u64::from(stride.count)).sum::<u64>();
        size <= Dump::MOST_RANKS.into()
            && lane.members.iter().all(|stride| stride.end() <= u64::from(Dump::MOST_RANKS) * 2)
            && lane.collectives().all(|one| is_call(one.call))
            && lane.collectives().last().map(|last| last.sequence) == lane.last
    };
    dump.rank < Dump::MOST_RANKS
        && are_counts([dump.entries])
        && dump.lanes.iter().all(is_sound_lane)
        && dump
            .front
            .as_ref()
            .is_none_or(|front| is_call(front.call) && (front.lane as usize) < dump.lanes.len())
}

fn is_sound_writer(summary: &Summary, writer: &Writer) -> bool {
    are_counts([writer.records, writer.clean_starts, writer.damaged])
        && are_counts(writer.facts.values().map(|tally| tally.records))
        && are_counts(writer.warnings.values().map(|warning| warning.records))
        && writer.facts.keys().all(|&fact| (fact as usize) < summary.facts.len())
        && writer.members.iter().all(|member| is_sound_member(summary, member))
}

fn is_sound_member(summary: &Summary, member: &LoggedMembership) -> bool {
    let calls = &member.calls;
    let mut ids = calls.unordered.keys().copied().chain(calls.last.map(|last| last.call));
    are_counts([calls.collectives, calls.point_to_point, calls.lost])
        && are_counts(calls.unordered.values().copied())
        && are_counts(member.links.values().map(|used| used.tally.records))
        && ids.all(|call| (call as usize) < summary.calls.len())
        && calls.position.is_none_or(|at| {
            summary.tracks.get(at.track as usize).is_some_and(|track| at.length <= track.length)
        })
}
