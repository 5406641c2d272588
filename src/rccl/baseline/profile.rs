//! Changes in versions, settings, channels, algorithms and calls. What names a node is left out.

use std::collections::{BTreeMap, BTreeSet};

use super::change::{Change, Likelihood};
use crate::rccl::job::Job;
use crate::rccl::parse::{Fact, Graph, Tuning};
use crate::text::human::bytes;
use crate::text::lists::join;

/// Settings with one of these in their name differ with the nodes or the run, or only change the log.
const OF_THE_RUN: [&str; 6] = ["DEBUG", "_FILE", "_DIR", "HOSTID", "COMM_ID", "_ADDR"];
const OF_THE_NODE: [&str; 2] = ["bootstrap_interface", "topo_mapping_key"];
const OF_THE_NETWORK: [&str; 7] =
    ["network", "net_plugin", "ofi_provider", "ib", "dmabuf", "gdrcopy", "iommu"];

/// A table, and a name in it.
type Key = (Likelihood, &'static str, String);
/// A key with its value.
type Trait = (Key, String);
/// Each value, with the hosts that have it.
type Profile<'a> = BTreeMap<Key, BTreeMap<String, Vec<&'a str>>>;

/// None unless both have some of these.
pub(super) fn compare<'a>(before: &Job<'_>, after: &Job<'a>) -> Option<Vec<Change<'a>>> {
    let (old, new) = (profile(before), profile(after));
    if old.is_empty() || new.is_empty() {
        return None;
    }
    // What one log lacks may only not have been logged. Settings are, wherever an init is.
    let has_inits = [
        before.ranks.iter().any(|rank| rank.has_init()),
        after.ranks.iter().any(|rank| rank.has_init()),
    ] == [true; 2];
    let has_calls = !before.calls.is_empty() && !after.calls.is_empty();
    let (mut changes, none) = (Vec::new(), BTreeMap::new());
    for key @ (likelihood, table, name) in BTreeSet::from_iter(old.keys().chain(new.keys())) {
        let (was, is) = (
            Vec::from_iter(old.get(key).into_iter().flat_map(BTreeMap::keys)),
            new.get(key).unwrap_or(&none),
        );
        let may_be_absent = match likelihood {
            Likelihood::Setting | Likelihood::Network => has_inits && *table != "nics",
            Likelihood::Calls => has_calls,
            _ => false,
        };
        if was.iter().copied().ne(is.keys()) && (may_be_absent || !was.is_empty() && !is.is_empty())
        {
            let hosts = is
                .iter()
                .filter(|(value, _)| !was.contains(value))
                .flat_map(|(_, hosts)| hosts.iter().copied());
            changes.push(Change {
                likelihood: *likelihood,
                table,
                name: name.clone(),
                before: join(&was, ", "),
                after: join(is.keys(), ", "),
                hosts: hosts.collect(),
                place: None,
                regression: None,
            });
        }
    }
    Some(changes)
}

fn profile<'a>(job: &Job<'a>) -> Profile<'a> {
    let mut profile = Profile::new();
    let mut add = |(key, value): Trait, hosts: &[&'a str]| {
        profile.entry(key).or_default().entry(value).or_default().extend(hosts);
    };
    let mut adapters = BTreeMap::<&str, BTreeSet<u32>>::new();
    for said in &job.facts {
        let hosts =
            Vec::from_iter(said.processes().filter_map(|process| job.processes[process].host));
        if let Some(found) = trait_in(said.fact) {
            add(found, &hosts);
        } else if let Fact::Adapter { network, index, .. } = said.fact
            && network != "Socket"
        {
            hosts.iter().for_each(|host| _ = adapters.entry(host).or_default().insert(*index));
        }
    }
    for (host, own) in adapters {
        let key = (Likelihood::Network, "nics", "adapters on a host".to_owned());
        add((key, own.len().to_string()), &[host]);
    }
    for comm in &job.comms {
        for rank in job.members(comm) {
            let Some(channels) = rank.find(|member| member.channels) else { continue };
            let key =
                (Likelihood::Channels, "comms", format!("channels for {} ranks", comm.nranks));
            add((key, channels.to_string()), job.processes[rank.process].host.as_slice());
        }
    }
    if let Some(largest) = job.comms.first() {
        add(
            ((Likelihood::Channels, "comms", "nranks".to_owned()), largest.nranks.to_string()),
            &[],
        );
    }
    largest_calls(job).for_each(|found| add(found, &[]));
    profile
}

fn trait_in(fact: &Fact) -> Option<Trait> {
    Some(match fact {
        Fact::Setting { name, value } if !OF_THE_RUN.iter().any(|part| name.contains(part)) => {
            ((Likelihood::Setting, "env", name.to_string()), value.to_string())
        }
        Fact::System { name, value } if !OF_THE_NODE.contains(&name.as_str()) => {
            let likelihood = match name.as_str() {
                name if OF_THE_NETWORK.contains(&name) => Likelihood::Network,
                name if name.ends_with("_version") || name.ends_with("_commit") => {
                    Likelihood::Version
                }
                _ => Likelihood::Other,
            };
            ((likelihood, "system", name.to_string()), value.to_string())
        }
        Fact::Graph(Graph { pattern, channels, bandwidth, paths, .. }) => {
            let value = format!("{channels} channels of {bandwidth} GB/s over {paths}");
            ((Likelihood::Channels, "graph", format!("pattern {pattern}")), value)
        }
        Fact::Tuning(Tuning { op, bytes, algorithm, protocol, .. }) => {
            let name = format!("{op} {bytes} bytes").trim_start().to_owned();
            ((Likelihood::Algorithm, "tuning", name), format!("{algorithm} {protocol}"))
        }
        _ => return None,
    })
}

/// A longer run makes more calls, so only the largest size of each kind is compared.
fn largest_calls(job: &Job<'_>) -> impl Iterator<Item = Trait> {
    let mut largest = BTreeMap::new();
    for call in job.calls.iter().map(|total| total.call) {
        let name = format!("{} of {} among {} ranks", call.op, call.datatype_name(), call.nranks);
        let most = largest.entry(name).or_insert(0);
        *most = call.bytes().unwrap_or(0).max(*most);
    }
    largest.into_iter().map(|(name, most)| {
        let most = bytes(most.try_into().unwrap_or(i128::MAX));
        ((Likelihood::Calls, "calls", name), format!("up to {most}"))
    })
}
