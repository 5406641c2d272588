//! Links the findings of all rules: drops those that add nothing, picks the root cause, and
//! says what to do. No other file weighs one finding against another.

use hashbrown::HashSet;

use super::evidence::Evidence;
use super::finding::{Basis, Finding, LONGEST_QUOTE, Role, Suspects, last_words};
use super::signs::{Sign, Standing};
use crate::rccl::parse::Kind;
use crate::rccl::rules::{Action, Blame, Code, Outcome, UNEXPLAINED, Weight};
use crate::table::Severity;
use crate::text::lists::is_address;
use crate::text::quote::excerpt;

pub(crate) struct Verdict<'a> {
    pub outcome: Outcome,
    pub action: Action,
    /// Hosts whose own hardware or set-up is at fault.
    pub exclude: Suspects<'a>,
    /// The decisive line.
    pub evidence: Option<&'a str>,
    /// The last frame of the user's own code.
    pub location: Option<&'a str>,
}

/// Puts the cause first, if there is one, and the rest by severity.
pub(super) fn link<'a>(
    evidence: &Evidence<'_, 'a>,
    findings: &mut Vec<Finding<'a>>,
) -> Verdict<'a> {
    drop_superseded(evidence, findings);
    let cause = pick(evidence, findings)
        .map(|index| findings.remove(index))
        .or_else(|| unexplained(evidence));
    // Launchers stop what is left of a failed job with the signals that users stop one with.
    let is_signal =
        |sign: &Sign<'_>| sign.rule.weight == Weight::Stop && sign.kind() != Some(Kind::Scheduler);
    findings.retain(|found| !sign_of(evidence, found).is_some_and(is_signal));
    findings.sort_by_key(|finding| finding.severity);
    let Some(mut cause) = cause else {
        return Verdict {
            outcome: Outcome::NoFailure,
            action: Action::None,
            exclude: Suspects::default(),
            evidence: None,
            location: None,
        };
    };
    adopt_the_missing_rank(evidence, &mut cause, findings);
    for finding in findings.iter_mut() {
        finding.role = match finding.basis {
            Basis::Sign(_) if finding.basis == cause.basis => Role::Cause,
            _ if finding.severity == Severity::Note
                || finding.basis == Basis::Hosts
                || finding.code() == Code::Straggler
                || is_survived(evidence, finding) =>
            {
                Role::Advisory
            }
            _ => Role::Consequence,
        };
    }
    let verdict = verdict(evidence, &cause);
    findings.insert(0, Finding { role: Role::Cause, ..cause });
    verdict
}

fn sign_of<'s, 'a>(evidence: &'s Evidence<'_, 'a>, finding: &Finding<'_>) -> Option<&'s Sign<'a>> {
    if let Basis::Sign(index) = finding.basis { Some(&evidence.signs[index]) } else { None }
}

fn is_survived(evidence: &Evidence<'_, '_>, finding: &Finding<'_>) -> bool {
    sign_of(evidence, finding).is_some_and(|sign| !sign.did_harm())
}

fn drop_superseded(evidence: &Evidence<'_, '_>, findings: &mut Vec<Finding<'_>>) {
    // Counting calls is surer than silence, and an error of the GPU explains any timeout.
    let is_gpu_error = |sign: &Sign<'_>| {
        sign.warning().is_none() && matches!(sign.rule.code(), Code::DeviceError | Code::GpuFault)
    };
    let is_wait_explained = evidence.first_error().is_some_and(is_gpu_error)
        || findings.iter().any(|found| {
            found.basis == Basis::Calls && !found.suspects.is_empty()
                || found.basis != Basis::Timeouts && found.code() == Code::CallMismatch
        });
    let has_init = findings.iter().any(|found| found.code() == Code::InitIncomplete);
    // What a process raises after an error of the library only repeats that error.
    let root = evidence.first_error().map(|root| root.rule.code());
    findings.retain(|found| {
        let is_repeat = root == Some(Code::NcclError) && found.code() == Code::NcclError;
        !is_repeat
            || evidence.root.map(Basis::Sign) == Some(found.basis)
            || found.severity != Severity::Error
    });
    // A symptom that points at nobody adds nothing to a finding of its code that does.
    let solved = HashSet::<_>::from_iter(
        findings
            .iter()
            .filter(|found| !found.suspects.is_empty())
            .map(|found| (found.code(), found.severity)),
    );
    findings.retain(|found| match found.basis {
        Basis::Timeouts if is_wait_explained && found.code() != Code::WatchdogTimeout => false,
        Basis::Absence if has_init => false,
        Basis::Sign(index)
            if Some(index) == evidence.root
                && found.diagnosis.code != Code::CallMismatch
                && found.diagnosis.code != Code::VersionMismatch =>
        {
            true
        }
        _ => !found.suspects.is_empty() || !solved.contains(&(found.code(), found.severity)),
    });
}

/// The index of the root cause. Each step is tried only if none above it gives one.
fn pick(evidence: &Evidence<'_, '_>, findings: &[Finding<'_>]) -> Option<usize> {
    let first = |fits: &dyn Fn(&Finding<'_>) -> bool| {
        findings.iter().position(|found| {
            found.severity != Severity::Note && found.code() != Code::FirstError && fits(found)
        })
    };
    let root = |least: Weight| {
        first(&|found| evidence.root.map(Basis::Sign) == Some(found.basis))
            .filter(|_| evidence.first_error().is_some_and(|root| root.rule.weight >= least))
    };
    let of_code = |code| first(&|found| found.code() == code && !is_survived(evidence, found));
    let of_weight = |weight| {
        first(&|found| sign_of(evidence, found).is_some_and(|sign| sign.rule.weight == weight))
    };
    let stop = of_weight(Weight::Stop);
    let is_cancelled = evidence.was_stopped_from_outside()
        && stop.is_some_and(|stop| findings[stop].code() == Code::Cancelled);
    let has_failed = evidence.signs.iter().any(|sign| {
        sign.standing == Standing::Open
            && sign.rule.weight > Weight::Wrapper
            && sign.rule.weight != Weight::Stop
    });
    let is_over = evidence.is_stopped
        || evidence.signs.iter().any(|sign| sign.did_harm() && sign.rule.weight != Weight::Wrapper);
    let has_hung = |code| {
        first(&|found| found.code() == code && (found.severity == Severity::Error || is_over))
    };
    let has_stalled = evidence.signs.iter().any(|sign| sign.kind() == Some(Kind::Stall));
    let is_init_stuck = has_hung(Code::InitIncomplete).is_some();
    let odd_hosts = || {
        let is_odd =
            |found: &Finding<'_>| found.basis == Basis::Hosts && found.severity == Severity::Error;
        first(&is_odd).filter(|_| has_failed || is_init_stuck)
    };
    let local_interface = || {
        first(&|found| found.basis == Basis::Hosts && found.code() == Code::WrongInterface)
            .filter(|_| has_failed || is_init_stuck)
    };
    root(Weight::Program)
        .or_else(|| {
            first(&|found| {
                found.code() == Code::CallMismatch
                    && matches!(found.basis, Basis::Calls | Basis::Timeouts)
            })
        })
        .or_else(|| of_code(Code::WrongResult))
        .or_else(odd_hosts)
        .or_else(|| root(Weight::Network))
        .or_else(local_interface)
        .or_else(|| root(Weight::Vague))
        .or_else(|| has_hung(Code::RankBehind))
        .or_else(|| {
            first(&|found| {
                found.code() == Code::InitIncomplete
                    && !found.suspects.is_empty()
                    && found.severity == Severity::Error
            })
        })
        .or_else(|| has_hung(Code::InitIncomplete).filter(|_| has_stalled))
        .or_else(|| of_code(Code::WatchdogTimeout).filter(|_| !is_cancelled))
        .or_else(|| of_weight(Weight::LostPeer).filter(|_| !evidence.was_stopped_from_outside()))
        .or_else(|| has_hung(Code::InitIncomplete).filter(|_| !is_cancelled))
        .or(stop)
        .or_else(|| of_code(Code::TestIncomplete))
}

/// A launcher shows that the job failed, and no rule fits anything that was said.
fn unexplained<'a>(evidence: &Evidence<'_, 'a>) -> Option<Finding<'a>> {
    let harmful = || {
        evidence
            .signs
            .iter()
            .enumerate()
            .filter(|(_, sign)| sign.did_harm() && sign.warning().is_none())
    };
    let (index, first) =
        harmful().find(|(_, sign)| sign.rule.weight > Weight::Stop).or_else(|| harmful().next())?;
    let words = last_words(first.incident().and_then(|incident| incident.detail.as_deref()));
    let message = format!(
        "The job failed, and the log does not say why. The first sign is \"{}\".{words}",
        excerpt(first.text.as_bytes(), LONGEST_QUOTE)
    );
    let diagnosis = if !first.rule.meaning.is_empty() && first.rule.weight != Weight::Stop {
        &first.rule.diagnosis
    } else {
        &UNEXPLAINED
    };
    let (severity, suspects, place) = (Severity::Error, Suspects::default(), Some(first.place));
    Some(Finding {
        severity,
        diagnosis,
        suspects,
        place,
        message,
        basis: Basis::Sign(index),
        role: Role::Cause,
    })
}

/// An error that names no rank is that of the one rank for which the others then waited.
fn adopt_the_missing_rank<'a>(
    evidence: &Evidence<'_, 'a>,
    cause: &mut Finding<'a>,
    others: &[Finding<'a>],
) {
    let Some(sign) = sign_of(evidence, cause)
        .filter(|sign| sign.rule.blame == Blame::Writer && sign.rule.weight >= Weight::Vague)
    else {
        return;
    };
    let is_missed = |found: &&Finding<'_>| {
        found.code() == Code::RankBehind
            && found.severity == Severity::Error
            && found.suspects.ranks.len() == 1
    };
    let is_there = |found: &&Finding<'_>| {
        sign.who.host.is_none_or(|host| found.suspects.hosts.iter().all(|other| *other == host))
    };
    if let Some(missed) = others
        .iter()
        .filter(is_missed)
        .find(is_there)
        .filter(|_| cause.suspects.ranks.is_empty() && sign.records == 1 && sign.is_complaint())
    {
        cause.suspects.ranks.clone_from(&missed.suspects.ranks);
        cause.suspects.hosts.extend(&missed.suspects.hosts);
        cause.message += &format!(
            " It must be {}, for which the others then waited.",
            missed.suspects.in_words()
        );
    }
}

fn verdict<'a>(evidence: &Evidence<'_, 'a>, cause: &Finding<'a>) -> Verdict<'a> {
    let (code, sign) = (cause.code(), sign_of(evidence, cause));
    let named = HashSet::<_>::from_iter(
        cause
            .suspects
            .hosts
            .iter()
            .copied()
            .filter(|host| !is_address(host) && *host != "localhost"),
    );
    // What half of the hosts have is a setting or the fabric, and leaving them out will not help.
    let (suspected, all) = (named.len(), evidence.roster.hosts.len());
    let is_own_fault = match code {
        Code::NodeFailure | Code::GpuFault => true,
        Code::VersionMismatch | Code::NetworkMismatch => {
            suspected * 2 < all || suspected == 1 && all == 2
        }
        _ => suspected == 1 && all > 1 || suspected * 2 < all,
    };
    let (action, exclude) = match cause.diagnosis.action {
        Action::Exclude if is_own_fault && suspected > 0 => {
            (Action::Exclude, named.into_iter().collect())
        }
        Action::Exclude if code == Code::NodeFailure => (Action::Retry, Vec::new()),
        Action::Exclude if cause.basis == Basis::Hosts => (Action::Fix, Vec::new()),
        Action::Exclude => (Action::Investigate, Vec::new()),
        action => (action, Vec::new()),
    };
    let outcome = match code.outcome() {
        // Ranks that disagree either wait for each other, or die of it.
        Outcome::Hung if sign.is_some_and(|sign| sign.rule.weight > Weight::Waiting) => {
            Outcome::Failed
        }
        Outcome::Failed
            if sign.is_none() && evidence.root.is_none() && cause.basis != Basis::Test =>
        {
            Outcome::Hung
        }
        outcome => outcome,
    };
    let at_place = || evidence.signs.iter().find(|sign| Some(sign.place) == cause.place);
    let waiting = || {
        evidence.signs.iter().find(|sign| sign.rule.weight == Weight::Waiting && sign.did_harm())
    };
    let line = sign
        .or_else(at_place)
        .or_else(waiting)
        .map(|sign| sign.text)
        .filter(|text| !text.is_empty());
    Verdict {
        outcome,
        action,
        exclude: Suspects { hosts: exclude, ranks: Vec::new() },
        evidence: line,
        location: sign.and_then(|sign| sign.incident()?.location.as_deref()),
    }
}
