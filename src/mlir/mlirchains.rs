//! The `mlirchains` command.

use std::path::PathBuf;

use super::chain::Chain;
use super::dialects::{ChannelOp, Ops};
use super::dump::Warning;
use super::flow::Chains;
use super::reader::Reader;
use super::scan::{Refusal, Scanner};
use super::summary::{Selection, Summary};
use super::tables;
use crate::cli::{Ending, OutputArgs, Report, Tool};
use crate::error::{Error, Result};
use crate::input::{Block, Entry, Input, Reading, Source, Subject};
use crate::table::Table;
use crate::text::human;

const CHAINS_ON_TERMINAL: usize = 12;
const NO_OPS: &str =
    "no MLIR ops found; give MLIR text, or the stderr of --mlir-print-ir-after-all";

static IR: Subject = Subject {
    noun: "MLIR ops",
    marks: &["func.func", "module {", "module @", "module attributes", "builtin.module", "IR Dump"],
    ..Subject::TEXT
};

/// Find unrolled slice chains in MLIR text, and the loops that replace them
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

    /// Exit 1 if more than N inserts are threaded through one destination
    #[arg(long, value_name = "N")]
    max_depth: Option<u64>,

    /// Exit 1 if a chain has more than N fragments
    #[arg(long, value_name = "N")]
    max_fragments: Option<u64>,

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
        let sources =
            Source::all(&self.files, "name a file, or pipe one in: mlirchains < model.mlir")?;
        let output = self.output.open(Self::TABLES, &Self::TABLES[..1], &sources)?;
        let on_screen = output.is_on_screen();
        let is_overview = on_screen && self.output.table.is_empty();
        let has_chains = output.shows(&tables::CHAINS);
        let limit = self.limit.or(on_screen.then_some(CHAINS_ON_TERMINAL));
        let selection = Selection {
            limit: if has_chains { limit } else { Some(0) },
            min_fragments: self.min_fragments,
            first_sightings_only: is_overview,
        };
        let mut summary = Summary::new(Ops::new(&self.send_op, &self.receive_op), selection);

        let input = Input::new(&IR).with_interrupt()?.with_progress(&sources);
        input.for_each(&sources, report, |entry| read(entry, &mut summary, report));
        let input = input.finish(report);
        let mut written = Ok(());
        if !summary.dumps.is_empty() {
            selection.rank(&mut summary.chains);
            self.check(&summary, report);
            self.note_absent_ops(&summary, report);
            written = tables::write(&summary, output, is_overview, report);
        }
        Ok(report.ending(input.signal(), written))
    }
}

impl Mlirchains {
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

    fn check(&self, summary: &Summary, report: &Report) {
        let check = |chain: &Chain, what: &str, value: u64, most: Option<u64>| {
            let Some(most) = most.filter(|most| value > *most) else { return };
            let file = Source::new(summary.dumps[chain.dump].file.as_ref().as_ref());
            let (line, kind, place) =
                (chain.first_line, chain.kind.name(), tables::place(summary, chain));
            let value = match what {
                "depth" => format!("depth {value}"),
                _ => human::counted(value, "fragment"),
            };
            report.note(format_args!(
                "{file}:{line}: {kind}{place} has {value}, over --max-{what} {most}; roll it into a loop"
            ));
            report.fail_check();
        };
        summary.deepest.iter().for_each(|chain| check(chain, "depth", chain.depth, self.max_depth));
        (summary.longest.iter())
            .for_each(|chain| check(chain, "fragments", chain.fragments, self.max_fragments));
    }
}

/// After an error, `summary` has all that could be read.
fn read(mut entry: Entry<'_>, summary: &mut Summary, report: &Report) -> Result<Reading> {
    let source = &entry.name.clone();
    let mut scanner = Scanner::new(Reader::new(summary, Chains::default(), &entry.label));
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
    let has_ops = scanner.finish().finish();
    let warnings = std::mem::take(&mut summary.warnings);
    if !has_ops {
        return outcome.map(|()| Reading::Nothing(Some(Error::unusable(source, NO_OPS))));
    }
    for Warning { line, message, times } in warnings.into_iter().filter(|_| !is_refused) {
        let more = if times > 1 { format!(" ({times} times)") } else { String::new() };
        report.note(format_args!("{source}:{line}: {message}{more}"));
    }
    outcome.map(|()| Reading::Used)
}
