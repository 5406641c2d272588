//! The `ipusets` command.

mod checks;
mod glob;
mod lists;
mod nearest;
mod parse;
mod reports;
mod tables;

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::cli::{Ending, OutputArgs, Report, Tool};
use crate::error::{Error, Result};
use crate::input::{Cursor, Input, Source};
use crate::table::Table;
use crate::table::human::counted;
use checks::{CheckArgs, Mismatch, Named, Pattern};
use parse::{Figure, Parser};
use reports::Reports;
use tables::{MISMATCHES, Rows, SETS};

/// List and check the compute sets in Poplar summary reports
#[derive(Debug, clap::Parser)]
#[command(name = "ipusets", version, after_help = "Example: ipusets --allow model.allow test.log")]
pub(crate) struct Ipusets {
    /// Reports, or logs that hold them; none, or -, is standard input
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
        if inputs.iter().filter(|&input| *input == Source::Stdin).count() > 1 {
            return Err(Error::usage(
                "standard input can be read only once; name the report or the list",
            ));
        }
        let is_check = self.checks.are_on_sets() || self.checks.budgets().next().is_some();
        let mut output = self.output.open(
            Self::TABLES,
            &[if is_check { &MISMATCHES } else { &SETS }],
            &inputs,
        )?;
        // A failure is shown whole.
        output.settings.row_limit =
            output.settings.row_limit.filter(|_| !is_check).map(|rows| 2 * rows);
        let checks = self.checks.load()?;
        let reports = read(&sources, report);
        if reports.reports.is_empty() {
            return Ok(Ending::Done);
        }

        let is_document = self.count.is_some() || self.write_allow;
        let shows = |table: &Table| {
            !is_document && output.settings.tables.iter().any(|shown| shown.name == table.name)
        };
        let needs_sets = is_document || self.checks.are_on_sets() || shows(&SETS);
        self.refuse_empty_passes(&reports, &sources, needs_sets, report);
        let files: Vec<String> = sources.iter().map(Source::label).collect();
        let (sets, ignored) = checks.divide(&reports);
        let mut mismatches = if reports.sets.is_empty() {
            Vec::new()
        } else {
            checks.on_sets(&sets, &ignored, &files)
        };
        mismatches.extend(checks.on_budgets(&reports, &files));
        if !mismatches.is_empty() {
            report.fail_check();
            report.note(tally(&mismatches, shows(&MISMATCHES)));
        }
        let is_only_about_sets = is_document || (needs_sets && output.settings.tables.len() == 1);
        match &self.count {
            _ if is_only_about_sets && reports.sets.is_empty() && mismatches.is_empty() => Ok(()),
            Some(pattern) => output.document(format!("{}\n", pattern.count(&sets)).as_bytes()),
            None if self.write_allow => output.document(&allow_list(&sets, self.mask_numbers)),
            None => Rows { reports: &reports, files: &files, sets: &sets, mismatches: &mismatches }
                .write(output),
        }
        .map(|()| Ending::Done)
    }
}

impl Ipusets {
    /// A check must not pass because the input lacks what it is about.
    fn refuse_empty_passes(
        &self,
        reports: &Reports,
        sources: &[Source],
        needs_sets: bool,
        report: &Report,
    ) {
        for own in reports.reports.chunk_by(|a, b| a.place.input == b.place.input) {
            let source = &sources[own[0].place.input];
            if let Some(bare) = own.iter().find(|one| needs_sets && one.steps == 0) {
                let declared = bare
                    .figure(Figure::ComputeSets)
                    .map(|sets| format!("declares {} but ", counted(sets, "compute set")));
                let problem = format!(
                    "this report {}lists no steps; make it with the report option showExecutionSteps=true (-t summary and the budgets do without)",
                    declared.unwrap_or_default()
                );
                report.trouble(&Error::unusable(
                    format_args!("{source}:{}", bare.place.line),
                    problem,
                ));
            }
            for (figure, name, flag, _) in self.checks.budgets() {
                let unreadable = own
                    .iter()
                    .find_map(|one| one.line_of(figure).filter(|_| one.figure(figure).is_none()));
                if let Some(line) = unreadable {
                    let problem = format!(
                        "{name} is cut short or is no whole number, so {flag} cannot be checked"
                    );
                    report.trouble(&Error::unusable(format_args!("{source}:{line}"), problem));
                } else if own.iter().all(|one| one.figure(figure).is_none()) {
                    let problem = format!(
                        "no report gives {name}, so {flag} cannot be checked; print the whole summary report"
                    );
                    report.trouble(&Error::unusable(source, problem));
                } else {
                    for lacking in own.iter().filter(|one| one.figure(figure).is_none()) {
                        let place = format!("{source}:{}", lacking.place.line);
                        let problem =
                            format!("this report lacks {name}, so {flag} cannot be checked on it");
                        match lacking.has_section_of(figure) {
                            true => report.trouble(&Error::unusable(place, problem)),
                            false => report.note(format_args!("{place}: {problem}")),
                        }
                    }
                }
            }
        }
    }
}

/// An input that cannot be read is reported, and the rest are still read.
fn read(sources: &[Source], report: &Report) -> Reports {
    let input = Input::default().with_progress(sources);
    let mut reports = Reports::default();
    for (index, source) in sources.iter().enumerate() {
        let (mut parser, before) = (Parser::new(), reports.reports.len());
        reports.start_input(index);
        let result = input.read_lines(source, |block| {
            parser.feed(block, &mut |event, line| reports.take(event, line));
            Ok(())
        });
        reports.finish();
        if let Err(error) = result {
            report.trouble(&error);
        } else if let Some(line) = parser.wrapped_step {
            let problem =
                "the report is wrapped in JSON records; unwrap it first, as with jq -j .log";
            report.trouble(&Error::unusable(format_args!("{source}:{line}"), problem));
        } else if reports.reports.len() == before {
            let problem = "no Poplar summary report found; print one with the report option showExecutionSteps=true";
            report.trouble(&Error::unusable(source, problem));
        } else if let Some(line) = parser.cut_step {
            report.note(format_args!(
                "{source}:{line}: the last step has no newline, so its name may be cut short"
            ));
        }
        if parser.is_interleaved {
            report.note(format_args!("{source}: several jobs are interleaved, so cycles may be missing and reports mixed; take one job's lines, as with grep '^1:'"));
        }
    }
    input.finish();
    reports
}

/// `check failed: 1 unexpected, 2 unused`.
fn tally(mismatches: &[Mismatch<'_>], are_shown: bool) -> String {
    let kinds = mismatches
        .chunk_by(|a, b| a.kind == b.kind)
        .map(|alike| format!("{} {}", alike.len(), alike[0].kind));
    let more = if are_shown { "" } else { "; -t mismatches lists them" };
    format!("check failed: {}{more}", kinds.collect::<Vec<_>>().join(", "))
}

fn allow_list(sets: &[Named<'_>], masks_numbers: bool) -> Vec<u8> {
    let entry = |&(name, _): &Named<'_>| {
        let mut at = Cursor::new(name);
        let is_numbered =
            !at.take_while(|byte| byte.is_ascii_digit()).is_empty() && at.rest.starts_with(b"/");
        match masks_numbers && is_numbered {
            true => [b"[0-9]*", &glob::escape(at.rest)[..], b"\n"].concat(),
            false => [&glob::escape(name)[..], b"\n"].concat(),
        }
    };
    sets.iter().map(entry).collect::<BTreeSet<_>>().into_iter().flatten().collect()
}
