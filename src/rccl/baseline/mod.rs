//! `--baseline`: what has changed since a good run, and whether that is a regression.

mod bandwidth;
mod change;
mod paths;
mod profile;

use super::findings::{Finding, Suspects};
use super::job::Job;
use super::rules::{NOTHING_COMPARED, REGRESSION};
use crate::table::Severity;
pub(super) use change::Change;

/// The likeliest cause of a slowdown first.
#[derive(Default)]
pub(super) struct Comparison<'a> {
    pub changes: Vec<Change<'a>>,
    pub findings: Vec<Finding<'a>>,
}

impl<'a> Comparison<'a> {
    pub fn of(before: &Job<'_>, after: &Job<'a>) -> Self {
        let parts = [
            ("transports", paths::compare(before, after), before.link_ends().next().is_some()),
            ("settings", profile::compare(before, after), !before.facts.is_empty()),
            ("bandwidth", bandwidth::compare(before, after), before.test_runs().next().is_some()),
        ];
        let lacking = Vec::from_iter(
            parts
                .iter()
                .filter(|(_, changes, was_there)| changes.is_none() && *was_there)
                .map(|part| part.0),
        );
        let is_blind = parts.iter().all(|(_, changes, _)| changes.is_none());
        let mut changes = Vec::from_iter(
            parts.into_iter().flat_map(|(_, changes, _)| changes.unwrap_or_default()),
        );
        changes.sort_by_key(|change| change.likelihood);
        let regression = |change: &Change<'a>| {
            let suspects = Suspects { hosts: change.hosts.clone(), ranks: Vec::new() };
            let (message, blames_hosts) = change.regression.clone()?;
            let suspects = if blames_hosts { suspects } else { Suspects::default() };
            Some(Finding::across_runs(
                Severity::Warning,
                &REGRESSION,
                suspects,
                change.place,
                message,
            ))
        };
        let mut findings = Vec::from_iter(changes.iter().filter_map(regression));
        let gap = if is_blind {
            let message = "The baseline and this run have no transports, settings or tests that can be compared.";
            Some((Severity::Warning, message.to_owned()))
        } else if lacking.is_empty() {
            None
        } else {
            let lacking = lacking.join(" and ");
            let message = format!("This run has nothing to compare with the baseline's {lacking}.");
            Some((Severity::Note, message))
        };
        findings.extend(gap.map(|(severity, message)| {
            Finding::across_runs(severity, &NOTHING_COMPARED, Suspects::default(), None, message)
        }));
        Self { changes, findings }
    }
}
