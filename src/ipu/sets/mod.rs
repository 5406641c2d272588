//! The `ipusets` command.

mod checks;
mod glob;
mod lists;
mod load;
mod memory;
mod nearest;
mod order;
mod parse;
mod reports;
mod tables;

use std::path::PathBuf;

use crate::cli::{Ending, OutputArgs, Report, Tool};
use crate::error::Result;
use crate::input::{Input, Source};
use crate::table::{Output, Table};
use crate::text::lists::join;
use checks::{CheckArgs, Checks, Mismatch, Pattern};

use reports::Reports;
use tables::{MISMATCHES, Rows, SETS};

/// List and check the compute sets in Poplar summary reports
#[derive(Debug, clap::Parser)]
#[command(name = "ipusets", version, after_help = "Example: ipusets --allow model.allow test.log")]
pub(crate) struct Ipusets {
    /// Reports or logs that hold them, also in directories or archives; none, or -, is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Print only the number of distinct sets in which REGEX is found
    #[arg(long, value_name = "REGEX", value_parser = Pattern::parse, conflicts_with_all = ["table", "out_dir"])]
    count: Option<Pattern>,

    /// Print only an allow list that this input passes
    #[arg(long, conflicts_with_all = ["count", "table", "out_dir"])]
    write_allow: bool,

    /// With --write-allow: admit any of PopART's operation numbers, which shift between releases
    #[arg(long, requires = "write_allow")]
    mask_numbers: bool,

    #[command(flatten)]
    checks: CheckArgs,

    #[command(flatten)]
    output: OutputArgs,
}

impl Tool for Ipusets {
    const NAME: &'static str = "ipusets";
    const TABLES: &'static [&'static Table] = tables::ALL;

    fn run(self, report: &Report) -> Result<Ending> {
        if self.output.list_tables {
            return self.output.list(Self::TABLES);
        }
        let sources =
            Source::all(&self.files, "name a report, or pipe one in: ./test 2>&1 | ipusets")?;
        let inputs: Vec<Source> = sources.iter().cloned().chain(self.checks.lists()).collect();
        if self.is_document() {
            self.output.refuse_format("--count and --write-allow")?;
        }
        let is_check = self.checks.are_any();
        let mut output = self.output.open(
            Self::TABLES,
            &[if is_check { &MISMATCHES } else { &SETS }],
            &inputs,
        )?;
        if !is_check && self.output.table.iter().any(|name| name == MISMATCHES.name) {
            report.note("no check was asked for, such as --allow FILE, so mismatches has no rows");
        }
        // A failure is shown whole.
        output.settings.row_limit =
            output.settings.row_limit.filter(|_| !is_check).map(|rows| 2 * rows);
        let checks = self.checks.load(report)?;
        let input = Input::new(&load::REPORTS).with_interrupt()?.with_progress(&sources);
        let reports = load::read(&input, &sources, &self.checks.expect_order, report);
        let input = input.finish(report);
        let answered = self.answer(&checks, &reports, output, report);
        Ok(report.ending(input.signal(), answered))
    }
}

impl Ipusets {
    fn is_document(&self) -> bool {
        self.count.is_some() || self.write_allow
    }

    fn answer(
        &self,
        checks: &Checks,
        reports: &Reports,
        output: Output,
        report: &Report,
    ) -> Result<()> {
        if reports.reports.is_empty() {
            return Ok(());
        }
        let is_document = self.is_document();
        let shows = |table: &Table| !is_document && output.shows(table);
        let needs_sets = is_document || self.checks.are_on_sets() || shows(&SETS);
        load::refuse_empty_passes(&self.checks, reports, needs_sets, report);
        let files = &reports.files;
        let (sets, ignored) = checks.divide(reports);
        let mut mismatches = if reports.sets.is_empty() {
            Vec::new()
        } else {
            checks.on_sets(&sets, &ignored, files)
        };
        mismatches.extend(checks.on_vertices(reports));
        mismatches.extend(checks.on_orders(reports));
        mismatches.extend(checks.on_budgets(reports, files));
        if !mismatches.is_empty() {
            report.fail_check();
            report.note(tally(&mismatches, shows(&MISMATCHES)));
        }
        let is_only_about_sets = is_document || (needs_sets && output.settings.tables.len() == 1);
        match &self.count {
            _ if is_only_about_sets && reports.sets.is_empty() && mismatches.is_empty() => Ok(()),
            Some(pattern) => output.document(format!("{}\n", pattern.count(&sets)).as_bytes()),
            None if self.write_allow => output
                .document(&lists::write(sets.iter().map(|(name, _)| *name), self.mask_numbers)),
            None => Rows { reports, files, sets: &sets, mismatches: &mismatches }.write(output),
        }
    }
}

/// `check failed: 1 unexpected, 2 unused`.
fn tally(mismatches: &[Mismatch<'_>], are_shown: bool) -> String {
    let kinds = mismatches
        .chunk_by(|a, b| a.kind == b.kind)
        .map(|alike| format!("{} {}", alike.len(), alike[0].kind));
    let more = if are_shown { "" } else { "; -t mismatches lists them" };
    format!("check failed: {}{more}", join(kinds, ", "))
}
