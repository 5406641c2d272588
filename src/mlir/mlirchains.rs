//! The `mlirchains` command.

use std::fmt::Display;
use std::path::PathBuf;

use super::dialects::{ChannelOp, Ops};
use super::dump::Warning;
use super::flow::Chains;
use super::gates::Gates;
use super::passes::TreePlace;
use super::reader::Reader;
use super::repeats::Census;
use super::scan::{Refusal, Scanner};
use super::summary::{Selection, Summary};
use super::tables;
use crate::cli::{Ending, OutputArgs, Report, Tool};
use crate::error::{Error, Result};
use crate::input::{Block, Entry, Input, Reading, Source, Subject};
use crate::table::{Output, Table};

const CHAINS_ON_TERMINAL: usize = 12;
const NO_OPS: &str =
    "no MLIR ops found; give MLIR text, or the stderr of --mlir-print-ir-after-all";

static IR: Subject = Subject {
    noun: "MLIR ops",
    marks: &[
        "func.func",
        "module {",
        "module @",
        "module attributes",
        "builtin.module",
        "IR Dump",
        "--Wall Time--",
    ],
    ..Subject::TEXT
};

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
        let mut summary = Summary::new(Ops::new(&self.send_op, &self.receive_op), selection);
        let finds_repeats = selection.repeats != Some(0) || self.gates.max_repeats.is_some();
        let census =
            || (finds_repeats || selection.sources != Some(0)).then(|| Census::new(finds_repeats));

        sort_trees(&mut sources);
        let input = Input::new(&IR).with_interrupt()?.with_progress(&sources);
        input.for_each(&sources, report, |entry| read(entry, census(), &mut summary, report));
        let input = input.finish(report);
        summary.finish();
        for (file, warning) in &summary.series_warnings {
            warn(&Source::new(file.as_ref().as_ref()), warning, report);
        }
        let has_ir = !summary.dumps.is_empty();
        if has_ir {
            self.gates.check(&summary, report);
            self.note_absent_ops(&summary, report);
        } else if summary.has_timing_report && self.gates.are_set() {
            report.trouble(&Error::unusable(Source::name_all(&sources), NO_OPS));
        } else if summary.has_timing_report && !is_overview && !output.shows(&tables::TIMING) {
            report.note("the input has a timing report and no IR; -t timing shows the report");
        }
        let mut written = Ok(());
        if has_ir || summary.has_timing_report {
            written = tables::write(&summary, output, is_overview, report);
        }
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

/// Puts the files of each `--mlir-print-ir-tree-dir` in the order that their passes ran.
fn sort_trees(sources: &mut [Source]) {
    let place = |source: &Source| TreePlace::of(&source.label());
    let is_same_tree = |a: &Source, b: &Source| {
        place(a).zip(place(b)).is_some_and(|(a, b)| a.root == b.root && a.is_nested && b.is_nested)
    };
    sources.chunk_by_mut(is_same_tree).for_each(|tree| tree.sort_by_cached_key(place));
}

fn warn(source: &dyn Display, Warning { line, message, times }: &Warning, report: &Report) {
    let more = if *times > 1 { format!(" ({times} times)") } else { String::new() };
    report.note(format_args!("{source}:{line}: {message}{more}"));
}

/// After an error, `summary` has all that could be read.
fn read(
    mut entry: Entry<'_>,
    census: Option<Census>,
    summary: &mut Summary,
    report: &Report,
) -> Result<Reading> {
    let source = &entry.name.clone();
    let mut scanner = Scanner::new(Reader::new(summary, (Chains::default(), census), &entry.label));
    let mut is_refused = false;
    let sink = |block: Block<'_>| {
        if is_refused {
            return Ok(());
        }
        scanner.feed(block).map_err(|refusal| {
            is_refused = true;
            match refusal {
                Refusal::Bytecode => Error::unusable(source, refusal),
                Refusal::TooDeep => {
                    Error::unusable(format_args!("{source}:{}", scanner.line()), refusal)
                }
            }
        })
    };
    let outcome = entry.read_lines(sink);
    let is_used = scanner.finish().finish();
    let warnings = std::mem::take(&mut summary.warnings);
    if !is_used {
        return outcome.map(|()| Reading::Nothing(Some(Error::unusable(source, NO_OPS))));
    }
    warnings.iter().filter(|_| !is_refused).for_each(|warning| warn(source, warning, report));
    outcome.map(|()| Reading::Used)
}
