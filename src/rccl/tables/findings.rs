//! `findings`: rows for programs, and paragraphs for people.

use super::declarations::{FINDINGS, VERDICT};
use super::verdict::which;
use crate::error::Result;
use crate::rccl::findings::{Finding, Inquest, Role};
use crate::rccl::job::Place;
use crate::table::{Output, Screen, Severity, Tone, row};

/// The latest attempt first, so that the first row is the cause of what happened last.
fn rows<'i, 'a>(inquests: &'i [Inquest<'a>]) -> Vec<(&'i Inquest<'a>, &'i Finding<'a>)> {
    let mut inquests = Vec::from_iter(inquests.iter().rev());
    inquests.sort_by_key(|inquest| inquest.cause().is_none());
    let mut rows = Vec::from_iter(
        inquests
            .into_iter()
            .flat_map(|inquest| inquest.findings.iter().map(move |finding| (inquest, finding))),
    );
    // What is true of several runs would be lost behind what went wrong in each.
    let causes = usize::from(rows.first().is_some_and(|(_, first)| first.role == Role::Cause));
    rows[causes..].sort_by_key(|(_, finding)| {
        !finding.is_across_runs() || finding.severity == Severity::Note
    });
    rows
}

pub(super) fn findings(inquests: &[Inquest<'_>], output: &mut Output) -> Result<()> {
    if output.is_for_people() {
        let limit = output.settings.row_limit.unwrap_or(usize::MAX);
        let follows_verdict = output.is_on_screen() && output.shows(&VERDICT);
        return output.draw(&FINDINGS, |screen| draw(inquests, limit, follows_verdict, screen));
    }
    output.begin(&FINDINGS)?;
    for (inquest, Finding { severity, diagnosis, suspects, place, message, role, .. }) in
        rows(inquests)
    {
        output.row(row![
            severity.name(),
            diagnosis.code.name(),
            suspects.hosts(),
            suspects.ranks(),
            place.map(|place| place.file),
            place.and_then(Place::line_number),
            message.as_str(),
            diagnosis.advice,
            inquest.job,
            inquest.attempt,
            role.name(),
        ])?;
    }
    output.end()
}

/// What the verdict above has said is not said again.
fn draw(inquests: &[Inquest<'_>], limit: usize, follows_verdict: bool, screen: &mut Screen) {
    let mut rows = rows(inquests);
    let all = rows.len();
    rows.retain(|(inquest, finding)| {
        // The timeline shows how a failure spread.
        let is_told = finding.role == Role::Cause
            || finding.role == Role::Consequence && finding.severity == Severity::Error;
        !follows_verdict || inquest.cause().is_none() || !is_told
    });
    let title = (Tone::Strong, "findings: ");
    match rows.iter().map(|(_, finding)| finding.severity).min() {
        None if all > 0 => screen
            .line(&[title, (Tone::Plain, "nothing besides the verdict and what followed from it")]),
        _ if rows.len() < all => screen.line(&[title, (Tone::Faint, "besides the verdict")]),
        None => screen.line(&[title, (Tone::Good, FINDINGS.when_empty)]),
        Some(Severity::Note) => screen.line(&[title, (Tone::Good, "no error or warning found")]),
        Some(_) => screen.paragraph(title, 2, (Tone::Faint, FINDINGS.help)),
    }
    for (inquest, finding @ Finding { severity, diagnosis, suspects, place, message, role, .. }) in
        rows.iter().take(limit)
    {
        let named = [
            ("hosts ", suspects.hosts()),
            ("ranks ", suspects.ranks()),
            ("", if finding.is_across_runs() { String::new() } else { which(inquest, inquests) }),
        ];
        let named = named
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(name, list)| format!("{name}{list}"));
        let role = (*role == Role::Consequence).then(|| "(a consequence)".to_owned());
        let details = Vec::from_iter(
            role.into_iter().chain(named).chain(place.map(|place| format!("at {place}"))),
        );
        severity.draw(diagnosis.code.name(), &details.join("  "), message, screen);
        screen.paragraph((Tone::Faint, "    Next: "), 4, (Tone::Faint, diagnosis.advice));
    }
    screen.more(rows.len().saturating_sub(limit), "finding", FINDINGS.name);
}
