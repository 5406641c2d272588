//! `verdict` and `timeline`.

use super::declarations::{TIMELINE, VERDICT};
use crate::error::Result;
use crate::rccl::findings::{Inquest, Moment, Verdict};
use crate::rccl::rules::{Action, Code, Outcome};
use crate::table::{Output, Screen, Tone, row};

const NO_FAILURE: &str = "No failure is in the log. That does not show that the job finished.";

pub(super) fn verdict(inquests: &[Inquest<'_>], output: &mut Output) -> Result<()> {
    if output.is_for_people() {
        let limit = output.settings.row_limit.unwrap_or(usize::MAX);
        return output.draw(&VERDICT, |screen| draw(inquests, limit, screen));
    }
    output.begin(&VERDICT)?;
    for inquest in inquests {
        let (cause, Verdict { outcome, action, exclude, evidence }) =
            (inquest.cause(), &inquest.verdict);
        let place = cause.and_then(|cause| cause.place);
        output.row(row![
            inquest.job,
            inquest.attempt,
            outcome.name(),
            cause.map(|cause| cause.code().name()),
            cause.map(|cause| cause.suspects.hosts()),
            cause.map(|cause| cause.suspects.ranks()),
            action.name(),
            exclude.hosts(),
            place.map(|place| place.file),
            place.map(|place| place.line),
            *evidence,
            cause.map_or(NO_FAILURE, |cause| &cause.message),
        ])?;
    }
    output.end()
}

/// `job 2, attempt 3`, as far as there are several.
pub(super) fn which(inquest: &Inquest<'_>, all: &[Inquest<'_>]) -> String {
    let job = all.last().is_some_and(|last| last.job > 1).then(|| format!("job {}", inquest.job));
    let has_attempts = all.iter().any(|other| other.job == inquest.job && other.attempt > 1);
    Vec::from_iter(
        job.into_iter().chain(has_attempts.then(|| format!("attempt {}", inquest.attempt))),
    )
    .join(", ")
}

fn draw(inquests: &[Inquest<'_>], limit: usize, screen: &mut Screen) {
    let earlier = inquests.len().saturating_sub(limit);
    screen.more(earlier, "earlier verdict", VERDICT.name);
    for inquest in &inquests[earlier..] {
        let title = match which(inquest, inquests) {
            which if which.is_empty() => "verdict: ".to_owned(),
            which => format!("verdict on {which}: "),
        };
        let (Some(cause), verdict) = (inquest.cause(), &inquest.verdict) else {
            screen.paragraph((Tone::Strong, &title), 2, (Tone::Good, "no failure in the log"));
            continue;
        };
        let tone = if verdict.outcome == Outcome::Stopped { Tone::Warning } else { Tone::Bad };
        let named = [("hosts", cause.suspects.hosts()), ("ranks", cause.suspects.ranks())];
        let named = named
            .iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(name, list)| format!("  {name} {list}"));
        let headline = format!(
            "{}, {}{}",
            verdict.outcome.name(),
            cause.code().name(),
            String::from_iter(named)
        );
        screen.paragraph((Tone::Strong, &title), 2, (tone, &headline));
        screen.paragraph((Tone::Plain, "  "), 2, (Tone::Plain, &cause.message));
        if let Some(place) = cause.place {
            screen.paragraph((Tone::Faint, "  At: "), 4, (Tone::Plain, &place.to_string()));
        }
        let action = match verdict.action {
            Action::Exclude => format!("Run it again with --exclude={}. ", verdict.exclude.hosts()),
            Action::Fix if cause.code() != Code::TimeLimit => "It would fail again. ".to_owned(),
            _ => String::new(),
        };
        screen.paragraph(
            (Tone::Faint, "  Next: "),
            4,
            (Tone::Plain, &(action + cause.diagnosis.advice)),
        );
    }
}

pub(super) fn timeline(inquests: &[Inquest<'_>], output: &mut Output) -> Result<()> {
    output.begin(&TIMELINE)?;
    for inquest in inquests {
        for Moment { time, speakers, role, code, records, place, message } in &inquest.timeline {
            output.row(row![
                inquest.job,
                inquest.attempt,
                time.map(|time| time.to_string()),
                speakers.hosts(),
                speakers.ranks(),
                role.name(),
                code.map(Code::name),
                *records,
                place.file,
                place.line,
                *message,
            ])?;
        }
    }
    output.end()
}
