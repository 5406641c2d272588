//! What shows whether some logs can be of one attempt at one job.

use std::hash::{DefaultHasher, Hash, Hasher};

use hashbrown::{HashMap, HashSet};

use crate::rccl::parse::{Kind, Stage};
use crate::rccl::summary::{Excerpt, Summary, WriterExcerpt};
use crate::text::lists::short_host;
use crate::text::{Cursor, Time};

/// A rank's log may be silent for long, but two logs with such a gap between them are two runs.
const APART_SECONDS: f64 = 6.0 * 3600.0;

/// A thing of which one attempt has only one value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Slot<'a> {
    /// The value is which attempt of that log.
    Log(usize),
    SlurmJob,
    SlurmFile,
    /// torchrun's `RUN/attempt_N/`. The value is both.
    AttemptFolder,
    Init(&'a str, Option<u32>, Option<u32>, u32),
    /// A process chooses its interface once, so two that did are two, even with one pid.
    Birth(&'a str, u32),
    Exception(u32),
    Timeout(u32),
    Exit(u32),
    Launcher,
    /// One rank's dump may be given in both of its forms.
    Dump(u32),
    Test,
}

/// What shows that two logs belong together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Bond<'a> {
    Comm(u64),
    Process(&'a str, u32),
}

/// What the attempts of one job share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum JobName<'a> {
    Log(usize),
    Slurm(&'a str),
    Folder(&'a str),
}

#[derive(Default)]
pub(super) struct Traits<'a> {
    slots: HashMap<Slot<'a>, u64>,
    /// The ranks seen of each root communicator, by its id and size.
    comms: HashMap<(Option<u64>, u32), HashSet<Option<u32>>>,
    /// The number of ranks in the job, by its flight-recorder dumps.
    dumped_world: Option<u64>,
    /// Those that NCCL or a launcher named.
    hosts: HashSet<&'a str>,
    /// The host of each rank of the communicators of each size, as NCCL has it.
    joined_on: HashMap<(u32, u32), &'a str>,
    /// The same for world ranks, as a launcher has it.
    launched_on: HashMap<u32, &'a str>,
    processes: HashSet<(&'a str, u32)>,
    pub bonds: Vec<Bond<'a>>,
    pub names: Vec<JobName<'a>>,
    /// Which attempt it is, where a log or its folder counts them.
    pub number: Option<usize>,
    pub span: Option<(Time, Time)>,
}

fn hashed(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl<'a> Traits<'a> {
    /// `log` is attempt `number` of the input log at `origin`, if that has several.
    pub fn of(
        summary: &'a Summary,
        log: &'a Excerpt<'a>,
        origin: usize,
        number: Option<usize>,
    ) -> Self {
        let mut traits = Self { number, names: vec![JobName::Log(origin)], ..Self::default() };
        traits.slots.insert(Slot::Log(origin), hashed(number));
        traits.read_path(&summary.files[log.file as usize]);
        let own = hashed((origin, number));
        log.writers
            .iter()
            .for_each(|writer| traits.read_writer(summary, writer, own, number.is_none()));
        traits.slots.extend(log.dump.as_ref().map(|dump| (Slot::Dump(dump.rank), dump.time)));
        traits.dumped_world = log.dump.as_ref().and_then(|dump| dump.world_size());
        traits.slots.extend(log.tests.first().map(|_| (Slot::Test, own)));
        for seen in log.watches.iter() {
            traits.widen(seen.time);
            if let Some((rank, _)) = seen.watch.world_rank.zip(seen.watch.work.as_ref()) {
                traits.slots.entry(Slot::Timeout(rank)).or_insert(hashed(seen.time));
            }
        }
        traits.read_incidents(log, own);
        traits
    }

    /// `own` is a value that no other log or attempt has.
    fn read_writer(
        &mut self,
        summary: &Summary,
        writer: &'a WriterExcerpt<'a>,
        own: u64,
        is_whole_log: bool,
    ) {
        let Some(pid) = writer.pid else { return };
        self.hosts.insert(writer.host);
        self.processes.insert((writer.host, pid));
        writer.warnings.values().for_each(|warning| self.widen(warning.time));
        self.bonds.push(Bond::Process(writer.host, pid));
        let is_birth = |fact: &u32| summary.facts[*fact as usize].is_said_once();
        if is_whole_log && writer.facts.keys().any(is_birth) {
            self.slots.insert(Slot::Birth(writer.host, pid), own);
        }
        let roots = (writer.members.iter())
            .filter(|member| member.began != Stage::Unknown && member.identity.parent.is_none());
        for member in roots.clone().filter(|member| member.nranks > 1) {
            self.bonds.extend(member.identity.comm_id.map(Bond::Comm));
            self.comms
                .entry((member.identity.comm_id, member.nranks))
                .or_default()
                .insert(member.rank);
            self.joined_on.extend(member.rank.map(|rank| ((member.nranks, rank), writer.host)));
        }
        // A rotated log may have the end of an init whose start is in another.
        if let Some(first) = roots
            .take(1)
            .find(|first| first.began == Stage::Started || first.identity.comm_id.is_none())
        {
            self.slots.insert(Slot::Init(writer.host, first.gpu, first.rank, first.nranks), own);
        }
    }

    fn read_incidents(&mut self, log: &'a Excerpt<'a>, own: u64) {
        let all = || log.incidents.iter().map(|incident| &incident.who);
        let are_tasks_ranks = all().any(|who| who.task == who.rank && who.rank > Some(0))
            && all().all(|who| who.task.zip(who.rank).is_none_or(|(task, rank)| task == rank));
        for incident in log.incidents.iter().filter(|incident| incident.kind != Kind::Kernel) {
            self.widen(incident.time);
            let (who, tag) = (&incident.who, incident.tag.as_deref());
            let rank = who.rank.or(who.task.filter(|_| are_tasks_ranks));
            self.launched_on.extend(rank.zip(who.host.as_deref().map(short_host)));
            let slot = match (incident.kind, who.rank, tag) {
                (Kind::Uncaught, Some(rank), _) if who.pid.is_none() => {
                    (Slot::Exception(rank), hashed(&incident.text))
                }
                (Kind::Exit, Some(rank), _) => (Slot::Exit(rank), hashed(who.pid)),
                (Kind::Exit, None, _)
                    if who.task.is_some() && who.host.is_some() && who.pid.is_none() =>
                {
                    (Slot::Launcher, own)
                }
                (Kind::Scheduler | Kind::Teardown, _, Some(job)) => {
                    self.names.push(JobName::Slurm(job));
                    (Slot::SlurmJob, hashed(job))
                }
                _ => continue,
            };
            self.slots.entry(slot.0).or_insert(slot.1);
            self.hosts.extend(
                who.host.as_deref().filter(|_| incident.kind == Kind::Exit).map(short_host),
            );
        }
    }

    fn read_path(&mut self, file: &'a str) {
        if let Some((folder, rest)) = file.rsplit_once("attempt_")
            && let Some(Ok(number)) = rest.split_once('/').map(|(number, _)| number.parse())
        {
            self.number = Some(number);
            self.names.push(JobName::Folder(folder));
            self.slots.insert(Slot::AttemptFolder, hashed(number));
        }
        if let Some(name) = file.rsplit('/').next().and_then(|name| name.strip_prefix("slurm-")) {
            let job = Cursor::new(name.as_bytes())
                .take_while(|byte| byte.is_ascii_digit() || byte == b'_');
            self.slots.extend((!job.is_empty()).then(|| (Slot::SlurmFile, hashed(job))));
        }
    }

    fn widen(&mut self, time: Option<Time>) {
        let Some(time) = time else { return };
        let (first, last) = self.span.get_or_insert((time, time));
        if time.seconds_since(*first) < 0.0 {
            *first = time;
        } else if time.seconds_since(*last) > 0.0 {
            *last = time;
        }
    }

    /// Whether the two have different values for something that an attempt has once.
    pub fn contradict(&self, other: &Self) -> bool {
        let (few, many) =
            if self.slots.len() < other.slots.len() { (self, other) } else { (other, self) };
        few.slots
            .iter()
            .any(|(slot, value)| many.slots.get(slot).is_some_and(|other| other != value))
    }

    /// Whether two sets of logs with no bond between them are different runs.
    pub fn are_apart(&self, other: &Self) -> bool {
        let is_stranger = |own: &Self, other: &Self| {
            own.is_closed()
                && (!other.comms.is_empty()
                    || !other.hosts.is_empty() && own.hosts.is_disjoint(&other.hosts))
        };
        let is_long_before = |(early, late): ((Time, Time), (Time, Time))| {
            late.0.seconds_since(early.1) > APART_SECONDS
        };
        self.contradict(other)
            || is_stranger(self, other)
            || is_stranger(other, self)
            || self.has_ranks_elsewhere(other)
            || other.has_ranks_elsewhere(self)
            || self.outgrows(other)
            || other.outgrows(self)
            || self.has_own_world() && other.has_own_world()
            || self.span.zip(other.span).is_some_and(is_long_before)
            || other.span.zip(self.span).is_some_and(is_long_before)
    }

    /// Whether all its processes share a communicator, in which the other's launcher misplaces a rank.
    fn has_ranks_elsewhere(&self, other: &Self) -> bool {
        let world = self.processes.len() as u32;
        other.launched_on.iter().any(|(&rank, host)| {
            self.hosts.contains(host)
                && self.joined_on.get(&(world, rank)).is_some_and(|own| own != host)
        }) && self.is_closed()
    }

    /// Whether it has a communicator of more ranks than the other's whole job.
    fn outgrows(&self, other: &Self) -> bool {
        let is_outgrown = |world| self.comms.keys().any(|&(_, nranks)| u64::from(nranks) > world);
        other.dumped_world.is_some_and(is_outgrown)
    }

    /// Whether no communicator lacks a rank.
    fn is_closed(&self) -> bool {
        !self.comms.is_empty()
            && self.comms.iter().all(|((_, nranks), ranks)| ranks.len() >= *nranks as usize)
    }

    /// Whether it has most ranks of its largest communicator, and that has an id.
    fn has_own_world(&self) -> bool {
        let largest = self.comms.iter().max_by_key(|((_, nranks), ranks)| (*nranks, ranks.len()));
        largest
            .is_some_and(|((id, nranks), ranks)| id.is_some() && ranks.len() * 2 > *nranks as usize)
    }

    pub fn size(&self) -> usize {
        self.slots.len() + self.comms.len()
    }

    pub fn absorb(&mut self, other: Self) {
        self.slots.extend(other.slots);
        other
            .comms
            .into_iter()
            .for_each(|(key, ranks)| self.comms.entry(key).or_default().extend(ranks));
        self.hosts.extend(other.hosts);
        self.joined_on.extend(other.joined_on);
        self.launched_on.extend(other.launched_on);
        self.processes.extend(other.processes);
        self.names.extend(other.names);
        self.dumped_world = self.dumped_world.max(other.dumped_world);
        self.number = self.number.or(other.number);
        other.span.into_iter().flat_map(<[Time; 2]>::from).for_each(|time| self.widen(Some(time)));
    }
}
