//! The job's parts, and the questions that many ask of them.

use hashbrown::HashSet;

use super::calls::{self, CallTotal};
use super::comms::{self, Comm};
use super::facts::{self, FactReports};
use super::processes::{self, Process};
use super::ranks::{self, Membership};
use super::world::find_world_ranks;
use crate::rccl::ids::ProcessId;
use crate::rccl::parse::Fact;
use crate::rccl::summary::{Excerpt, Summary, TestRun};
use crate::text::lists::fold_hosts;

pub(crate) struct Job<'a> {
    pub summary: &'a Summary,
    /// All of the summary's, or those of one attempt.
    logs: Vec<&'a Excerpt<'a>>,
    /// By host, then pid.
    pub processes: Vec<Process<'a>>,
    /// Each process's part in each communicator, by process.
    pub ranks: Vec<Membership<'a>>,
    /// The largest first.
    pub comms: Vec<Comm>,
    /// Sorted by the fact.
    pub facts: Vec<FactReports<'a>>,
    /// Each distinct call that was made.
    pub calls: Vec<CallTotal<'a>>,
    pub damaged_records: u64,
    /// Whether `--hosts` left some processes out.
    pub is_filtered: bool,
    kept_hosts: Option<&'a HashSet<String>>,
}

impl<'a> Job<'a> {
    /// `hosts`, if given, are the only ones to keep.
    pub fn new(
        summary: &'a Summary,
        logs: impl IntoIterator<Item = &'a Excerpt<'a>>,
        hosts: Option<&'a HashSet<String>>,
    ) -> Self {
        let logs = Vec::from_iter(logs);
        let mut processes = processes::resolve(summary, logs.clone());
        let all = processes.iter().filter(|process| process.pid.is_some()).count();
        if let Some(hosts) = hosts {
            processes.retain(|process| process.host.is_some_and(|host| hosts.contains(host)));
        }
        let is_filtered = processes.iter().filter(|process| process.pid.is_some()).count() < all;
        let mut ranks = ranks::join(summary, &processes);
        let comms = comms::join(&processes, &mut ranks, |ranks, comms| {
            find_world_ranks(summary, &processes, ranks, comms)
        });
        let (facts, cut_values) = facts::gather(summary, &logs, &processes);
        let calls = calls::total(summary, &processes, &ranks, &comms);
        let damaged_records =
            cut_values + processes.iter().map(|process| process.damaged).sum::<u64>();
        Self {
            summary,
            logs,
            processes,
            ranks,
            comms,
            facts,
            calls,
            damaged_records,
            is_filtered,
            kept_hosts: hosts,
        }
    }

    /// The hosts of some processes, as a Slurm host list.
    pub fn hosts_of(&self, processes: impl IntoIterator<Item = ProcessId>) -> String {
        fold_hosts(processes.into_iter().filter_map(|process| self.processes[process].host))
    }

    /// Whether `--hosts` keeps what a process on `host` said.
    pub fn keeps(&self, host: Option<&str>) -> bool {
        self.kept_hosts.zip(host).is_none_or(|(kept, host)| kept.contains(host))
    }

    pub fn host_count(&self) -> usize {
        self.processes.iter().filter_map(|process| process.host).collect::<HashSet<_>>().len()
    }

    /// The same without `--hosts`.
    pub fn unfiltered(&self) -> Self {
        Self::new(self.summary, self.logs(), None)
    }

    pub fn logs(&self) -> impl Iterator<Item = &'a Excerpt<'a>> + Clone {
        self.logs.iter().copied()
    }

    pub fn test_runs(&self) -> impl Iterator<Item = (&'a Excerpt<'a>, &'a TestRun)> {
        let runs = self.logs().flat_map(|log| log.tests.iter().map(move |run| (log, run)));
        runs.filter(|(_, run)| {
            run.hosts.is_empty() || run.host_names().any(|host| self.keeps(Some(host)))
        })
    }

    pub fn ranks_of(&self, process: ProcessId) -> &[Membership<'a>] {
        let start = self.ranks.partition_point(|rank| rank.process < process);
        &self.ranks[start..self.ranks.partition_point(|rank| rank.process <= process)]
    }

    /// Whether a communicator is on several hosts, by its own word or by where its ranks are.
    pub fn spans_hosts(&self, comm: &Comm) -> bool {
        let host = |rank: &Membership<'a>| self.processes[rank.process].host;
        let first = host(&self.ranks[comm.members[0]]);
        let nodes = self.members(comm).find_map(|rank| rank.find(|member| member.nodes));
        nodes.map_or(!comm.is_whole(), |nodes| nodes > 1)
            || self.members(comm).any(|rank| host(rank) != first)
    }

    pub fn members<'j>(&'j self, comm: &Comm) -> impl Iterator<Item = &'j Membership<'a>> + Clone {
        comm.members.iter().map(|&rank| &self.ranks[rank])
    }

    /// The values of one row name of the `system` table.
    pub fn system(&self, name: &str) -> impl Iterator<Item = (&'a str, &FactReports<'a>)> {
        self.facts
            .iter()
            .map_while(|said| match said.fact {
                Fact::System { name, value } => Some((name, value.as_str(), said)),
                _ => None,
            })
            .filter_map(move |(other, value, said)| (other == name).then_some((value, said)))
    }

    pub fn is_rccl(&self) -> bool {
        ["rccl_version", "rocr_version"].iter().any(|name| self.system(name).next().is_some())
    }

    /// The world rank of a process, or of its GPU `device` if it drives several.
    pub fn world_rank(&self, process: ProcessId, device: Option<u32>) -> Option<u32> {
        let mut known =
            self.ranks_of(process).iter().filter_map(|rank| Some((rank.device, rank.world_rank?)));
        let on_device = known.clone().find(|&(other, _)| other == device);
        let (_, first) = on_device
            .or_else(|| known.next().filter(|first| known.all(|other| other.1 == first.1)))?;
        Some(first)
    }
}
