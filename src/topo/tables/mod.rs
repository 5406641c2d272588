//! Topologies and placements as rows.

mod declarations;
mod overview;

use super::fleet::Kind;
use super::launch::Seat;
use super::link::Link;
use super::place::{Plan, Plans};
use super::topology::{Role, pairs};
use crate::error::Result;
use crate::table::{Output, Table, View, row, tables_of};
use crate::text::lists::{fold_hosts, fold_numbers, natural_order};
pub(super) use declarations::*;
pub(super) use overview::{is_uniform, overview};

/// The ranks of a host, by local rank.
pub(super) type Seating<'a> = dyn Fn(&Plan<'_>) -> Vec<Seat> + 'a;

enum Rows {
    OfHost(fn(&str, &Plan<'_>, &mut Output) -> Result<()>),
    Seats,
    OfFleet(fn(&[Kind<'_>], &mut Output) -> Result<()>),
}

const VIEWS: [View<Rows>; 6] = [
    View(&PAIRS, Rows::OfHost(linked_pairs)),
    View(&GPUS, Rows::OfHost(gpus)),
    View(&GROUPS, Rows::OfHost(groups)),
    View(&LINKS, Rows::OfHost(links)),
    View(&FLEET, Rows::OfFleet(fleet)),
    View(&RANKS, Rows::Seats),
];
pub(super) const ALL: &[&Table] = &tables_of(&VIEWS);

pub(super) fn write(
    plans: &Plans<'_>,
    kinds: &[Kind<'_>],
    seating: &Seating<'_>,
    output: &mut Output,
) -> Result<()> {
    for View(table, rows) in output.chosen(&VIEWS) {
        output.begin(table)?;
        match rows {
            Rows::OfHost(rows) => {
                plans.iter().try_for_each(|(host, plan)| rows(host, plan, output))
            }
            Rows::Seats => {
                plans.iter().try_for_each(|(host, plan)| ranks(host, plan, &seating(plan), output))
            }
            Rows::OfFleet(rows) => rows(kinds, output),
        }?;
        output.end()?;
    }
    Ok(())
}

fn linked_pairs(host: &str, plan: &Plan<'_>, output: &mut Output) -> Result<()> {
    let topology = plan.topology;
    topology.linked_pairs(&plan.gpus).try_for_each(|(a, b)| {
        let link = topology.link(a, b);
        output.row(row![topology.id(a), topology.id(b), link.to_string(), link.lanes(), host])
    })
}

fn gpus(host: &str, plan: &Plan<'_>, output: &mut Output) -> Result<()> {
    let topology = plan.topology;
    let islands = topology.islands(&plan.gpus);
    plan.gpus.iter().try_for_each(|&gpu| {
        let affinity = &topology.devices[gpu].affinity;
        let (path, nics) = topology.nearest_nics(gpu).unzip();
        output.row(row![
            topology.id(gpu),
            affinity.numa.as_str(),
            affinity.cpus.as_str(),
            nics.map(|nics| topology.name_list(&nics)),
            path.map(ToString::to_string),
            islands.iter().position(|island| island.contains(&gpu)),
            host,
            affinity.gpu_numa_id.as_str(),
        ])
    })
}

fn groups(host: &str, plan: &Plan<'_>, output: &mut Output) -> Result<()> {
    let (topology, placement) = (plan.topology, plan.placement());
    let full = placement.groups.iter().enumerate().map(|(number, group)| (Some(number), group));
    let leftover = Some((None, &placement.leftover)).filter(|(_, gpus)| !gpus.is_empty());
    full.chain(leftover).try_for_each(|(number, group)| {
        let weakest =
            pairs(group).map(|(a, b)| topology.link(a, b)).min_by_key(|link| link.score());
        let nodes = group.iter().filter_map(|&gpu| topology.devices[gpu].affinity.known_numa());
        let mut nodes: Vec<_> = nodes.flat_map(|list| list.split(',')).collect();
        nodes.sort_unstable_by(|a, b| natural_order(a, b));
        nodes.dedup();
        output.row(row![
            number,
            topology.id_list(group),
            topology.score(group),
            weakest.map(ToString::to_string),
            weakest.filter(|_| !topology.hides_links()).map(|link| link.is_direct()),
            nodes.join(","),
            host,
        ])
    })
}

fn links(host: &str, plan: &Plan<'_>, output: &mut Output) -> Result<()> {
    let topology = plan.topology;
    let devices = [&plan.gpus[..], &topology.having(|role| !matches!(role, Role::Gpu(_)))].concat();
    // A Data Direct function has the name of its NIC.
    let name = |device: usize| match &topology.devices[device] {
        device if device.role == Role::DataDirect => device.label.as_str(),
        device => device.name(),
    };
    let mut stated = pairs(&devices).filter(|&(a, b)| *topology.link(a, b) != Link::Unstated);
    stated.try_for_each(|(a, b)| {
        let link = topology.link(a, b);
        output.row(row![name(a), name(b), link.to_string(), link.score(), host])
    })
}

fn ranks(host: &str, plan: &Plan<'_>, seats: &[Seat], output: &mut Output) -> Result<()> {
    let topology = plan.topology;
    seats.iter().enumerate().try_for_each(|(rank, seat)| {
        output.row(row![
            rank,
            topology.id(seat.gpu),
            topology.devices[seat.gpu].affinity.known_numa(),
            fold_numbers(seat.cpus.iter().copied()),
            seat.nic.map(|nic| topology.devices[nic].name()),
            host,
        ])
    })
}

fn fleet(kinds: &[Kind<'_>], output: &mut Output) -> Result<()> {
    kinds.iter().enumerate().try_for_each(|(number, Kind { topology, hosts, difference })| {
        let gpus = topology.gpus();
        output.row(row![
            number,
            hosts.len(),
            fold_hosts(hosts.iter().copied()),
            gpus.len(),
            topology.nics().len(),
            topology.linked_pairs(&gpus).count(),
            difference.as_str(),
        ])
    })
}
