//! The job as the logs show it together: its processes, communicators and ranks.
//!
//! Everything is put in a fixed order first, so the order of the inputs never shows.

mod calls;
mod comms;
mod facts;
mod links;
mod processes;
mod ranks;
mod rings;
mod warnings;
mod watches;
mod world;

use std::cmp::Ordering;

use hashbrown::HashSet;

use super::summary::{FileId, Log, Summary};
use crate::text::lists::{fold_hosts, natural_order};
pub(super) use calls::CallTotal;
pub(super) use comms::Comm;
pub(super) use facts::FactReports;
pub(super) use links::LinkEnd;
pub(super) use processes::Process;
pub(super) use ranks::{Piece, Rank};
pub(super) use rings::ShapeKind;
pub(super) use warnings::{Complaint, Sighting, all_timed};
pub(super) use watches::PlacedWatchdogLine;

pub(crate) struct Job<'a> {
    pub summary: &'a Summary,
    /// By host, then pid.
    pub processes: Vec<Process<'a>>,
    /// Each process's part in each communicator, by process.
    pub ranks: Vec<Rank<'a>>,
    /// The largest first.
    pub comms: Vec<Comm>,
    /// Sorted by the fact.
    pub facts: Vec<FactReports<'a>>,
    /// Each distinct call that was made.
    pub calls: Vec<CallTotal<'a>>,
    pub damaged_records: u64,
    /// Whether `--hosts` left some processes out.
    pub is_filtered: bool,
}

impl<'a> Job<'a> {
    /// `hosts`, if given, are the only ones to keep.
    pub fn new(summary: &'a Summary, hosts: Option<&HashSet<String>>) -> Self {
        let mut processes = processes::resolve(summary);
        let all = processes.iter().filter(|process| process.pid.is_some()).count();
        if let Some(hosts) = hosts {
            processes.retain(|process| process.host.is_some_and(|host| hosts.contains(host)));
        }
        let is_filtered = processes.iter().filter(|process| process.pid.is_some()).count() < all;
        let mut ranks = ranks::join(summary, &processes);
        let comms = comms::join(summary, &processes, &mut ranks);
        let (facts, cut_values) = facts::gather(summary, &processes);
        let calls = calls::total(summary, &processes, &ranks, &comms);
        let damaged_records =
            cut_values + processes.iter().map(|process| process.damaged).sum::<u64>();
        Self { summary, processes, ranks, comms, facts, calls, damaged_records, is_filtered }
    }

    /// The hosts of some processes, as a Slurm host list.
    pub fn hosts_of(&self, processes: impl IntoIterator<Item = usize>) -> String {
        fold_hosts(processes.into_iter().filter_map(|process| self.processes[process].host))
    }

    pub fn host_count(&self) -> usize {
        self.processes.iter().filter_map(|process| process.host).collect::<HashSet<_>>().len()
    }

    pub fn logs(&self) -> impl Iterator<Item = &'a Log> + use<'a> {
        self.summary.logs.iter()
    }

    pub fn ranks_of(&self, process: usize) -> &[Rank<'a>] {
        let end_of = |process| self.ranks.partition_point(|rank| rank.process < process);
        &self.ranks[end_of(process)..end_of(process + 1)]
    }

    /// Whether a communicator is on several hosts, by its own word or by where its ranks are.
    pub fn spans_hosts(&self, comm: &Comm) -> bool {
        let host = |rank: &Rank<'a>| self.processes[rank.process].host;
        let first = host(&self.ranks[comm.members[0]]);
        let nodes = self.members(comm).find_map(|rank| rank.find(|member| member.nodes));
        nodes.map_or(!comm.is_whole(), |nodes| nodes > 1)
            || self.members(comm).any(|rank| host(rank) != first)
    }

    /// The first record of a communicator, and its last call or change of state.
    pub fn span(&self, comm: &Comm) -> (Place<'a>, Place<'a>) {
        ranks::span(self.summary, &self.ranks, comm)
    }

    pub fn members<'j>(&'j self, comm: &Comm) -> impl Iterator<Item = &'j Rank<'a>> + Clone {
        comm.members.iter().map(|&rank| &self.ranks[rank])
    }
}

/// A line of a log. Places sort by file name, then line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place<'a> {
    pub file: &'a str,
    pub line: u64,
}

impl<'a> Place<'a> {
    pub fn new(summary: &'a Summary, file: FileId, line: u64) -> Self {
        Self { file: &summary.files[file as usize], line }
    }

    pub fn in_log(summary: &'a Summary, log: &Log, line: u64) -> Self {
        Self::new(summary, log.file, line)
    }
}

impl Ord for Place<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let files = if self.file == other.file {
            Ordering::Equal
        } else {
            natural_order(self.file, other.file)
        };
        files.then(self.line.cmp(&other.line))
    }
}

impl PartialOrd for Place<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl std::fmt::Display for Place<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.file {
            "-" => write!(formatter, "line {}", self.line),
            file => write!(formatter, "{file}:{}", self.line),
        }
    }
}
