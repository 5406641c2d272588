//! The `rcclsum` command.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use super::load::Loader;
use super::tables;
use super::view::ViewArgs;
use crate::cli::{Ending, Report, Tool};
use crate::error::{Error, Result};
use crate::input::{Input, Source};
use crate::table::Table;

/// Summarise RCCL and NCCL debug logs
#[derive(Debug, clap::Parser)]
#[command(
    name = "rcclsum",
    version,
    after_help = "Example: NCCL_DEBUG=INFO mpirun app 2>&1 | rcclsum"
)]
pub(crate) struct Rcclsum {
    /// Logs, plain or compressed; none, or -, is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Copy the input to stderr as it is read
    #[arg(long)]
    tee: bool,

    #[command(flatten)]
    view: ViewArgs,
}

impl Tool for Rcclsum {
    const NAME: &'static str = "rcclsum";
    const TABLES: &'static [&'static Table] = tables::ALL;

    fn run(self, report: &Report) -> Result<Ending> {
        if self.view.output.list_tables {
            return self.view.output.list(Self::TABLES);
        }
        let hint = "name a log, or pipe one in: NCCL_DEBUG=INFO mpirun app 2>&1 | rcclsum";
        let sources = Source::all(&self.files, hint)?;
        let mut output = self.view.output.open(Self::TABLES, tables::default(), &sources)?;
        let has_events =
            output.settings.tables.iter().any(|table| table.name == tables::EVENTS.name);
        let mut input = Input::default().with_interrupt()?;
        if self.tee {
            input = input.with_tee();
        } else if !(has_events && io::stdout().is_terminal()) {
            input = input.with_progress(&sources);
        }

        let loader = Loader { input: &input, report };
        let summary = match has_events {
            true => loader.load_with_events(&sources, self.view.hosts.as_ref(), &mut output),
            false => loader.load(&sources),
        };
        input.finish();
        let shown = summary.and_then(|summary| {
            if !summary.has_records() && !report.had_trouble() {
                report.trouble(&no_records(&sources, !summary.facts.is_empty()));
            }
            match summary.has_records() || !summary.facts.is_empty() {
                true => self.view.show(&summary, output, report),
                false => Ok(()),
            }
        });
        let Some(signal) = input.signal() else { return shown.map(|()| Ending::Done) };
        shown.unwrap_or_else(|error| report.trouble(&error));
        report.note("interrupted; the summary covers what had been read");
        Ok(Ending::Signal(signal))
    }
}

fn no_records(sources: &[Source], has_banner: bool) -> Error {
    let place = match sources {
        [only] => only.to_string(),
        _ => format!("{} files", sources.len()),
    };
    let found =
        if has_banner { "a version banner but no records" } else { "no RCCL or NCCL records" };
    let cure = "run the job with NCCL_DEBUG=INFO; if NCCL_DEBUG_FILE is set, read those files";
    Error::unusable(place, format_args!("{found}; {cure}"))
}
