//! Notes on what the log lacks, so that "nothing found" is not read as more than it is.

use super::evidence::Case;
use super::finding::Basis;
use crate::rccl::ids::CommNumber;
use crate::rccl::job::Place;
use crate::rccl::rules::{LOG_DAMAGED, LOG_FOLDED, LOG_PARTIAL, LOG_WITHOUT_INIT};
use crate::rccl::summary::Excerpt;
use crate::text::human::counted;

pub(super) fn check(case: &mut Case<'_, '_>) {
    let job = case.job;
    let first = |line: fn(&Excerpt<'_>) -> Option<u64>| {
        job.logs().filter_map(|log| Some(Place::in_log(job.summary, log, line(log)?))).min()
    };
    if let Some(place) = first(|log| log.first_folded) {
        let message =
            "Ray folded similar lines, so ranks and calls that seem to be missing may not be.";
        case.note(&LOG_FOLDED, place, message.to_owned());
    }
    if let Some(place) = first(|log| log.is_cut_short.then_some(log.lines)) {
        let message = "An error or the memory limit stopped the reading of this log, so its rest is not covered.";
        case.note(&LOG_PARTIAL, place, message.to_owned());
    }
    if let Some((place, how)) = case.gap {
        let message = format!(
            "Lines are missing here ({how}), so a rank or a call that seems to be missing may not be."
        );
        case.note(&LOG_PARTIAL, place, message);
    }
    if job.damaged_records > 0 {
        let order = if job.logs().any(|log| log.is_torn) {
            " The ranks' calls are compared only up to the first cuts."
        } else {
            ""
        };
        let message = format!(
            "The log has {}, as when processes buffer their output. A killed process then loses its last lines, so a missing line proves nothing.{order}",
            counted(job.damaged_records, "damaged record"),
        );
        case.note(&LOG_DAMAGED, first(|log| log.first_damage), message);
    }
    let mut comms = CommNumber::all().zip(&job.comms);
    if let Some((index, comm)) = comms.find(|(_, comm)| !comm.is_whole() && comm.is_certain()) {
        let message = format!(
            "Only {} of the {} of communicator {index} are in the log, so the fault may lie with one that is not.",
            comm.members.len(),
            counted(comm.nranks, "rank"),
        );
        case.basis = Basis::Absence;
        case.note(&LOG_PARTIAL, job.members(comm).map(|rank| rank.place).min(), message);
    }
    let guessed = job.comms.iter().filter(|comm| !comm.is_certain());
    let callers = guessed.flat_map(|comm| job.members(comm)).filter(|rank| rank.collectives() > 0);
    if let Some(place) = callers.map(|rank| rank.place).min() {
        let message = "The log does not say which ranks share some communicators, so their calls were not compared.";
        case.basis = Basis::Coverage;
        case.note(&LOG_WITHOUT_INIT, place, message.to_owned());
    }
}
