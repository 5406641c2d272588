//! `transports`, `links` and `nics`.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Result;
use crate::rccl::ids::ProcessId;
use crate::rccl::job::Job;
use crate::rccl::parse::Fact;
use crate::table::{Output, row};
use crate::text::lists::{fold_hosts, fold_numbers};

pub(super) fn transports(job: &Job<'_>, output: &mut Output) -> Result<()> {
    let mut rows: BTreeMap<_, (u64, Vec<ProcessId>)> = BTreeMap::new();
    for end in job.link_ends() {
        let (records, processes) =
            rows.entry((end.link.transport.as_str(), end.link.gdr)).or_default();
        *records += end.used.tally.records;
        processes
            .extend(Some(end.rank.process).filter(|process| processes.last() != Some(process)));
    }
    rows.into_iter().try_for_each(|((transport, gdr), (records, processes))| {
        output.row(row![transport, gdr, records, job.hosts_of(processes)])
    })
}

pub(super) fn links(job: &Job<'_>, output: &mut Output) -> Result<()> {
    let nics = |bits: u64| fold_numbers((0..u64::BITS).filter(|bit| bits >> bit & 1 == 1));
    job.edges().try_for_each(|edge| {
        let (from, to) = (edge.from, edge.to);
        output.row(row![
            edge.comm,
            from.rank,
            to.rank,
            from.host,
            from.gpu,
            to.host,
            to.gpu,
            edge.transport,
            edge.gdr,
            edge.channels,
            nics(from.nics),
            nics(to.nics),
            edge.records,
        ])
    })
}

/// A row of `nics` without its hosts, with the fields in the order of sorting.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Nic<'a> {
    is_socket: bool,
    index: u32,
    name: &'a str,
    network: &'a str,
    link: &'a str,
    gpu: &'a str,
    gdr: Option<bool>,
    distances: Option<(u32, u32)>,
    read: Option<bool>,
}

pub(super) fn nics(job: &Job<'_>, output: &mut Output) -> Result<()> {
    // Each host's adapters, with its rows for GPUs. Sockets are numbered on their own.
    let mut adapters: BTreeMap<_, (Nic<'_>, BTreeSet<Nic<'_>>)> = BTreeMap::new();
    for said in &job.facts {
        let (network, index) = match said.fact {
            Fact::Adapter { network, index, .. } | Fact::AdapterGdr { network, index, .. } => {
                (network.as_str(), *index)
            }
            Fact::GpuPath { index, .. } => ("", *index),
            _ => continue,
        };
        let is_socket = network == "Socket";
        for host in said.processes().map(|process| job.processes[process].host) {
            let new = || (Nic { is_socket, index, network, ..Nic::default() }, BTreeSet::new());
            let (nic, gpus) = adapters.entry((host, is_socket, index)).or_insert_with(new);
            // Facts are sorted, so the adapter is described before its GPUs come.
            match said.fact {
                Fact::Adapter { name, link, .. } => (nic.name, nic.link) = (name, link),
                Fact::AdapterGdr { name, enabled, .. } => {
                    (nic.name, nic.gdr) = (name, Some(*enabled))
                }
                Fact::GpuPath { gpu, enabled, distance, limit, read, .. } => {
                    let (gdr, distances) = (Some(*enabled), Some((*distance, *limit)));
                    gpus.insert(Nic { gpu, gdr, distances, read: *read, ..*nic });
                }
                _ => {}
            }
        }
    }
    let mut rows: BTreeMap<Nic<'_>, Vec<&str>> = BTreeMap::new();
    for ((host, ..), (nic, gpus)) in adapters {
        for nic in gpus.is_empty().then_some(nic).into_iter().chain(gpus) {
            rows.entry(nic).or_default().extend(host);
        }
    }
    rows.into_iter().try_for_each(|(nic, hosts)| {
        let (distance, limit) = nic.distances.unzip();
        let access = nic.read.map(|read| if read { "read" } else { "write" });
        output.row(row![
            nic.index,
            nic.name,
            nic.network,
            nic.link,
            nic.gdr,
            nic.gpu,
            distance,
            limit,
            access,
            fold_hosts(hosts),
        ])
    })
}
