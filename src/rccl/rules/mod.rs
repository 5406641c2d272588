//! What we know about failures, as data: a catalogue of messages for each kind of writer.
//!
//! To add a diagnosis, add a rule with a sample. `findings` applies them.

mod codes;
mod comparisons;
pub(super) mod library;
pub(super) mod program;
mod rule;
pub(super) mod system;

use std::sync::{LazyLock, Mutex};

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::syntax;
use regex_automata::{Input, MatchKind, PatternSet};

use super::parse::{Incident, Kind};
pub(super) use codes::{Action, Code, Outcome};
pub(super) use comparisons::*;
pub(super) use rule::{Blame, Diagnosis, Rule, Weight};

struct Catalogue {
    rules: &'static [Rule],
    /// A `Regex` would also build a reverse automaton, which a set of matches has no use for.
    patterns: DFA,
    states: Mutex<Cache>,
}

static LIBRARY: LazyLock<Catalogue> = LazyLock::new(|| Catalogue::new(library::RULES));
static PROGRAM: LazyLock<Catalogue> = LazyLock::new(|| Catalogue::new(program::RULES));
static SYSTEM: LazyLock<Catalogue> = LazyLock::new(|| Catalogue::new(system::RULES));

impl Catalogue {
    fn new(rules: &'static [Rule]) -> Self {
        let patterns = Vec::from_iter(rules.iter().map(|rule| rule.pattern));
        let patterns = DFA::builder()
            .configure(DFA::config().match_kind(MatchKind::All))
            .syntax(syntax::Config::new().unicode(false).utf8(false))
            .thompson(thompson::Config::new().utf8(false).which_captures(WhichCaptures::None))
            .build_many(&patterns)
            .expect("the patterns are constant");
        Self { rules, states: Mutex::new(patterns.create_cache()), patterns }
    }

    fn find(&self, message: &str) -> Option<&'static Rule> {
        let mut matching = PatternSet::new(self.rules.len());
        let states = &mut self.states.lock().expect("no search panics");
        self.patterns
            .try_which_overlapping_matches(states, &Input::new(message), &mut matching)
            .expect("it has no limit at which to give up");
        matching.iter().next().map(|first| &self.rules[first.as_usize()])
    }
}

/// The rule for the text of a WARN record.
pub(super) fn of_warning(message: &str) -> &'static Rule {
    LIBRARY.find(message).unwrap_or(&library::UNKNOWN)
}

/// The rule for an exception, an abort or an error of a program.
pub(super) fn of_complaint(message: &str) -> &'static Rule {
    PROGRAM.find(message).unwrap_or(&program::ERROR)
}

/// The rule for an incident, and the text that decided.
pub(super) fn of_incident(incident: &Incident) -> (&'static Rule, &str) {
    let text = incident.text.as_str();
    match incident.kind {
        Kind::Exit | Kind::FirstExit | Kind::Crash => (system::of_ending(incident.number), text),
        Kind::Stall => (&system::STALLED, text),
        Kind::Signal => (&system::STOPPED, text),
        Kind::Scheduler | Kind::Kernel => (SYSTEM.find(text).unwrap_or(&system::STOPPED), text),
        Kind::Notice => (of_warning(text), text),
        kind if kind.is_complaint() => {
            let own = of_complaint(text);
            let Some(quoted) = quoted_by(incident) else { return (own, text) };
            // NCCL quotes its latest warning, which may be an old and harmless one.
            match LIBRARY.find(quoted) {
                Some(rule) if rule.weight == Weight::Harmless => (own, text),
                Some(rule) => (rule, quoted),
                None if own.code() == Code::NcclError => (own, quoted),
                None => (own, text),
            }
        }
        _ => (&system::TEARDOWN, text),
    }
}

/// NCCL's own words, after PyTorch's `Last error:` or in the message of XLA or nccl-tests.
fn quoted_by(incident: &Incident) -> Option<&str> {
    let within = |marker| {
        incident.text.split_once(marker).map(|(_, rest)| rest.trim_end_matches(['\'', '.', ' ']))
    };
    let of_tests = || within(" / ").filter(|_| incident.text.contains("Test NCCL failure"));
    let quoted =
        incident.detail.as_deref().or_else(|| within("(may be unrelated) '")).or_else(of_tests);
    quoted.filter(|quoted| !quoted.is_empty())
}

/// Every rule that can give a finding with `code`.
pub(super) fn giving(code: Code) -> impl Iterator<Item = &'static Rule> {
    let listed = [library::RULES, program::RULES, system::RULES].into_iter().flatten();
    let all =
        listed.chain(system::ENDINGS).chain([&library::UNKNOWN, &program::ERROR, &system::STALLED]);
    all.filter(move |rule| rule.code() == code && !rule.meaning.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_has_samples_that_no_earlier_rule_takes_and_spares_its_near_miss() {
        for catalogue in [&LIBRARY, &PROGRAM, &SYSTEM] {
            for rule in catalogue.rules {
                assert!(!rule.samples.is_empty(), "{}", rule.pattern);
                let is_spared =
                    !crate::rccl::parse::compile(&[rule.pattern]).is_match(rule.near_miss);
                assert!(is_spared && !rule.near_miss.is_empty(), "{}", rule.near_miss);
                for sample in rule.samples {
                    assert_eq!(
                        catalogue.find(sample).map(|found| found.pattern),
                        Some(rule.pattern),
                        "{sample}"
                    );
                }
            }
        }
    }
}
