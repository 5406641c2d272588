//! Reads the inputs into reports, and says what is missing from them.

use super::checks::CheckArgs;
use super::order::Order;
use super::parse::{Figure, Parser};
use super::reports::Reports;
use crate::cli::Report;
use crate::error::Error;
use crate::input::{Input, Reading, Source, Subject};
use crate::text::human::counted;

pub(super) static REPORTS: Subject = Subject {
    noun: "Poplar summary report",
    marks: &["OnTileExecute", "Number of IPUs:", "Total cycles:", "Including Gaps:"],
    ..Subject::TEXT
};

/// An input that cannot be read is reported, and the rest are still read.
pub(super) fn read(
    input: &Input,
    sources: &[Source],
    orders: &[Order],
    report: &Report,
) -> Reports {
    let mut reports = Reports::new(orders);
    input.for_each(sources, report, |mut entry| {
        let (mut parser, before) = (Parser::new(!orders.is_empty()), reports.reports.len());
        reports.start_input(entry.label.clone());
        let result = entry.read_lines(|block| {
            parser.feed(block, &mut |event, line| reports.take(event, line));
            Ok(())
        });
        reports.finish();
        if parser.is_interleaved {
            report.note(format_args!("{entry}: several jobs are interleaved, so cycles may be missing and reports mixed; take one job's lines, as with grep '^1:'"));
        }
        result?;
        if reports.reports.len() == before {
            let problem = "no Poplar summary report found; print one with the report option showExecutionSteps=true";
            return Ok(Reading::Nothing(Some(Error::unusable(entry, problem))));
        }
        if let Some(line) = parser.cut_step {
            report.note(format_args!(
                "{entry}:{line}: the last step has no newline, so its name may be cut short"
            ));
        }
        Ok(Reading::Used)
    });
    reports
}

/// A check must not pass because the input lacks what it is about.
pub(super) fn refuse_empty_passes(
    checks: &CheckArgs,
    reports: &Reports,
    needs_sets: bool,
    report: &Report,
) {
    for own in reports.reports.chunk_by(|a, b| a.place.input == b.place.input) {
        let source = &Source::new(reports.files[own[0].place.input].as_ref());
        if let Some(bare) = own.iter().find(|one| needs_sets && one.steps == 0) {
            let declared = bare
                .figure(Figure::ComputeSets)
                .map(|sets| format!("declares {} but ", counted(sets, "compute set")));
            let problem = format!(
                "this report {}lists no steps; make it with the report option showExecutionSteps=true (-t summary and the budgets do without)",
                declared.unwrap_or_default()
            );
            report.error(&Error::unusable(format_args!("{source}:{}", bare.place.line), problem));
        }
        for one in own.iter().filter(|_| checks.are_on_vertices()) {
            let place = format!("{source}:{}", one.place.line);
            if one.vertex_types().next().is_none() {
                let problem = "this report lists no vertex types for the whole program, so --expect-vertices cannot be checked; print the whole summary report";
                report.error(&Error::unusable(place, problem));
            } else if one.lacks_vertex_types() {
                report.note(format_args!("{place}: the vertex types take fewer bytes than announced, so some may be missing"));
            }
        }
        for (figure, name, flag, _) in checks.budgets() {
            let unreadable = own
                .iter()
                .find_map(|one| one.line_of(figure).filter(|_| one.figure(figure).is_none()));
            if let Some(line) = unreadable {
                let problem = format!(
                    "{name} is cut short or is no whole number, so {flag} cannot be checked"
                );
                report.error(&Error::unusable(format_args!("{source}:{line}"), problem));
            } else if own.iter().all(|one| one.figure(figure).is_none()) {
                let problem = format!(
                    "no report gives {name}, so {flag} cannot be checked; print the whole summary report"
                );
                report.error(&Error::unusable(source, problem));
            } else {
                for lacking in own.iter().filter(|one| one.figure(figure).is_none()) {
                    let place = format!("{source}:{}", lacking.place.line);
                    let problem =
                        format!("this report lacks {name}, so {flag} cannot be checked on it");
                    if lacking.has_section_of(figure) {
                        report.error(&Error::unusable(place, problem))
                    } else {
                        report.note(format_args!("{place}: {problem}"))
                    }
                }
            }
        }
    }
}
