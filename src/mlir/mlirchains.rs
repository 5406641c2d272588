//! The `mlirchains` command.

use std::path::PathBuf;

use super::dialects::{ChannelOp, Ops};
use super::gates::Gates;
use super::load::{IR, Loader, NO_OPS, sort_trees};
use super::summary::{Selection, Summary};
use super::tables;
use crate::cli::{Ending, OutputArgs, Report, Tool};
use crate::error::{Error, Result};
use crate::input::{Input, Source, leave_to_exit, threads_for};
use crate::table::{Output, Table};

const CHAINS_ON_TERMINAL: usize = 12;

/// Find the unrolled loops in MLIR text, and the source lines and passes that made them
#[derive(Debug, clap::Parser)]
#[command(
    name = "mlirchains",
    version,
    after_help = "Example: mlir-opt model.mlir --canonicalize --mlir-print-ir-after-all 2>&1 | mlirchains"
)]
pub(crate) struct Mlirchains {
    /// MLIR text or pass logs, or directories or archives of them; none, or -, is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Show the first N chains [default: 12 on a terminal, else all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,

    /// Leave out chains of fewer than N fragments
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_fragments: u64,

    #[command(flatten)]
    gates: Gates,

    /// Take op NAME for a send; ROLES name its operands in order: data, channel, source, target or _
    #[arg(long, value_name = "NAME[:ROLES]")]
    send_op: Vec<ChannelOp>,

    /// Take op NAME for a receive; ROLES are as for --send-op
    #[arg(long, value_name = "NAME[:ROLES]", alias = "recv-op")]
    receive_op: Vec<ChannelOp>,

    /// Read N files at once; 0 is one for each core [default: one for each core, up to 8]
    #[arg(short, long, value_name = "N")]
    jobs: Option<u16>,

    #[command(flatten)]
    output: OutputArgs,
}

impl Tool for Mlirchains {
    const NAME: &'static str = "mlirchains";
    const TABLES: &'static [&'static Table] = tables::ALL;

    fn run(self, report: &Report) -> Result<Ending> {
        if self.output.list_tables {
            return self.output.list(Self::TABLES);
        }
        let mut sources =
            Source::all(&self.files, "name a file, or pipe one in: mlirchains < model.mlir")?;
        let output = self.output.open(Self::TABLES, &Self::TABLES[..1], &sources)?;
        let is_overview = output.is_on_screen() && self.output.table.is_empty();
        let selection = self.selection(&output, is_overview);
        let finds_repeats = selection.repeats != Some(0) || self.gates.max_repeats.is_some();
        let ops = Ops::new(&self.send_op, &self.receive_op);

        sort_trees(&mut sources);
        let input = Input::new(&IR).with_interrupt()?.with_progress(&sources);
        let loader = Loader { input: &input, report, ops, selection, finds_repeats };
        let summary = loader.load(&sources, threads_for(self.jobs));
        let input = input.finish(report);
        let has_ir = !summary.dumps.is_empty();
        if has_ir {
            self.gates.check(&summary, report);
            self.note_absent_ops(&summary, report);
        } else if summary.has_timing_report && self.gates.are_set() {
            report.error(&Error::unusable(Source::name_all(&sources), NO_OPS));
        } else if summary.has_timing_report && !is_overview && !output.shows(&tables::TIMING) {
            report.note("the input has a timing report and no IR; -t timing shows the report");
        }
        let mut written = Ok(());
        if has_ir || summary.has_timing_report {
            written = tables::write(&summary, output, is_overview, report);
        }
        leave_to_exit(summary);
        Ok(report.ending(input.signal(), written))
    }
}

impl Mlirchains {
    fn selection(&self, output: &Output, is_overview: bool) -> Selection {
        let limit = self.limit.or(output.is_on_screen().then_some(CHAINS_ON_TERMINAL));
        let in_overview = if is_overview { tables::ROWS_IN_OVERVIEW } else { 0 };
        let rows_of = |table| (!output.shows(table)).then_some(in_overview);
        Selection {
            limit: if output.shows(&tables::CHAINS) { limit } else { Some(0) },
            min_fragments: self.min_fragments,
            first_sightings_only: is_overview,
            compares_dumps: is_overview
                || output.shows(&tables::PASSES)
                || output.shows(&tables::TIMING),
            repeats: rows_of(&tables::REPEATS),
            sources: rows_of(&tables::SOURCES),
        }
    }

    fn note_absent_ops(&self, summary: &Summary, report: &Report) {
        for (flag, ops) in [("--send-op", &self.send_op), ("--receive-op", &self.receive_op)] {
            for ChannelOp { name, .. } in ops {
                if summary.dumps.iter().all(|dump| summary.count(dump, name) == 0) {
                    report.note(format_args!(
                        "{flag} {name}: no such op is in the input; -t ops lists those that are"
                    ));
                }
            }
        }
    }
}
