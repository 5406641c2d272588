//! The dumps of one attempt, joined by process group.

use std::collections::BTreeMap;

use crate::rccl::job::{Job, Place};
use crate::rccl::summary::{Dump, Lane, Map};
use crate::text::human::count;

pub(crate) struct Flight<'a> {
    pub dumps: BTreeMap<u32, Recorded<'a>>,
    pub groups: Vec<Group<'a>>,
    pub world_size: u32,
}

pub(crate) struct Recorded<'a> {
    pub dump: &'a Dump,
    pub place: Place<'a>,
    /// The group of each of its lanes.
    pub groups: Vec<usize>,
}

pub(crate) struct Group<'a> {
    pub name: &'a str,
    pub description: &'a str,
    /// World ranks, by rank in the group.
    pub ranks: Vec<u32>,
    /// By world rank, of those that left a dump.
    pub lanes: Map<u32, &'a Lane>,
}

impl<'a> Flight<'a> {
    pub fn of(job: &Job<'a>) -> Self {
        let mut found = Vec::from_iter(
            job.logs().filter_map(|log| Some((log.dump?, Place::in_log(job.summary, log, 0)))),
        );
        // Of a rank's two forms, the pickle has the stacks.
        found.sort_by_key(|(dump, place)| (dump.rank, dump.last_location.is_none(), *place));
        found.dedup_by_key(|(dump, _)| dump.rank);
        let (mut dumps, mut groups) = (BTreeMap::new(), Map::<_, Group<'a>>::default());
        for (dump, place) in found {
            let mut join = |lane: &'a Lane| {
                // The parts of a split group share their name.
                let members =
                    if lane.name == Dump::DEFAULT_GROUP { &[] } else { &lane.members[..] };
                let slot = groups.entry((lane.name.as_str(), members));
                let index = slot.index();
                let group = slot.or_insert_with(|| Group {
                    name: &lane.name,
                    description: &lane.description,
                    ranks: members.iter().flat_map(|stride| stride.ranks()).collect(),
                    lanes: Map::default(),
                });
                group.lanes.insert(dump.rank, lane);
                group.ranks.extend(members.is_empty().then_some(dump.rank));
                index
            };
            dumps.insert(
                dump.rank,
                Recorded { dump, place, groups: dump.lanes.iter().map(&mut join).collect() },
            );
        }
        let listed = dumps.values().flat_map(|one| &one.dump.lanes).flat_map(|lane| &lane.members);
        let highest = listed
            .map(|stride| stride.end().saturating_sub(stride.step.into()) as u32)
            .chain(dumps.keys().copied())
            .max();
        let (world_size, mut groups) =
            (highest.map_or(0, |rank| rank + 1), Vec::from_iter(groups.into_values()));
        groups
            .iter_mut()
            .filter(|group| group.name == Dump::DEFAULT_GROUP)
            .for_each(|group| group.ranks = (0..world_size).collect());
        Self { dumps, groups, world_size }
    }

    pub fn ranks_without_dump(&self) -> Vec<u32> {
        (0..self.world_size).filter(|rank| !self.dumps.contains_key(rank)).collect()
    }
}

/// `process group 37 (TENSOR_MODEL_PARALLEL_GROUP)`.
impl std::fmt::Display for Group<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.description {
            _ if self.name == Dump::DEFAULT_GROUP => {
                formatter.write_str("the default process group")
            }
            "" | "undefined" => write!(formatter, "process group {}", self.name),
            description => write!(formatter, "process group {} ({description})", self.name),
        }
    }
}

/// `all_reduce of 1,024 Float`.
pub(crate) fn call_in_words(dump: &Dump, call: u32, elements: u64) -> String {
    match &dump.calls[call as usize] {
        (op, dtype) if dtype.is_empty() || op.contains("barrier") => op.to_string(),
        (op, dtype) => format!("{op} of {} {dtype}", count(elements.into())),
    }
}
