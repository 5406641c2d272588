//! Sorts hosts by topology, and says how each kind differs from the usual one.
//!
//! CPU lists are not compared: they follow the cpuset of the job that took the dump.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::difference::differences;
use super::load::Hosts;
use super::topology::Topology;

/// Where no one device is to blame, a few cells tell the story.
const MAX_DIFFERENCES_SHOWN: usize = 12;

/// Hosts that are built alike.
pub(super) struct Kind<'a> {
    pub topology: &'a Topology,
    pub hosts: Vec<&'a str>,
    /// From the expected topology, or else the commonest. Empty if there is none.
    pub difference: String,
}

/// The commonest first. Of two as common, the better linked is taken for the healthy one.
pub(super) fn kinds<'a>(hosts: &'a Hosts, expected: Option<&Topology>) -> Vec<Kind<'a>> {
    let mut by_build = IndexMap::new();
    let mut kind_of = Vec::new();
    for topology in &hosts.topologies {
        let devices =
            topology.devices.iter().map(|d| (&d.label, d.name(), d.affinity.known_numa()));
        let paths = (&topology.links, &topology.bandwidths);
        let entry = by_build.entry((topology.vendor, Vec::from_iter(devices), paths));
        kind_of.push(entry.index());
        entry.or_insert(Kind { topology, hosts: Vec::new(), difference: String::new() });
    }
    let mut kinds: Vec<Kind<'a>> = by_build.into_values().collect();
    for host in &hosts.hosts {
        kinds[kind_of[host.topology]].hosts.push(&host.name);
    }
    kinds.sort_by_cached_key(|Kind { topology, hosts, .. }| {
        let health =
            (topology.score(&topology.gpus()), topology.devices.len(), total_bandwidth(topology));
        (Reverse((hosts.len(), health)), hosts.first().copied())
    });
    let Some(commonest) = kinds.first().map(|kind| kind.topology) else { return kinds };
    for kind in &mut kinds {
        let mut found =
            differences(kind.topology, expected.unwrap_or(commonest), expected.is_some());
        if found.is_empty()
            && expected.is_some_and(|expected| differences(commonest, expected, true).is_empty())
        {
            found = differences(kind.topology, commonest, false);
        }
        if found.len() > MAX_DIFFERENCES_SHOWN {
            let more = found.drain(MAX_DIFFERENCES_SHOWN..).count();
            found.push(format!("and {more} more"));
        }
        kind.difference = found.join("; ");
    }
    kinds
}

fn total_bandwidth(topology: &Topology) -> u64 {
    let bounds = topology.bandwidths.iter().flat_map(|range| range.split('-'));
    bounds.filter_map(|bound| bound.parse::<u32>().ok()).map(u64::from).sum()
}
