//! Checks what the rest of the program takes for granted about a summary that we did not build.

use crate::rccl::summary::{Log, Member, Speaker, Summary, Track};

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
        && log.speakers.iter().all(|speaker| is_sound_speaker(summary, speaker))
}

fn is_sound_speaker(summary: &Summary, speaker: &Speaker) -> bool {
    are_counts([speaker.records, speaker.clean_starts, speaker.damaged])
        && are_counts(speaker.facts.values().map(|tally| tally.records))
        && are_counts(speaker.warnings.values().map(|warning| warning.records))
        && speaker.facts.keys().all(|&fact| (fact as usize) < summary.facts.len())
        && speaker.members.iter().all(|member| is_sound_member(summary, member))
}

fn is_sound_member(summary: &Summary, member: &Member) -> bool {
    let calls = &member.calls;
    let mut ids = calls.loose.keys().copied().chain(calls.last.map(|last| last.call));
    are_counts([calls.collectives, calls.point_to_point, calls.lost])
        && are_counts(calls.loose.values().copied())
        && are_counts(member.links.values().map(|used| used.tally.records))
        && ids.all(|call| (call as usize) < summary.calls.len())
        && calls.position.is_none_or(|at| {
            summary.tracks.get(at.track as usize).is_some_and(|track| at.length <= track.length)
        })
}
