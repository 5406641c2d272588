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
use crate::table::{Output, Table};
use declarations::*;
pub(super) use declarations::{EVENTS, FINDINGS};

pub(super) const ALL: &[&Table] = &[
    &FINDINGS,
    &STATS,
    &SYSTEM,
    &ENV,
    &GRAPH,
    &TRANSFERS,
    &TRANSPORTS,
    &CALLS,
    &TUNING,
    &ERRORS,
    &SIZES,
    &COMMS,
    &RANKS,
    &LINKS,
    &NICS,
    &RINGS,
    &REPLAY,
    &P2P,
    &EVENTS,
];

/// A piped job cannot be read twice, so the default is generous.
pub(super) fn default() -> &'static [&'static Table] {
    &ALL[..10]
}

/// Writes the chosen tables, except `events`, which was written while reading.
pub(super) fn write(
    job: &Job<'_>,
    found: &[Finding<'_>],
    output: &mut Output,
    report: &Report,
) -> Result<()> {
    for table in output.settings.tables.clone() {
        let rows = match table.name {
            "findings" => {
                findings::write(found, output)?;
                continue;
            }
            "stats" => overview::stats,
            "errors" => overview::errors,
            "system" => facts::system,
            "env" => facts::env,
            "graph" => facts::graph,
            "transfers" => facts::transfers,
            "tuning" => facts::tuning,
            "p2p" => facts::p2p,
            "calls" => calls::calls,
            "sizes" => calls::sizes,
            "replay" => calls::replay,
            "comms" => comms::comms,
            "ranks" => comms::ranks,
            "rings" => comms::rings,
            "transports" => network::transports,
            "links" => network::links,
            "nics" => network::nics,
            "events" => continue,
            name => unreachable!("table {name} has no rows"),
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
