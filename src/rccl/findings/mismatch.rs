//! Finds the first collective on which the ranks of a communicator disagree.

use std::cmp::Reverse;

use hashbrown::HashSet;

use super::evidence::{Case, Evidence};
use super::finding::{Suspects, capitalised, odd_sides};
use crate::rccl::ids::CommNumber;
use crate::rccl::job::{Comm, Job, Membership, MembershipInLog, Place};
use crate::rccl::parse::{Call, Stage};
use crate::rccl::rules::{CALL_MISMATCH, LOG_DAMAGED, LOG_WITHOUT_INIT};
use crate::rccl::summary::{CallId, Map, Step};
use crate::table::Severity;
use crate::text::human::{count, counted};

/// How many lost records, and how many calls after them, are tried as an innocent explanation.
const MOST_LOST: usize = 3;
const LOOK_AHEAD: usize = 8;
const MOST_SIDES_NAMED: usize = 4;

/// Tracks, each with the number of steps to take on it.
type Path = Vec<(u32, u64)>;

/// The ranks that made one call at the position in question.
struct Side<'j, 'a> {
    call: CallId,
    ranks: Vec<&'j Membership<'a>>,
    place: Place<'a>,
    /// The calls of one of them, from that position on.
    onward: Vec<CallId>,
}

/// The communicators whose ranks differ.
pub(super) fn differing(job: &Job<'_>) -> HashSet<CommNumber> {
    differences(job).map(|(index, ..)| index).collect()
}

fn differences<'j, 'a>(
    job: &'j Job<'a>,
) -> impl Iterator<Item = (CommNumber, u64, Vec<Side<'j, 'a>>)> {
    let is_folded = job.logs().any(|log| log.first_folded.is_some());
    let comms =
        CommNumber::all().zip(&job.comms).filter(move |(_, comm)| comm.is_certain() && !is_folded);
    comms.filter_map(|(index, comm)| {
        first_difference(job, comm).map(|(position, sides)| (index, position, sides))
    })
}

pub(super) fn check(case: &mut Case<'_, '_>) {
    let job = case.job;
    let (mut accused, mut has_noted) = (HashSet::new(), false);
    for (index, position, sides) in differences(job) {
        let comm = &job.comms[index];
        let (odd, is_tie) = odd_sides(&sides, |side| side.ranks.len());
        let is_after_gap = |(gap, _): (Place<'_>, _)| {
            sides.iter().any(|side| side.place.file != gap.file || side.place >= gap)
        };
        let doubt = if !case.has_first_calls(comm) {
            Some((&LOG_WITHOUT_INIT, "the log may lack their first calls"))
        } else if (case.is_damaged(comm) || may_lack_a_file(job, comm))
            && odd.iter().any(|side| realigns(side, &sides[0]))
        {
            Some((&LOG_DAMAGED, "a lost record would look the same"))
        } else if case.gap.is_some_and(is_after_gap) {
            Some((&LOG_DAMAGED, "lines are missing before it"))
        } else if is_tie && position == 0 && !job.members(comm).any(Membership::has_init) {
            Some((&LOG_WITHOUT_INIT, "without their inits they may be in different communicators"))
        } else {
            None
        };
        let place = odd.iter().map(|side| side.place).min();
        let at = format!("collective {} of communicator {index}", count(i128::from(position) + 1));
        if let Some((diagnosis, doubt)) = doubt {
            if !std::mem::replace(&mut has_noted, true) {
                case.note(
                    diagnosis,
                    place,
                    format!("The ranks seem to differ at {at}, but {doubt}, so nobody is accused."),
                );
            }
            continue;
        }
        let ranks: Vec<_> = odd.iter().flat_map(|side| side.ranks.iter().copied()).collect();
        let suspects: Suspects<'_> = case.members(&ranks).0;
        if accused.insert((suspects.hosts(), suspects.ranks())) {
            let message =
                format!("{} at {at}{}", describe(case, &sides, is_tie), caveat(comm, is_tie));
            case.report(Severity::Error, &CALL_MISMATCH, suspects, place, message);
        }
    }
}

fn describe<'a>(case: &Case<'_, 'a>, sides: &[Side<'_, 'a>], is_tie: bool) -> String {
    let call = |side: &Side<'_, '_>| &case.job.summary.calls[side.call as usize];
    let odd = &sides[usize::from(!is_tie)..];
    let named = odd.iter().take(MOST_SIDES_NAMED);
    let mut parts: Vec<_> = named
        .map(|side| format!("{} called {}", case.members(&side.ranks).1, call(side)))
        .collect();
    if odd.len() > MOST_SIDES_NAMED {
        parts.push(format!("others made {}", counted(odd.len() - MOST_SIDES_NAMED, "more call")));
    }
    if !is_tie {
        parts.push(format!(
            "where {} called {},",
            counted(sides[0].ranks.len(), "other rank"),
            call(&sides[0])
        ));
    }
    capitalised(&parts.join(", "))
}

fn caveat(comm: &Comm, is_tie: bool) -> String {
    match (is_tie, comm.is_whole()) {
        (true, _) => ". Neither is the majority, so the log cannot say which is wrong.".to_owned(),
        (false, false) => {
            format!(". The log has {} of its {} ranks.", comm.members.len(), comm.nranks)
        }
        (false, true) => ".".to_owned(),
    }
}

impl<'a> Evidence<'_, 'a> {
    /// The collective that a rank made after `position` others.
    pub(super) fn call_at(&self, rank: &Membership<'a>, position: u64) -> Option<&'a Call> {
        let step = walk(self.job, path(self.job, rank)).nth(position.try_into().ok()?)?;
        Some(&self.job.summary.calls[step.call as usize])
    }

    /// Whether the log has each rank's calls from its first, so that positions can be compared.
    pub(super) fn has_first_calls(&self, comm: &Comm) -> bool {
        let members = || self.job.members(comm);
        // opCount does not number calls. But where it rises at all, it is 0 only at the start.
        let rises =
            members().any(|rank| rank.last_call().is_some_and(|(_, last)| last.op_count > 0));
        let has_banner = ["nccl_version", "rccl_version"]
            .iter()
            .any(|name| self.job.system(name).next().is_some());
        let starts_at_zero =
            |rank: &Membership<'_>| rank.find(|member| member.calls.first_op_count) == Some(0);
        members().all(|rank| rank.has_init() || (starts_at_zero(rank) && (rises || has_banner)))
    }
}

/// The collectives of a rank, for as long as their order is certain.
fn path<'a>(job: &Job<'a>, rank: &Membership<'a>) -> Path {
    let callers: Vec<_> =
        rank.pieces.iter().filter(|piece| piece.member.calls.last.is_some()).collect();
    // Where opCount cannot order the files of a split log, their names do if the init's is first.
    let file = |piece: &MembershipInLog<'a>| Place::in_log(job.summary, piece.log, 0);
    let follows_by_name = rank.has_init() && rank.pieces.is_sorted_by(|a, b| file(a) < file(b));
    let mut path = Path::new();
    for (index, piece) in callers.iter().enumerate() {
        let calls = &piece.member.calls;
        let mut others = callers[index + 1..].iter();
        // Pieces under two names in one log are interleaved in a way that was not recorded.
        if others.clone().any(|other| std::ptr::eq(other.log, piece.log)) {
            break;
        }
        let is_in_line = piece.member.began != Stage::Unknown
            || follows_by_name
            || others
                .next()
                .is_none_or(|next| next.member.calls.first_op_count > calls.first_op_count);
        let Some(position) = calls.position.filter(|_| is_in_line) else { break };
        path.push((position.track, position.length));
        // A whole file of a rotated log may be missing.
        let next = callers.get(index + 1).and_then(|next| next.member.calls.first_op_count);
        let has_gap =
            next.zip(calls.last).is_some_and(|(next, last)| next.abs_diff(last.op_count) > 1);
        if position.length < calls.collectives || calls.lost > 0 || has_gap {
            break;
        }
    }
    path
}

fn walk<'a>(job: &Job<'a>, path: Path) -> impl Iterator<Item = Step> + use<'a> {
    let tracks = &job.summary.tracks;
    path.into_iter()
        .flat_map(move |(track, length)| tracks[track as usize].steps().take(length as usize))
}

/// The position, from 0, and the sides, the largest first.
fn first_difference<'j, 'a>(job: &'j Job<'a>, comm: &Comm) -> Option<(u64, Vec<Side<'j, 'a>>)> {
    // Ranks on one path differ only in how far they got, so each path is walked once.
    let mut paths: Map<Path, Vec<(&Membership<'a>, u64)>> = Map::default();
    for rank in job.members(comm) {
        let mut path = path(job, rank);
        let length = path.iter().map(|&(_, length)| length).sum();
        if let Some((_, last_length)) = path.last_mut() {
            *last_length = u64::MAX;
            paths.entry(path).or_default().push((rank, length));
        }
    }
    let longest = |ranks: &[(&Membership<'_>, u64)]| {
        ranks.iter().map(|&(_, length)| length).max().unwrap_or(0)
    };
    let mut walkers: Vec<_> = (paths.into_iter())
        .map(|(path, ranks)| (walk(job, path).take(longest(&ranks) as usize).peekable(), ranks))
        .collect();
    let mut position = 0;
    loop {
        walkers.retain_mut(|(steps, _)| steps.peek().is_some());
        let [(first, _), others @ ..] = &mut walkers[..] else { return None };
        let call = first.peek().filter(|_| !others.is_empty())?.call;
        if others.iter_mut().any(|(steps, _)| steps.peek().is_some_and(|step| step.call != call)) {
            break;
        }
        walkers.iter_mut().for_each(|(steps, _)| _ = steps.next());
        position += 1;
    }
    let mut sides: Map<CallId, Side<'j, 'a>> = Map::default();
    for (mut steps, ranks) in walkers {
        let &Step { call, file, line } = steps.peek()?;
        let (place, onward) = (
            Place::new(job.summary, file, line),
            steps.take(LOOK_AHEAD).map(|step| step.call).collect(),
        );
        let side = sides.entry(call).or_insert(Side { call, ranks: Vec::new(), place, onward });
        side.place = side.place.min(place);
        side.ranks.extend(
            ranks.into_iter().filter(|&(_, length)| length > position).map(|(rank, _)| rank),
        );
    }
    let mut sides: Vec<_> = sides.into_values().collect();
    sides.iter_mut().for_each(|side| side.ranks.sort_by_key(|rank| (rank.rank, rank.process)));
    sides.sort_by_key(|side| {
        (Reverse(side.ranks.len()), side.ranks.first().map(|rank| (rank.rank, rank.process)))
    });
    Some((position, sides))
}

/// A file that is missing from the middle of a split log leaves the ranks with unequal counts.
fn may_lack_a_file(job: &Job<'_>, comm: &Comm) -> bool {
    let counts = || job.members(comm).map(Membership::collectives);
    job.members(comm).any(|rank| rank.pieces.len() > 1) && counts().min() != counts().max()
}

/// Whether two sides agree again if one of them has lost a few records.
fn realigns(a: &Side<'_, '_>, b: &Side<'_, '_>) -> bool {
    let agree = |whole: &[CallId], holed: &[CallId]| {
        (1..whole.len().min(MOST_LOST + 1))
            .any(|lost| whole[lost..].iter().zip(holed).all(|(a, b)| a == b))
    };
    a.call != b.call && (agree(&a.onward, &b.onward) || agree(&b.onward, &a.onward))
}
