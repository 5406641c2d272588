//! Joins ranks into communicators, and finds each one's rank in the whole job.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};

use super::processes::Process;
use super::ranks::{GpuSlot, Membership};
use crate::rccl::ids::{CommNumber, indexes};
use crate::rccl::parse::Stage;
use crate::rccl::summary::Map;

indexes!(CommNumber => Comm);

pub(crate) struct Comm {
    pub nranks: u32,
    /// Indices into the job's ranks, by rank. Never empty.
    pub members: Vec<usize>,
    pub parent: Option<CommNumber>,
    pub joined: Joined,
}

/// How we know that ranks belong together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Joined {
    Id,
    Split,
    /// The log has no ids, and no other grouping is possible.
    Size,
    /// Other groupings are possible, so the ranks must not be compared.
    Guess,
}

impl Joined {
    pub fn name(self) -> &'static str {
        match self {
            Self::Id => "id",
            Self::Split => "split",
            Self::Size => "size",
            Self::Guess => "guess",
        }
    }
}

impl Comm {
    /// Whether its ranks surely belong together.
    pub fn is_certain(&self) -> bool {
        self.joined != Joined::Guess
    }

    pub fn is_whole(&self) -> bool {
        self.members.len() == self.nranks as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Id(u64),
    Split { parent: Option<CommNumber>, count: Option<u32>, color: Option<i64> },
    Size,
}

/// `number_world` gives the ranks their world ranks, by which the communicators are then sorted.
pub(super) fn join<'a>(
    processes: &[Process<'a>],
    ranks: &mut [Membership<'a>],
    number_world: impl FnOnce(&mut [Membership<'a>], &[Comm]),
) -> Vec<Comm> {
    // A split communicator is known by its parent, so parents are joined first.
    let levels = by_depth(processes, ranks);
    let slots =
        levels.iter().flatten().map(|&index| ranks[index].slot()).collect::<HashSet<_>>().len();
    let largest = levels.iter().flatten().map(|&index| ranks[index].nranks).max().unwrap_or(0);
    let mut comms: Vec<Comm> = Vec::new();
    for level in levels {
        let first = comms.len();
        for ((key, nranks), candidates) in group_by_key(ranks, &level) {
            let (groups, is_certain) = separate(ranks, candidates, nranks);
            let joined = match key {
                Key::Id(_) if is_certain => Joined::Id,
                Key::Split { parent: Some(parent), .. }
                    if is_certain && comms[parent].joined != Joined::Guess =>
                {
                    Joined::Split
                }
                Key::Size
                    if nranks == 1
                        || (is_certain && nranks == largest && slots <= nranks as usize) =>
                {
                    Joined::Size
                }
                _ => Joined::Guess,
            };
            comms.extend(groups.into_iter().map(|members| Comm {
                nranks,
                members,
                parent: None,
                joined,
            }));
        }
        number(ranks, &mut comms, first);
    }
    number_world(ranks, &comms);
    comms.sort_by_cached_key(|comm| {
        let members = comm.members.iter().map(|&index| &ranks[index]);
        let first = members.map(|rank| (rank.world_rank, rank.process)).min();
        (Reverse(comm.nranks), first, comm.members.iter().min().copied())
    });
    number(ranks, &mut comms, 0);
    for comm in &mut comms {
        comm.parent = comm.members.iter().find_map(|&index| ranks[ranks[index].parent?].comm);
    }
    comms
}

/// The ranks that take part, by how many splits lead to them from a communicator that has an id
/// or no parent.
fn by_depth(processes: &[Process<'_>], ranks: &[Membership<'_>]) -> Vec<Vec<usize>> {
    // Beside named processes, a nameless one is only the remains of their records.
    let has_names = processes.iter().any(|process| process.pid.is_some());
    let takes_part = |rank: &Membership<'_>| {
        let is_attested = rank.stage != Stage::Unknown || rank.calls() > 0;
        rank.nranks > 0 && is_attested && (!has_names || processes[rank.process].pid.is_some())
    };
    let mut depths = vec![0; ranks.len()];
    let mut levels: Vec<Vec<usize>> = Vec::new();
    for (index, rank) in ranks.iter().enumerate().filter(|(_, rank)| takes_part(rank)) {
        depths[index] = rank
            .parent
            .filter(|_| rank.identity.comm_id.is_none())
            .map_or(0, |parent| depths[parent] + 1);
        levels.resize(levels.len().max(depths[index] + 1), Vec::new());
        levels[depths[index]].push(index);
    }
    levels
}

/// Tells the members of the communicators from `first` on where they belong.
fn number(ranks: &mut [Membership<'_>], comms: &mut [Comm], first: usize) {
    for (index, comm) in comms.iter_mut().enumerate().skip(first) {
        comm.members.sort_by_key(|&member| (ranks[member].rank, member));
        comm.members.iter().for_each(|&member| ranks[member].comm = Some(CommNumber(index)));
    }
}

/// By key and size: the ranks, each with a count of the like communicators that its slot made before.
type Groups = Map<(Key, u32), Vec<(usize, u32)>>;

fn group_by_key(ranks: &[Membership<'_>], level: &[usize]) -> Groups {
    let mut groups = Groups::default();
    let mut made: HashMap<(GpuSlot, Key, u32), u32> = HashMap::new();
    for &index in level {
        let rank = &ranks[index];
        let parent = rank.parent.and_then(|parent| ranks[parent].comm);
        let (count, color) = (rank.identity.split_count, rank.identity.color);
        let (key, kin) = match (rank.identity.comm_id, rank.identity.parent) {
            (Some(id), _) => (Key::Id(id), (Key::Id(id), rank.nranks)),
            // Without a split count, every split of the parent is counted, whatever its colour.
            (None, Some(_)) => (
                Key::Split { parent, count, color },
                (Key::Split { parent, count, color: None }, 0),
            ),
            (None, None) => (Key::Size, (Key::Size, rank.nranks)),
        };
        let earlier = made.entry((rank.slot(), kin.0, kin.1)).or_default();
        groups.entry((key, rank.nranks)).or_default().push((index, *earlier));
        *earlier += 1;
    }
    place_damaged(ranks, &mut groups);
    groups
}

/// In a damaged log, calls without an init are either a rank whose init lines were cut, or
/// the halves of two records. The first fills a known communicator's gap; the second is dropped.
fn place_damaged(ranks: &[Membership<'_>], groups: &mut Groups) {
    const MOST_SPLICED_CALLS: u64 = 3;
    let sizes: Vec<u32> = groups.keys().filter(|key| key.0 == Key::Size).map(|key| key.1).collect();
    let mut slots: Option<HashSet<(usize, GpuSlot)>> = None;
    for nranks in sizes {
        let is_orphan = |&(index, _): &(usize, u32)| {
            !ranks[index].has_init()
                && ranks[index].pieces.iter().all(|piece| piece.log.first_damage.is_some())
        };
        let orphans: Vec<_> =
            groups[&(Key::Size, nranks)].extract_if(.., |entry| is_orphan(entry)).collect();
        for orphan @ (index, _) in orphans {
            let known = || groups.iter().enumerate().filter(|(_, (key, _))| key.0 != Key::Size);
            let slots = slots.get_or_insert_with(|| {
                known()
                    .flat_map(|(at, (_, group))| {
                        group.iter().map(move |&(index, _)| (at, ranks[index].slot()))
                    })
                    .collect()
            });
            let slot = ranks[index].slot();
            let mut gaps = known().filter(|&(at, (key, group))| {
                key.1 == nranks && group.len() < nranks as usize && !slots.contains(&(at, slot))
            });
            let is_spliced = ranks[index].calls() <= MOST_SPLICED_CALLS
                && known().any(|(at, _)| slots.contains(&(at, slot)));
            match gaps.next().filter(|_| gaps.next().is_none()) {
                Some((at, _)) => {
                    slots.insert((at, slot));
                    groups[at].push(orphan);
                }
                None if is_spliced => {}
                None => groups[&(Key::Size, nranks)].push(orphan),
            }
        }
    }
    groups.retain(|_, group| !group.is_empty());
}

/// Divides ranks with one key into communicators. Also says whether no other division fits.
fn separate(
    ranks: &[Membership<'_>],
    mut candidates: Vec<(usize, u32)>,
    nranks: u32,
) -> (Vec<Vec<usize>>, bool) {
    let is_possible = |group: &[(usize, u32)]| {
        let (mut numbers, mut slots) = (HashSet::new(), HashSet::new());
        let is_new = |&(index, _): &(usize, u32)| {
            ranks[index].rank.is_none_or(|number| numbers.insert(number))
                && (slots.insert(ranks[index].slot()) || ranks[index].rank.is_some())
        };
        group.len() <= nranks as usize && group.iter().all(is_new)
    };
    let indices =
        |group: &[(usize, u32)]| group.iter().map(|&(index, _)| index).collect::<Vec<_>>();
    if is_possible(&candidates) {
        return (vec![indices(&candidates)], true);
    }
    candidates.sort_by_key(|&(index, earlier)| (earlier, index));
    let (mut groups, mut is_certain) = (Vec::new(), true);
    for round in candidates.chunk_by(|a, b| a.1 == b.1) {
        is_certain &= round.len() == nranks as usize && is_possible(round);
        // Neighbours are the likeliest partners: each rank number's nth holder joins the nth group.
        let mut holders: HashMap<Option<u32>, usize> = HashMap::new();
        let first = groups.len();
        for &(index, _) in round {
            let nth = holders.entry(ranks[index].rank).or_default();
            let group =
                first + if ranks[index].rank.is_some() { *nth } else { *nth / nranks as usize };
            groups.resize(groups.len().max(group + 1), Vec::new());
            groups[group].push(index);
            *nth += 1;
        }
    }
    (groups, is_certain)
}
