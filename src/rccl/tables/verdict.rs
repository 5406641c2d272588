//! `verdict` and `timeline`.

use super::declarations::{TIMELINE, VERDICT};
use crate::error::Result;
use crate::rccl::findings::{Inquest, Moment, Role, Verdict};
use crate::rccl::job::Place;
use crate::rccl::rules::{Action, Code, Outcome};
use crate::table::{Output, Screen, Tone, row};
use crate::text::human::counted;
use crate::text::quote::excerpt;

/// What fits one screen, beside the other tables.
const MOST_VERDICTS: usize = 2;
const MOST_MOMENTS: usize = 6;
const LONGEST_LIST: usize = 60;

const NO_FAILURE: &str = "No failure is in the log. That does not show that the job finished.";
const NOT_READ_WHOLE: &str =
    "No failure is in the part that was read. The rest of the input could not be read.";

pub(super) fn verdict(inquests: &[Inquest<'_>], output: &mut Output) -> Result<()> {
    if output.is_for_people() {
        let limit = output.settings.row_limit.map_or(usize::MAX, |_| MOST_VERDICTS);
        return output.draw(&VERDICT, |screen| draw(inquests, limit, screen));
    }
    output.begin(&VERDICT)?;
    for inquest in inquests {
        let (cause, Verdict { outcome, action, exclude, evidence, location }) =
            (inquest.cause(), &inquest.verdict);
        let place = cause.and_then(|cause| cause.place);
        let without_cause = if inquest.is_cut_short { NOT_READ_WHOLE } else { NO_FAILURE };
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
            place.and_then(Place::line_number),
            *evidence,
            cause.map_or(without_cause, |cause| &cause.message),
            *location,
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
    let mut shown = Vec::from_iter(inquests);
    if inquests.len() > limit {
        shown.retain(|inquest| inquest.cause().is_some());
        let (tone, failed) = (if shown.is_empty() { Tone::Good } else { Tone::Plain }, shown.len());
        let text = format!(
            "{} of the {} in the input failed; -t verdict shows each",
            if failed == 0 { "none".to_owned() } else { failed.to_string() },
            counted(inquests.len(), "run")
        );
        screen.paragraph((Tone::Strong, "verdicts: "), 2, (tone, &text));
        shown.drain(..failed.saturating_sub(1));
        shown.extend(inquests.last().filter(|last| {
            let has_recovered = last.attempt > 1 && last.job == 1 && failed > 0;
            last.cause().is_none() && (has_recovered || last.is_cut_short)
        }));
    }
    for inquest in shown {
        let title = match which(inquest, inquests) {
            which if which.is_empty() => "verdict: ".to_owned(),
            which => format!("verdict on {which}: "),
        };
        let (Some(cause), verdict) = (inquest.cause(), &inquest.verdict) else {
            let text = if inquest.is_cut_short {
                (Tone::Warning, "no failure in the part that could be read")
            } else {
                (Tone::Good, "no failure in the log")
            };
            screen.paragraph((Tone::Strong, &title), 2, text);
            continue;
        };
        let tone = if verdict.outcome == Outcome::Stopped { Tone::Warning } else { Tone::Bad };
        let named = [("hosts", cause.suspects.hosts()), ("ranks", cause.suspects.ranks())];
        let named = named
            .iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(name, list)| format!("  {name} {}", excerpt(list.as_bytes(), LONGEST_LIST)));
        let headline = format!(
            "{}, {}{}",
            verdict.outcome.name(),
            cause.code().name(),
            String::from_iter(named)
        );
        screen.paragraph((Tone::Strong, &title), 2, (tone, &headline));
        screen.paragraph((Tone::Plain, "  "), 2, (Tone::Plain, &cause.message));
        if let Some(location) = verdict.location {
            screen.paragraph((Tone::Faint, "  In: "), 4, (Tone::Plain, location));
        }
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
    let latest = inquests.iter().rfind(|inquest| inquest.cause().is_some());
    if let Some(inquest) = latest.filter(|_| {
        output.is_on_screen() && output.shows(&VERDICT) && !output.settings.tables_named
    }) {
        return output.draw(&TIMELINE, |screen| draw_spread(&inquest.timeline, screen));
    }
    output.begin(&TIMELINE)?;
    for inquest in inquests {
        for Moment { time, writers, role, code, records, place, message } in &inquest.timeline {
            output.row(row![
                inquest.job,
                inquest.attempt,
                time.map(|time| time.to_string()),
                writers.hosts(),
                writers.ranks(),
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

/// One line for each step of the failure, cut to the screen.
fn draw_spread(timeline: &[Moment<'_>], screen: &mut Screen) {
    const USUAL_WIDTH: usize = 110;
    const LONGEST_NAME: usize = 24;
    screen.line(&[(Tone::Strong, "timeline: "), (Tone::Faint, "how it spread")]);
    let steps = Vec::from_iter(timeline.iter().filter(|moment| moment.role != Role::Advisory));
    let name = |moment: &&Moment<'_>| match (moment.writers.ranks(), moment.writers.hosts()) {
        (ranks, hosts) if ranks.is_empty() => excerpt(hosts.as_bytes(), LONGEST_NAME),
        (ranks, _) => excerpt(
            format!("rank{} {ranks}", if ranks.contains([',', '-']) { "s" } else { "" }).as_bytes(),
            LONGEST_NAME,
        ),
    };
    let names = Vec::from_iter(steps.iter().take(MOST_MOMENTS).map(name));
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    let has_times = steps.iter().take(MOST_MOMENTS).any(|moment| moment.time.is_some());
    for (moment, name) in steps.iter().zip(names) {
        let clock = |second: u32| {
            format!("{:02}:{:02}:{:02}", second / 3600, second / 60 % 60, second % 60)
        };
        let time = moment.time.map(|time| clock(time.second)).unwrap_or_default();
        let lead = format!("  {time:0$}{name:width$}  ", if has_times { 10 } else { 0 });
        let room = screen.width().unwrap_or(USUAL_WIDTH).saturating_sub(lead.chars().count() + 1);
        let tone = if moment.role == Role::Cause { Tone::Bad } else { Tone::Plain };
        screen.line(&[(Tone::Faint, &lead), (tone, &excerpt(moment.message.as_bytes(), room))]);
    }
    screen.more(timeline.len() - steps.len().min(MOST_MOMENTS), "event", TIMELINE.name);
}
