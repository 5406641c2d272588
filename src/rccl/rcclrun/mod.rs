//! The `rcclrun` command.

mod copy;
mod debug_files;
mod hide;
mod placement;
mod settings;
mod stall;
mod tap;

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use super::collect::Collector;
use super::load::{LOGS, Loader};
use super::summary::Summary;
use super::tables;
use super::view::ViewArgs;
use crate::cli::{Ending, Report, Tool, refuse_overwriting};
use crate::error::{Error, Result};
use crate::input::{Input, Source, share_one_heap};
use crate::table::{Destination, Format, Output, Table};
use crate::wrap::{self, Buffering, Slot, Watcher, Wrapping};
use copy::LogCopy;
use debug_files::DebugFiles;
use placement::Placement;
use stall::{Alarm, Pulse};
use tap::{LogTap, Shared};

/// Run a command with RCCL or NCCL logging on, pass its output through, and summarise it
#[derive(clap::Parser)]
#[command(
    name = "rcclrun",
    version,
    override_usage = "rcclrun [OPTIONS] [--] COMMAND [ARG]...",
    after_help = "The summary goes to stderr. In -o, --out-dir and --log, %h, %p and %r stand for host, pid and rank.\n\nExample: rcclrun mpirun -np 16 ./app"
)]
pub(crate) struct Rcclrun {
    /// The command and its arguments
    #[arg(required_unless_present = "list_tables", trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,

    /// Also keep the command's output, unchanged, in FILE
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,

    /// Leave INFO records out of what is passed on
    #[arg(long)]
    hide: bool,

    /// The value of NCCL_DEBUG_SUBSYS [default: yours, else ALL]
    #[arg(long, value_name = "LIST")]
    subsys: Option<String>,

    /// How long to wait for processes that keep the output open after the command has ended
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = parse_seconds)]
    linger: Duration,

    /// How to make the command flush each record, so that a crash loses none
    #[arg(long, value_name = "HOW", default_value = "auto")]
    buffering: Buffering,

    /// Print the verdict so far when the job has made no progress for this long
    #[arg(long, value_name = "SECONDS", value_parser = parse_patience)]
    stall: Option<Duration>,

    /// Then end the job, with TERM and after 10 seconds KILL, and exit 124
    #[arg(long, requires = "stall")]
    kill_on_stall: bool,

    #[command(flatten)]
    view: ViewArgs,
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or_else(|| "expected a number of seconds, such as 0.5".to_owned())
}

fn parse_patience(text: &str) -> Result<Duration, String> {
    Some(parse_seconds(text)?)
        .filter(|time| !time.is_zero())
        .ok_or_else(|| "expected more than 0 seconds".to_owned())
}

impl Tool for Rcclrun {
    const NAME: &'static str = "rcclrun";
    const TABLES: &'static [&'static Table] = tables::ALL;
    const TROUBLE: u8 = 125;

    fn run(mut self, report: &Report) -> Result<Ending> {
        let Some((program, arguments)) =
            self.command.split_first().filter(|_| !self.view.output.list_tables)
        else {
            return self.view.output.list(Self::TABLES);
        };
        let mut command = Command::new(program);
        settings::turn_logging_on(command.args(arguments), self.subsys.as_deref());

        // Everything of ours that can fail does so now, before the job has cost anything.
        share_one_heap();
        let baseline = self.view.read_baseline(report)?;
        let placement = Placement::detect();
        let is_per_rank = self.is_per_rank();
        let is_shown = is_per_rank || placement.rank.is_none_or(|rank| rank == 0);
        let output = is_shown.then(|| self.open_output(&placement, &baseline)).transpose()?;
        let log = self.open_log(&placement, output.as_ref(), &baseline)?;
        let mut debug_files = DebugFiles::before_run(&placement, is_per_rank || !is_shown);
        let shared = Arc::new(Shared::new(
            log,
            self.stall.map(|_| Pulse::default()),
            self.view.hosts.clone(),
        ));
        let mut output = shared.lend_for_events(output)?;

        let wrapping = Wrapping {
            buffering: self.buffering,
            linger: self.linger,
            keeps_lines_whole: placement.rank.is_some(),
        };
        let (hide, for_taps) = (self.hide, Arc::clone(&shared));
        // From here on the job runs, and no fault of ours may change how it ends.
        let (aside, mut alarm, mut at_stall) =
            (Report::new(Self::NAME), self.stall.map(Alarm::new), None);
        let mut watch = |taps: &[Arc<Slot<LogTap>>]| {
            let Some((alarm, pulse)) = alarm.as_mut().zip(shared.pulse.as_ref()) else {
                return ControlFlow::Continue(());
            };
            debug_files.iter_mut().for_each(|files| files.feel(alarm.patience / 4, pulse));
            if !alarm.goes_off(pulse) {
                return ControlFlow::Continue(());
            }
            let summary = self.tell_of_stall(taps, debug_files.as_ref(), alarm.patience, &aside);
            at_stall = self.kill_on_stall.then_some(summary);
            if self.kill_on_stall { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let new_tap = move |stream| LogTap::new(stream, hide, Arc::clone(&for_taps));
        let watcher = self.stall.map(|_| &mut watch as &mut Watcher<'_, LogTap>);
        let mut run = match wrap::run(command, wrapping, new_tap, watcher) {
            Ok(run) => run,
            Err(failure) => return failure.report(report),
        };

        let mut collector = Collector::new(&aside);
        std::mem::take(&mut run.taps).into_iter().for_each(|tap| tap.finish(&mut collector));
        output = output.or(shared.take_back_output());
        shared.faults().iter().for_each(|fault| aside.error(fault));
        // What a job says as we end it is no evidence of why it hung.
        let summary = at_stall.unwrap_or_else(|| {
            read_debug_files(debug_files.as_ref(), Some(run.pid), &mut collector, &aside);
            collector.add_ending(run.status());
            collector.finish()
        });
        if let Some(output) = output {
            let lone_rank = placement.rank.filter(|_| !is_per_rank);
            explain_gaps(&summary, lone_rank, debug_files.as_ref(), &aside);
            self.show(&summary, output, &aside);
        } else {
            self.view.check_only(&summary, &aside);
        }
        Ok(run.ending(report, aside.has_failed_check()))
    }
}

impl Rcclrun {
    /// Whether every rank writes, and not only rank 0.
    fn is_per_rank(&self) -> bool {
        match self.view.output.output.as_ref().or(self.view.output.out_dir.as_ref()) {
            Some(path) if path != Path::new("-") => placement::has_placeholder(path),
            _ => self.view.digest,
        }
    }

    fn open_output(&mut self, placement: &Placement, baseline: &[Source]) -> Result<Output> {
        let default = self.view.default_tables();
        let options = &mut self.view.output;
        options.output =
            options.output.as_deref().map(|path| placement.prepare(path)).transpose()?;
        options.out_dir = options.out_dir.as_deref().map(|path| placement.expand(path));
        options.open_or(Destination::Stderr, Self::TABLES, &default, baseline)
    }

    fn open_log(
        &self,
        placement: &Placement,
        output: Option<&Output>,
        baseline: &[Source],
    ) -> Result<Option<LogCopy>> {
        let Some(path) = &self.log else { return Ok(None) };
        let path = placement.log_path(path)?;
        let copy = LogCopy::open(path.clone())?;
        if let Some(output) = output {
            refuse_overwriting(&output.settings.destination, &[Source::File(path.clone())])
                .map_err(|_| Error::usage("--log and -o name the same file; give each its own"))?;
        }
        refuse_overwriting(&Destination::File(path), baseline)?;
        Ok(Some(copy))
    }

    /// Returns what the job has said so far.
    fn tell_of_stall(
        &self,
        taps: &[Arc<Slot<LogTap>>],
        debug_files: Option<&DebugFiles>,
        patience: Duration,
        report: &Report,
    ) -> Summary {
        let mut collector = Collector::new(report);
        taps.iter().for_each(|slot| _ = slot.with(|tap| tap.add_so_far(&mut collector)));
        read_debug_files(debug_files, None, &mut collector, report);
        collector.add_stall(patience);
        let so_far = collector.finish();
        let next = if self.kill_on_stall { "ending it" } else { "it is left running" };
        let seconds = patience.as_secs_f64();
        report.note(format_args!("the job has stalled, with no progress for {seconds} s; {next}"));
        self.view.tell(&so_far, report);
        so_far
    }

    fn show(&mut self, summary: &Summary, output: Output, report: &Report) {
        if !summary.has_evidence() && !self.view.digest && !output.shows(&tables::EVENTS) {
            return;
        }
        let Err(error) = self.view.show(summary, output, report) else { return };
        report.error(&error);
        // The job cannot be run again for the sake of a full disk.
        let options = &mut self.view.output;
        if matches!(error, Error::Io { .. })
            && options.output.take().or(options.out_dir.take()).is_some()
        {
            options.format = options.format.filter(|&format| format != Format::Csv);
            let output = options.open_or(Destination::Stderr, Self::TABLES, tables::DEFAULT, &[]);
            output
                .and_then(|output| self.view.show(summary, output, report))
                .unwrap_or_else(|error| report.error(&error));
        }
    }
}

fn read_debug_files(
    files: Option<&DebugFiles>,
    child: Option<u32>,
    collector: &mut Collector<'_>,
    report: &Report,
) {
    let files = files.map_or(Vec::new(), |files| files.written(child));
    Loader { input: &Input::new(&LOGS), report }.load(&files, 1, collector);
}

/// Says why the summary is empty, or that it is of one rank among many.
fn explain_gaps(
    summary: &Summary,
    rank: Option<u32>,
    debug_files: Option<&DebugFiles>,
    report: &Report,
) {
    let writers = summary.logs.iter().flat_map(|log| &log.writers);
    let mut processes = writers.filter_map(|writer| writer.pid);
    // A batch script has a rank too, and may wrap the launcher of all the others.
    let is_one_process = processes.next().is_none_or(|first| processes.all(|pid| pid == first));
    if !summary.has_records() && summary.logs.iter().all(|log| log.tests.is_empty()) {
        let usual =
            "the command may not use them, or NCCL_DEBUG=INFO may not have reached its ranks";
        let cause = debug_files.map_or(usual.to_owned(), DebugFiles::excuse);
        report.note(format_args!("no RCCL or NCCL records to summarise; {cause}"));
    } else if let Some(rank) = rank.filter(|_| is_one_process) {
        let cure = "for all, wrap the launcher or use --digest -o %r.digest";
        report.note(format_args!("this summary covers only one rank, rank {rank}; {cure}"));
    }
}
