//! Findings from flight-recorder dumps.

use super::evidence::{Case, Evidence};
use super::finding::{Basis, Suspects, capitalised, numbered};
use super::flight::{Disagreement, Lateness, Party, call_in_words, stragglers};
use crate::rccl::rules::{
    CALL_MISMATCH, DUMPS_MISSING, INSIDE_COLLECTIVE, RANK_BEHIND, RANK_STUCK, STRAGGLER,
};
use crate::table::Severity;
use crate::text::human::{count, counted};

const MOST_NAMED: usize = 3;
/// So many ranks in a row that left no dump are a host.
const FEWEST_ON_A_HOST: usize = 4;

pub(super) fn check(case: &mut Case<'_, '_>) {
    let Evidence { flight, standstill, disagreements, .. } = case.evidence();
    let Some(first) = flight.dumps.values().next() else { return };
    let is_mismatch = disagreements.iter().any(|one| one.has_stopped);
    if !disagreements.is_empty() {
        mismatch(
            case,
            &Vec::from_iter(disagreements.iter().filter(|one| one.has_stopped == is_mismatch)),
        );
    }
    let missing = flight.ranks_without_dump();
    match standstill.parties.first() {
        _ if is_mismatch => {}
        Some(party) if !standstill.roots.is_empty() => behind(case, party),
        Some(party) if party.waits_for.is_empty() => inside(case, party, &missing),
        Some(_) => deadlock(case),
        None => late(case, &stragglers(flight)),
    }
    case.basis = Basis::Coverage;
    if !missing.is_empty() {
        let message = format!(
            "No flight-recorder dump was read of {}, so what happened there is not known.",
            numbered("rank", &missing)
        );
        case.note(&DUMPS_MISSING, first.place, message);
    } else if flight.dumps.values().all(|one| one.dump.entries == 0) {
        case.note(
            &DUMPS_MISSING,
            first.place,
            "The flight-recorder dumps have no entries, so nothing was compared.".to_owned(),
        );
    }
    if let Some((&rank, _)) = standstill.stuck.first().filter(|_| standstill.parties.is_empty()) {
        let message = format!(
            "{} Nobody waits for it, so its dump may only be older than theirs.",
            stuck_in_words(case, rank)
        );
        case.note(&RANK_STUCK, flight.dumps[&rank].place, message);
    }
}

fn who(case: &Evidence<'_, '_>, ranks: &[u32]) -> String {
    case.world_ranks(ranks.to_vec()).in_words()
}

fn at(location: Option<&str>) -> String {
    location.map_or(String::new(), |location| format!(" at {location}"))
}

/// `collective 6 of the default process group (all_reduce of 1,024 Float at job.py:26)`.
fn stand_in_words(case: &Evidence<'_, '_>, party: &Party) -> String {
    let dump = case.flight.dumps[&party.ranks[0]].dump;
    let front = dump.front.as_ref();
    let call = front.map(|front| {
        call_in_words(dump, front.call, front.elements) + &at(front.location.as_deref())
    });
    let noun =
        if front.is_some_and(|front| front.peers.is_empty()) { "collective" } else { "transfer" };
    format!(
        "{noun} {} of {}: {}",
        party.sequence,
        case.flight.groups[party.group],
        call.unwrap_or_default()
    )
}

fn stuck_in_words(case: &Evidence<'_, '_>, rank: u32) -> String {
    case.standstill.stuck.get(&rank).map_or(String::new(), |&(group, sequence)| {
        format!(
            "Rank {rank} had not finished collective {sequence} of {}, though its peers had.",
            case.flight.groups[group]
        )
    })
}

fn mismatch(case: &mut Case<'_, '_>, all: &[&Disagreement]) {
    let flight = &case.evidence().flight;
    let first = all.iter().min_by_key(|one| one.is_tie).unwrap_or(&all[0]);
    let odd = |one: &'_ Disagreement| {
        Vec::from_iter(
            one.sides[usize::from(!one.is_tie)..]
                .iter()
                .flat_map(|(ranks, _)| ranks.iter().copied()),
        )
    };
    let describe = |(ranks, call): &(Vec<u32>, crate::rccl::summary::Collective)| {
        let own = &flight.dumps[&ranks[0]];
        let front = own.dump.front.as_ref().filter(|front| {
            front.sequence == first.sequence && own.groups[front.lane as usize] == first.group
        });
        let location = at(front.and_then(|front| front.location.as_deref()));
        format!(
            "{} called {}{location}",
            who(case, ranks),
            call_in_words(own.dump, call.call, call.elements)
        )
    };
    let others = Vec::from_iter(first.sides[1..].iter().take(MOST_NAMED).map(describe));
    let mut message = format!(
        "{}, where {}, as collective {} of {}.",
        capitalised(&others.join(", ")),
        describe(&first.sides[0]),
        first.sequence,
        flight.groups[first.group]
    );
    message += if first.is_tie {
        " Neither is the majority, so the dumps cannot say which is wrong."
    } else {
        ""
    };
    let ranks = Vec::from_iter(
        all.iter().filter(|one| one.is_tie == first.is_tie).flat_map(|one| odd(one)),
    );
    if all.len() > 1 {
        message += &format!(" In all, ranks disagree in {}.", counted(all.len(), "group"));
    }
    let place = flight.dumps[&odd(first)[0]].place;
    if first.has_stopped {
        case.report(Severity::Error, &CALL_MISMATCH, case.world_ranks(ranks), place, message)
    } else {
        case.note(&CALL_MISMATCH, place, message + " The job went on, so its result may be wrong.")
    }
}

fn behind(case: &mut Case<'_, '_>, party: &Party) {
    let Evidence { flight, standstill, .. } = case.evidence();
    let roots = Vec::from_iter(standstill.roots.iter().copied());
    let waiting = standstill.parties.iter().map(|party| party.ranks.len()).sum::<usize>();
    let awaited = Vec::from_iter(
        party.waits_for.iter().copied().filter(|rank| standstill.roots.contains(rank)),
    );
    let (stand, root) = (stand_in_words(case, party), &flight.dumps[&awaited[0]]);
    if roots.len() > waiting.max(1) && roots.len() * 2 > flight.world_size as usize {
        let message = format!(
            "{} waited in {stand}. Most ranks never called it: either it is one call too many, or they all stopped before it.",
            capitalised(&who(case, &party.ranks))
        );
        case.basis = Basis::Timeouts;
        return case.report(
            Severity::Error,
            &INSIDE_COLLECTIVE,
            Suspects::default(),
            flight.dumps[&party.ranks[0]].place,
            message,
        );
    }
    let has_queued = flight.groups[party.group]
        .lanes
        .get(&awaited[0])
        .is_some_and(|lane| lane.last >= Some(party.sequence));
    let verb = if has_queued { "stopped while" } else { "never joined" };
    let waiters =
        counted(party.ranks.len(), "other rank") + if has_queued { " waited" } else { "" };
    let mut message = format!("{} {verb} {waiters} in {stand}.", capitalised(&who(case, &awaited)));
    if roots.len() > awaited.len() {
        let others = Vec::from_iter(
            roots.iter().copied().filter(|rank| awaited.binary_search(rank).is_err()),
        );
        message += &format!(" Elsewhere ranks wait for {}.", who(case, &others));
    }
    if waiting > party.ranks.len() {
        message += &format!(" In all, {} wait.", counted(waiting, "rank"));
    }
    let stuck = roots.iter().find(|rank| standstill.stuck.contains_key(*rank));
    match (stuck, &root.dump.last_location) {
        (Some(&rank), _) => message += &format!(" {}", stuck_in_words(case, rank)),
        (None, Some(location)) => {
            message += &format!(" The last call of rank {} was at {location}.", awaited[0])
        }
        (None, None) => {}
    }
    let diagnosis = if stuck.is_some() { &RANK_STUCK } else { &RANK_BEHIND };
    case.report(Severity::Error, diagnosis, case.world_ranks(roots), root.place, message);
}

/// Every rank with a dump is in the collective.
fn inside(case: &mut Case<'_, '_>, party: &Party, missing: &[u32]) {
    let Evidence { flight, standstill, .. } = case.evidence();
    let party = standstill
        .parties
        .iter()
        .find(|party| party.waits_for.is_empty() && !party.without_dump.is_empty())
        .unwrap_or(party);
    let (stand, place) = (stand_in_words(case, party), flight.dumps[&party.ranks[0]].place);
    let is_a_host =
        missing.len() >= FEWEST_ON_A_HOST && missing.windows(2).all(|pair| pair[0] + 1 == pair[1]);
    let is_telling = (missing.len() == 1 || is_a_host && missing.len() * 2 < flight.dumps.len())
        && !party.without_dump.is_empty();
    if is_telling {
        let message = format!(
            "{} alone left no dump, and {} in {stand}.",
            capitalised(&who(case, missing)),
            counted(party.ranks.len(), "other rank") + " waited"
        );
        return case.report(
            Severity::Error,
            &RANK_BEHIND,
            case.world_ranks(missing.to_vec()),
            place,
            message,
        );
    }
    let reason = if party.without_dump.is_empty() {
        "Its other ranks had all joined it, so none was late.".to_owned()
    } else {
        format!(
            "The cause may be among {}, of which there is no dump.",
            numbered("rank", &party.without_dump)
        )
    };
    let message = format!("{} waited in {stand}. {reason}", capitalised(&who(case, &party.ranks)));
    case.basis = Basis::Timeouts;
    case.report(Severity::Error, &INSIDE_COLLECTIVE, Suspects::default(), place, message);
}

fn deadlock(case: &mut Case<'_, '_>) {
    let Evidence { flight, standstill, .. } = case.evidence();
    let mut circle = standstill.circle();
    circle.sort_by_key(|party| party.waits_for.len());
    let [first, rest @ ..] = &circle[..] else { return };
    let is_clear = rest.iter().all(|other| {
        other.waits_for == first.waits_for || other.waits_for.len() > first.waits_for.len()
    });
    let describe = |party: &&Party| {
        format!(
            "{} waited for {} in {}",
            who(case, &party.ranks),
            numbered("rank", &party.waits_for),
            stand_in_words(case, party)
        )
    };
    let parts = Vec::from_iter(circle.iter().take(MOST_NAMED).map(describe));
    let message = format!(
        "The ranks wait for each other, having used their groups in different orders: {}.",
        parts.join("; ")
    );
    let suspects = case.world_ranks(if is_clear { first.waits_for.clone() } else { Vec::new() });
    case.report(
        Severity::Error,
        &CALL_MISMATCH,
        suspects,
        flight.dumps[&first.ranks[0]].place,
        message,
    );
}

fn late(case: &mut Case<'_, '_>, all: &[Lateness]) {
    let flight = &case.evidence().flight;
    let Some(&Lateness { rank, group, late, collectives, delay }) = all.first() else { return };
    let mut message = format!(
        "{} arrived about {} ms after the others at {} of {} of {}.",
        capitalised(&who(case, &[rank])),
        count((delay / 1000).into()),
        count(late as i128),
        counted(collectives, "collective"),
        flight.groups[group]
    );
    let ranks = Vec::from_iter(all.iter().map(|one| one.rank));
    if ranks.len() > 1 {
        message += &format!(" Also late: {}.", who(case, &ranks[1..]));
    }
    case.report(
        Severity::Warning,
        &STRAGGLER,
        case.world_ranks(ranks),
        flight.dumps[&rank].place,
        message,
    );
}
