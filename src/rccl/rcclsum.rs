//! The `rcclsum` command.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use super::collect::Collector;
use super::load::{LOGS, Loader};
use super::rules::Code;
use super::summary::Summary;
use super::view::ViewArgs;
use super::{explain, tables};
use crate::cli::{Ending, Report, Tool, refuse_overwriting};
use crate::error::{Error, Result};
use crate::input::{Input, Source, leave_to_exit, prefer_huge_pages, threads_for};
use crate::table::{Destination, Table};

/// Say why a job failed, and summarise its RCCL or NCCL records
#[derive(clap::Parser)]
#[command(
    name = "rcclsum",
    version,
    after_help = "Examples: rcclsum slurm-81.out\n          NCCL_DEBUG=INFO mpirun app 2>&1 | rcclsum --tee"
)]
pub(crate) struct Rcclsum {
    /// Logs, flight-recorder dumps or digests, or directories or archives of them; none, or -, is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Copy the input to stderr as it is read
    #[arg(long)]
    tee: bool,

    /// Read with N threads; 0 is one for each core [default: the cores, up to 8]
    #[arg(short, long, value_name = "N")]
    jobs: Option<u16>,

    /// Describe a code of the findings, with its messages and what to do
    #[arg(long, value_name = "CODE", conflicts_with_all = ["files", "table", "digest", "dot"])]
    explain: Option<Code>,

    #[command(flatten)]
    view: ViewArgs,
}

impl Tool for Rcclsum {
    const NAME: &'static str = "rcclsum";
    const TABLES: &'static [&'static Table] = tables::ALL;

    fn run(mut self, report: &Report) -> Result<Ending> {
        if self.view.output.list_tables {
            return self.view.output.list(Self::TABLES);
        }
        if let Some(code) = self.explain {
            let to = Destination::named(self.view.output.output.as_deref(), Destination::Stdout);
            return explain::write(code, &to).map(|()| Ending::Done);
        }
        prefer_huge_pages();
        let hint = "name a log, or pipe one in: NCCL_DEBUG=INFO mpirun app 2>&1 | rcclsum";
        let sources = Source::all(&self.files, hint)?;
        let all_read = [self.view.read_baseline(report)?, sources.clone()].concat();
        let mut output =
            self.view.output.open(Self::TABLES, &self.view.default_tables(), &all_read)?;
        let has_events = output.shows(&tables::EVENTS);
        let mut input = Input::new(&LOGS).with_interrupt()?;
        if self.tee {
            refuse_overwriting(&Destination::Stderr, &sources)?;
            input = input.with_tee();
        } else if !(has_events && io::stdout().is_terminal()) {
            input = input.with_progress(&sources);
        }

        let loader = Loader { input: &input, report };
        let summary = if has_events {
            loader.load_with_events(&sources, self.view.hosts.as_ref(), &mut output)
        } else {
            let mut collector = Collector::new(report);
            // Copies from several threads would be jumbled.
            let threads = if self.tee { 1 } else { threads_for(self.jobs) };
            loader.load(&sources, threads, &mut collector);
            Ok(collector.finish())
        };
        let input = input.finish(report);
        let shown = summary.and_then(|summary| {
            if !summary.has_evidence() && !report.had_error() {
                report.error(&no_records(&sources, &summary));
            }
            let is_idle_host = self.view.digest && summary.logs.iter().any(|log| log.lines > 0);
            if summary.has_evidence() || !summary.facts.is_empty() || is_idle_host {
                self.view.show(&summary, output, report)?;
            }
            leave_to_exit(summary);
            Ok(())
        });
        Ok(report.ending(input.signal(), shown))
    }
}

fn no_records(sources: &[Source], summary: &Summary) -> Error {
    let place = Source::name_all(sources);
    let found = if !summary.facts.is_empty() {
        "a version banner but no records"
    } else if !summary.logs.is_empty() && summary.logs.iter().all(|log| log.lines == 0) {
        "it is empty, so there are no RCCL or NCCL records"
    } else {
        "no RCCL or NCCL records, and no failure that we know"
    };
    let cure = "run the job with NCCL_DEBUG=INFO; if NCCL_DEBUG_FILE is set, read those files";
    Error::unusable(place, format_args!("{found}; {cure}"))
}
