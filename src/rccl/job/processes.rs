//! Decides which of the names in the logs are real processes.
//!
//! A cut leaves `renode02:25` or `e02:25` for `node02:25`, and two halves of different heads
//! make a name that nobody has. None of those may become a host.

use std::cell::LazyCell;

use hashbrown::{HashMap, HashSet};

use crate::rccl::ids::{ProcessId, indexes};
use crate::rccl::summary::{Excerpt, Set, Summary, WriterExcerpt};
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

/// A writer, with the host and pid of the process that it stands for.
#[derive(Clone, Copy)]
struct Resolved<'a> {
    part: WriterInLog<'a>,
    /// The index of its log, and its own in that log.
    place: (usize, usize),
    host: Option<&'a str>,
    pid: Option<u32>,
}

/// A name, and all that was written under it.
struct Evidence<'p, 'a> {
    name: Name<'a>,
    parts: &'p [Resolved<'a>],
    records: u64,
    clean_starts: u64,
}

pub(super) fn resolve<'a>(summary: &Summary, mut logs: Vec<&'a Excerpt<'a>>) -> Vec<Process<'a>> {
    let file = |log: &Excerpt<'_>| &summary.files[log.file as usize];
    logs.sort_by(|a, b| natural_order(file(a), file(b)).then(a.lines.cmp(&b.lines)));
    let (mut all, mut without_pids) = (Vec::new(), Vec::new());
    for (index, &log) in logs.iter().enumerate() {
        for (writer, own) in log.writers.iter().zip(0..) {
            let (part, place) = (WriterInLog { log, writer }, (index, own));
            let one = Resolved { part, place, host: Some(writer.host), pid: writer.pid };
            if one.pid.is_some() { all.push(one) } else { without_pids.push(one) }
        }
    }
    sort_by_name(&mut all);
    resolve_pids(&mut all);
    resolve_without_pids(&mut without_pids, &all, logs.len());
    all.append(&mut without_pids);
    // Few are out of place now, and this sort is quick to find that.
    all.sort_by(|a, b| {
        natural_order(a.host.unwrap_or(""), b.host.unwrap_or(""))
            .then((a.pid, a.place).cmp(&(b.pid, b.place)))
    });
    all.chunk_by(Resolved::has_name_of).map(Process::of).collect()
}

impl Resolved<'_> {
    fn has_name_of(&self, other: &Self) -> bool {
        (self.pid, self.host) == (other.pid, other.host)
    }
}

impl<'a> Process<'a> {
    fn of(own: &[Resolved<'a>]) -> Self {
        let (Resolved { host, pid, .. }, mut records, mut damaged) = (own[0], 0, 0);
        for writer in own.iter().map(|one| one.part.writer) {
            let is_made_up =
                writer.pid.is_some() && host.is_none_or(|host| host.len() > writer.host.len());
            records += if is_made_up { 0 } else { writer.records };
            damaged += if is_made_up { writer.records.max(writer.damaged) } else { writer.damaged };
        }
        Self { host, pid, parts: own.iter().map(|one| one.part).collect(), records, damaged }
    }
}

/// `all` are sorted by name.
fn resolve_pids(all: &mut [Resolved<'_>]) {
    let names = Vec::from_iter(all.chunk_by(Resolved::has_name_of).map(Evidence::of));
    let real = real_names(&names);
    for (own, real) in all.chunk_by_mut(Resolved::has_name_of).zip(real) {
        own.iter_mut().for_each(|one| (one.host, one.pid) = real.unzip());
    }
}

/// A writer with no name is on its log's host, if that has only one.
fn resolve_without_pids<'a>(writers: &mut [Resolved<'a>], others: &[Resolved<'a>], logs: usize) {
    let mut lone_hosts = vec![None; logs];
    for (log, host) in others.iter().filter_map(|one| Some((one.place.0, one.host?))) {
        lone_hosts[log].get_or_insert(Some(host)).take_if(|lone| *lone != host);
    }
    for one in writers {
        one.host = one.host.filter(|host| !host.is_empty()).or(lone_hosts[one.place.0].flatten());
    }
}

/// By host and then pid. Hosts are far fewer than writers, and cost more to compare than numbers.
fn sort_by_name(all: &mut Vec<Resolved<'_>>) {
    let mut hosts = Set::default();
    let numbered = all.iter().zip(0..);
    let mut keys = Vec::from_iter(
        numbered.map(|(one, index)| (hosts.insert_full(one.part.writer.host).0, one.pid, index)),
    );
    let mut sorted = Vec::from_iter(0..hosts.len());
    sorted.sort_unstable_by(|&a, &b| natural_order(hosts[a], hosts[b]));
    let mut places = vec![0; hosts.len()];
    sorted.into_iter().enumerate().for_each(|(place, host)| places[host] = place);
    keys.iter_mut().for_each(|key| key.0 = places[key.0]);
    keys.sort_unstable();
    *all = keys.into_iter().map(|(.., index)| all[index]).collect();
}

/// For each of `names`, which are sorted, the process that it stands for. None if no known one.
fn real_names<'a>(names: &[Evidence<'_, 'a>]) -> Vec<Option<Name<'a>>> {
    let stronger = stronger_names(names);
    let mut records = Vec::from_iter(names.iter().map(|evidence| evidence.records));
    records.sort_unstable();
    let typical = weighted_median(&records);
    let is_real = |&(index, evidence): &(usize, &Evidence<'_, '_>)| {
        stronger[index] == index && evidence.clean_starts > 0 && !is_splice(evidence, typical)
    };
    let hosts = LazyCell::new(|| {
        HashSet::<_>::from_iter(
            names.iter().enumerate().filter(is_real).map(|(_, real)| real.name.0),
        )
    });
    let real_name = |mut index: usize| {
        while stronger[index] != index {
            index = stronger[index];
        }
        let evidence @ Evidence { name: (host, pid), .. } = &names[index];
        let host = match evidence.clean_starts {
            0 => {
                suffixes(host).find(|suffix| hosts.contains(suffix)).or_else(|| {
                    // An odd prefix on every line makes no record look clean.
                    (hosts.is_empty() || (evidence.records > 1 && !is_splice(evidence, typical)))
                        .then(|| host.trim_start_matches(['-', '.']))
                })?
            }
            _ if is_splice(evidence, typical) => return None,
            _ => host,
        };
        Some((host, *pid))
    };
    (0..names.len()).map(real_name).collect()
}

/// Of two names with one pid, where one ends with the other, the weaker is usually damage.
fn stronger_names(names: &[Evidence<'_, '_>]) -> Vec<usize> {
    let strength = |index: usize| {
        let Evidence { name: (host, _), records, clean_starts, .. } = names[index];
        (clean_starts, records, usize::MAX - host.len())
    };
    let by_host = || names.chunk_by(|a, b| a.name.0 == b.name.0);
    let hosts = HashSet::<_>::from_iter(by_host().map(|own| own[0].name.0));
    let (mut stronger, mut start) = (Vec::from_iter(0..names.len()), 0);
    for own in by_host() {
        let shorter =
            Vec::from_iter(suffixes(own[0].name.0).skip(1).filter(|end| hosts.contains(end)));
        for long in start..start + own.len() {
            let with_pid = |&host| {
                let order = |Evidence { name, .. }: &Evidence<'_, '_>| {
                    natural_order(name.0, host).then(name.1.cmp(&names[long].name.1))
                };
                names.binary_search_by(order).ok()
            };
            for short in shorter.iter().filter_map(with_pid) {
                let (weak, strong) =
                    if strength(long) < strength(short) { (long, short) } else { (short, long) };
                if !stands_on_its_own(&names[weak], &names[strong])
                    && strength(strong) > strength(stronger[weak])
                {
                    stronger[weak] = strong;
                }
            }
        }
        start += own.len();
    }
    stronger
}

fn suffixes(host: &str) -> impl Iterator<Item = &str> {
    host.char_indices().map(|(start, _)| &host[start..])
}

/// Containers give the same pids on every host, and hosts can be named `n1` and `gpun1`.
fn stands_on_its_own(weak: &Evidence<'_, '_>, strong: &Evidence<'_, '_>) -> bool {
    let is_comparable = weak.clean_starts * COMPARABLE_WITHIN > strong.clean_starts
        && (weak.clean_starts >= 2
            || (weak.clean_starts == strong.clean_starts && !weak.is_in_damaged_log()));
    let members = |evidence: &'_ Evidence<'_, '_>| {
        let members = evidence.writers().flat_map(|writer| writer.members);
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
fn is_splice(evidence: &Evidence<'_, '_>, typical_records: u64) -> bool {
    let has_own_story = evidence
        .writers()
        .any(|writer| !writer.warnings.is_empty() || writer.facts.len() >= FEWEST_OWN_FACTS);
    // The same splice seldom happens twice, so the bar rises fast with the count.
    let is_rare =
        evidence.records.saturating_pow(3).saturating_mul(RECORDS_PER_SPLICE) <= typical_records;
    is_rare && !has_own_story && evidence.is_in_damaged_log()
}

impl<'p, 'a> Evidence<'p, 'a> {
    fn of(parts: &'p [Resolved<'a>]) -> Self {
        let sum = |count: fn(&WriterExcerpt<'_>) -> u64| {
            parts.iter().map(|one| count(one.part.writer)).sum()
        };
        let (first, records) = (parts[0].part.writer, sum(|writer| writer.records));
        let name = (first.host, first.pid.unwrap_or_default());
        Self { name, parts, records, clean_starts: sum(|writer| writer.clean_starts) }
    }

    fn writers(&self) -> impl Iterator<Item = &'a WriterExcerpt<'a>> {
        self.parts.iter().map(|one| one.part.writer)
    }

    fn is_in_damaged_log(&self) -> bool {
        let mut logs = self.parts.iter().map(|one| one.part.log);
        logs.all(|log| log.first_damage.is_some() && log.writers.len() > 1)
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
