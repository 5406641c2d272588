//! PyTorch's watchdog lines, sorted into process groups.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::Case;
use crate::rccl::job::{Place, PlacedWatchdogLine, Rank};
use crate::rccl::parse::{Watch, Work};

/// A process group in which at least one rank timed out.
pub(super) struct Group<'a> {
    /// None where the lines do not name it and it is not the default group.
    pub name: Option<&'a str>,
    /// By rank in the group, then world rank.
    pub reports: BTreeMap<(u32, Option<u32>), RankStatus<'a>>,
    /// The communicator that it runs on, if the log has its records.
    pub comm: Option<usize>,
    timed_out_world: HashSet<u32>,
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
    pub fn first_timeout(&self) -> Option<Place<'a>> {
        self.reports
            .values()
            .filter(|report| report.timed_out.is_some())
            .map(|report| report.place)
            .min()
    }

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
        known.iter().all(|&(rank, world)| world_of(rank) == Some(world)).then_some(())?;
        world_of(rank.into())?.try_into().ok()
    }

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

pub(super) fn gather<'a>(watches: &[PlacedWatchdogLine<'a>]) -> Vec<Group<'a>> {
    let lines = watches.iter().filter(|seen| seen.watch.fault.is_none());
    let lines: Vec<_> = lines.map(|seen| (seen.place, seen.watch)).collect();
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
        let new =
            RankStatus { timed_out: None, work: None, enqueued: None, completed: None, place };
        add(group.reports.entry((watch.rank, world_rank)).or_insert(new), watch, place);
    }
    let has_timeout =
        |group: &Group<'_>| group.reports.values().any(|report| report.timed_out.is_some());
    groups.into_values().filter(has_timeout).collect()
}

fn add<'a>(report: &mut RankStatus<'a>, watch: &'a Watch, place: Place<'a>) {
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
