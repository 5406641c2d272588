//! Divides each GPU's CPUs among the ranks that are near them.

use super::machine::{Cpus, Machine, cpu_list};
use crate::topo::topology::Topology;

/// None for a list of nodes, which may hold GPU memory.
pub(super) fn node_of(topology: &Topology, gpu: usize) -> Option<u32> {
    topology.devices[gpu]
        .affinity
        .known_numa()?
        .parse()
        .ok()
        .filter(|&node| node <= u16::MAX.into())
}

fn listed(topology: &Topology, gpu: usize) -> Cpus {
    topology.devices[gpu].affinity.known_cpus().map(cpu_list).unwrap_or_default()
}

/// Whether the dump could have been taken on `machine`.
pub(super) fn fits(topology: &Topology, machine: &Machine) -> bool {
    let all = machine.all_cpus();
    topology.gpus().into_iter().all(|gpu| match listed(topology, gpu) {
        cpus if cpus.is_empty() => {
            node_of(topology, gpu).is_none_or(|node| !machine.cpus_of_node(node).is_empty())
        }
        cpus => cpus.is_subset(&all),
    })
}

/// The CPUs near each GPU. Lists can be clipped, blank, or those of the job that took the dump, so
/// the whole node stands in for them unless they tell more than it does or contradict it.
pub(super) fn near(topology: &Topology, machine: Option<&Machine>) -> Vec<Cpus> {
    let gpus = topology.gpus();
    let lists = Vec::from_iter(gpus.iter().map(|&gpu| listed(topology, gpu)));
    let Some(machine) = machine else { return lists };
    let mut nodes: Vec<Cpus> = Vec::new();
    let mut trusts_nodes = true;
    for &gpu in &gpus {
        let node = node_of(topology, gpu);
        let mut neighbours =
            (0..gpu).filter(|&other| node.is_some() && node_of(topology, other) == node);
        nodes.push(match neighbours.clone().next() {
            Some(other) => nodes[other].clone(),
            None => node.map(|node| machine.cpus_of_node(node)).unwrap_or_default(),
        });
        let is_apart =
            |other: usize| !lists[other].is_empty() && lists[other].is_disjoint(&lists[gpu]);
        trusts_nodes &=
            lists[gpu].is_empty() || lists[gpu].is_subset(&nodes[gpu]) && !neighbours.any(is_apart);
    }
    let better =
        |(list, node): (Cpus, Cpus)| if trusts_nodes || list.is_empty() { node } else { list };
    lists.into_iter().zip(nodes).map(better).collect()
}

/// The share of the rank at `place` among the `rivals` that divide `cores`.
pub(super) fn share(cores: &[Cpus], place: usize, rivals: usize) -> Cpus {
    let start = place * cores.len() / rivals;
    let end = ((place + 1) * cores.len() / rivals).max(start + 1);
    cores.iter().take(end).skip(start).flatten().copied().collect()
}

/// For another host's dump. Linux numbers the second threads after all the first ones, so ranges
/// of one length, as in `0-15,32-47`, are taken for the threads of the same cores.
pub(super) fn guess_cores(cpus: &Cpus) -> Vec<Cpus> {
    let cpus = Vec::from_iter(cpus.iter().copied());
    let ranges = Vec::from_iter(cpus.chunk_by(|a, b| a + 1 == *b));
    match ranges[..] {
        [first, second] if first.len() == second.len() && first.len() > 1 => {
            first.iter().zip(second).map(|(&a, &b)| Cpus::from([a, b])).collect()
        }
        _ => cpus.iter().map(|&cpu| Cpus::from([cpu])).collect(),
    }
}
