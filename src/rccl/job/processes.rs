//! Decides which of the names in the logs are real processes.
//!
//! A cut leaves `renode02:25` or `e02:25` for `node02:25`, and two halves of different heads
//! make a name that nobody has. None of those may become a host.

use std::cmp::Ordering;

use hashbrown::{HashMap, HashSet};

use crate::rccl::ids::{ProcessId, indexes};
use crate::rccl::summary::{Excerpt, Map, Summary, WriterExcerpt};
use crate::text::lists::natural_order;

/// Two names are both real if one has begun a line at least a quarter as often as the other.
const COMPARABLE_WITHIN: u64 = 4;
/// A name that states so many facts is no accident.
const FEWEST_OWN_FACTS: usize = 3;
/// Beside writers with at least so many records, a name with only one may be a splice.
const RECORDS_PER_SPLICE: u64 = 12;

indexes!(ProcessId => Process<'a>);

pub(crate) struct Process<'a> {
    /// None for records that have lost their head, and for banners in a log of many hosts.
    pub host: Option<&'a str>,
    /// None for those, and for banners.
    pub pid: Option<u32>,
    /// By file name.
    pub parts: Vec<WriterInLog<'a>>,
    /// Those with a whole head.
    pub records: u64,
    pub damaged: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct WriterInLog<'a> {
    pub log: &'a Excerpt<'a>,
    pub writer: &'a WriterExcerpt<'a>,
}

type Name<'a> = (&'a str, u32);

#[derive(Default)]
struct Evidence<'a> {
    parts: Vec<WriterInLog<'a>>,
    records: u64,
    clean_starts: u64,
}

pub(super) fn resolve<'a>(summary: &Summary, mut logs: Vec<&'a Excerpt<'a>>) -> Vec<Process<'a>> {
    let file = |log: &Excerpt<'_>| &summary.files[log.file as usize];
    logs.sort_by(|a, b| natural_order(file(a), file(b)).then(a.lines.cmp(&b.lines)));
    let parts = || {
        logs.iter()
            .flat_map(|&log| log.writers.iter().map(move |writer| WriterInLog { log, writer }))
    };

    let mut names: Map<Name<'_>, Evidence<'_>> = Map::default();
    for part in parts() {
        if let Some(pid) = part.writer.pid {
            let evidence = names.entry((part.writer.host, pid)).or_default();
            evidence.parts.push(part);
            evidence.records += part.writer.records;
            evidence.clean_starts += part.writer.clean_starts;
        }
    }
    let by_bytes = places_in_order(names.keys().map(|name| name.0), Ord::cmp);
    names.sort_by_cached_key(|(host, pid), _| (by_bytes[host], *pid));
    let real = real_names(&names);
    let real_name =
        |writer: &WriterExcerpt<'_>| real[names.get_index_of(&(writer.host, writer.pid?))?];

    let mut processes: Map<_, Process<'_>> = Map::default();
    for part @ WriterInLog { log, writer } in parts() {
        let name = real_name(writer);
        let host = match (writer.pid, writer.host) {
            (Some(_), _) => name.map(|(host, _)| host),
            (None, "") => only(log.writers.iter().filter_map(real_name).map(|(host, _)| host)),
            (None, host) => Some(host),
        };
        let pid = name.map(|(_, pid)| pid);
        let process = (processes.entry((host, pid))).or_insert_with(|| Process {
            host,
            pid,
            parts: Vec::new(),
            records: 0,
            damaged: 0,
        });
        process.parts.push(part);
        let is_made_up =
            writer.pid.is_some() && name.is_none_or(|(host, _)| host.len() > writer.host.len());
        process.records += if is_made_up { 0 } else { writer.records };
        process.damaged +=
            if is_made_up { writer.records.max(writer.damaged) } else { writer.damaged };
    }
    let mut processes: Vec<_> = processes.into_values().collect();
    let host = |process: &Process<'a>| process.host.unwrap_or("");
    let by_name = places_in_order(processes.iter().map(host), natural_order);
    processes.sort_by_cached_key(|process| (by_name[host(process)], process.pid));
    processes
}

/// Hosts are far fewer than processes, and names cost more to compare than numbers.
fn places_in_order<'a>(
    hosts: impl Iterator<Item = &'a str>,
    order: fn(&str, &str) -> Ordering,
) -> HashMap<&'a str, u32> {
    let mut hosts = Vec::from_iter(HashSet::<_>::from_iter(hosts));
    hosts.sort_unstable_by(|a, b| order(a, b));
    hosts.into_iter().zip(0..).collect()
}

fn only<'a>(mut hosts: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    hosts.next().filter(|&first| hosts.all(|host| host == first))
}

/// For each name, the process that it stands for. None if it stands for no known one.
fn real_names<'a>(names: &Map<Name<'a>, Evidence<'a>>) -> Vec<Option<Name<'a>>> {
    // Of two names with one pid, where one ends with the other, the weaker is usually damage.
    let strength = |index: usize| {
        let ((host, _), evidence) = names.get_index(index).expect("an index of this map");
        (evidence.clean_starts, evidence.records, usize::MAX - host.len())
    };
    let mut stronger: Vec<usize> = (0..names.len()).collect();
    let named = HashSet::<_>::from_iter(names.keys().map(|&(host, _)| host));
    let shorter = |host| Vec::from_iter(suffixes(host).skip(1).filter(|end| named.contains(end)));
    let shorter = HashMap::<_, _>::from_iter(named.iter().map(|&host| (host, shorter(host))));
    for (long, &(host, pid)) in names.keys().enumerate() {
        for short in shorter[host].iter().filter_map(|&end| names.get_index_of(&(end, pid))) {
            let (weak, strong) =
                if strength(long) < strength(short) { (long, short) } else { (short, long) };
            if !stands_on_its_own(&names[weak], &names[strong])
                && strength(strong) > strength(stronger[weak])
            {
                stronger[weak] = strong;
            }
        }
    }
    let mut records: Vec<u64> = names.values().map(|evidence| evidence.records).collect();
    records.sort_unstable();
    let typical = weighted_median(&records);
    let is_real = |&(index, (_, evidence)): &(usize, (_, &Evidence<'_>))| {
        stronger[index] == index && evidence.clean_starts > 0 && !is_splice(evidence, typical)
    };
    let hosts: HashSet<&str> =
        names.iter().enumerate().filter(is_real).map(|(_, (name, _))| name.0).collect();
    let by_index: HashMap<usize, Name<'a>> = (names.iter().enumerate())
        .filter_map(|(index, (&(host, pid), evidence))| {
            let host = match evidence.clean_starts {
                0 => suffixes(host).find(|suffix| hosts.contains(suffix)).or_else(|| {
                    // An odd prefix on every line makes no record look clean.
                    (hosts.is_empty() || (evidence.records > 1 && !is_splice(evidence, typical)))
                        .then(|| host.trim_start_matches(['-', '.']))
                })?,
                _ if is_splice(evidence, typical) => return None,
                _ => host,
            };
            Some((index, (host, pid)))
        })
        .collect();
    let root = |mut index: usize| {
        while stronger[index] != index {
            index = stronger[index];
        }
        index
    };
    (0..names.len()).map(|index| by_index.get(&root(index)).copied()).collect()
}

fn suffixes(host: &str) -> impl Iterator<Item = &str> {
    host.char_indices().map(|(start, _)| &host[start..])
}

/// Containers give the same pids on every host, and hosts can be named `n1` and `gpun1`.
fn stands_on_its_own(weak: &Evidence<'_>, strong: &Evidence<'_>) -> bool {
    let is_comparable = weak.clean_starts * COMPARABLE_WITHIN > strong.clean_starts
        && (weak.clean_starts >= 2
            || (weak.clean_starts == strong.clean_starts && !weak.is_in_damaged_log()));
    let members = |evidence: &'_ Evidence<'_>| {
        let members = evidence.parts.iter().flat_map(|part| part.writer.members);
        members
            .filter_map(|member| member.identity.comm_id.zip(member.rank))
            .collect::<HashMap<_, _>>()
    };
    let is_other_rank = || {
        let ranks = members(strong);
        members(weak).iter().any(|(id, rank)| ranks.get(id).is_some_and(|other| other != rank))
    };
    is_comparable || (weak.clean_starts > 0 && is_other_rank())
}

/// Whether a name has too few records, in a damaged log, to be more than two halves of heads.
fn is_splice(evidence: &Evidence<'_>, typical_records: u64) -> bool {
    let writers = || evidence.parts.iter().map(|part| part.writer);
    let has_own_story = writers()
        .any(|writer| !writer.warnings.is_empty() || writer.facts.len() >= FEWEST_OWN_FACTS);
    // The same splice seldom happens twice, so the bar rises fast with the count.
    let is_rare =
        evidence.records.saturating_pow(3).saturating_mul(RECORDS_PER_SPLICE) <= typical_records;
    is_rare && !has_own_story && evidence.is_in_damaged_log()
}

impl Evidence<'_> {
    fn is_in_damaged_log(&self) -> bool {
        self.parts.iter().all(|part| part.log.first_damage.is_some() && part.log.writers.len() > 1)
    }
}

/// The size of the writer that the middle record belongs to.
fn weighted_median(sorted: &[u64]) -> u64 {
    let mut left = sorted.iter().sum::<u64>() / 2;
    let holds_middle = |&&records: &&u64| {
        left = left.saturating_sub(records);
        left == 0
    };
    sorted.iter().find(holds_middle).copied().unwrap_or(0)
}
