//! Who waits in which collective for whom, from the best source that an attempt has.

use hashbrown::HashSet;

use super::behind;
use super::evidence::Evidence;
use super::finding::{Finding, Suspects};
use crate::rccl::parse::WatchdogReport;
use crate::rccl::rules::Code;
use crate::rccl::summary::Map;

pub(crate) struct Wait<'a> {
    pub waiters: Suspects<'a>,
    pub group: String,
    pub sequence: Option<u64>,
    pub op: &'a str,
    pub waits_for: Vec<u32>,
    pub location: Option<&'a str>,
}

/// `cause` is that of the attempt. Without one, ranks that are ahead may just be running.
pub(super) fn gather<'a>(
    evidence: &Evidence<'_, 'a>,
    cause: Option<&Finding<'a>>,
) -> Vec<Wait<'a>> {
    let mut waits = of_dumps(evidence);
    if waits.is_empty() && (cause.is_some() || evidence.is_stopped) {
        waits = of_calls(evidence);
    }
    if waits.is_empty() { of_watchdogs(evidence, cause) } else { waits }
}

fn of_dumps<'a>(evidence: &Evidence<'_, 'a>) -> Vec<Wait<'a>> {
    let Evidence { flight, standstill, disagreements, .. } = evidence;
    let mut waits = Vec::new();
    let mut add = |group: usize, sequence: u64, ranks: &[u32], waits_for: &[u32]| {
        let mut states = Map::<_, Vec<u32>>::default();
        for &rank in ranks {
            let dump = flight.dumps[&rank].dump;
            if let Some(front) = dump.front.as_ref().filter(|front| front.sequence == sequence) {
                states
                    .entry((dump.calls[front.call as usize].0.as_str(), front.location.as_deref()))
                    .or_default()
                    .push(rank);
            }
        }
        waits.extend(states.into_iter().map(|((op, location), ranks)| Wait {
            waiters: evidence.world_ranks(ranks),
            group: flight.groups[group].name.to_owned(),
            sequence: Some(sequence),
            op,
            waits_for: waits_for.to_vec(),
            location,
        }));
    };
    let mut disputed = HashSet::new();
    for one in disagreements.iter().filter(|one| one.has_stopped) {
        disputed.insert((one.group, one.sequence));
        for (index, (ranks, _)) in one.sides.iter().enumerate() {
            let others =
                one.sides.iter().enumerate().filter(|(other, _)| (*other == 0) != (index == 0));
            add(
                one.group,
                one.sequence,
                ranks,
                &Vec::from_iter(others.flat_map(|(_, (ranks, _))| ranks.iter().copied())),
            );
        }
    }
    for party in
        standstill.parties.iter().filter(|party| !disputed.contains(&(party.group, party.sequence)))
    {
        let awaited =
            if party.waits_for.is_empty() { &party.without_dump } else { &party.waits_for };
        add(party.group, party.sequence, &party.ranks, awaited);
    }
    waits
}

fn of_calls<'a>(evidence: &Evidence<'_, 'a>) -> Vec<Wait<'a>> {
    let is_trusted = |lag: &behind::Lag<'_, 'a>| {
        evidence.has_first_calls(lag.comm)
            && lag.comm.is_whole()
            && !evidence.may_lack_lines()
            && !evidence.is_damaged(lag.comm)
    };
    let wait = |lag: behind::Lag<'_, 'a>| Wait {
        waiters: evidence.members(&lag.ahead).0,
        group: format!("comm {}", lag.index),
        sequence: Some(lag.fewest + 1),
        op: evidence.call_at(lag.ahead[0], lag.fewest).map_or("", |call| &call.op),
        waits_for: evidence.members(&lag.behind).0.ranks,
        location: None,
    };
    behind::uneven(evidence.job, &super::mismatch::differing(evidence.job))
        .into_iter()
        .filter(is_trusted)
        .map(wait)
        .collect()
}

fn of_watchdogs<'a>(evidence: &Evidence<'_, 'a>, cause: Option<&Finding<'a>>) -> Vec<Wait<'a>> {
    // The lines do not list a group's ranks, so only the default group is known to lack the suspects.
    let suspects = cause
        .filter(|cause| cause.code() != Code::CallMismatch)
        .map_or(&[][..], |cause| &cause.suspects.ranks);
    let mut waits = Vec::new();
    for group in &evidence.timeouts {
        let mut states = Map::<_, Vec<u32>>::default();
        for (&(_, world_rank), report) in &group.reports {
            if let Some(number) = report.timed_out {
                states
                    .entry((number, report.work.map_or("", |work| &work.op)))
                    .or_default()
                    .extend(world_rank);
            }
        }
        states.sort_keys();
        let has_suspects = group.is_default() || evidence.timeouts.len() == 1;
        for ((number, op), ranks) in states {
            let is_awaited = |rank: &u32| has_suspects && ranks.binary_search(rank).is_err();
            waits.push(Wait {
                waits_for: suspects.iter().copied().filter(is_awaited).collect(),
                waiters: evidence.world_ranks(ranks),
                group: group.name.unwrap_or_default().to_owned(),
                sequence: Some(number).filter(|&number| number != WatchdogReport::UNNUMBERED),
                op,
                location: None,
            });
        }
    }
    waits
}
