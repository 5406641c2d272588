//! Ties the kernel's messages to the job. A kernel log may be days long, and an old Xid is no cause.

use hashbrown::HashSet;

use super::signs::{Sign, Standing};
use crate::rccl::ids::ProcessId;
use crate::rccl::job::{Identity, Job, Membership, Roster};
use crate::rccl::parse::Kind;
use crate::rccl::rules::Weight;
use crate::text::Time;

/// A GPU's fault may show only as a timeout, and the kernel may log it after the process has.
const BEFORE_FAILURE_SECONDS: f64 = 2.0 * 3600.0;
const AFTER_FAILURE_SECONDS: f64 = 120.0;

pub(super) fn join<'a>(job: &Job<'a>, roster: &Roster<'a>, signs: &mut [Sign<'a>]) {
    let is_kernels = |sign: &Sign<'_>| sign.kind() == Some(Kind::Kernel);
    let is_alone = job.processes.is_empty()
        && job.logs().flat_map(|log| log.incidents).all(|one| {
            matches!(one.kind, Kind::Kernel | Kind::Opening | Kind::Gap | Kind::Progress)
        });
    if is_alone || !signs.iter().any(is_kernels) {
        return;
    }
    let harmful = || signs.iter().filter(|sign| !is_kernels(sign) && sign.did_harm());
    let failures = Failures {
        first_time: harmful().find_map(|sign| sign.time),
        began: job
            .logs()
            .filter(|log| log.incidents.iter().all(|one| one.kind != Kind::Kernel))
            .find_map(|log| log.incidents.iter().find(|one| one.kind == Kind::Opening)?.time),
        suspects: harmful()
            .filter(|sign| sign.standing == Standing::Open && sign.rule.weight >= Weight::Vague)
            .filter_map(|sign| sign.who.process)
            .collect(),
        has_any: harmful().any(|sign| sign.rule.weight != Weight::Stop)
            || job.logs().any(|log| log.ends_in_failure),
    };
    for sign in signs.iter_mut().filter(|sign| is_kernels(sign) && sign.did_harm()) {
        match failures.process_of(job, roster, sign) {
            Some(who) => sign.who = roster.complete(who),
            None => sign.standing = Standing::Survived,
        }
    }
}

struct Failures {
    has_any: bool,
    first_time: Option<Time>,
    began: Option<Time>,
    /// The processes that had an error of their own.
    suspects: HashSet<ProcessId>,
}

impl Failures {
    /// None if the message is not about this attempt.
    fn process_of<'a>(
        &self,
        job: &Job<'a>,
        roster: &Roster<'a>,
        sign: &Sign<'a>,
    ) -> Option<Identity<'a>> {
        let told = &sign.incident()?.who;
        let in_path = || {
            sign.place.file.split(['/', '.', '_']).find_map(|word| roster.hosts.get(word).copied())
        };
        let in_name = || {
            roster
                .hosts
                .iter()
                .copied()
                .filter(|host| sign.place.file.contains(host))
                .max_by_key(|host| (host.len(), *host))
        };
        let host =
            told.host.as_deref().map(|host| roster.host(host)).or_else(in_path).or_else(in_name);
        let since = |earlier: Option<Time>| Some(sign.time?.seconds_since(earlier?));
        let is_in_time = since(self.first_time)
            .map(|seconds| (-BEFORE_FAILURE_SECONDS..=AFTER_FAILURE_SECONDS).contains(&seconds));
        let is_elsewhere =
            host.is_some_and(|host| !roster.hosts.is_empty() && !roster.hosts.contains(host));
        if !self.has_any
            || is_elsewhere
            || is_in_time == Some(false)
            || since(self.began).is_some_and(|seconds| seconds < -AFTER_FAILURE_SECONDS)
        {
            return None;
        }
        if told.pid.is_some_and(|pid| roster.has_pid(host, pid)) {
            return Some(Identity { host, pid: told.pid, ..Identity::default() });
        }
        // The pid may be another tool's, or the host's number for a process in a container.
        let on_host = || {
            job.ranks.iter().filter(|rank| {
                host.is_none_or(|host| job.processes[rank.process].host == Some(host))
            })
        };
        let bus_id = |rank: &Membership<'_>| rank.find(|member| member.bus_id);
        let mut users = HashSet::<_>::from_iter(
            on_host()
                .filter(|rank| told.bus_id.is_some() && bus_id(rank) == told.bus_id)
                .map(|rank| (rank.process, rank.world_rank)),
        );
        if users.is_empty() && told.bus_id.is_some() && on_host().any(|rank| bus_id(rank).is_some())
        {
            return None;
        }
        let has_failed = |(process, _): &(ProcessId, _)| self.suspects.contains(process);
        if is_in_time.is_none() || users.iter().any(has_failed) {
            users.retain(has_failed);
        }
        match Vec::from_iter(users)[..] {
            [(process, rank)] => {
                let (host, pid) = (job.processes[process].host, job.processes[process].pid);
                Some(Identity { host, pid, rank, process: Some(process), ..Identity::default() })
            }
            // Hosts of one kind have the same bus ids. Without a pid, another job's kill looks the same.
            _ if told.bus_id.is_some() => {
                is_in_time.map(|_| Identity { host, ..Identity::default() })
            }
            _ => None,
        }
    }
}
