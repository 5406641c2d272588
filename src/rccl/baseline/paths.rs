//! Changes in what carries the traffic: transports, and GPU Direct RDMA.

use std::collections::BTreeSet;

use super::change::{Change, Likelihood};
use crate::rccl::job::{Job, LinkEnd};
use crate::text::lists::join;

/// Jobs of one kind differ by less in their share of connections without GPU Direct RDMA.
const SHARE_NOISE: f64 = 0.01;

/// None unless both have links.
pub(super) fn compare<'a>(before: &Job<'_>, after: &Job<'a>) -> Option<Vec<Change<'a>>> {
    let (old, new) = (Vec::from_iter(before.link_ends()), Vec::from_iter(after.link_ends()));
    if old.is_empty() || new.is_empty() {
        return None;
    }
    let mut changes = of_transports(&old, &new, after);
    changes.extend(of_gpu_direct(&old, &new, after));
    Some(changes)
}

fn of_transports<'a>(
    old: &[LinkEnd<'_, '_>],
    new: &[LinkEnd<'_, 'a>],
    after: &Job<'a>,
) -> Vec<Change<'a>> {
    let mut changes = Vec::new();
    for (name, is_network) in [("between hosts", true), ("within a host", false)] {
        let of = |ends: &[LinkEnd<'_, '_>]| {
            BTreeSet::from_iter(
                ends.iter()
                    .filter(|end| crosses_hosts(end) == is_network)
                    .map(|end| end.link.transport.to_string()),
            )
        };
        let (was, is) = (of(old), of(new));
        if was == is {
            continue;
        }
        let slowest = |names: &BTreeSet<String>| names.iter().map(|name| slowness(name)).max();
        // With P2P and SHM both off, the ranks of one host go through the network.
        let has_lost_all = !is_network
            && is.is_empty()
            && after.processes.len() > after.host_count()
            && after.comms.iter().all(|comm| comm.is_whole());
        let is_lost = slowest(&was).is_some_and(|worst| slowest(&is) > Some(worst) || has_lost_all);
        let is_new = |end: &&LinkEnd<'_, 'a>| {
            crosses_hosts(end) == is_network && !was.contains(end.link.transport.as_str())
        };
        let (before, now) = (join(&was, ", "), join(&is, ", "));
        let message = format!(
            "Traffic {name} goes over {}, where the baseline had {before}.",
            if has_lost_all { "the network" } else { &now }
        );
        changes.push(Change {
            likelihood: if is_lost { Likelihood::LostTransport } else { Likelihood::Network },
            table: "transports",
            name: name.to_owned(),
            before,
            after: now,
            hosts: hosts(after, new.iter().filter(is_new)),
            place: new.iter().filter(is_new).map(|end| end.place).min(),
            regression: is_lost.then_some((message, true)),
        });
    }
    changes
}

fn of_gpu_direct<'a>(
    old: &[LinkEnd<'_, '_>],
    new: &[LinkEnd<'_, 'a>],
    after: &Job<'a>,
) -> Option<Change<'a>> {
    let (was, is) = (staged_share(old)?, staged_share(new)?);
    if (was - is).abs() <= SHARE_NOISE && (was == 0.0) == (is == 0.0) {
        return None;
    }
    let staged = || new.iter().filter(|end| gdr(end) == Some(false));
    let message = format!(
        "GPU Direct RDMA is on for {} of the network connections, and was for {} in the baseline.",
        share_on(is),
        share_on(was)
    );
    let word = |share: f64| match share {
        0.0 => "yes".to_owned(),
        1.0 => "no".to_owned(),
        _ => share_on(share),
    };
    Some(Change {
        likelihood: if is > was { Likelihood::LostGpuDirect } else { Likelihood::Network },
        table: "transports",
        name: "gdr".to_owned(),
        before: word(was),
        after: word(is),
        hosts: hosts(after, staged()),
        place: staged().map(|end| end.place).min(),
        regression: (is > was).then_some((message, true)),
    })
}

fn crosses_hosts(end: &LinkEnd<'_, '_>) -> bool {
    end.link.transport.contains("NET") || end.link.transport == "P2P/MNNVL"
}

fn slowness(transport: &str) -> u8 {
    match transport {
        "NET/Socket" => 2,
        _ if transport.starts_with("P2P") => 0,
        _ => 1,
    }
}

/// Sockets never have it, which their own change says.
fn gdr(end: &LinkEnd<'_, '_>) -> Option<bool> {
    end.link.gdr.filter(|_| end.link.transport != "NET/Socket")
}

fn staged_share(ends: &[LinkEnd<'_, '_>]) -> Option<f64> {
    let count = |wanted| ends.iter().filter(|end| gdr(end) == Some(wanted)).count() as f64;
    Some(count(false) / (count(false) + count(true))).filter(|share| share.is_finite())
}

fn share_on(staged: f64) -> String {
    format!("{}%", ((1.0 - staged) * 100.0).floor())
}

fn hosts<'e, 'j: 'e, 'a: 'j>(
    job: &Job<'a>,
    ends: impl Iterator<Item = &'e LinkEnd<'j, 'a>>,
) -> Vec<&'a str> {
    ends.filter_map(|end| job.processes[end.rank.process].host).collect()
}
