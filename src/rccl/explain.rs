//! `--explain CODE`: a code's page, made from its rules.

use super::rules::{self, Code, Outcome};
use crate::error::Result;
use crate::table::{Destination, Screen, Tone};

pub(super) fn write(code: Code, to: &Destination) -> Result<()> {
    let mut screen = Screen::new(to.width(), false);
    screen.paragraph((Tone::Strong, &format!("{}: ", code.name())), 2, (Tone::Plain, code.page()));
    if code.outcome() != Outcome::NoFailure && code != Code::FirstError {
        let (outcome, action) = (code.outcome().name(), code.action().name());
        let verdict = format!(
            "As a root cause, its usual outcome is `{outcome}` and its usual action `{action}`."
        );
        screen.paragraph((Tone::Plain, "  "), 2, (Tone::Plain, &verdict));
    }
    for rule in rules::giving(code) {
        screen.gap();
        screen.paragraph((Tone::Plain, "  "), 2, (Tone::Plain, &format!("{}.", rule.meaning)));
        for sample in rule.samples {
            screen.paragraph((Tone::Plain, "    As in: "), 6, (Tone::Plain, sample));
        }
        screen.paragraph((Tone::Plain, "    Next: "), 6, (Tone::Plain, rule.diagnosis.advice));
    }
    for diagnosis in rules::COMPARISONS.iter().filter(|diagnosis| diagnosis.code == code) {
        screen.gap();
        screen.paragraph((Tone::Plain, "  Next: "), 4, (Tone::Plain, diagnosis.advice));
    }
    let mut sink = to.open()?;
    sink.write(screen.take().as_bytes())?;
    sink.commit()
}
