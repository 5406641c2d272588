//! `findings`: rows for programs, and paragraphs for people.

use super::FINDINGS;
use crate::error::Result;
use crate::rccl::findings::Finding;
use crate::table::Severity;
use crate::table::{Output, Screen, Tone, row};

pub(super) fn write(findings: &[Finding<'_>], output: &mut Output) -> Result<()> {
    if output.is_for_people() {
        let limit = output.settings.row_limit.unwrap_or(usize::MAX);
        return output.draw(&FINDINGS, |screen| draw(findings, limit, screen));
    }
    output.begin(&FINDINGS)?;
    for Finding { severity, diagnosis, suspects, place, message } in findings {
        output.row(row![
            severity.name(),
            diagnosis.code,
            suspects.hosts(),
            suspects.ranks(),
            place.map(|place| place.file),
            place.map(|place| place.line),
            message.as_str(),
            diagnosis.advice,
        ])?;
    }
    output.end()
}

fn draw(findings: &[Finding<'_>], limit: usize, screen: &mut Screen) {
    let title = (Tone::Strong, "findings: ");
    match findings.first().map(|finding| finding.severity) {
        None => screen.line(&[title, (Tone::Good, FINDINGS.when_empty)]),
        Some(Severity::Note) => screen.line(&[title, (Tone::Good, "no error or warning found")]),
        Some(_) => screen.paragraph(title, 2, (Tone::Faint, FINDINGS.help)),
    }
    for Finding { severity, diagnosis, suspects, place, message } in findings.iter().take(limit) {
        let named = [("hosts", suspects.hosts()), ("ranks", suspects.ranks())].into_iter();
        let named =
            named.filter(|(_, list)| !list.is_empty()).map(|(name, list)| format!("{name} {list}"));
        let details: Vec<String> = named.chain(place.map(|place| format!("at {place}"))).collect();
        severity.draw(diagnosis.code, &details.join("  "), message, screen);
        screen.paragraph((Tone::Faint, "    Next: "), 4, (Tone::Faint, diagnosis.advice));
    }
    screen.more(findings.len().saturating_sub(limit), "finding", FINDINGS.name);
}
