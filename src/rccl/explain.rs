//! Each code's page, made from its rules: for `--explain`, the man page and `docs/diagnoses.md`.

use super::rules::{self, Code, Outcome};
use crate::error::Result;
use crate::table::{Destination, Screen, Tone};

/// What a code means as a verdict, if it can be one.
fn as_a_cause(code: Code) -> Option<String> {
    let (outcome, action) = (code.outcome().name(), code.action().name());
    (code.outcome() != Outcome::NoFailure && code != Code::FirstError).then(|| {
        format!(
            "As a root cause, its usual outcome is `{outcome}` and its usual action `{action}`."
        )
    })
}

/// The advice of the findings that compare ranks and hosts.
fn further_advice(code: Code) -> impl Iterator<Item = &'static str> {
    rules::COMPARISONS
        .iter()
        .filter(move |diagnosis| diagnosis.code == code)
        .map(|diagnosis| diagnosis.advice)
}

pub(super) fn write(code: Code, to: &Destination) -> Result<()> {
    let mut screen = Screen::new(to.width(), false);
    screen.paragraph((Tone::Strong, &format!("{}: ", code.name())), 2, (Tone::Plain, code.page()));
    if let Some(verdict) = as_a_cause(code) {
        screen.paragraph((Tone::Plain, "  "), 2, (Tone::Plain, &verdict));
    }
    for rule in rules::giving(code) {
        screen.gap();
        screen.paragraph((Tone::Plain, "  "), 2, (Tone::Plain, &format!("{}.", rule.meaning)));
        for sample in rule.samples {
            screen.paragraph((Tone::Plain, "    As in: "), 6, (Tone::Plain, sample));
        }
        if !rule.near_miss.is_empty() {
            screen.paragraph((Tone::Plain, "    Not in: "), 6, (Tone::Plain, rule.near_miss));
        }
        screen.paragraph((Tone::Plain, "    Next: "), 6, (Tone::Plain, rule.diagnosis.advice));
    }
    for advice in further_advice(code) {
        screen.gap();
        screen.paragraph((Tone::Plain, "  Next: "), 4, (Tone::Plain, advice));
    }
    let mut sink = to.open()?;
    sink.write(screen.take().as_bytes())?;
    sink.commit()
}

#[cfg(test)]
pub(crate) fn code_pages() -> impl Iterator<Item = (&'static str, &'static str)> {
    Code::ALL.iter().map(|code| (code.name(), code.page()))
}

#[cfg(test)]
pub(crate) fn codes_in_markdown() -> String {
    let mut text = String::new();
    for &code in Code::ALL {
        let verdict = as_a_cause(code).map_or(String::new(), |verdict| format!(" {verdict}"));
        text += &format!("\n### {}\n\n{}{verdict}\n\n", code.name(), code.page());
        let mut told = hashbrown::HashSet::new();
        for rule in rules::giving(code) {
            let bullet = format!("- {}. {}\n", rule.meaning, rule.diagnosis.advice);
            if !told.insert(bullet.clone()) {
                continue;
            }
            text += &bullet;
            if let Some(sample) = rule.samples.first() {
                text += &format!("\n      {sample}\n\n");
            }
        }
        further_advice(code).for_each(|advice| text += &format!("- {advice}\n"));
        text.truncate(text.trim_end().len() + 1);
    }
    text
}
