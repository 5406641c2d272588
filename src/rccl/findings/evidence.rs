//! All that is known of one attempt. Rules read it, and never see each other's findings.

use std::ops::Deref;

use hashbrown::HashSet;

use super::finding::{Basis, Finding, Role, Suspects, numbered};
use super::flight::{Disagreement, Flight, Standstill, disagreements};
use super::signs::{self, Sign, Standing};
use super::timeouts::{self, Group};
use super::{harm, kernel, root};
use crate::rccl::ids::ProcessId;
use crate::rccl::job::{Comm, Job, Membership, Place, Roster};
use crate::rccl::parse::{Kind, Stage};
use crate::rccl::rules::{Diagnosis, Weight};
use crate::table::Severity;
use crate::text::human::counted;

pub(super) struct Evidence<'j, 'a> {
    pub job: &'j Job<'a>,
    pub roster: Roster<'a>,
    /// The earliest first.
    pub signs: Vec<Sign<'a>>,
    /// The index of the sign that best explains the others.
    pub root: Option<usize>,
    /// The process groups in which a rank timed out.
    pub timeouts: Vec<Group<'a>>,
    /// The world ranks that timed out, in any group or library.
    pub waiters: HashSet<u32>,
    /// The first place where lines are missing, and how that shows.
    pub gap: Option<(Place<'a>, &'a str)>,
    /// Whether the user says that the job is over, or it has stalled.
    pub is_stopped: bool,
    pub flight: Flight<'a>,
    pub standstill: Standstill,
    pub disagreements: Vec<Disagreement>,
}

impl<'j, 'a> Evidence<'j, 'a> {
    pub fn gather(job: &'j Job<'a>, is_stopped: bool) -> Self {
        let (roster, timeouts) = (Roster::new(job), timeouts::gather(job));
        let mut signs = signs::gather(job, &roster, &timeouts);
        let is_stopped = is_stopped || signs.iter().any(|sign| sign.kind() == Some(Kind::Stall));
        harm::judge(job, &mut signs, is_stopped);
        kernel::join(job, &roster, &mut signs);
        let waiting =
            signs.iter().filter(|sign| sign.rule.weight == Weight::Waiting && sign.did_harm());
        let gaps = job.logs().filter_map(|log| {
            let gap = log.incidents.iter().find(|incident| incident.kind == Kind::Gap)?;
            Some((Place::in_log(job.summary, log, gap.line), gap.text.as_str()))
        });
        let (waiters, gap) = (waiting.filter_map(|sign| sign.who.rank).collect(), gaps.min());
        let (root, flight) = (root::find(&signs), Flight::of(job));
        let (standstill, disagreements) = (Standstill::of(&flight), disagreements(&flight));
        Self {
            job,
            root,
            roster,
            signs,
            timeouts,
            waiters,
            gap,
            is_stopped,
            flight,
            standstill,
            disagreements,
        }
    }

    /// The error that came before any timeout, and so may explain it.
    pub fn first_error(&self) -> Option<&Sign<'a>> {
        self.root.map(|index| &self.signs[index])
    }

    /// What processes said on losing a peer, unless the job had been stopped by then.
    pub fn lost_peers(&self) -> impl Iterator<Item = &Sign<'a>> + Clone {
        self.signs
            .iter()
            .filter(|sign| sign.rule.weight == Weight::LostPeer && sign.standing == Standing::Open)
    }

    /// Whether the job was ended from outside, before anything else went wrong.
    pub fn was_stopped_from_outside(&self) -> bool {
        let first =
            self.signs.iter().find(|sign| sign.did_harm() && sign.rule.weight != Weight::Wrapper);
        first.is_some_and(|sign| sign.rule.weight == Weight::Stop)
    }

    pub fn has_timed_out(&self, rank: &Membership<'_>) -> bool {
        rank.world_rank.is_some_and(|world_rank| self.waiters.contains(&world_rank))
    }

    /// World ranks as suspects, with their hosts.
    pub fn world_ranks(&self, ranks: Vec<u32>) -> Suspects<'a> {
        Suspects {
            hosts: ranks.iter().filter_map(|&rank| self.roster.host_of(rank)).collect(),
            ranks,
        }
    }

    /// Hosts as suspects. A message names no process there, so only a host's sole rank is given.
    pub fn whole_hosts(&self, hosts: Vec<&'a str>) -> Suspects<'a> {
        let sole_rank = |host: &&str| self.job.world_rank(self.roster.sole_process(host)?, None);
        Suspects { ranks: hosts.iter().filter_map(sole_rank).collect(), hosts }
    }

    /// Whether a process has finished the init of a communicator that spans hosts.
    pub fn had_connected(&self, process: ProcessId) -> bool {
        self.job.ranks_of(process).iter().any(|rank| {
            rank.stage >= Stage::Complete
                && rank.comm.is_some_and(|comm| self.job.spans_hosts(&self.job.comms[comm]))
        })
    }

    /// The hosts and world ranks of processes, each with the GPU in question if there is one.
    pub fn processes(
        &self,
        processes: impl IntoIterator<Item = (ProcessId, Option<u32>)>,
    ) -> Suspects<'a> {
        let mut suspects = Suspects::default();
        for (process, device) in processes {
            suspects.hosts.extend(self.job.processes[process].host);
            suspects.ranks.extend(self.job.world_rank(process, device));
        }
        suspects
    }

    /// Members of one communicator as suspects, and in words: `rank 2 (w1, pid 4200)`.
    pub fn members(&self, members: &[&Membership<'a>]) -> (Suspects<'a>, String) {
        let all = |number: fn(&Membership<'a>) -> Option<u32>| {
            members.iter().map(|rank| number(rank)).collect::<Option<Vec<_>>>()
        };
        let (ranks, kind) = match (all(|rank| rank.world_rank), all(|rank| rank.rank)) {
            (Some(world_ranks), _) => (world_ranks, "rank"),
            (None, ranks) => (ranks.unwrap_or_default(), "communicator rank"),
        };
        let hosts =
            members.iter().filter_map(|rank| self.job.processes[rank.process].host).collect();
        let suspects = Suspects { hosts, ranks };
        let mut place = suspects.hosts();
        if let [only] = members
            && let Some(pid) = self.job.processes[only.process].pid
        {
            place += &format!(", pid {pid}");
        }
        let who = if suspects.ranks.is_empty() {
            counted(members.len(), "rank")
        } else {
            numbered(kind, &suspects.ranks)
        };
        let words = if place.is_empty() { who } else { format!("{who} ({place})") };
        (suspects, words)
    }

    /// Whether lines of any rank may be gone: folded by Ray, left out by `--hosts`, or lost in a hole.
    pub fn may_lack_lines(&self) -> bool {
        self.job.is_filtered
            || self.gap.is_some()
            || self.job.logs().any(|log| log.first_folded.is_some())
    }

    /// Whether a log of the communicator has damaged records, as buffered output does.
    pub fn is_damaged(&self, comm: &Comm) -> bool {
        let mut pieces = self.job.members(comm).flat_map(|rank| &rank.pieces);
        pieces.any(|piece| {
            piece.log.first_damage.is_some() || piece.log.ends_in_record || piece.log.is_cut_short
        })
    }

    /// Whether one of `ranks` printed the last record in a log that it shares with others.
    pub fn spoke_last(&self, ranks: &[&Membership<'a>]) -> bool {
        let writers = ranks.iter().flat_map(|rank| &rank.pieces);
        let mut last = writers.filter(|piece| piece.writer.last_line == piece.log.last_record);
        last.any(|piece| {
            piece.log.writers.iter().filter(|writer| writer.pid.is_some()).nth(1).is_some()
        })
    }

    pub fn host_names(&self, processes: impl IntoIterator<Item = ProcessId>) -> HashSet<&'a str> {
        processes.into_iter().filter_map(|process| self.job.processes[process].host).collect()
    }
}

/// The evidence, and the findings of one rule.
pub(super) struct Case<'j, 'a> {
    evidence: &'j Evidence<'j, 'a>,
    pub basis: Basis,
    findings: Vec<Finding<'a>>,
}

impl<'j, 'a> Deref for Case<'j, 'a> {
    type Target = Evidence<'j, 'a>;

    fn deref(&self) -> &Self::Target {
        self.evidence
    }
}

pub(super) type Check = fn(&mut Case<'_, '_>);

impl<'j, 'a> Case<'j, 'a> {
    pub fn run(evidence: &'j Evidence<'j, 'a>, basis: Basis, check: Check) -> Vec<Finding<'a>> {
        let mut case = Self { evidence, basis, findings: Vec::new() };
        check(&mut case);
        case.findings
    }

    /// Unlike `deref`, it leaves the case free to take findings.
    pub fn evidence(&self) -> &'j Evidence<'j, 'a> {
        self.evidence
    }

    pub fn report(
        &mut self,
        severity: Severity,
        diagnosis: &'static Diagnosis,
        suspects: Suspects<'a>,
        place: impl Into<Option<Place<'a>>>,
        message: String,
    ) {
        let (place, basis, role) = (place.into(), self.basis, Role::Advisory);
        self.findings.push(Finding { severity, diagnosis, suspects, place, message, basis, role });
    }

    /// A note that accuses nobody.
    pub fn note(
        &mut self,
        diagnosis: &'static Diagnosis,
        place: impl Into<Option<Place<'a>>>,
        message: String,
    ) {
        self.report(Severity::Note, diagnosis, Suspects::default(), place, message);
    }
}
