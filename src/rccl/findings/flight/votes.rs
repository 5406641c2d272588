//! Finds the first collective of each group on which the ranks disagree, and lets them vote.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::groups::{Flight, Group};
use crate::rccl::summary::{Collective, Dump, Lane, Map};

/// Words in an op's name, and whether all ranks must give it equal inputs. The first that fits counts.
const FAMILIES: [(&str, &str, bool); 9] = [
    ("barrier", "barrier", false),
    ("sparse", "sparse", false),
    ("reduce_scatter", "reduce_scatter", true),
    ("all_reduce", "all_reduce", true),
    ("all_gather", "all_gather", true),
    ("all_to_all", "all_to_all", false),
    ("alltoall", "all_to_all", false),
    ("broadcast", "broadcast", true),
    ("reduce", "reduce", true),
];

/// What the ranks must agree on: the op's family, and then the input's type and size.
type Signature<'a> = (&'a str, Option<(&'a str, u64)>);

pub(crate) struct Disagreement {
    pub group: usize,
    pub sequence: u64,
    /// Each with one rank's call. The one that is taken to be right comes first.
    pub sides: Vec<(Vec<u32>, Collective)>,
    pub is_tie: bool,
    /// Whether some rank has not got past a collective that they disagree on.
    pub has_stopped: bool,
}

/// For each of a dump's calls: its family, and its type if that counts. None if it cannot be compared.
fn families(dump: &Dump) -> Vec<Option<(&str, Option<&str>)>> {
    let mut families = Vec::new();
    for (op, dtype) in &dump.calls {
        let known = FAMILIES.iter().find(|(word, ..)| op.contains(word));
        let (family, is_sized) = known.map_or((op.as_str(), false), |known| (known.1, known.2));
        // A batch may hold anything, and uneven gathers are made of broadcasts.
        let is_batch = op == "coalesced" || op.ends_with("_oop");
        families.push((!is_batch).then_some((family, is_sized.then_some(dtype.as_str()))));
    }
    families
}

fn signatures<'a>(
    dump: &'a Dump,
    lane: &'a Lane,
) -> impl Iterator<Item = (Collective, Signature<'a>)> {
    let families = families(dump);
    lane.collectives().filter_map(move |one| {
        let (family, dtype) = families[one.call as usize]?;
        Some((one, (family, dtype.map(|dtype| (dtype, one.elements)))))
    })
}

pub(crate) fn disagreements(flight: &Flight<'_>) -> Vec<Disagreement> {
    (0..flight.groups.len()).filter_map(|index| first_in(flight, index)).collect()
}

fn first_in(flight: &Flight<'_>, index: usize) -> Option<Disagreement> {
    let group = &flight.groups[index];
    let (mut seen, mut differing) = (HashMap::new(), None::<(u64, u64)>);
    for (rank, lane) in &group.lanes {
        for (Collective { sequence, .. }, signature) in signatures(flight.dumps[rank].dump, lane) {
            if *seen.entry(sequence).or_insert(signature) != signature {
                differing = Some(differing.map_or((sequence, sequence), |(first, last)| {
                    (first.min(sequence), last.max(sequence))
                }));
            }
        }
    }
    let (sequence, latest) = differing?;
    let stands_by = |(rank, lane): (&u32, &&Lane)| {
        let own = &flight.dumps[rank];
        let front = own
            .dump
            .front
            .as_ref()
            .filter(|front| own.groups[front.lane as usize] == index && front.peers.is_empty());
        lane.unfinished.or(front.map(|front| front.sequence)).is_some_and(|at| at <= latest)
    };
    let mut sides = Vec::from_iter(sides_at(flight, group, sequence));
    sides.sort_by_key(|(_, (ranks, _))| Reverse(ranks.len()));
    let mut is_tie = sides[0].1.0.len() == sides.get(1)?.1.0.len();
    if is_tie {
        // Groups of one kind do the same work, so their calls at that number settle it.
        let is_sibling = |other: &&Group<'_>| {
            other.description == group.description
                && other.ranks.len() == group.ranks.len()
                && !std::ptr::eq(*other, group)
        };
        let siblings =
            flight.groups.iter().filter(is_sibling).map(|other| sides_at(flight, other, sequence));
        let agreed =
            Vec::from_iter(siblings.filter(|sides| sides.len() == 1).flat_map(Map::into_keys));
        sides.sort_by_key(|(signature, _)| !agreed.contains(signature));
        is_tie = agreed.contains(&sides[0].0) == agreed.contains(&sides[1].0);
    }
    let sides = sides.into_iter().map(|(_, side)| side).collect();
    Some(Disagreement {
        group: index,
        sequence,
        sides,
        is_tie,
        has_stopped: group.lanes.iter().any(stands_by),
    })
}

fn sides_at<'a>(
    flight: &Flight<'a>,
    group: &Group<'a>,
    sequence: u64,
) -> Map<Signature<'a>, (Vec<u32>, Collective)> {
    let mut sides = Map::<_, (Vec<u32>, _)>::default();
    for (rank, lane) in &group.lanes {
        if let Some((one, signature)) =
            signatures(flight.dumps[rank].dump, lane).find(|(one, _)| one.sequence == sequence)
        {
            sides.entry(signature).or_insert((Vec::new(), one)).0.push(*rank);
        }
    }
    sides
}
