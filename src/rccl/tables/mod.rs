//! The job as rows.

mod calls;
mod comms;
mod declarations;
mod facts;
mod findings;
mod network;
mod overview;
mod verdict;

use super::findings::Inquest;
use super::job::Job;
use crate::cli::Report;
use crate::error::Result;
use crate::table::{Output, Table, View, tables_of};
use declarations::*;
pub(super) use declarations::{EVENTS, FINDINGS, VERDICT};

enum Rows {
    OfJob(fn(&Job<'_>, &mut Output) -> Result<()>),
    /// It begins and ends its table, or draws it.
    OfInquests(fn(&[Inquest<'_>], &mut Output) -> Result<()>),
    /// They were written while reading.
    Streamed,
}

const VIEWS: [View<Rows>; 21] = [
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
    View(&EVENTS, Rows::Streamed),
];
pub(super) const ALL: &[&Table] = &tables_of(&VIEWS);

/// A piped job cannot be read twice, so the default is generous.
pub(super) const DEFAULT: &[&Table] =
    &[&FINDINGS, &STATS, &SYSTEM, &ENV, &GRAPH, &TRANSFERS, &TRANSPORTS, &CALLS, &TUNING, &ERRORS];

/// Writes the chosen tables, except `events`, which was written while reading.
pub(super) fn write(
    job: &Job<'_>,
    inquests: &[Inquest<'_>],
    output: &mut Output,
    report: &Report,
) -> Result<()> {
    for View(table, rows) in output.chosen(&VIEWS) {
        let rows = match rows {
            Rows::OfJob(rows) => rows,
            Rows::OfInquests(write) => {
                write(inquests, output)?;
                continue;
            }
            Rows::Streamed => continue,
        };
        output.begin(table)?;
        rows(job, output)?;
        output.end()?;
        if output.is_silently_empty() && table.when_empty.contains("NCCL_DEBUG") {
            report.note(format_args!("{}: {}", table.name, table.when_empty));
        }
    }
    Ok(())
}

/// What a terminal shows by default: the verdict first, and no table that has nothing to go on.
pub(super) fn choose_for_screen(job: &Job<'_>, inquests: &[Inquest<'_>], output: &mut Output) {
    if !output.is_on_screen() {
        return;
    }
    let tables = &mut output.settings.tables;
    tables.retain(|table| !job.processes.is_empty() || **table == FINDINGS);
    let has_timeline =
        inquests.iter().any(|inquest| inquest.cause().is_some() && inquest.timeline.len() > 1);
    tables.splice(1..1, has_timeline.then_some(&TIMELINE));
    tables.insert(0, &VERDICT);
    tables.extend((job.calls.len() > 1).then_some(&SIZES));
}
