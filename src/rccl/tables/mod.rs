//! The job as rows.

mod calls;
mod comms;
mod declarations;
mod facts;
mod findings;
mod network;
mod overview;

use super::findings::Finding;
use super::job::Job;
use crate::cli::Report;
use crate::error::Result;
use crate::table::{Output, Table, View, tables_of};
use declarations::*;
pub(super) use declarations::{EVENTS, FINDINGS};

enum Rows {
    OfJob(fn(&Job<'_>, &mut Output) -> Result<()>),
    Findings,
    /// They were written while reading.
    Streamed,
}

const VIEWS: [View<Rows>; 19] = [
    View(&FINDINGS, Rows::Findings),
    View(&STATS, Rows::OfJob(overview::stats)),
    View(&SYSTEM, Rows::OfJob(facts::system)),
    View(&ENV, Rows::OfJob(facts::env)),
    View(&GRAPH, Rows::OfJob(facts::graph)),
    View(&TRANSFERS, Rows::OfJob(facts::transfers)),
    View(&TRANSPORTS, Rows::OfJob(network::transports)),
    View(&CALLS, Rows::OfJob(calls::calls)),
    View(&TUNING, Rows::OfJob(facts::tuning)),
    View(&ERRORS, Rows::OfJob(overview::errors)),
    View(&SIZES, Rows::OfJob(calls::sizes)),
    View(&COMMS, Rows::OfJob(comms::comms)),
    View(&RANKS, Rows::OfJob(comms::ranks)),
    View(&LINKS, Rows::OfJob(network::links)),
    View(&NICS, Rows::OfJob(network::nics)),
    View(&RINGS, Rows::OfJob(comms::rings)),
    View(&REPLAY, Rows::OfJob(calls::replay)),
    View(&P2P, Rows::OfJob(facts::p2p)),
    View(&EVENTS, Rows::Streamed),
];
pub(super) const ALL: &[&Table] = &tables_of(&VIEWS);

/// A piped job cannot be read twice, so the default is generous.
pub(super) const DEFAULT: &[&Table] =
    &[&FINDINGS, &STATS, &SYSTEM, &ENV, &GRAPH, &TRANSFERS, &TRANSPORTS, &CALLS, &TUNING, &ERRORS];

/// Writes the chosen tables, except `events`, which was written while reading.
pub(super) fn write(
    job: &Job<'_>,
    found: &[Finding<'_>],
    output: &mut Output,
    report: &Report,
) -> Result<()> {
    for View(table, rows) in output.chosen(&VIEWS) {
        let rows = match rows {
            Rows::OfJob(rows) => rows,
            Rows::Findings => {
                findings::write(found, output)?;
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

/// Adds the size histogram to what a terminal shows by default, if it has anything to compare.
pub(super) fn add_histogram(job: &Job<'_>, output: &mut Output) {
    if output.is_on_screen() && job.calls.len() > 1 {
        output.settings.tables.push(&SIZES);
    }
}
