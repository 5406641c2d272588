//! Sorts hosts by topology, and says how each kind differs from the usual one.
//!
//! CPU lists are not compared: they follow the cpuset of the job that took the dump.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::load::Hosts;
use super::topology::{Device, Role, Topology, pairs};
use crate::text::human::counted;

/// One lost GPU on a switch changes many cells, and a few tell the story.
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

/// With `is_lenient`, names, bandwidths and NUMA nodes that `usual` does not give may be anything.
fn differences(own: &Topology, usual: &Topology, is_lenient: bool) -> Vec<String> {
    if own.vendor != usual.vendor {
        return vec!["GPUs of another vendor".to_owned()];
    }
    let mut found = Vec::new();
    if own.hides_links && !usual.hides_links {
        found.push("NVLinks hidden by `topo -mp`".to_owned());
    }
    let (gpus, usual_gpus) = (own.gpus().len(), usual.gpus().len());
    if gpus != usual_gpus {
        found.push(format!("{}, not {usual_gpus}", counted(gpus, "GPU")));
    }
    // After a lost NIC the others are renumbered, so NICs are matched by name if they can be.
    let by_name = !own.lacks_names() && !usual.lacks_names();
    let key = |device: &Device| match device.role {
        Role::Nic if by_name => device.name().to_owned(),
        _ => device.label.to_string(),
    };
    let keys = |topology: &Topology| topology.devices.iter().map(key).collect::<Vec<_>>();
    let (own_keys, usual_keys) = (keys(own), keys(usual));
    let twins: Vec<_> =
        own_keys.iter().map(|key| usual_keys.iter().position(|k| k == key)).collect();
    found.extend(
        usual_keys.iter().filter(|key| !own_keys.contains(key)).map(|key| format!("no {key}")),
    );
    found.extend(
        own_keys.iter().filter(|key| !usual_keys.contains(key)).map(|key| format!("extra {key}")),
    );

    for (a, b) in pairs(&Vec::from_iter(0..twins.len())) {
        let Some((twin_a, twin_b)) = twins[a].zip(twins[b]) else { continue };
        let (link, usual_link) = (own.link(a, b), usual.link(twin_a, twin_b));
        if link != usual_link {
            found.push(format!("{}-{} is {link}, not {usual_link}", own_keys[a], own_keys[b]));
            continue;
        }
        let there = own.bandwidth(a, b).zip(usual.bandwidth(twin_a, twin_b));
        let back = own.bandwidth(b, a).zip(usual.bandwidth(twin_b, twin_a));
        if let Some((own, usual)) = there.into_iter().chain(back).find(|(own, usual)| own != usual)
        {
            found.push(format!("{}-{} has bandwidth {own}, not {usual}", own_keys[a], own_keys[b]));
        }
    }
    match (own.bandwidths.is_empty(), usual.bandwidths.is_empty()) {
        (true, false) => found.push("no bandwidth table".to_owned()),
        (false, true) if !is_lenient => found.push("a bandwidth table".to_owned()),
        _ => {}
    }
    for ((device, twin), key) in own.devices.iter().zip(twins).zip(&own_keys) {
        let Some(twin) = twin.map(|twin| &usual.devices[twin]) else { continue };
        let facts = [
            ("NUMA node", device.affinity.known_numa(), twin.affinity.known_numa()),
            ("name", device.real_name.as_deref(), twin.real_name.as_deref()),
            ("label", Some(&*device.label), Some(&*twin.label).filter(|_| !is_lenient)),
        ];
        for (what, value, usual) in facts {
            let is_excused = is_lenient && usual.is_none() || what == "label" && !found.is_empty();
            if value != usual && !is_excused {
                let (value, usual) = (value.unwrap_or("unknown"), usual.unwrap_or("unknown"));
                found.push(format!("{key} has {what} {value}, not {usual}"));
            }
        }
    }
    if found.is_empty() && !is_lenient && own_keys != usual_keys {
        found.push("devices in another order".to_owned());
    }
    found
}
