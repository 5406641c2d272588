//! Processes that a launcher ended, and those that ended of what they had already said.

use hashbrown::HashSet;

use super::signs::{Sign, Source, Standing};
use crate::rccl::job::{Job, Name, Place};
use crate::rccl::parse::{Incident, Kind};
use crate::rccl::rules::{Code, Weight, system};

pub(super) fn mark<'a>(job: &Job<'a>, signs: &mut [Sign<'a>]) {
    let downfall = Downfall::of(job, signs);
    let (mut has_lost_a_peer, mut was_cut_off) = (HashSet::new(), HashSet::new());
    for sign in signs.iter_mut().filter(|sign| sign.did_harm()) {
        let (name, weight) = (sign.who.name(), sign.rule.weight);
        let has_spoken = name.is_some_and(|name| downfall.complainers.contains(&name));
        let is_victim = match sign.source {
            Source::Incident(_) if is_killed(sign) => has_spoken || downfall.was_swept_up(sign),
            Source::Incident(_) if sign.is_exit() => {
                has_spoken || weight == Weight::Vague && downfall.may_have_followed(sign)
            }
            // What a process raises on the loss of a peer, or while it handles that.
            Source::Incident(_)
                if sign.rule.code() == Code::NcclError && was_cut_off.contains(&name) =>
            {
                true
            }
            Source::Incident(_) => {
                weight > Weight::Waiting
                    && weight <= Weight::Program
                    && has_lost_a_peer.contains(&name)
            }
            Source::Warning(..) | Source::Watchdog => false,
        };
        if weight == Weight::LostPeer && name.is_some() && sign.is_death() {
            has_lost_a_peer.insert(name);
        } else if weight == Weight::LostPeer && name.is_some() && sign.warning().is_some() {
            was_cut_off.insert(name);
        }
        if is_victim && sign.may_follow() {
            sign.standing = Standing::Consequence;
        }
    }
}

/// How the job went down.
struct Downfall<'a> {
    /// The pids that torchrun sent a signal to, and those that it saw fail first.
    dismissed: HashSet<u32>,
    first_to_fail: HashSet<u32>,
    complainers: HashSet<Name<'a>>,
    /// The hosts on which a process lost a peer or timed out, and those where it had no name.
    bereaved: HashSet<Option<&'a str>>,
    bereaved_unnamed: HashSet<Option<&'a str>>,
    /// Where srun began to end the step.
    teardown: Option<Sign<'a>>,
    first_exit: Option<Place<'a>>,
    has_gap: bool,
    /// Intel's Hydra reports every rank that it killed as it does the one that crashed.
    are_kills_the_launchers: bool,
}

impl<'a> Downfall<'a> {
    fn of(job: &Job<'a>, signs: &[Sign<'a>]) -> Self {
        let incidents =
            |kind| job.logs().flat_map(|log| log.incidents).filter(move |one| one.kind == kind);
        let pids = |kind| incidents(kind).filter_map(|one| one.who.pid).collect();
        let complaints = || signs.iter().filter(|sign| sign.is_own_failure());
        let followers = || complaints().filter(|sign| sign.rule.weight <= Weight::Waiting);
        let unnamed = followers().filter(|sign| sign.who.name().is_none());
        let is_sruns = |one: &Incident| one.kind == Kind::Teardown && one.tag.is_some();
        let exits = || signs.iter().filter(|sign| sign.is_exit());
        let has_crash = exits().any(|sign| sign.rule.weight >= Weight::Vague && !is_killed(sign));
        let killed = exits()
            .filter(|sign| is_killed(sign) && sign.who.task.is_some() && sign.who.pid.is_some());
        Self {
            dismissed: pids(Kind::Dismissal),
            first_to_fail: pids(Kind::FirstExit),
            complainers: complaints().filter_map(|sign| sign.who.name()).collect(),
            bereaved: followers().map(|sign| sign.who.host).collect(),
            bereaved_unnamed: unnamed.map(|sign| sign.who.host).collect(),
            teardown: signs.iter().find(|sign| sign.incident().is_some_and(is_sruns)).cloned(),
            first_exit: exits()
                .find(|sign| sign.rule.weight != Weight::Stop)
                .map(|sign| sign.place),
            has_gap: incidents(Kind::Gap).next().is_some(),
            are_kills_the_launchers: has_crash && killed.count() > 1,
        }
    }

    fn is_after_teardown(&self, sign: &Sign<'_>) -> bool {
        self.teardown.as_ref().is_some_and(|teardown| sign.is_after(teardown))
    }

    fn was_swept_up(&self, kill: &Sign<'_>) -> bool {
        let is_among = |pids: &HashSet<u32>| kill.who.pid.is_some_and(|pid| pids.contains(&pid));
        !is_among(&self.first_to_fail)
            && (is_among(&self.dismissed)
                || self.is_after_teardown(kill)
                || self.are_kills_the_launchers)
    }

    fn may_have_followed(&self, exit: &Sign<'a>) -> bool {
        // Once ranks lose each other, only the first to end can have done so by itself.
        let is_in_cascade = !self.bereaved.is_empty() && self.first_exit != Some(exit.place);
        is_in_cascade
            || self.is_after_teardown(exit)
            || self.has_gap
            || self.bereaved_unnamed.contains(&None)
            || self.bereaved_unnamed.contains(&exit.who.host)
            || exit.who.name().is_none() && self.bereaved.contains(&exit.who.host)
    }
}

fn is_killed(sign: &Sign<'_>) -> bool {
    *sign.rule == system::KILLED
}
