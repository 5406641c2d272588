//! Finds the rank that the others wait for, by counting collectives.

use hashbrown::HashSet;

use super::evidence::{Case, Evidence};
use super::finding::capitalised;
use super::mismatch;
use super::signs::Sign;
use crate::rccl::ids::{CommNumber, ProcessId};
use crate::rccl::job::{Comm, Job, Membership, Place};
use crate::rccl::parse::Stage;
use crate::rccl::rules::{CALL_MISMATCH, LOG_PARTIAL, RANK_BEHIND};
use crate::table::Severity;
use crate::text::human::{count, counted};

/// A lead of one collective is that of any job that is still running.
const LEAST_TELLING_LEAD: u64 = 2;
/// So many ranks ahead for each one behind.
const CLEAR_MAJORITY: usize = 3;
/// Finding a call walks a track, and nearly always the first rank has it.
const RANKS_ASKED_FOR_CALL: usize = 8;
/// With few ranks, equal counts are no sign of waiting; this many lines without the laggard are.
const TELLING_SILENCE: u64 = 8;

/// A communicator whose ranks made different numbers of collectives.
pub(super) struct Lag<'j, 'a> {
    pub index: CommNumber,
    pub comm: &'j Comm,
    /// Those that made the fewest.
    pub behind: Vec<&'j Membership<'a>>,
    pub ahead: Vec<&'j Membership<'a>>,
    pub fewest: u64,
    is_deadlock: bool,
}

enum Verdict {
    Behind(Severity),
    /// The minority is ahead: it made a call that the others never did.
    Extra,
    /// Why nobody is accused.
    Weak(&'static str),
    /// An error on another rank stopped all of them wherever they were.
    Explained,
}

/// Leaves out the `mismatched` communicators, whose counts say nothing.
pub(super) fn uneven<'j, 'a>(
    job: &'j Job<'a>,
    mismatched: &HashSet<CommNumber>,
) -> Vec<Lag<'j, 'a>> {
    let comparable =
        |(index, comm): &(CommNumber, &Comm)| comm.is_certain() && !mismatched.contains(index);
    let mut lags = Vec::new();
    for (index, comm) in CommNumber::all().zip(&job.comms).filter(comparable) {
        let fewest = job.members(comm).map(Membership::collectives).min().unwrap_or(0);
        let (behind, ahead): (Vec<_>, Vec<_>) =
            job.members(comm).partition(|rank| rank.collectives() == fewest);
        if !ahead.is_empty() {
            lags.push(Lag { index, comm, behind, ahead, fewest, is_deadlock: false });
        }
    }
    lags
}

/// Keeps of those behind only the ranks that do not themselves wait in another communicator.
fn lags<'j, 'a>(case: &Evidence<'j, 'a>) -> Vec<Lag<'j, 'a>> {
    let (job, mismatched) = (case.job, mismatch::differing(case.job));
    let mut lags = uneven(job, &mismatched);
    let stuck = mismatched.iter().flat_map(|&index| job.members(&job.comms[index]));
    let waiting: HashSet<_> = lags
        .iter()
        .flat_map(|lag| lag.ahead.iter().copied())
        .chain(stuck)
        .map(Membership::slot)
        .collect();
    let is_free = |rank: &&Membership<'_>| !waiting.contains(&rank.slot());
    if lags.iter().any(|lag| lag.behind.iter().any(is_free)) || !mismatched.is_empty() {
        lags.iter_mut().for_each(|lag| lag.behind.retain(is_free));
        lags.retain(|lag| !lag.behind.is_empty());
    } else {
        lags.iter_mut().for_each(|lag| lag.is_deadlock = true);
    }
    lags
}

pub(super) fn check(case: &mut Case<'_, '_>) {
    let (lags, mut slots, mut doubt) = (lags(case.evidence()), HashSet::new(), None);
    for lag in &lags {
        let (severity, diagnosis, ranks, message) = match judge(case, lag) {
            Verdict::Behind(severity) => {
                (severity, &RANK_BEHIND, &lag.behind, describe(case, lag, severity))
            }
            Verdict::Extra => {
                (Severity::Error, &CALL_MISMATCH, &lag.ahead, describe_extra(case, lag))
            }
            Verdict::Weak(reason) => {
                doubt = doubt.or(Some((lag, reason)));
                continue;
            }
            Verdict::Explained => continue,
        };
        // A rank that stops is behind in each of its communicators.
        if ranks.iter().filter(|rank| slots.insert(rank.slot())).count() > 0 {
            case.report(
                severity,
                diagnosis,
                case.members(ranks).0,
                last_place(case, ranks[0]),
                message,
            );
        }
    }
    if let Some((lag, reason)) = doubt.filter(|_| slots.is_empty()) {
        let most = lag.ahead.iter().map(|rank| rank.collectives()).max().unwrap_or(0);
        let message = format!(
            "In communicator {}, {} logged {} and others up to {}; but {reason}, so nobody is accused.",
            lag.index,
            case.members(&lag.behind).1,
            counted(lag.fewest, "collective"),
            count(most.into()),
        );
        case.note(&LOG_PARTIAL, last_place(case, lag.behind[0]), message);
    }
}

fn last_place<'a>(case: &Case<'_, 'a>, rank: &Membership<'a>) -> Place<'a> {
    rank.last_call()
        .map_or(rank.place, |(log, last)| Place::in_log(case.job.summary, log, last.line))
}

fn judge<'a>(case: &Case<'_, 'a>, lag: &Lag<'_, 'a>) -> Verdict {
    let Lag { comm, behind, ahead, .. } = lag;
    let processes: HashSet<ProcessId> = behind.iter().map(|rank| rank.process).collect();
    let is_behind = |sign: &Sign<'_>| sign.who.process.map(|process| processes.contains(&process));
    // Of an error that names no process, it may be the laggard's as well as another's.
    let failed_first = case.first_error().and_then(is_behind);
    let is_missed = || case.lost_peers().any(|sign| is_behind(sign) == Some(false));
    let lacks_start = || {
        let mut memberships = processes.iter().flat_map(|&process| case.job.ranks_of(process));
        behind.iter().all(|rank| rank.has_init())
            && memberships.any(|rank| rank.calls() > 0 && !rank.has_init() && rank.nranks > 1)
    };
    let timed_out =
        |ranks: &[&Membership<'_>]| ranks.iter().filter(|rank| case.has_timed_out(rank)).count();
    let all_in = |ranks: &[&Membership<'_>], stage| ranks.iter().all(|rank| rank.stage == stage);
    let is_waited_for = !case.timeouts.is_empty() && (lag.is_deadlock || timed_out(behind) == 0);
    let pieces = || behind.iter().flat_map(|rank| &rank.pieces);
    let has_lost = pieces().any(|piece| piece.member.calls.lost > 0 || piece.log.is_torn);
    let is_majority = behind.len() * 2 > comm.members.len();

    if failed_first == Some(false)
        || failed_first.is_none()
            && case
                .first_error()
                .is_some_and(|root| root.who.rank.is_some() || case.timeouts.is_empty())
    {
        Verdict::Explained
    } else if !comm.is_whole() || case.may_lack_lines() {
        Verdict::Weak("the log lacks some ranks' lines")
    } else if !case.has_first_calls(comm) {
        Verdict::Weak("the log may lack their first calls")
    } else if lacks_start() {
        Verdict::Weak("they may wait in a communicator whose start the log lacks")
    } else if has_lost
        || (case.is_damaged(comm) && !(is_waited_for && timed_out(ahead) == ahead.len()))
    {
        Verdict::Weak("records were cut, and buffered ones may be lost")
    } else if was_completed(case, lag) {
        Verdict::Weak("PyTorch says that the next one completed, so records were lost")
    } else if all_in(ahead, Stage::Destroyed) && all_in(behind, Stage::Destroyed) {
        Verdict::Weak("all of them ended normally")
    } else if is_majority && all_in(behind, Stage::Destroyed) {
        Verdict::Extra
    } else if is_majority {
        Verdict::Weak("they are the majority, and the job may still have been running")
    } else if !case.timeouts.is_empty() && !is_waited_for {
        Verdict::Weak("they timed out waiting too")
    } else if is_waited_for
        || failed_first == Some(true)
        || is_missed()
        || (case.is_stopped && case.timeouts.is_empty() && !case.was_stopped_from_outside())
        || (behind.iter().all(|rank| rank.stage >= Stage::Destroyed)
            && ahead.iter().all(|rank| rank.stage < Stage::Destroyed))
        || (all_in(ahead, Stage::Aborted) && all_in(behind, Stage::Complete))
    {
        Verdict::Behind(Severity::Error)
    } else if has_fallen_silent(case, lag) {
        Verdict::Behind(Severity::Warning)
    } else {
        Verdict::Weak("the job may still have been running")
    }
}

/// Whether the watchdogs saw the end of a collective that cannot end without the laggards.
fn was_completed<'a>(case: &Case<'_, 'a>, lag: &Lag<'_, 'a>) -> bool {
    let most = lag.ahead.iter().map(|rank| rank.collectives()).max();
    let groups = case.timeouts.iter().filter(|group| group.comm == Some(lag.index));
    // Only where PyTorch counts as we do.
    let mut reports = groups
        .flat_map(|group| group.reports.values())
        .filter(|report| report.enqueued.and_then(|last| last.try_into().ok()) == most);
    reports.any(|report| report.completed.is_some_and(|last| i128::from(last) > lag.fewest.into()))
        && case.call_at(lag.ahead[0], lag.fewest).is_some_and(|call| !call.has_root())
}

/// Whether the others all stand at one call, further on than a running job would have them.
fn has_fallen_silent<'a>(case: &Case<'_, 'a>, lag: &Lag<'_, 'a>) -> bool {
    let next = lag.ahead[0].collectives();
    let is_quiet = lag.behind.iter().flat_map(|rank| &rank.pieces).all(|piece| {
        let silence = piece.log.last_record.saturating_sub(piece.writer.last_line);
        silence >= TELLING_SILENCE || silence == 0
    });
    !lag.is_deadlock
        && lag.fewest > 0
        && next >= lag.fewest + LEAST_TELLING_LEAD
        && lag.ahead.iter().all(|rank| rank.collectives() == next)
        && !case.spoke_last(&lag.behind)
        && (lag.ahead.len() >= CLEAR_MAJORITY * lag.behind.len()
            || (is_quiet && next >= lag.fewest + TELLING_SILENCE))
}

fn describe<'a>(case: &Case<'_, 'a>, lag: &Lag<'_, 'a>, severity: Severity) -> String {
    let mut message = format!(
        "{} made {} in communicator {}, and never joined {} in collective {}",
        capitalised(&case.members(&lag.behind).1),
        counted(lag.fewest, "collective"),
        lag.index,
        counted(lag.ahead.len(), "other rank"),
        count(i128::from(lag.fewest) + 1),
    );
    if let Some(call) =
        lag.ahead.iter().take(RANKS_ASKED_FOR_CALL).find_map(|rank| case.call_at(rank, lag.fewest))
    {
        message += &format!(": {call}");
    }
    message
        + match (lag.is_deadlock, severity) {
            (true, _) => {
                ". It waits in another communicator itself, so the ranks use the two in different orders."
            }
            (false, Severity::Error) => ".",
            (false, _) => ". The log shows no timeout, so this holds only if the job had stopped.",
        }
}

fn describe_extra<'a>(case: &Case<'_, 'a>, lag: &Lag<'_, 'a>) -> String {
    let call = case
        .call_at(lag.ahead[0], lag.fewest)
        .map_or("a collective".to_owned(), ToString::to_string);
    format!(
        "{} called {call} in communicator {}, after {} had made all their {} and ended.",
        capitalised(&case.members(&lag.ahead).1),
        lag.index,
        counted(lag.behind.len(), "other rank"),
        counted(lag.fewest, "collective"),
    )
}
