//! PyTorch's watchdog lines, sorted into process groups.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::Case;
use crate::rccl::job::{Job, Joined, Place, Rank};
use crate::rccl::parse::{Watch, Work};

/// A process group in which at least one rank timed out.
pub(super) struct Group<'a> {
    /// None where the lines do not name it and it is not the default group.
    pub name: Option<&'a str>,
    /// By rank in the group, then world rank.
    pub reports: BTreeMap<(u32, Option<u32>), Report<'a>>,
    /// The communicator that it runs on, if the log has its records.
    pub comm: Option<usize>,
    timed_out_world: HashSet<u32>,
}

/// All that one rank said.
#[derive(Clone, Copy)]
pub(super) struct Report<'a> {
    /// The earliest work that timed out.
    pub timed_out: Option<u64>,
    pub work: Option<&'a Work>,
    pub enqueued: Option<i64>,
    pub place: Place<'a>,
}

impl Group<'_> {
    pub fn is_default(&self) -> bool {
        self.name == Some(Watch::DEFAULT_GROUP)
    }

    /// Whether these are surely the ranks of one group. Older releases number groups per process.
    pub fn is_certain(&self) -> bool {
        let numbers: HashSet<u32> = self.reports.keys().map(|&(rank, _)| rank).collect();
        let is_named = self.name.is_some_and(|name| !name.starts_with(Watch::LOCAL_GROUP));
        numbers.len() == self.reports.len() && (is_named || self.comm.is_some())
    }
}

impl Case<'_, '_> {
    pub(super) fn has_timed_out(&self, rank: &Rank<'_>) -> bool {
        rank.world_rank.is_some_and(|world_rank| self.world_rank_timed_out(world_rank))
    }

    pub(super) fn world_rank_timed_out(&self, world_rank: u32) -> bool {
        self.timeouts.iter().any(|group| group.timed_out_world.contains(&world_rank))
    }
}

pub(super) fn gather<'a>(job: &Job<'a>) -> Vec<Group<'a>> {
    let lines =
        job.logs().flat_map(|log| log.watches.iter().map(move |(watch, &line)| (watch, log, line)));
    let mut lines: Vec<_> =
        lines.map(|(watch, log, line)| (Place::in_log(job.summary, log, line), watch)).collect();
    lines.sort_by_key(|&(place, watch)| (place, watch.rank));
    // The line that names the work does not name the group; the next one does.
    let key = |watch: &Watch| (watch.world_rank, watch.rank, watch.timed_out);
    let names: HashMap<_, &str> =
        lines.iter().filter_map(|(_, watch)| Some((key(watch), watch.group.as_deref()?))).collect();
    let name =
        |watch: &'a Watch| watch.group.as_deref().or_else(|| names.get(&key(watch)).copied());
    let mut works = HashMap::new();
    let nameless_is_default =
        lines.iter().filter(|(_, watch)| name(watch).is_none()).all(|(_, watch)| {
            let work = (watch.timed_out, &watch.work);
            watch.world_rank.is_none_or(|world_rank| world_rank == watch.rank)
                && *works.entry(watch.rank).or_insert(work) == work
        });
    let mut groups: BTreeMap<Option<&str>, Group<'a>> = BTreeMap::new();
    for &(place, watch) in &lines {
        let name = name(watch).or(nameless_is_default.then_some(Watch::DEFAULT_GROUP));
        let new = || Group {
            name,
            reports: BTreeMap::new(),
            comm: None,
            timed_out_world: HashSet::new(),
        };
        let group = groups.entry(name).or_insert_with(new);
        let world_rank = if group.is_default() { Some(watch.rank) } else { watch.world_rank };
        group.timed_out_world.extend(watch.timed_out.and(world_rank));
        let new = Report { timed_out: None, work: None, enqueued: None, place };
        add(group.reports.entry((watch.rank, world_rank)).or_insert(new), watch, place);
    }
    let has_timeout =
        |group: &Group<'_>| group.reports.values().any(|report| report.timed_out.is_some());
    let with_comm = |group: Group<'a>| Group { comm: communicator(job, &group), ..group };
    groups.into_values().filter(has_timeout).map(with_comm).collect()
}

fn add<'a>(report: &mut Report<'a>, watch: &'a Watch, place: Place<'a>) {
    report.enqueued = report.enqueued.max(watch.enqueued);
    if watch.timed_out.is_some()
        && report.timed_out.is_none_or(|earliest| watch.timed_out < Some(earliest))
    {
        *report = Report { timed_out: watch.timed_out, work: None, place, ..*report };
    }
    if watch.timed_out == report.timed_out {
        report.work = report.work.or(watch.work.as_ref());
    }
}

/// The largest communicator for the default group; else one whose ranks are the reporting ones.
fn communicator(job: &Job<'_>, group: &Group<'_>) -> Option<usize> {
    let is_world = |index: usize| {
        let comm = &job.comms[index];
        job.members(comm).all(|rank| rank.world_rank.is_some() && rank.world_rank == rank.rank)
            && group.reports.keys().all(|&(rank, _)| rank < comm.nranks)
    };
    if group.is_default() {
        return (!job.comms.is_empty() && is_world(0)).then_some(0);
    }
    let fits = |&index: &usize| {
        job.comms[index].joined != Joined::Guess
            && group.reports.keys().all(|&(rank, world_rank)| {
                world_rank.is_some()
                    && job.member(index, rank).is_some_and(|member| member.world_rank == world_rank)
            })
    };
    let mut candidates = (1..job.comms.len()).filter(fits);
    candidates.next().filter(|_| candidates.next().is_none())
}
