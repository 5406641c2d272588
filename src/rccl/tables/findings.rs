//! `findings`: rows for programs, and paragraphs for people.

use super::FINDINGS;
use crate::error::Result;
use crate::rccl::findings::{Finding, Severity};
use crate::table::human::counted;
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
    output.end().map(drop)
}

fn draw(findings: &[Finding<'_>], limit: usize, screen: &mut Screen) {
    let title = (Tone::Strong, "findings: ");
    match findings.first().map(|finding| finding.severity) {
        None => screen.line(&[title, (Tone::Good, FINDINGS.when_empty)]),
        Some(Severity::Note) => screen.line(&[title, (Tone::Good, "no error or warning found")]),
        Some(_) => screen.paragraph(title, 2, (Tone::Faint, FINDINGS.help)),
    }
    for Finding { severity, diagnosis, suspects, place, message } in findings.iter().take(limit) {
        let tone = match severity {
            Severity::Error => Tone::Bad,
            Severity::Warning => Tone::Warning,
            Severity::Note => Tone::Accent,
        };
        let named = [("hosts", suspects.hosts()), ("ranks", suspects.ranks())].into_iter();
        let named =
            named.filter(|(_, list)| !list.is_empty()).map(|(name, list)| format!("{name} {list}"));
        let details: Vec<String> = named.chain(place.map(|place| format!("at {place}"))).collect();
        let label = format!("  {} {}  ", severity.name(), diagnosis.code);
        screen.paragraph((tone, &label), 4, (Tone::Strong, &details.join("  ")));
        screen.paragraph((Tone::Plain, "    "), 4, (Tone::Plain, message));
        screen.paragraph((Tone::Faint, "    Next: "), 4, (Tone::Faint, diagnosis.advice));
    }
    if findings.len() > limit {
        let more = format!(
            "  … {}; -t findings shows them all",
            counted(findings.len() - limit, "more finding")
        );
        screen.line(&[(Tone::Faint, &more)]);
    }
}
