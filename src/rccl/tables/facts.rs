//! The tables with one row for each distinct thing that processes said.

use std::cmp::Reverse;

use crate::error::Result;
use crate::rccl::ids::ProcessId;
use crate::rccl::job::{FactReports, Job};
use crate::rccl::parse::Fact;
use crate::table::{Output, row};

/// What people look for first. Other names follow in alphabetical order.
const FIRST_NAMES: [&str; 7] = [
    "rccl_version",
    "nccl_version",
    "rccl_commit",
    "library_path",
    "rocm_version",
    "hip_version",
    "network",
];

pub(super) fn system(job: &Job<'_>, output: &mut Output) -> Result<()> {
    let mut facts: Vec<_> =
        job.facts.iter().filter(|said| matches!(said.fact, Fact::System { .. })).collect();
    facts.sort_by_key(|said| {
        let name = said.fact.name_and_value().map(|(name, _)| name);
        FIRST_NAMES.iter().take_while(|first| Some(**first) != name).count()
    });
    facts.into_iter().try_for_each(|said| name_and_value(job, said, output))
}

pub(super) fn env(job: &Job<'_>, output: &mut Output) -> Result<()> {
    let mut facts = job.facts.iter().filter(|said| matches!(said.fact, Fact::Setting { .. }));
    facts.try_for_each(|said| name_and_value(job, said, output))
}

fn name_and_value(job: &Job<'_>, said: &FactReports<'_>, output: &mut Output) -> Result<()> {
    let (name, value) = said.fact.name_and_value().unwrap_or_default();
    output.row(row![name, value, job.hosts_of(said.processes()), process_count(job, said)])
}

/// A bare banner names no process, so its records stand in.
fn process_count(job: &Job<'_>, said: &FactReports<'_>) -> u64 {
    let named = said.processes().filter(|&process| job.processes[process].pid.is_some()).count();
    let is_banner = |process: ProcessId| {
        job.processes[process].parts.iter().all(|part| part.writer.records == 0)
    };
    match named {
        0 if said.processes().all(is_banner) => said.records,
        _ => named.max(1) as u64,
    }
}

pub(super) fn graph(job: &Job<'_>, output: &mut Output) -> Result<()> {
    let graphs = job.facts.iter().filter_map(|said| match said.fact {
        Fact::Graph(graph) => Some((graph, said)),
        _ => None,
    });
    let mut graphs: Vec<_> = graphs.collect();
    graphs.sort_by_key(|(graph, _)| Reverse(graph.pattern));
    graphs.into_iter().try_for_each(|(graph, said)| {
        output.row(row![
            graph.pattern,
            graph.cross_nic,
            graph.channels,
            graph.bandwidth.as_str(),
            graph.paths.as_str(),
            graph.same_channels,
            process_count(job, said),
        ])
    })
}

pub(super) fn transfers(job: &Job<'_>, output: &mut Output) -> Result<()> {
    job.facts.iter().try_for_each(|said| {
        let Fact::Transfer(transfer) = said.fact else { return Ok(()) };
        output.row(row![
            transfer.protocol.as_str(),
            transfer.nbytes,
            transfer.algorithm.as_deref(),
            transfer.slicesteps,
            transfer.nchannels,
            transfer.nloops,
            transfer.nsteps,
            transfer.chunksize,
            said.records,
        ])
    })
}

pub(super) fn tuning(job: &Job<'_>, output: &mut Output) -> Result<()> {
    job.facts.iter().try_for_each(|said| {
        let Fact::Tuning(choice) = said.fact else { return Ok(()) };
        let (algorithm, protocol) = (choice.algorithm.as_str(), choice.protocol.as_str());
        output.row(row![
            choice.op.as_str(),
            choice.bytes,
            algorithm,
            protocol,
            choice.channels,
            said.records
        ])
    })
}

pub(super) fn p2p(job: &Job<'_>, output: &mut Output) -> Result<()> {
    job.facts.iter().try_for_each(|said| {
        let Fact::PeerTransfer(transfer) = said.fact else { return Ok(()) };
        output.row(row![
            transfer.rank,
            transfer.send,
            transfer.recv,
            transfer.protocol.as_deref(),
            transfer.channels_per_peer,
            transfer.channels,
            transfer.max_channels,
            said.records,
            job.hosts_of(said.processes()),
        ])
    })
}
