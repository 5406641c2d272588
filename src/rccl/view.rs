//! The options that say what to show of a job, and showing it.

use hashbrown::HashSet;

use super::findings::{self, Finding};
use super::job::Job;
use super::summary::Summary;
use super::{digest, dot, tables};
use crate::cli::{OutputArgs, Report};
use crate::error::{Error, Result};
use crate::table::Output;
use crate::table::Severity;
use crate::text::lists::{expand_hosts, fold_hosts};

#[derive(Clone, Debug, clap::Args)]
pub(super) struct ViewArgs {
    /// Exit 1 if there is a finding of this severity or worse
    #[arg(long, value_name = "SEVERITY", num_args = 0..=1, require_equals = true, default_missing_value = "warning")]
    check: Option<Severity>,

    /// Keep only these hosts: a Slurm host list such as 'node[01-04],login'
    #[arg(long, value_name = "LIST", value_parser = parse_hosts)]
    pub hosts: Option<HashSet<String>>,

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

impl ViewArgs {
    pub fn show(&self, summary: &Summary, mut output: Output, report: &Report) -> Result<()> {
        if self.digest {
            self.check_only(summary, report);
            return digest::write(summary, &output.settings.destination);
        }
        let job = Job::new(summary, self.hosts.as_ref());
        if self.hosts.is_some() && job.processes.is_empty() {
            let whole = Job::new(summary, None);
            let hosts = fold_hosts(whole.processes.iter().filter_map(|process| process.host));
            let hosts = if hosts.is_empty() { "no host names" } else { &hosts };
            return Err(Error::usage(format_args!(
                "--hosts matches no record; the input has {hosts}"
            )));
        }
        let present: HashSet<_> = job.processes.iter().filter_map(|process| process.host).collect();
        let is_absent = |host: &&String| !present.contains(host.as_str()) && !host.contains('.');
        let absent = fold_hosts(self.hosts.iter().flatten().filter(is_absent).map(String::as_str));
        if !absent.is_empty() {
            report.note(format_args!("--hosts: no record is from {absent}"));
        }
        let findings = findings::find(&job);
        let is_shown = !self.dot && output.shows(&tables::FINDINGS);
        self.check(&findings, is_shown, report);
        if self.dot {
            let picture = dot::draw(&job);
            if !picture.contains("->") {
                report
                    .note("no ring, tree or link to draw; NCCL_DEBUG_SUBSYS=INIT,GRAPH logs them");
            }
            return output.document(picture.as_bytes());
        }
        if self.output.table.is_empty() {
            tables::add_histogram(&job, &mut output);
        }
        tables::write(&job, &findings, &mut output, report)?;
        output.finish()
    }

    /// Answers `--check` where no table is shown.
    pub fn check_only(&self, summary: &Summary, report: &Report) {
        if self.check.is_some() {
            self.check(&findings::find(&Job::new(summary, self.hosts.as_ref())), false, report);
        }
    }

    fn check(&self, findings: &[Finding<'_>], are_shown: bool, report: &Report) {
        let Some((worst, bar)) = findings.first().zip(self.check) else { return };
        if worst.severity <= bar {
            report.fail_check();
            if !are_shown {
                report.note(format_args!("{}: {}", worst.diagnosis.code, worst.message));
            }
        }
    }
}
