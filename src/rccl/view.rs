//! The options that say what to show of a job, and showing it.

use std::path::PathBuf;
use std::sync::Arc;

use hashbrown::HashSet;

use super::baseline::Comparison;
use super::collect::Collector;
use super::findings::{Brief, Finding, Inquest, slow_hosts};
use super::job::Job;
use super::load::{LOGS, Loader};
use super::runs::{self, Run};
use super::summary::Summary;
use super::{digest, dot, tables};
use crate::cli::{OutputArgs, Report};
use crate::error::{Error, Result};
use crate::input::{Input, Source};
use crate::table::{Output, Severity, Table};
use crate::text::lists::{expand_hosts, fold_hosts, short_host};

#[derive(Clone, clap::Args)]
pub(super) struct ViewArgs {
    /// Exit 1 if there is a finding of this severity or worse; plain --check is --check=warning
    #[arg(long, value_name = "SEVERITY", num_args = 0..=1, require_equals = true, default_missing_value = "warning")]
    check: Option<Severity>,

    /// The job is over, so a rank that is missing or behind counts against it
    #[arg(long)]
    pub stopped: bool,

    /// Keep only these hosts: a Slurm host list such as 'node[01-04],login'
    #[arg(long, value_name = "LIST", value_parser = parse_hosts)]
    pub hosts: Option<HashSet<String>>,

    /// Say what has changed since these logs or digests of a good run; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with_all = ["dot", "digest"])]
    baseline: Vec<PathBuf>,

    #[arg(skip)]
    good_run: Option<Arc<Summary>>,

    /// Draw rings, trees and transports for Graphviz, instead of tables
    #[arg(long, conflicts_with_all = ["table", "format", "out_dir"])]
    dot: bool,

    /// Write a digest, which rcclsum reads and merges as it does logs, instead of tables
    #[arg(long, conflicts_with_all = ["table", "format", "out_dir", "dot", "hosts"])]
    pub digest: bool,

    #[command(flatten)]
    pub output: OutputArgs,
}

fn parse_hosts(list: &str) -> Result<HashSet<String>, String> {
    // Records name a host up to its first dot.
    let short = |host: &String| host.split('.').next().map(str::to_owned);
    Ok(expand_hosts(list)?
        .into_iter()
        .flat_map(|host| [short(&host), Some(host)])
        .flatten()
        .collect())
}

/// Refuses `--hosts` if the input has none of them, and names those that it lacks.
fn check_hosts(hosts: &HashSet<String>, job: &Job<'_>, report: &Report) -> Result<()> {
    let present = hosts_in(job);
    if !present.iter().any(|host| hosts.contains(*host)) {
        let all = fold_hosts(hosts_in(&job.unfiltered()));
        let all = if all.is_empty() { "no host names" } else { &all };
        return Err(Error::usage(format_args!("--hosts matches no record; the input has {all}")));
    }
    let is_absent = |host: &&str| !present.contains(host) && !host.contains('.');
    let absent = fold_hosts(hosts.iter().map(String::as_str).filter(is_absent));
    if !absent.is_empty() {
        report.note(format_args!("--hosts: no record is from {absent}"));
    }
    Ok(())
}

/// Those of the job's processes, and those that any other line names.
fn hosts_in<'a>(job: &Job<'a>) -> HashSet<&'a str> {
    let incidents = job.logs().flat_map(|log| log.incidents);
    let named = incidents.filter_map(|incident| incident.who.host.as_deref()).map(short_host);
    job.processes.iter().filter_map(|process| process.host).chain(named).collect()
}

impl ViewArgs {
    /// Reads `--baseline`, and returns its files.
    pub fn read_baseline(&mut self, report: &Report) -> Result<Vec<Source>> {
        if self.baseline.is_empty() {
            let is_wanted = self.output.table.iter().any(|name| name == tables::CHANGES.name);
            return if is_wanted {
                Err(Error::usage("the changes table needs --baseline PATH"))
            } else {
                Ok(Vec::new())
            };
        }
        let (sources, input, mut collector) =
            (Source::all(&self.baseline, "")?, Input::new(&LOGS), Collector::new(report));
        Loader { input: &input, report }.load(&sources, 1, &mut collector);
        input.finish(report);
        let summary = collector.finish();
        if !summary.has_evidence() {
            return Err(Error::unusable(
                Source::name_all(&sources),
                "the baseline has no records, tests or dumps",
            ));
        }
        self.good_run = Some(Arc::new(summary));
        Ok(sources)
    }

    pub fn default_tables(&self) -> Vec<&'static Table> {
        let mut tables = tables::DEFAULT.to_vec();
        tables.splice(1..1, self.good_run.as_ref().map(|_| &tables::CHANGES));
        tables
    }

    pub fn show(&self, summary: &Summary, mut output: Output, report: &Report) -> Result<()> {
        if self.digest {
            self.check_only(summary, report);
            return digest::write(summary, &output.settings.destination);
        }
        let logs = summary.whole_logs();
        let job = Job::new(summary, &logs, self.hosts.as_ref());
        if let Some(hosts) = self.hosts.as_ref().filter(|_| summary.has_records()) {
            check_hosts(hosts, &job, report)?;
        }
        let runs = runs::divide(summary, &logs);
        let Comparison { changes, findings } = self.compare(&job);
        let wants_timeline = output.is_on_screen() || output.shows(&tables::TIMELINE);
        let inquests = self.inquests(&job, &runs, findings, wants_timeline);
        let is_shown =
            !self.dot && (output.shows(&tables::FINDINGS) || output.shows(&tables::VERDICT));
        self.check(&inquests, is_shown, report);
        if self.dot {
            let drawing = dot::draw(&job, &inquests);
            if !drawing.has_edges {
                report
                    .note("no ring, tree or link to draw; NCCL_DEBUG_SUBSYS=INIT,GRAPH logs them");
            }
            return output.document(drawing.dot.as_bytes());
        }
        let is_short =
            self.output.table.is_empty() && tables::choose_for_screen(&job, &inquests, &mut output);
        tables::write(&job, &inquests, &changes, &mut output, report)?;
        output.finish()?;
        if is_short {
            report.note("-t all shows the versions, settings, transports and calls too");
        }
        Ok(())
    }

    /// The verdict so far, in words.
    pub fn tell(&self, summary: &Summary, report: &Report) {
        self.with_inquests(summary, |inquests| {
            let failed = inquests.iter().rev().find_map(|one| Some((one, one.cause()?)));
            if let Some((inquest, cause)) = failed {
                let (outcome, code) = (inquest.verdict.outcome.name(), cause.code().name());
                report.note(format_args!(
                    "verdict so far: {outcome}, {code}: {} {}",
                    cause.message, cause.diagnosis.advice
                ));
            }
        });
    }

    fn compare<'a>(&self, job: &Job<'a>) -> Comparison<'a> {
        self.good_run
            .as_ref()
            .map(|good| Comparison::of(&Job::new(good, &good.whole_logs(), None), job))
            .unwrap_or_default()
    }

    /// Answers `--check` where no table is shown.
    pub fn check_only(&self, summary: &Summary, report: &Report) {
        if self.check.is_some() {
            self.with_inquests(summary, |inquests| self.check(inquests, false, report));
        }
    }

    fn with_inquests(&self, summary: &Summary, take: impl FnOnce(&[Inquest<'_>])) {
        let logs = summary.whole_logs();
        let (job, runs) =
            (Job::new(summary, &logs, self.hosts.as_ref()), runs::divide(summary, &logs));
        take(&self.inquests(&job, &runs, self.compare(&job).findings, false));
    }

    /// `whole` is the job of all the logs. What is found of several runs stands with the last.
    fn inquests<'a>(
        &'a self,
        whole: &Job<'a>,
        runs: &'a [Run<'a>],
        regressions: Vec<Finding<'a>>,
        wants_timeline: bool,
    ) -> Vec<Inquest<'a>> {
        let brief = Brief { is_stopped: self.stopped, wants_timeline };
        let hold = |run: &'a Run<'a>| {
            let logs = run.logs.iter().map(AsRef::as_ref);
            let own = (runs.len() > 1).then(|| Job::new(whole.summary, logs, self.hosts.as_ref()));
            Inquest::hold(own.as_ref().unwrap_or(whole), (run.job, run.attempt), brief)
        };
        let mut inquests = Vec::from_iter(runs.iter().map(hold));
        if let Some(last) = inquests.last_mut() {
            last.findings.extend(regressions.into_iter().chain(slow_hosts(whole)));
        }
        inquests
    }

    fn check(&self, inquests: &[Inquest<'_>], are_shown: bool, report: &Report) {
        let findings = inquests.iter().rev().flat_map(|inquest| &inquest.findings);
        let Some((worst, bar)) = findings
            .min_by_key(|finding| (finding.severity, !finding.is_across_runs()))
            .zip(self.check)
        else {
            return;
        };
        if worst.severity <= bar {
            report.fail_check();
            if !are_shown {
                report.note(format_args!("{}: {}", worst.code().name(), worst.message));
            }
        }
    }
}
