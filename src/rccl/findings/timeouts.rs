//! PyTorch's watchdog lines, sorted into process groups.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use crate::rccl::ids::CommNumber;
use crate::rccl::job::{Comm, Job, Place};
use crate::rccl::parse::{WatchdogReport, Work};
use crate::rccl::summary::Excerpt;

/// A process group in which at least one rank timed out.
pub(super) struct Group<'a> {
    /// None where the lines do not name it and it is not the default group.
    pub name: Option<&'a str>,
    /// By rank in the group, then world rank.
    pub reports: BTreeMap<(u32, Option<u32>), RankStatus<'a>>,
    /// The communicator that it runs on, if the log has its records.
    pub comm: Option<CommNumber>,
    /// Whether some line says that it was a timeout, and not an error.
    has_timeout: bool,
}

/// All that one rank said.
#[derive(Clone, Copy)]
pub(super) struct RankStatus<'a> {
    /// The earliest work that timed out.
    pub timed_out: Option<u64>,
    pub work: Option<&'a Work>,
    pub enqueued: Option<i64>,
    pub completed: Option<i64>,
    pub place: Place<'a>,
}

impl<'a> Group<'a> {
    /// The world rank of a silent member, if those that report are evenly spaced in the world.
    pub fn interpolate(&self, rank: u32) -> Option<u32> {
        let known: Vec<(i64, i64)> = self
            .reports
            .keys()
            .map(|&(rank, world)| Some((rank.into(), world?.into())))
            .collect::<Option<_>>()?;
        let [(first, origin), (second, next), _, ..] = known[..] else { return None };
        let stride = (next - origin).checked_div(second - first)?;
        let world_of = |rank: i64| (rank - first).checked_mul(stride)?.checked_add(origin);
        if known.iter().any(|&(rank, world)| world_of(rank) != Some(world)) {
            return None;
        }
        world_of(rank.into())?.try_into().ok()
    }

    pub fn is_default(&self) -> bool {
        self.name == Some(WatchdogReport::DEFAULT_GROUP)
    }

    /// Whether these are surely the ranks of one group. Older releases number groups per process.
    pub fn is_certain(&self) -> bool {
        let numbers: HashSet<u32> = self.reports.keys().map(|&(rank, _)| rank).collect();
        let is_named = self.name.is_some_and(|name| !name.starts_with(WatchdogReport::LOCAL_GROUP));
        numbers.len() == self.reports.len() && (is_named || self.comm.is_some())
    }
}

pub(super) fn gather<'a>(job: &Job<'a>) -> Vec<Group<'a>> {
    let placed = |log: &'a Excerpt<'a>| {
        log.watches
            .iter()
            .map(move |seen| (Place::in_log(job.summary, log, seen.line), &seen.watch))
    };
    let mut lines =
        Vec::from_iter(job.logs().flat_map(placed).filter(|(_, watch)| watch.fault.is_none()));
    lines.sort_by_key(|(place, watch)| (*place, watch.rank));
    // The line that names the work does not name the group; the next one does.
    let key = |watch: &WatchdogReport| (watch.world_rank, watch.rank, watch.timed_out);
    let names: HashMap<_, &str> =
        lines.iter().filter_map(|(_, watch)| Some((key(watch), watch.group.as_deref()?))).collect();
    let name = |watch: &'a WatchdogReport| {
        watch.group.as_deref().or_else(|| names.get(&key(watch)).copied())
    };
    let mut works = HashMap::new();
    let nameless_is_default =
        lines.iter().filter(|(_, watch)| name(watch).is_none()).all(|(_, watch)| {
            let work = (watch.timed_out, &watch.work);
            watch.world_rank.is_none_or(|world_rank| world_rank == watch.rank)
                && *works.entry(watch.rank).or_insert(work) == work
        });
    let mut groups: BTreeMap<Option<&str>, Group<'a>> = BTreeMap::new();
    for &(place, watch) in &lines {
        let name = name(watch).or(nameless_is_default.then_some(WatchdogReport::DEFAULT_GROUP));
        let new = || Group { name, reports: BTreeMap::new(), comm: None, has_timeout: false };
        let group = groups.entry(name).or_insert_with(new);
        let world_rank = if group.is_default() { Some(watch.rank) } else { watch.world_rank };
        group.has_timeout |= watch.timed_out.is_some() && !watch.may_be_error;
        let new =
            RankStatus { timed_out: None, work: None, enqueued: None, completed: None, place };
        add(group.reports.entry((watch.rank, world_rank)).or_insert(new), watch, place);
    }
    let mut groups = Vec::from_iter(groups.into_values().filter(|group| group.has_timeout));
    let world = if groups.is_empty() { None } else { world_of(job) };
    groups.iter_mut().for_each(|group| group.comm = communicator(job, world, group));
    groups
}

/// The first communicator of all ranks.
fn world_of(job: &Job<'_>) -> Option<CommNumber> {
    let is_world = |comm: &Comm| {
        job.members(comm).all(|rank| rank.world_rank.is_some() && rank.world_rank == rank.rank)
    };
    let largest = CommNumber::all()
        .zip(&job.comms)
        .take_while(|(_, comm)| comm.nranks == job.comms[0].nranks);
    let worlds = largest.filter(|(_, comm)| is_world(comm));
    worlds
        .min_by_key(|(_, comm)| job.members(comm).map(|rank| rank.place).min())
        .map(|(index, _)| index)
}

/// The communicator that a process group runs on: the world, or the one whose ranks report.
fn communicator(job: &Job<'_>, world: Option<CommNumber>, group: &Group<'_>) -> Option<CommNumber> {
    if group.is_default() {
        return world.filter(|&index| {
            group.reports.keys().all(|&(rank, _)| rank < job.comms[index].nranks)
        });
    }
    let fits = |&index: &CommNumber| {
        let is_member = |&(rank, world_rank): &(u32, Option<u32>)| {
            world_rank.is_some()
                && job.member(index, rank).is_some_and(|member| member.world_rank == world_rank)
        };
        Some(index) != world && job.comms[index].is_certain() && group.reports.keys().all(is_member)
    };
    // Only the communicators of one member need be tried.
    let member = job.member(world?, group.reports.keys().next()?.1?)?;
    let mut candidates =
        job.ranks_of(member.process).iter().filter_map(|rank| rank.comm).filter(fits);
    candidates.next().filter(|_| candidates.next().is_none())
}

fn add<'a>(report: &mut RankStatus<'a>, watch: &'a WatchdogReport, place: Place<'a>) {
    report.enqueued = report.enqueued.max(watch.enqueued);
    report.completed = report.completed.max(watch.completed);
    if watch.timed_out.is_some()
        && report.timed_out.is_none_or(|earliest| watch.timed_out < Some(earliest))
    {
        *report = RankStatus { timed_out: watch.timed_out, work: None, place, ..*report };
    }
    if watch.timed_out == report.timed_out {
        report.work = report.work.or(watch.work.as_ref());
    }
}
