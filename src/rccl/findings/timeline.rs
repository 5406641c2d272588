//! What went wrong, in order, with one entry for what many ranks said.

use super::evidence::Evidence;
use super::finding::{Basis, Finding, Role, Suspects};
use super::signs::{Sign, Source, Standing};
use crate::rccl::job::Place;
use crate::rccl::rules::{Code, Weight};
use crate::rccl::summary::Map;
use crate::text::Time;

pub(crate) struct Moment<'a> {
    pub time: Option<Time>,
    pub writers: Suspects<'a>,
    pub role: Role,
    pub code: Option<Code>,
    pub records: u64,
    pub place: Place<'a>,
    pub message: &'a str,
}

pub(super) fn moments<'a>(
    evidence: &Evidence<'_, 'a>,
    cause: Option<&Finding<'a>>,
) -> Vec<Moment<'a>> {
    let root = cause.and_then(|cause| {
        if let Basis::Sign(index) = cause.basis { Some(&evidence.signs[index]) } else { None }
    });
    let mut moments: Map<_, Moment<'a>> = Map::default();
    for sign in &evidence.signs {
        let is_root = |root: &Sign<'_>| {
            sign.standing == root.standing && sign.rule == root.rule && gist(sign) == gist(root)
        };
        let role = match sign.standing {
            Standing::Survived => Role::Advisory,
            _ if cause.is_none() => Role::Advisory,
            _ if root.is_some_and(is_root) => Role::Cause,
            _ => Role::Consequence,
        };
        let is_victim = sign.rule.weight <= Weight::Vague
            && sign.rule.weight != Weight::Waiting
            && role != Role::Cause;
        let code = (!sign.rule.meaning.is_empty() && !is_victim).then(|| sign.rule.code());
        let message = if sign.text.is_empty() { "a collective timed out" } else { sign.text };
        let (time, writers, place) = (sign.time, Suspects::default(), sign.place);
        let moment = moments.entry((role, sign.rule.pattern, gist(sign))).or_insert(Moment {
            time,
            writers,
            role,
            code,
            records: 0,
            place,
            message,
        });
        moment.records += sign.records;
        moment.writers.hosts.extend(sign.who.host);
        moment.writers.ranks.extend(sign.who.rank);
    }
    moments.into_values().collect()
}

/// The same for messages that differ only in who printed them: the words with no digit in them.
fn gist(sign: &Sign<'_>) -> (Option<i32>, String) {
    const LEADING_WORDS: usize = 12;
    match sign.source {
        Source::Incident(incident) if sign.is_exit() => (incident.number, String::new()),
        _ if sign.rule.weight == Weight::Waiting => (None, String::new()),
        _ => (
            None,
            sign.text
                .split_whitespace()
                .filter(|word| !word.contains(|letter: char| letter.is_ascii_digit()))
                .take(LEADING_WORDS)
                .collect(),
        ),
    }
}
