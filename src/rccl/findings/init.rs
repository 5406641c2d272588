//! Communicators whose init never ended.

use super::evidence::Case;
use super::finding::{Suspects, capitalised, numbered};
use crate::rccl::ids::{CommNumber, ProcessId};
use crate::rccl::job::{Comm, Membership};
use crate::rccl::parse::{Kind, Stage};
use crate::rccl::rules::{INIT_INCOMPLETE, LOG_PARTIAL};
use crate::table::Severity;
use crate::text::human::counted;

/// Only the largest such communicator is reported: the others wait for the same ranks.
pub(super) fn check(case: &mut Case<'_, '_>) {
    let job = case.job;
    let is_stuck = |rank: &&Membership<'_>| rank.has_init() && !rank.has_completed_init();
    let has_stuck = |(_, comm): &(CommNumber, &Comm)| {
        comm.is_certain() && job.members(comm).any(|rank| is_stuck(&rank))
    };
    let Some((index, comm)) = CommNumber::all().zip(&job.comms).find(has_stuck) else { return };
    if case.may_lack_lines() || case.is_damaged(comm) {
        return;
    }
    let (stuck, done): (Vec<_>, Vec<_>) = job.members(comm).partition(is_stuck);
    let absent = comm.nranks as usize - comm.members.len();
    let (suspects, what) = describe(case, index, &stuck, done.len());
    let (what, place) = (capitalised(&what), stuck[0].place);
    let has_failed = case.first_error().is_some();
    let has_ended = case.is_stopped
        || case.signs.iter().any(|sign| sign.did_harm() && sign.kind() != Some(Kind::Notice))
        || job.members(comm).any(|rank| rank.stage == Stage::Aborted)
        || job.logs().any(|log| log.ends_in_failure);
    let has_gone_on =
        !done.is_empty() && done.iter().all(|rank| rank.calls() > 0) && !case.spoke_last(&stuck);
    // Others can only have ended their init if the absent ranks took part.
    let is_partial = absent > 0 && (!done.is_empty() || absent >= stuck.len());
    let has_finished = !done.is_empty() && done.iter().all(|rank| rank.stage == Stage::Destroyed);
    // When a rank has failed, the others are wherever that found them.
    let is_bystander = |suspects: &Suspects<'_>| match case.first_error() {
        Some(root) => {
            root.warning().is_none()
                && !root.who.rank.is_some_and(|rank| suspects.ranks.contains(&rank))
        }
        None => false,
    };
    match suspects.filter(|suspects| !is_bystander(suspects)) {
        _ if is_partial => {}
        _ if has_finished => case.note(
            &LOG_PARTIAL,
            place,
            format!("{what}; but they ended normally, so lines are probably lost."),
        ),
        Some(suspects) if has_ended || has_gone_on => {
            let severity = if has_ended { Severity::Error } else { Severity::Warning };
            case.report(severity, &INIT_INCOMPLETE, suspects, place, what + ".");
        }
        None if has_ended => {
            // After an error this is only its effect.
            let severity = if has_failed { Severity::Note } else { Severity::Warning };
            case.report(severity, &INIT_INCOMPLETE, Suspects::default(), place, what + ".");
        }
        _ => case.note(
            &LOG_PARTIAL,
            place,
            format!("{what}; but the job may still have been starting, so nobody is accused."),
        ),
    }
}

/// Who holds the init up, if they are a minority, and a clause that says how.
fn describe<'a>(
    case: &Case<'_, 'a>,
    index: CommNumber,
    stuck: &[&Membership<'a>],
    done: usize,
) -> (Option<Suspects<'a>>, String) {
    let comm = &case.job.comms[index];
    let absent = comm.nranks as usize - comm.members.len();
    if done > 0 {
        let ((suspects, who), others) = (case.members(stuck), counted(done, "other"));
        let what = format!(
            "{who} began the init of communicator {index} and never ended it, as {others} did"
        );
        (Some(suspects).filter(|_| stuck.len() <= done), what)
    } else if absent > 0 && absent < stuck.len() {
        let ((suspects, who), others) = (absentees(case, index), counted(stuck.len(), "other"));
        let what =
            format!("{who} never began the init of communicator {index}, in which {others} waited");
        (Some(suspects), what)
    } else {
        let ranks = counted(stuck.len(), "rank");
        (None, format!("none of the {ranks} seen in communicator {index} ended its init"))
    }
}

/// The ranks that a communicator lacks. They are fewer than those that it has.
fn absentees<'a>(case: &Case<'_, 'a>, index: CommNumber) -> (Suspects<'a>, String) {
    let (job, comm) = (case.job, &case.job.comms[index]);
    let ranks: Vec<u32> =
        (0..comm.nranks).filter(|&rank| job.member(index, rank).is_none()).collect();
    if !job.members(comm).all(|rank| rank.world_rank == rank.rank) {
        let who = numbered("communicator rank", &ranks);
        return (Suspects { hosts: Vec::new(), ranks }, who);
    }
    // They are known from another communicator, or are the processes that joined none.
    let known = job
        .ranks
        .iter()
        .filter(|rank| rank.world_rank.is_some_and(|world| ranks.binary_search(&world).is_ok()));
    let idle = ProcessId::all().take(job.processes.len()).filter(|&process| {
        job.processes[process].pid.is_some() && job.ranks_of(process).is_empty()
    });
    let idle: Vec<ProcessId> = idle.collect();
    let processes = known
        .map(|rank| rank.process)
        .chain(idle.iter().copied().filter(|_| idle.len() <= ranks.len()));
    let suspects = Suspects { hosts: case.host_names(processes).into_iter().collect(), ranks };
    let who = numbered("rank", &suspects.ranks);
    (suspects, who)
}
