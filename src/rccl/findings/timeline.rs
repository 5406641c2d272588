//! What went wrong, in order, with one entry for what many ranks said.

use hashbrown::HashMap;

use super::evidence::Evidence;
use super::finding::{Basis, Finding, Role, Suspects};
use super::signs::{Sign, Source, Standing};
use crate::rccl::job::Place;
use crate::rccl::rules::{Code, Weight};
use crate::rccl::summary::{Map, Set};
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
    let (mut moments, mut gists) = (Map::<_, Moment<'a>>::default(), Gists::default());
    let root = root.map(|root| (root, gists.of(root)));
    for sign in &evidence.signs {
        let gist = gists.of(sign);
        let is_root = |(root, its_gist): (&Sign<'_>, _)| {
            sign.standing == root.standing && sign.rule == root.rule && gist == its_gist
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
        let moment = moments.entry((role, sign.rule.pattern, gist)).or_insert(Moment {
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

/// Numbers the messages, alike where they differ only in who printed them.
#[derive(Default)]
struct Gists<'a> {
    /// Of each, the first words with no digit in them.
    words: Set<String>,
    by_text: HashMap<&'a str, usize>,
}

impl<'a> Gists<'a> {
    /// An exit goes by its code.
    fn of(&mut self, sign: &Sign<'a>) -> (Option<i32>, usize) {
        const LEADING_WORDS: usize = 12;
        let (code, text) = match sign.source {
            Source::Incident(incident) if sign.is_exit() => (incident.number, ""),
            _ if sign.rule.weight == Weight::Waiting => (None, ""),
            _ => (None, sign.text),
        };
        let is_word = |word: &&str| !word.bytes().any(|byte| byte.is_ascii_digit());
        let words = || text.split_whitespace().filter(is_word).take(LEADING_WORDS).collect();
        (code, *self.by_text.entry(text).or_insert_with(|| self.words.insert_full(words()).0))
    }
}
