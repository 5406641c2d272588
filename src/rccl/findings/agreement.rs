//! Hosts that differ from the rest of their job in version, library, network or a setting.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::evidence::Case;
use super::finding::{Suspects, odd_sides};
use crate::rccl::ids::ProcessId;
use crate::rccl::job::{FactReports, Place, parties};
use crate::rccl::parse::Fact;
use crate::rccl::rules::{Diagnosis, ENV_MISMATCH, NETWORK_MISMATCH, VERSION_MISMATCH};
use crate::table::Severity;
use crate::text::lists::fold_hosts;

/// Rows of the `system` table that must agree, with what to call them.
static SYSTEM: [(&str, &str, Severity, &Diagnosis); 5] = [
    ("nccl_version", "The NCCL version", Severity::Error, &VERSION_MISMATCH),
    ("rccl_version", "The RCCL version", Severity::Error, &VERSION_MISMATCH),
    ("rccl_commit", "The RCCL build", Severity::Warning, &VERSION_MISMATCH),
    ("library_path", "The library's path", Severity::Warning, &VERSION_MISMATCH),
    ("network", "The network", Severity::Error, &NETWORK_MISMATCH),
];
/// Settings with one of these in their name describe a host, so a difference is only a note.
const PER_HOST: [&str; 3] = ["IFNAME", "_HCA", "DEBUG"];
/// These differ by design, or are read by one rank only.
const PER_PROCESS: [&str; 6] = ["_FILE", "_PATH", "_DIR", "HOSTID", "COMM_ID", "RAS_ADDR"];
const MOST_SIDES_NAMED: usize = 4;

/// The processes that have one value.
struct Side<'a> {
    value: &'a str,
    by: Vec<(ProcessId, Place<'a>)>,
    hosts: HashSet<&'a str>,
}

pub(super) fn check<'a>(case: &mut Case<'_, 'a>) {
    let job = case.job;
    let jobs = parties(job);
    let named: Vec<&FactReports<'_>> =
        job.facts.iter().filter(|said| said.fact.name_and_value().is_some()).collect();
    let name = |said: &FactReports<'a>| said.fact.name_and_value().map(|(name, _)| name);
    for values in named.chunk_by(|a, b| name(a) == name(b)) {
        let name = name(values[0]).unwrap_or_default();
        let is_in = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        let is_setting = matches!(values[0].fact, Fact::Setting { .. });
        let (subject, severity, diagnosis) = match SYSTEM.iter().find(|entry| entry.0 == name) {
            Some(&(_, subject, severity, diagnosis)) => (subject, severity, diagnosis),
            None if !is_setting || is_in(&PER_PROCESS) => continue,
            None if is_in(&PER_HOST) => (name, Severity::Note, &ENV_MISMATCH),
            None => (name, Severity::Warning, &ENV_MISMATCH),
        };
        for (label, sides) in sides_by_job(case, &jobs, values) {
            if sides.len() > 1 {
                differs(case, subject, severity, diagnosis, &sides);
            } else if is_setting && severity == Severity::Warning {
                set_on_some(
                    case,
                    subject,
                    &sides[0],
                    ProcessId::all().take(jobs.len()).filter(|process| jobs[process.0] == label),
                );
            }
        }
    }
}

/// Each job's values, the commonest first. A process with several has the commonest of them.
fn sides_by_job<'a>(
    case: &Case<'_, 'a>,
    jobs: &[usize],
    values: &[&FactReports<'a>],
) -> BTreeMap<usize, Vec<Side<'a>>> {
    let mut values = values.to_vec();
    values.sort_by_key(|said| Reverse(said.by.len()));
    let (mut by_job, mut placed) = (BTreeMap::<usize, Vec<Side<'a>>>::new(), HashSet::new());
    for said in values {
        let (_, value) = said.fact.name_and_value().unwrap_or_default();
        for &(process, place) in said.by.iter().filter(|(process, _)| placed.insert(*process)) {
            let Some(host) = case.job.processes[process].host else { continue };
            let sides = by_job.entry(jobs[process.0]).or_default();
            if sides.last().is_none_or(|side| side.value != value) {
                sides.push(Side { value, by: Vec::new(), hosts: HashSet::new() });
            }
            if let Some(side) = sides.last_mut() {
                side.by.push((process, place));
                side.hosts.insert(host);
            }
        }
    }
    by_job.values_mut().for_each(|sides| sides.sort_by_key(|side| Reverse(side.weight())));
    by_job
}

impl Side<'_> {
    /// Sockets are what a host falls back to, so it is never the others that are odd.
    fn weight(&self) -> (bool, usize, usize) {
        (self.value != "Socket", self.hosts.len(), self.by.len())
    }
}

fn differs<'a>(
    case: &mut Case<'_, 'a>,
    subject: &str,
    severity: Severity,
    diagnosis: &'static Diagnosis,
    sides: &[Side<'a>],
) {
    let (odd, is_tie) = odd_sides(sides, Side::weight);
    let by = || odd.iter().flat_map(|side| &side.by);
    let describe =
        |side: &Side<'_>| format!("{} on {}", side.value, fold_hosts(side.hosts.iter().copied()));
    let mut parts: Vec<_> = odd.iter().take(MOST_SIDES_NAMED).map(describe).collect();
    parts.extend((odd.len() > MOST_SIDES_NAMED).then(|| "and more".to_owned()));
    let message = if is_tie {
        format!("{subject} differs, and no value has a majority: {}.", parts.join("; "))
    } else {
        format!("{subject} is {}, but {}.", parts.join("; "), describe(&sides[0]))
    };
    // One release, built for two toolkits, still speaks one protocol.
    let release = |side: &Side<'a>| side.value.split(['+', '-']).next();
    let is_one_release = sides.iter().all(|side| release(side) == release(&sides[0]));
    let severity = if is_one_release { severity.max(Severity::Warning) } else { severity };
    let suspects = case.processes(by().map(|&(process, _)| (process, None)));
    case.report(severity, diagnosis, suspects, by().map(|&(_, place)| place).min(), message);
}

/// A variable is printed only when it is read, so its absence on a host is only a hint.
fn set_on_some<'a>(
    case: &mut Case<'_, 'a>,
    name: &str,
    side: &Side<'a>,
    job: impl Iterator<Item = ProcessId>,
) {
    let mut is_intact: HashMap<&str, bool> = HashMap::new();
    for process in
        job.map(|process| &case.job.processes[process]).filter(|process| process.pid.is_some())
    {
        if let Some(host) = process.host.filter(|host| !side.hosts.contains(host)) {
            *is_intact.entry(host).or_insert(true) &= process.damaged == 0;
        }
    }
    let without: Vec<&str> =
        is_intact.into_iter().filter(|&(_, is_intact)| is_intact).map(|(host, _)| host).collect();
    if without.is_empty() || case.may_lack_lines() {
        return;
    }
    let with: Vec<&str> = side.hosts.iter().copied().collect();
    let message = format!(
        "{name}={} was read on {}, and not on {}. It may be unset there, or not have been needed yet.",
        side.value,
        fold_hosts(with.iter().copied()),
        fold_hosts(without.iter().copied()),
    );
    let hosts = if with.len() <= without.len() { with } else { without };
    case.report(
        Severity::Note,
        &ENV_MISMATCH,
        Suspects { hosts, ranks: Vec::new() },
        side.by[0].1,
        message,
    );
}
