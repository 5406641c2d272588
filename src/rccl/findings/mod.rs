//! Why the job failed or was slow, and who is to blame.
//!
//! A wrong accusation is worse than none. What a rank printed is evidence; what it did not
//! print is evidence only in a whole log, and otherwise ends up in a `log-incomplete` note.
//!
//! `signs` puts every message on one timeline, `harm` and `kernel` judge each, and `root` picks
//! one. The checks then read that `evidence`, and `cause` links what they found.

mod agreement;
mod behind;
mod blame;
mod cause;
mod coverage;
mod dumps;
mod evidence;
mod finding;
mod flight;
mod harm;
mod init;
mod kernel;
mod messages;
mod mismatch;
mod network;
mod peers;
mod root;
mod signs;
mod sweep;
mod test_runs;
mod timeline;
mod timeouts;
mod victims;
mod waiting;
mod waits;
mod warnings;
mod watchdog;

use super::job::Job;
pub(super) use cause::Verdict;
use evidence::{Case, Check, Evidence};
use finding::Basis;
pub(super) use finding::{Finding, Role, Suspects};
pub(super) use sweep::slow_hosts;
pub(super) use timeline::Moment;
pub(super) use waits::Wait;
pub(super) use warnings::{Warned, Warnings};

/// Their order is only that of findings of equal severity.
const CHECKS: [(Basis, Check); 11] = [
    (Basis::Coverage, messages::check),
    (Basis::Calls, dumps::check),
    (Basis::Calls, mismatch::check),
    (Basis::Calls, behind::check),
    (Basis::Timeouts, watchdog::check),
    (Basis::Timeouts, waiting::check),
    (Basis::Hosts, agreement::check),
    (Basis::Hosts, network::check),
    (Basis::Init, init::check),
    (Basis::Test, test_runs::check),
    (Basis::Coverage, coverage::check),
];

/// What was found of one attempt at one job. Both count from 1.
pub(super) struct Inquest<'a> {
    pub job: u32,
    pub attempt: u32,
    pub verdict: Verdict<'a>,
    /// Whether an error or a limit stopped the reading of one of its logs.
    pub is_cut_short: bool,
    /// The cause first, if there is one, and then the gravest.
    pub findings: Vec<Finding<'a>>,
    pub timeline: Vec<Moment<'a>>,
    pub waits: Vec<Wait<'a>>,
    pub warnings: Warnings<'a>,
}

/// What an inquest is told and asked.
#[derive(Clone, Copy, Default)]
pub(super) struct Brief {
    /// Whether the job is over, so that absence counts.
    pub is_stopped: bool,
    pub wants_timeline: bool,
}

impl<'a> Inquest<'a> {
    pub fn hold(job: &Job<'a>, (number, attempt): (u32, u32), brief: Brief) -> Self {
        let evidence = Evidence::gather(job, brief.is_stopped);
        let mut findings = Vec::from_iter(
            CHECKS.iter().flat_map(|&(basis, check)| Case::run(&evidence, basis, check)),
        );
        let verdict = cause::link(&evidence, &mut findings);
        let cause = findings.first().filter(|first| first.role == Role::Cause);
        let timeline =
            if brief.wants_timeline { timeline::moments(&evidence, cause) } else { Vec::new() };
        let waits = waits::gather(&evidence, cause);
        let warnings = warnings::by_pattern(&evidence.signs);
        let is_cut_short = job.logs().any(|log| log.is_cut_short);
        Self { job: number, attempt, verdict, is_cut_short, findings, timeline, waits, warnings }
    }

    pub fn cause(&self) -> Option<&Finding<'a>> {
        self.findings.first().filter(|first| first.role == Role::Cause)
    }
}
