//! Each GPU's rank in the whole job.

use hashbrown::{HashMap, HashSet};

use super::comms::Comm;
use super::processes::Process;
use super::ranks::{GpuSlot, Membership, span};
use crate::rccl::ids::CommNumber;
use crate::rccl::summary::Summary;

/// The log has no world rank. It is a slot's rank in the first of its largest communicators,
/// provided that no other slot of the same job would get the same number.
pub(super) fn find_world_ranks<'a>(
    summary: &'a Summary,
    processes: &[Process<'a>],
    ranks: &mut [Membership<'a>],
    comms: &[Comm],
) {
    let mut widest: HashMap<GpuSlot, usize> = HashMap::new();
    let is_root = |rank: &Membership<'_>| {
        rank.comm.is_some() && rank.identity.parent.is_none() && rank.rank.is_some()
    };
    for (index, rank) in ranks.iter().enumerate().filter(|(_, rank)| is_root(rank)) {
        let best = widest.entry(rank.slot()).or_insert(index);
        if rank.nranks > ranks[*best].nranks {
            *best = index;
        }
    }
    // A communicator whose members disagree on the world shows that neither choice is one.
    let world_of =
        |rank: &Membership<'_>| widest.get(&rank.slot()).and_then(|&index| ranks[index].comm);
    let mut refuted: HashSet<CommNumber> = HashSet::new();
    for comm in comms.iter().filter(|comm| comm.is_certain()) {
        let worlds: HashSet<CommNumber> =
            comm.members.iter().filter_map(|&index| world_of(&ranks[index])).collect();
        if worlds.len() > 1 {
            refuted.extend(worlds);
        }
    }
    let largest = comms.iter().map(|comm| comm.nranks).max().unwrap_or(0);
    let worlds: HashSet<CommNumber> =
        widest.values().filter_map(|&index| ranks[index].comm).collect();
    let worlds =
        worlds.into_iter().map(|index| &comms[index]).filter(|comm| comm.nranks == largest);
    if are_side_by_side(summary, processes, ranks, worlds.collect()) {
        return;
    }
    let world_ranks: Vec<Option<u32>> = (ranks.iter())
        .map(|rank| {
            let root = &ranks[*widest.get(&rank.slot())?];
            let comm = root.comm.filter(|comm| !refuted.contains(comm))?;
            root.rank.filter(|_| root.nranks == largest && comms[comm].is_certain())
        })
        .collect();
    ranks.iter_mut().zip(world_ranks).for_each(|(rank, world_rank)| rank.world_rank = world_rank);
}

/// Whether communicators ran side by side on different hosts, so that each may be a part of one
/// job. One after the other, or on the same hosts, they are attempts at a job.
fn are_side_by_side<'a>(
    summary: &'a Summary,
    processes: &[Process<'a>],
    ranks: &[Membership<'a>],
    worlds: Vec<&Comm>,
) -> bool {
    let mut worlds: Vec<_> =
        worlds.into_iter().map(|comm| (span(summary, ranks, &comm.members), comm)).collect();
    worlds.sort_by_key(|&(span, _)| span);
    let gpus = |comm: &Comm| {
        let members = comm.members.iter().map(|&index| &ranks[index]);
        members.map(|rank| (processes[rank.process].host, rank.gpu())).collect::<HashSet<_>>()
    };
    worlds.windows(2).any(|pair| {
        let (((_, end), earlier), ((start, _), later)) = (pair[0], pair[1]);
        (end.file != start.file || end > start) && gpus(earlier).is_disjoint(&gpus(later))
    })
}
