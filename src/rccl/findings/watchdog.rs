//! Findings from PyTorch's watchdog. In a timeout, the guilty rank is often the silent one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::evidence::Case;
use super::finding::{Basis, Finding, Role, Suspects, capitalised, numbered, odd_sides};
use super::timeouts::{Group, RankStatus};
use crate::rccl::job::{Membership, Place};
use crate::rccl::parse::{Kind, WatchdogReport, Work};
use crate::rccl::rules::{CALL_MISMATCH, Diagnosis, LOG_PARTIAL, RANK_BEHIND, WATCHDOG_TIMEOUT};
use crate::table::Severity;
use crate::text::human::counted;

const MOST_SILENT_EACH: u32 = 1 << 14;
const MOST_GROUPS_NAMED: usize = 4;

/// The ranks of a group that timed out at one work.
struct Waiters<'a> {
    number: u64,
    ranks: Vec<(u32, RankStatus<'a>)>,
}

pub(super) fn check(case: &mut Case<'_, '_>) {
    let (mut findings, mut named) = (Vec::new(), HashSet::new());
    for (index, group) in case.timeouts.iter().enumerate() {
        let waiters = waiters(group);
        if group.is_certain() {
            let found = mismatch(case, group, &waiters).or_else(|| behind(case, group, &waiters));
            // A rank that stops is missed in each of its groups.
            findings
                .extend(found.filter(|found| named.insert((found.suspects.ranks(), found.code()))));
        }
        if index < MOST_GROUPS_NAMED {
            findings.push(timeout(case, group, &waiters));
        }
    }
    // A note about one group only distracts from the culprit in another.
    if findings.iter().any(|found| found.suspects != Suspects::default()) {
        findings.retain(|found| found.severity != Severity::Note);
    }
    findings.sort_by_key(|found| found.diagnosis.code == WATCHDOG_TIMEOUT.code);
    for Finding { severity, diagnosis, suspects, place, message, .. } in findings {
        case.report(severity, diagnosis, suspects, place, message);
    }
}

fn found<'a>(
    severity: Severity,
    diagnosis: &'static Diagnosis,
    suspects: Suspects<'a>,
    place: Option<Place<'a>>,
    message: String,
) -> Finding<'a> {
    Finding {
        severity,
        diagnosis,
        suspects,
        place,
        message,
        basis: Basis::Timeouts,
        role: Role::Advisory,
    }
}

/// ` at SeqNum 5`, where the log gives one.
fn at_number(number: u64) -> String {
    if number == WatchdogReport::UNNUMBERED {
        String::new()
    } else {
        format!(" at SeqNum {number}")
    }
}

/// The largest party first. Never empty.
fn waiters<'a>(group: &Group<'a>) -> Vec<Waiters<'a>> {
    let mut by_number: BTreeMap<u64, Vec<_>> = BTreeMap::new();
    for (&(rank, _), &report) in &group.reports {
        if let Some(number) = report.timed_out {
            by_number.entry(number).or_default().push((rank, report));
        }
    }
    let mut waiters: Vec<_> =
        by_number.into_iter().map(|(number, ranks)| Waiters { number, ranks }).collect();
    waiters.sort_by_key(|party| (Reverse(party.ranks.len()), Reverse(party.number)));
    waiters
}

impl<'a> Waiters<'a> {
    /// What most of them waited in.
    fn work(&self) -> Option<&'a Work> {
        let mut works: Vec<&Work> =
            self.ranks.iter().filter_map(|(_, report)| report.work).collect();
        works.sort_unstable();
        works.chunk_by(|a, b| a == b).max_by_key(|alike| alike.len()).map(|alike| alike[0])
    }

    fn place(&self) -> Option<Place<'a>> {
        self.ranks.iter().map(|(_, report)| report.place).min()
    }
}

fn work_name(op: &str, elements: Option<u64>) -> String {
    elements.map_or(op.to_owned(), |elements| format!("{op} of {}", counted(elements, "element")))
}

fn group_name(group: &Group<'_>) -> String {
    match group.name {
        _ if group.is_default() => String::new(),
        Some(name) => format!(" of process group {name}"),
        None => " of a process group that the log does not name".to_owned(),
    }
}

impl<'a> Case<'_, 'a> {
    fn member_of(&self, group: &Group<'a>, rank: u32) -> Option<&Membership<'a>> {
        self.job.member(group.comm?, rank)
    }

    fn world_rank_of(&self, group: &Group<'a>, rank: u32) -> Option<u32> {
        let reported =
            group.reports.range((rank, None)..=(rank, Some(u32::MAX))).find_map(|(key, _)| key.1);
        (group.is_default().then_some(rank).or(reported))
            .or_else(|| self.member_of(group, rank)?.world_rank)
            .or_else(|| group.interpolate(rank))
    }

    /// Ranks of a group as suspects, and in words. A number within a group names no suspect.
    fn group_ranks(&self, group: &Group<'a>, ranks: &[u32]) -> (Suspects<'a>, String) {
        let Some(world_ranks) = ranks.iter().map(|&rank| self.world_rank_of(group, rank)).collect()
        else {
            return (Suspects::default(), numbered("group rank", ranks));
        };
        let suspects = self.world_ranks(world_ranks);
        let words = suspects.in_words();
        (suspects, words)
    }
}

fn timeout<'a>(case: &Case<'_, 'a>, group: &Group<'a>, waiters: &[Waiters<'a>]) -> Finding<'a> {
    let describe = |party: &Waiters<'a>| {
        let reports =
            group.reports.iter().filter(|(_, report)| report.timed_out == Some(party.number));
        let world_ranks: Option<Vec<u32>> = reports.map(|(key, _)| key.1).collect();
        let who = world_ranks
            .map_or(counted(party.ranks.len(), "rank"), |ranks| numbered("rank", &ranks));
        let work = party
            .work()
            .filter(|work| !work.op.is_empty())
            .map(|work| format!(" ({})", work_name(&work.op, work.elements)));
        format!("{who}{}{}", at_number(party.number), work.unwrap_or_default())
    };
    let (main, total) = (&waiters[0], waiters.iter().map(|party| party.ranks.len()).sum::<usize>());
    let after = main.work().map(|work| format!(" after {} s", work.timeout_ms as f64 / 1000.0));
    // The party at the lowest number is the one that the others wait for.
    let lowest = waiters.iter().map(|party| party.number).min();
    let is_named = |(index, party): &(usize, &Waiters<'_>)| {
        *index < MOST_GROUPS_NAMED || Some(party.number) == lowest
    };
    let (named, rest): (Vec<_>, Vec<_>) = waiters.iter().enumerate().partition(is_named);
    let mut parties = Vec::from_iter(named.into_iter().map(|(_, party)| describe(party)));
    let unnamed = rest.iter().map(|(_, party)| party.ranks.len()).sum::<usize>();
    parties.extend(
        (unnamed > 0).then(|| format!("{} at other SeqNums", counted(unnamed, "more rank"))),
    );
    let mut message = format!(
        "{}{} timed out{}: {}",
        counted(total, "rank"),
        group_name(group),
        after.unwrap_or_default(),
        parties.join("; ")
    );
    let size = size_of(case, group).map(|size| size as usize);
    message += match size {
        Some(size) if size == main.ranks.len() => ". That is every rank, so none was late.",
        _ => ".",
    };
    if case.timeouts.len() > MOST_GROUPS_NAMED {
        message +=
            &format!(" In all, {} had timeouts.", counted(case.timeouts.len(), "process group"));
    }
    found(Severity::Error, &WATCHDOG_TIMEOUT, Suspects::default(), main.place(), message)
}

/// Ranks that wait in the same work, and disagree on what it is.
fn mismatch<'a>(
    case: &Case<'_, 'a>,
    group: &Group<'a>,
    waiters: &[Waiters<'a>],
) -> Option<Finding<'a>> {
    let main = &waiters[0];
    let mut sides: BTreeMap<_, (Vec<u32>, Place<'a>)> = BTreeMap::new();
    for (rank, report) in &main.ranks {
        // Point-to-point works are numbered apart, and a batch may hold anything.
        let is_collective =
            |work: &&Work| !["SEND", "RECV", "COALESCED"].iter().any(|op| work.op.starts_with(op));
        let Some(work) = report.work.filter(is_collective) else { continue };
        let may_differ = ["ALLTOALL", "GATHER", "SCATTER"].iter().any(|op| work.op.starts_with(op));
        let key = (work.op.as_str(), work.elements.filter(|_| !may_differ));
        sides.entry(key).or_insert((Vec::new(), report.place)).0.push(*rank);
    }
    let mut sides: Vec<_> = sides.into_iter().collect();
    sides.sort_by_key(|(_, (ranks, _))| Reverse(ranks.len()));
    let (odd, is_tie) = odd_sides(&sides, |(_, (ranks, _))| ranks.len());
    let (_, (_, place)) = odd.first()?;
    let describe = |((op, elements), (ranks, _)): &((&str, _), (Vec<u32>, _))| {
        format!("{} waited in {}", case.group_ranks(group, ranks).1, work_name(op, *elements))
    };
    let parts: Vec<_> = odd
        .iter()
        .take(MOST_GROUPS_NAMED)
        .chain(sides.first().filter(|_| !is_tie))
        .map(describe)
        .collect();
    let tie =
        if is_tie { " Neither is the majority, so the log cannot say which is wrong." } else { "" };
    let ranks: Vec<u32> = odd.iter().flat_map(|(_, (ranks, _))| ranks).copied().collect();
    let message =
        format!("At SeqNum {}{}, {}.{tie}", main.number, group_name(group), parts.join(", but "));
    Some(found(
        Severity::Error,
        &CALL_MISMATCH,
        case.group_ranks(group, &ranks).0,
        Some(*place),
        message,
    ))
}

/// Ranks that say that they never got to the work, or else that say nothing.
fn behind<'a>(
    case: &Case<'_, 'a>,
    group: &Group<'a>,
    waiters: &[Waiters<'a>],
) -> Option<Finding<'a>> {
    let main = &waiters[0];
    if main.work().is_some_and(|work| work.op.starts_with("SEND") || work.op.starts_with("RECV")) {
        return None;
    }
    // A rank that timed out in another group is waiting itself.
    let is_free = |rank: &u32| {
        !case.world_rank_of(group, *rank).is_some_and(|world| case.waiters.contains(&world))
    };
    let is_late = |report: &RankStatus<'_>| {
        report.timed_out.is_none()
            && report.enqueued.is_some_and(|last| i128::from(last) < main.number.into())
    };
    let late: Vec<_> =
        group.reports.iter().filter(|(key, report)| is_late(report) && is_free(&key.0)).collect();
    let finding = |severity, diagnosis: &'static Diagnosis, ranks: &[u32], place, what: String| {
        let (suspects, who) = case.group_ranks(group, ranks);
        let suspects = if severity == Severity::Note { Suspects::default() } else { suspects };
        Some(found(severity, diagnosis, suspects, place, format!("{} {what}", capitalised(&who))))
    };
    let at = format!(
        "{} timed out{}{}",
        counted(main.ranks.len(), "other"),
        at_number(main.number),
        group_name(group)
    );
    if let Some((_, first)) = late.first().filter(|_| late.len() * 2 <= group.reports.len()) {
        let ranks: Vec<u32> = late.iter().map(|(key, _)| key.0).collect();
        return finding(
            Severity::Error,
            &RANK_BEHIND,
            &ranks,
            Some(first.place),
            format!("had not yet queued the work when {at}."),
        );
    }
    let is_alone =
        |party: &&Waiters<'_>| party.ranks.len() < main.ranks.len() || group.reports.len() == 2;
    if let Some(earlier) = waiters.iter().min_by_key(|party| party.number).filter(is_alone)
        && earlier.number < main.number
        && !case.may_lack_lines()
    {
        let ranks: Vec<u32> = earlier.ranks.iter().map(|&(rank, _)| rank).collect();
        let what = format!("still waited at SeqNum {} when {at}.", earlier.number);
        return finding(Severity::Warning, &RANK_BEHIND, &ranks, earlier.place(), what);
    }
    let reported: HashSet<u32> = group.reports.keys().map(|&(rank, _)| rank).collect();
    let silent = Vec::from_iter(unheard(case, group, &reported)?.filter(is_free));
    match silence_excuse(case, group, silent.first().map(|_| &silent[..])?, reported.len()) {
        None => {
            let what = format!("reported no timeout while {at}, and so probably never got there.");
            finding(Severity::Error, &RANK_BEHIND, &silent, main.place(), what)
        }
        Some(excuse) => {
            let what =
                format!("reported no timeout while {at}; but {excuse}, so nobody is accused.");
            finding(Severity::Note, &LOG_PARTIAL, &silent, main.place(), what)
        }
    }
}

/// The ranks of a group that have not reported, as far as its size is known.
fn unheard<'r>(
    case: &Case<'_, '_>,
    group: &Group<'_>,
    reported: &'r HashSet<u32>,
) -> Option<impl Iterator<Item = u32> + use<'r>> {
    let highest =
        reported.iter().chain(case.roster.ranks.iter().filter(|_| group.is_default())).max()?;
    let size = size_of(case, group).unwrap_or(highest.saturating_add(1));
    // A few lines with a huge rank are no reason to walk through millions.
    let size = size.min(MOST_SILENT_EACH.saturating_mul(reported.len() as u32));
    Some((0..size).filter(|rank| !reported.contains(rank)))
}

fn size_of(case: &Case<'_, '_>, group: &Group<'_>) -> Option<u32> {
    let of_comm = group.comm.map(|comm| case.job.comms[comm].nranks);
    of_comm.or(case.roster.world_size.filter(|_| group.is_default()))
}

/// Whether one shared log starts or stops amid the timeouts, with more than one rank of a likely job unheard.
fn may_be_cut_off(case: &Case<'_, '_>, group: &Group<'_>, silent: usize, reporters: usize) -> bool {
    const GPUS_OF_SMALL_HOST: usize = 4;
    let files = HashSet::<_>::from_iter(group.reports.values().map(|report| report.place.file));
    let has_ended = case.signs.iter().any(|sign| sign.kind().is_some_and(Kind::is_ending));
    let is_whole =
        size_of(case, group).is_some() || (silent + reporters).is_multiple_of(GPUS_OF_SMALL_HOST);
    let has_start = group.reports.values().all(|report| report.place.line > 2);
    let has_both_ends = has_start && (has_ended || case.is_stopped);
    files.len() == 1 && !has_both_ends && (silent > 1 || !is_whole)
}

/// Why the silence of these ranks proves nothing.
fn silence_excuse<'a>(
    case: &Case<'_, 'a>,
    group: &Group<'a>,
    silent: &[u32],
    reporters: usize,
) -> Option<&'static str> {
    let comm = group.comm.map(|comm| &case.job.comms[comm]);
    let most = comm
        .and_then(|comm| case.job.members(comm).map(Membership::collectives).max())
        .unwrap_or(0);
    let has_arrived = |&rank: &u32| {
        most > 0 && case.member_of(group, rank).is_some_and(|rank| rank.collectives() == most)
    };
    let is_block =
        silent.len() >= 2 && silent.chunk_by(|a, b| a + 1 == *b).all(|run| run.len() >= 2);
    let is_a_pair = size_of(case, group) == Some(2);
    if silent.len() >= reporters && !is_a_pair {
        Some("the first timeout ends a job before other ranks can report theirs")
    } else if case.timeouts.len() > 1
        && silent.iter().any(|&rank| case.world_rank_of(group, rank).is_none())
    {
        Some("they may be waiting in another group")
    } else if case.may_lack_lines() || comm.map_or(is_block, |comm| !comm.is_whole()) {
        Some("the log may lack their lines")
    } else if may_be_cut_off(case, group, silent.len(), reporters) {
        Some("the log begins or ends amid the timeouts")
    } else if comm.is_some_and(|comm| case.is_damaged(comm)) {
        Some("records were cut, and others may be lost")
    } else if silent.iter().any(has_arrived) {
        Some("the same collectives were logged")
    } else if case.first_error().is_some_and(|root| {
        root.warning().is_some()
            || root.who.rank.is_some_and(|rank| silent != [rank] || !group.is_default())
    }) {
        Some("an error may have ended it first")
    } else {
        None
    }
}
