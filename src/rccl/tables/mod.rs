//! The job as rows.

mod bandwidth;
mod calls;
mod comms;
mod declarations;
mod facts;
mod findings;
mod network;
mod overview;
mod progress;
mod verdict;

use super::baseline::Change;
use super::findings::{Inquest, Moment, Role};
use super::job::Job;
use crate::cli::Report;
use crate::error::Result;
use crate::rccl::ids::CommNumber;
use crate::table::{Cell, Output, Table, View, tables_of};
use declarations::*;
pub(super) use declarations::{CHANGES, EVENTS, FINDINGS, TIMELINE, VERDICT};

enum Rows {
    OfJob(fn(&Job<'_>, &mut Output) -> Result<()>),
    /// These three begin and end their table, or draw it.
    OfTests(fn(&Job<'_>, &mut Output) -> Result<()>),
    OfChanges,
    OfInquests(fn(&[Inquest<'_>], &mut Output) -> Result<()>),
    /// They were written while reading.
    Streamed,
}

const VIEWS: [View<Rows>; 24] = [
    View(&FINDINGS, Rows::OfInquests(findings::findings)),
    View(&STATS, Rows::OfJob(overview::stats)),
    View(&SYSTEM, Rows::OfJob(facts::system)),
    View(&ENV, Rows::OfJob(facts::env)),
    View(&GRAPH, Rows::OfJob(facts::graph)),
    View(&TRANSFERS, Rows::OfJob(facts::transfers)),
    View(&TRANSPORTS, Rows::OfJob(network::transports)),
    View(&CALLS, Rows::OfJob(calls::calls)),
    View(&TUNING, Rows::OfJob(facts::tuning)),
    View(&ERRORS, Rows::OfInquests(overview::errors)),
    View(&SIZES, Rows::OfJob(calls::sizes)),
    View(&COMMS, Rows::OfJob(comms::comms)),
    View(&RANKS, Rows::OfJob(comms::ranks)),
    View(&LINKS, Rows::OfJob(network::links)),
    View(&NICS, Rows::OfJob(network::nics)),
    View(&RINGS, Rows::OfJob(comms::rings)),
    View(&REPLAY, Rows::OfJob(calls::replay)),
    View(&P2P, Rows::OfJob(facts::p2p)),
    View(&VERDICT, Rows::OfInquests(verdict::verdict)),
    View(&TIMELINE, Rows::OfInquests(verdict::timeline)),
    View(&WAITS, Rows::OfInquests(progress::waits)),
    View(&BANDWIDTH, Rows::OfTests(bandwidth::bandwidth)),
    View(&CHANGES, Rows::OfChanges),
    View(&EVENTS, Rows::Streamed),
];
pub(super) const ALL: &[&Table] = &tables_of(&VIEWS);

/// A piped job cannot be read twice, so the default is generous.
pub(super) const DEFAULT: &[&Table] =
    &[&FINDINGS, &STATS, &SYSTEM, &ENV, &GRAPH, &TRANSFERS, &TRANSPORTS, &CALLS, &TUNING, &ERRORS];

/// Tables that stay empty unless NCCL logs more or a test is run, which a pipe's user is told too.
const NEED_MORE_INPUT: &[&Table] = &[
    &BANDWIDTH,
    &SYSTEM,
    &ENV,
    &GRAPH,
    &TRANSFERS,
    &TRANSPORTS,
    &CALLS,
    &TUNING,
    &SIZES,
    &COMMS,
    &RANKS,
    &LINKS,
    &NICS,
    &RINGS,
    &REPLAY,
    &P2P,
];

/// Writes the chosen tables, except `events`, which was written while reading.
pub(super) fn write(
    job: &Job<'_>,
    inquests: &[Inquest<'_>],
    changes: &[Change<'_>],
    output: &mut Output,
    report: &Report,
) -> Result<()> {
    for View(table, rows) in output.chosen(&VIEWS) {
        match rows {
            Rows::OfJob(rows) => {
                output.begin(table)?;
                rows(job, output)?;
                output.end()?;
            }
            Rows::OfTests(write) => write(job, output)?,
            Rows::OfChanges => progress::changes(changes, output)?,
            Rows::OfInquests(write) => write(inquests, output)?,
            Rows::Streamed => {}
        }
        if output.is_silently_empty() && NEED_MORE_INPUT.contains(table) {
            report.note(format_args!("{}: {}", table.name, table.when_empty));
        }
    }
    Ok(())
}

/// What a terminal shows by default: the verdict first, and no table that has nothing to go on.
///
/// Returns whether tables were left out that a failure or a comparison would scroll away.
pub(super) fn choose_for_screen(
    job: &Job<'_>,
    inquests: &[Inquest<'_>],
    output: &mut Output,
) -> bool {
    if !output.is_on_screen() {
        return false;
    }
    let failed = inquests.iter().rfind(|inquest| inquest.cause().is_some());
    let has_tests = job.test_runs().any(|(_, run)| !run.measures.is_empty());
    let has_answer = inquests.last().is_some_and(|last| last.cause().is_some())
        || has_tests
        || output.shows(&CHANGES);
    let is_short = has_answer && output.settings.destination.is_terminal();
    let is_harm = |moment: &&Moment<'_>| moment.role != Role::Advisory;
    let first = [
        (&VERDICT, true),
        (
            &TIMELINE,
            failed.is_some_and(|inquest| inquest.timeline.iter().filter(is_harm).count() > 1),
        ),
        (&WAITS, inquests.iter().any(|inquest| !inquest.waits.is_empty())),
        (&FINDINGS, true),
        (&CHANGES, output.shows(&CHANGES)),
        (&BANDWIDTH, has_tests),
    ];
    let has_records = !job.processes.is_empty();
    let details = DEFAULT[1..].iter().copied().chain((job.calls.len() > 1).then_some(&SIZES));
    let first = first.into_iter().filter(|(_, is_shown)| *is_shown).map(|(table, _)| table);
    output.settings.tables = first.chain(details.filter(|_| has_records && !is_short)).collect();
    has_records && is_short
}

impl From<CommNumber> for Cell<'_> {
    fn from(comm: CommNumber) -> Self {
        comm.0.into()
    }
}
