//! Joins what NCCL, PyTorch and each launcher know of a process into one identity.

use std::hash::Hash;

use hashbrown::{HashMap, HashSet};

use super::model::Job;
use crate::rccl::ids::ProcessId;
use crate::rccl::parse::{Incident, Kind, Who};
use crate::text::lists::{numbers_in, short_host};

/// No host has more ranks, and no line is believed that names more tasks.
const MOST_LOCAL_RANKS: u32 = 64;
const MOST_TASKS_IN_A_LINE: usize = 4096;

/// A process, as far as all the logs of its attempt tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Identity<'a> {
    pub host: Option<&'a str>,
    pub pid: Option<u32>,
    /// The world rank.
    pub rank: Option<u32>,
    pub task: Option<u32>,
    pub local_rank: Option<u32>,
    /// An index into the job's processes, if it printed records.
    pub process: Option<ProcessId>,
}

/// Equal for two identities that are surely one process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Name<'a> {
    Membership(u32),
    Pid(Option<&'a str>, u32),
}

impl<'a> Identity<'a> {
    pub fn name(&self) -> Option<Name<'a>> {
        self.rank.map(Name::Membership).or(self.pid.map(|pid| Name::Pid(self.host, pid)))
    }

    /// Whether nothing that both know differs.
    pub fn may_be(&self, other: &Self) -> bool {
        fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.zip(b).is_none_or(|(a, b)| a == b)
        }
        agree(self.host, other.host)
            && agree(self.pid, other.pid)
            && agree(self.rank, other.rank)
            && agree(self.task, other.task)
            && agree(self.local_rank, other.local_rank)
    }
}

/// `rank 1 on r2`, or as much of that as is known.
impl std::fmt::Display for Identity<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.rank, self.pid, self.local_rank, self.task) {
            (Some(rank), ..) => write!(formatter, "rank {rank}"),
            (_, Some(pid), ..) => write!(formatter, "pid {pid}"),
            (.., Some(rank), _) => write!(formatter, "local rank {rank}"),
            (.., Some(task)) => write!(formatter, "task {task}"),
            _ => formatter.write_str("a process"),
        }?;
        self.host.map_or(Ok(()), |host| write!(formatter, " on {host}"))
    }
}

/// A map that forgets a key once it has been given two values.
struct Unique<K, V>(HashMap<K, Option<V>>);

impl<K, V> Default for Unique<K, V> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Hash + Eq, V: Copy + PartialEq> Unique<K, V> {
    fn learn(&mut self, key: Option<K>, value: Option<V>) {
        if let Some((key, value)) = key.zip(value) {
            self.0.entry(key).or_insert(Some(value)).take_if(|known| *known != value);
        }
    }

    fn get(&self, key: Option<K>) -> Option<V> {
        *self.0.get(&key?)?
    }
}

#[derive(Default)]
pub(crate) struct Roster<'a> {
    /// NCCL's name for a host that a launcher calls something else.
    aliases: Unique<&'a str, &'a str>,
    task_hosts: Unique<u32, &'a str>,
    are_tasks_ranks: bool,
    pids: HashSet<u32>,
    pid_hosts: Unique<u32, &'a str>,
    pid_ranks: Unique<(Option<&'a str>, u32), u32>,
    local_ranks: Unique<(Option<&'a str>, u32), u32>,
    /// NCCL's word on a rank's host comes before a launcher's.
    rank_hosts: HashMap<u32, &'a str>,
    rank_processes: Unique<u32, ProcessId>,
    processes: HashMap<(&'a str, u32), ProcessId>,
    host_processes: Unique<&'a str, ProcessId>,
    pub hosts: HashSet<&'a str>,
    /// Every world rank that some line names.
    pub ranks: HashSet<u32>,
    pub world_size: Option<u32>,
}

impl<'a> Roster<'a> {
    pub fn new(job: &Job<'a>) -> Self {
        let mut roster = Self::default();
        let incidents =
            || job.logs().flat_map(|log| log.incidents).filter(|one| one.kind != Kind::Kernel);
        for incident in incidents().filter(|incident| incident.kind == Kind::Identity) {
            roster.aliases.learn(incident.detail.as_deref(), incident.who.host.as_deref());
        }
        for (index, process) in ProcessId::all().zip(job.processes.iter()) {
            let Some((host, pid)) = process.host.zip(process.pid) else { continue };
            roster.processes.insert((host, pid), index);
            roster.host_processes.learn(Some(host), Some(index));
            for rank in job.ranks_of(index).iter().map(|rank| rank.world_rank).chain([None]) {
                roster.learn(Identity {
                    host: Some(host),
                    pid: Some(pid),
                    rank,
                    ..Identity::default()
                });
                roster.rank_processes.learn(rank, Some(index));
            }
        }
        for incident in incidents() {
            let host = incident.who.host.as_deref().map(|host| roster.host(host));
            tasks_of(incident).for_each(|task| roster.task_hosts.learn(task, host));
        }
        roster.are_tasks_ranks = roster.tasks_fit_ranks(incidents());
        for incident in incidents() {
            tasks_of(incident).for_each(|task| roster.learn(roster.as_told(&incident.who, task)));
        }
        let watches = job.logs().flat_map(|log| log.watches.iter());
        roster.ranks.extend(watches.filter_map(|seen| seen.watch.world_rank));
        let stated = incidents()
            .filter(|one| one.kind == Kind::WorldSize)
            .filter_map(|one| one.number?.try_into().ok());
        let largest = job
            .comms
            .first()
            .filter(|comm| job.members(comm).any(|rank| rank.world_rank.is_some()));
        let highest = roster.ranks.iter().max().copied();
        roster.world_size = stated
            .chain(largest.map(|comm| comm.nranks))
            .max()
            .filter(|&size| Some(size) > highest);
        roster
    }

    /// The processes that an incident is about: one, or each of a list of tasks.
    pub fn all_of(&self, incident: &'a Incident) -> impl Iterator<Item = Identity<'a>> {
        tasks_of(incident).map(|task| self.complete(self.as_told(&incident.who, task)))
    }

    /// Adds what follows from the fields that `who` has.
    pub fn complete(&self, mut who: Identity<'a>) -> Identity<'a> {
        let on_host = |number: Option<u32>| Some((who.host, number?));
        who.rank = who.rank.or(self.pid_ranks.get(on_host(who.pid))).or_else(|| {
            // With no host, a local rank could be that of any host.
            self.local_ranks
                .get(on_host(who.local_rank))
                .filter(|_| who.host.is_some() || self.hosts.len() == 1)
        });
        let by_rank = who.rank.and_then(|rank| self.rank_hosts.get(&rank).copied());
        who.host =
            by_rank.filter(|_| who.process.is_none()).or(who.host).or(self.pid_hosts.get(who.pid));
        let by_pid = || self.processes.get(&who.host.zip(who.pid)?).copied();
        who.process = who.process.or_else(by_pid).or(self.rank_processes.get(who.rank));
        who
    }

    pub fn host_of(&self, rank: u32) -> Option<&'a str> {
        self.rank_hosts.get(&rank).copied()
    }

    /// Whether a process of the job has `pid`, on `host` if that is known of both.
    pub fn has_pid(&self, host: Option<&'a str>, pid: u32) -> bool {
        self.pids.contains(&pid)
            && host.zip(self.pid_hosts.get(Some(pid))).is_none_or(|(a, b)| a == b)
    }

    /// The only process with records on `host`.
    pub fn sole_process(&self, host: &str) -> Option<ProcessId> {
        self.host_processes.0.get(host).copied().flatten()
    }

    pub fn host(&self, name: &'a str) -> &'a str {
        let is_known = self.host_processes.0.contains_key(name);
        self.aliases.get(Some(name)).unwrap_or(if is_known { name } else { short_host(name) })
    }

    fn as_told(&self, who: &'a Who, task: Option<u32>) -> Identity<'a> {
        Identity {
            host: who.host.as_deref().map(|host| self.host(host)).or(self.task_hosts.get(task)),
            pid: who.pid,
            rank: who.rank.or(task.filter(|_| self.are_tasks_ranks)),
            task,
            local_rank: who.local_rank,
            process: None,
        }
    }

    fn learn(&mut self, Identity { host, pid, rank, local_rank, .. }: Identity<'a>) {
        self.hosts.extend(host);
        self.ranks.extend(rank);
        self.pids.extend(pid);
        self.pid_hosts.learn(pid, host);
        for host in [host, None] {
            self.pid_ranks.learn(pid.map(|pid| (host, pid)), rank);
            self.local_ranks.learn(local_rank.map(|local| (host, local)), rank);
        }
        if let Some((host, rank)) = host.zip(rank) {
            // The lower local ranks of a host are the world ranks just below.
            let below =
                local_rank.filter(|&local| local <= rank.min(MOST_LOCAL_RANKS)).unwrap_or(0);
            (rank - below..=rank).for_each(|rank| _ = self.rank_hosts.entry(rank).or_insert(host));
        }
    }

    /// A task is a rank unless it has a launcher of its own, or some line shows the two to differ.
    fn tasks_fit_ranks(&self, mut incidents: impl Iterator<Item = &'a Incident>) -> bool {
        let mut pids = HashMap::new();
        incidents.all(|Incident { kind, who, tag, text, .. }| {
            let is_launcher = matches!(kind, Kind::FirstExit | Kind::Dismissal)
                || (*kind == Kind::Start && tag.is_none())
                || (*kind == Kind::Signal && tag.is_some())
                || who.local_rank.is_some()
                || text.contains("launch.py:");
            let rank =
                who.rank.or(self.pid_ranks.get(who.pid.map(|pid| (who.host.as_deref(), pid))));
            let has_one_process = *kind != Kind::Identity
                || rank.is_some()
                || who.task.is_none_or(|task| *pids.entry(task).or_insert(who.pid) == who.pid);
            !is_launcher
                && has_one_process
                && who.task.zip(rank).is_none_or(|(task, rank)| task == rank)
        })
    }
}

fn tasks_of(incident: &Incident) -> impl Iterator<Item = Option<u32>> {
    let listed = incident.tasks.iter().flat_map(|list| numbers_in(list).take(MOST_TASKS_IN_A_LINE));
    listed.map(Some).chain(incident.tasks.is_none().then_some(incident.who.task))
}
