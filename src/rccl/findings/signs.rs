//! Every message that may tell of trouble, from any source, as one kind of thing on one timeline.

use hashbrown::{HashMap, HashSet};

use super::timeouts::Group;
use crate::rccl::ids::ProcessId;
use crate::rccl::job::{Identity, Job, Place, Roster};
use crate::rccl::parse::{Incident, Kind};
use crate::rccl::rules::{self, Rule, Weight, program};
use crate::rccl::summary::{Excerpt, Warning, WatchdogLine};
use crate::text::{Time, Timescale};

/// Messages with fewer other lines than this between them came together.
pub(super) const BURST_LINES: u64 = 200;
/// Hosts' clocks may differ by this much, and many are printed in whole seconds.
const SLACK_SECONDS: f64 = 1.0;
const SLACK_MICROSECONDS: i64 = (SLACK_SECONDS * 1e6) as i64;

#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    /// With its pattern.
    Warning(&'a Warning, &'a str),
    Incident(&'a Incident),
    /// A line of PyTorch's watchdog.
    Watchdog,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// Nothing is known to have caused it.
    Open,
    Consequence,
    /// It is a consequence by its own words or by the clock, whatever else happened.
    Follower,
    /// The job went on after it.
    Survived,
    /// Nothing more of the job's work followed it, but its command returned 0.
    Doubtful,
}

#[derive(Clone)]
pub(crate) struct Sign<'a> {
    pub source: Source<'a>,
    pub who: Identity<'a>,
    pub log: &'a Excerpt<'a>,
    pub place: Place<'a>,
    pub time: Option<Time>,
    /// The decisive words.
    pub text: &'a str,
    pub rule: &'static Rule,
    pub records: u64,
    pub standing: Standing,
    /// Equal for the signs of one log that came together, and rising within a log.
    pub burst: usize,
}

impl<'a> Sign<'a> {
    /// One record, of nobody.
    fn new(
        job: &Job<'a>,
        log: &'a Excerpt<'a>,
        source: Source<'a>,
        (line, time): (u64, Option<Time>),
        (rule, text): (&'static Rule, &'a str),
    ) -> Self {
        let (who, place) = (Identity::default(), Place::in_log(job.summary, log, line));
        Self {
            source,
            who,
            log,
            place,
            time,
            text,
            rule,
            records: 1,
            standing: Standing::Open,
            burst: 0,
        }
    }

    pub fn kind(&self) -> Option<Kind> {
        self.incident().map(|incident| incident.kind)
    }

    pub fn incident(&self) -> Option<&'a Incident> {
        if let Source::Incident(incident) = self.source { Some(incident) } else { None }
    }

    pub fn warning(&self) -> Option<&'a Warning> {
        if let Source::Warning(warning, _) = self.source { Some(warning) } else { None }
    }

    /// An exception's class, or the first words of another message.
    pub fn class(&self) -> &'a str {
        self.text
            .split(|letter: char| letter == ':' || letter.is_ascii_digit())
            .next()
            .unwrap_or_default()
    }

    pub fn last_line(&self) -> u64 {
        self.incident().map_or(self.place.line, |incident| incident.last_line)
    }

    pub fn did_harm(&self) -> bool {
        !matches!(self.standing, Standing::Survived | Standing::Doubtful)
    }

    /// Whether it tells how a process ended, and not why.
    pub fn is_exit(&self) -> bool {
        matches!(self.kind(), Some(Kind::Exit | Kind::FirstExit | Kind::Crash))
    }

    /// Whether a process itself says what went wrong.
    pub fn is_complaint(&self) -> bool {
        !self.is_exit() && self.kind().is_none_or(Kind::is_complaint)
    }

    /// Whether it is a complaint that did harm, and not a launcher's about another process.
    pub fn is_own_failure(&self) -> bool {
        self.is_complaint() && self.did_harm() && self.rule.weight > Weight::Wrapper
    }

    /// Whether it shows by itself that a process or the job ended.
    pub fn is_death(&self) -> bool {
        let is_fatal = |kind: Kind| {
            kind.is_ending() || matches!(kind, Kind::Uncaught | Kind::Abort | Kind::Crash)
        };
        self.kind().map_or(matches!(self.source, Source::Watchdog), is_fatal)
    }

    /// The scheduler and the kernel report late, and broken hardware is nothing's consequence.
    pub fn may_follow(&self) -> bool {
        let is_reported_late = matches!(self.kind(), Some(Kind::Scheduler | Kind::Kernel))
            && self.rule.weight != Weight::Stop;
        self.standing == Standing::Open && self.rule.weight != Weight::Hardware && !is_reported_late
    }

    pub fn is_in_log_of(&self, other: &Self) -> bool {
        std::ptr::eq(self.log, other.log)
    }

    pub fn seconds_since(&self, earlier: &Self) -> Option<f64> {
        Some(self.time?.seconds_since(earlier.time?))
    }

    /// By the clock where that is clear, else by position in one log. False if it is unknown.
    pub fn is_after(&self, other: &Self) -> bool {
        match self.seconds_since(other) {
            Some(seconds) if seconds.abs() > SLACK_SECONDS => seconds > 0.0,
            _ if self.is_in_log_of(other) => self.place.line > other.place.line,
            seconds => seconds.is_some_and(|seconds| seconds >= 0.0),
        }
    }
}

/// The earliest first.
pub(super) fn gather<'a>(
    job: &Job<'a>,
    roster: &Roster<'a>,
    timeouts: &[Group<'a>],
) -> Vec<Sign<'a>> {
    let mut warnings = of_warnings(job, roster);
    let statuses = timeouts.iter().flat_map(|group| &group.reports);
    let timed_out = HashMap::<_, _>::from_iter(
        statuses
            .filter(|(_, status)| status.timed_out.is_some())
            .map(|(&(_, rank), status)| (status.place, rank)),
    );
    let mut signs = Vec::new();
    for log in job.logs() {
        let mut own = warnings.remove(&std::ptr::from_ref(log)).unwrap_or_default();
        let watchdogs = of_watchdogs(job, roster, log, &timed_out);
        let taken = HashSet::<_>::from_iter(watchdogs.iter().map(|sign| sign.place.line));
        own.extend(watchdogs);
        for incident in
            log.incidents.iter().filter(|one| one.kind.is_trouble() && !taken.contains(&one.line))
        {
            let (source, found) = (Source::Incident(incident), rules::of_incident(incident));
            let sign = Sign::new(job, log, source, (incident.line, incident.time), found);
            let kept = roster.all_of(incident).filter(|who| job.keeps(who.host));
            own.extend(kept.map(|who| Sign { who, records: incident.records, ..sign }));
        }
        own.sort_by_cached_key(|sign| sign.place.line);
        keep_one_clock(&mut own);
        number_bursts(&mut own, signs.len());
        if signs.is_empty() { signs = own } else { signs.append(&mut own) }
    }
    in_order(signs)
}

fn of_warnings<'a>(
    job: &Job<'a>,
    roster: &Roster<'a>,
) -> HashMap<*const Excerpt<'a>, Vec<Sign<'a>>> {
    let (mut by_log, mut rules_by_pattern) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
    for (index, process) in ProcessId::all().zip(&job.processes) {
        let (host, pid, mut latest) = (process.host, process.pid, None);
        let on_device = |device| {
            let rank = job.world_rank(index, device);
            roster.complete(Identity {
                host,
                pid,
                rank,
                process: Some(index),
                ..Identity::default()
            })
        };
        for part in &process.parts {
            let own = by_log.entry(std::ptr::from_ref(part.log)).or_insert_with(|| {
                let warnings = part.log.writers.iter().map(|writer| writer.warnings.len());
                let troubles = part.log.incidents.iter().filter(|one| one.kind.is_trouble());
                Vec::with_capacity(warnings.sum::<usize>() + troubles.count())
            });
            for (pattern, warning) in part.writer.warnings {
                latest.take_if(|(device, _)| *device != warning.device);
                let (_, who) =
                    *latest.get_or_insert_with(|| (warning.device, on_device(warning.device)));
                let rule = *rules_by_pattern
                    .entry(pattern)
                    .or_insert_with(|| rules::of_warning(&warning.message));
                let (source, at) =
                    (Source::Warning(warning, pattern), (warning.line, warning.time));
                let sign = Sign::new(job, part.log, source, at, (rule, &warning.message));
                own.push(Sign { who, records: warning.records, ..sign });
            }
        }
    }
    by_log
}

/// `timed_out` has the world rank, if it is known, of each report of a timeout.
fn of_watchdogs<'a>(
    job: &Job<'a>,
    roster: &Roster<'a>,
    log: &'a Excerpt<'a>,
    timed_out: &HashMap<Place<'a>, Option<u32>>,
) -> Vec<Sign<'a>> {
    let sign = |seen: &'a WatchdogLine| {
        let at = log.incidents.partition_point(|incident| incident.line < seen.line);
        let incident = log
            .incidents
            .get(at)
            .filter(|incident| incident.line == seen.line && incident.kind.is_complaint());
        let place = Place::in_log(job.summary, log, seen.line);
        let (rank, found) = match (timed_out.get(&place), &seen.watch.fault) {
            (Some(&rank), _) => (
                seen.watch.world_rank.or(rank),
                (&program::TIMEOUT, incident.map_or("", |one| one.text.as_str())),
            ),
            // Digests of format 1 have no incidents.
            (_, Some(fault)) if incident.is_none() => {
                (seen.watch.rank_in_world(), (rules::of_complaint(fault), fault.as_str()))
            }
            _ => return None,
        };
        let who = incident.and_then(|incident| roster.all_of(incident).next()).unwrap_or_default();
        let who = roster.complete(Identity { rank: rank.or(who.rank), ..who });
        Some(Sign { who, ..Sign::new(job, log, Source::Watchdog, (seen.line, seen.time), found) })
    };
    log.watches.iter().filter_map(sign).collect()
}

/// A collector's times are in UTC and a program's own are local, so a log is judged by the commoner.
fn keep_one_clock(signs: &mut [Sign<'_>]) {
    let zoned = |wanted| {
        signs
            .iter()
            .filter(|sign| sign.time.is_some_and(|time| time.zone.is_some() == wanted))
            .count()
    };
    let has_zone = zoned(true) > zoned(false);
    signs.iter_mut().for_each(|sign| _ = sign.time.take_if(|time| time.zone.is_some() != has_zone));
}

fn number_bursts(signs: &mut [Sign<'_>], mut burst: usize) {
    let mut end = None;
    for sign in signs {
        burst += usize::from(end.is_some_and(|end| sign.place.line > end + BURST_LINES));
        sign.burst = burst;
        // What a program repeats and survives must not tie its whole log together.
        let goes_on = sign.rule.weight == Weight::Harmless
            || matches!(
                sign.kind(),
                Some(Kind::Ignored | Kind::Excused | Kind::Logged | Kind::Error)
            );
        end = end.max(Some(if goes_on { sign.place.line } else { sign.last_line() }));
    }
}

/// `signs` are by log and line. One without a time takes the earlier of its neighbours' times,
/// which is right also where the logs of several hosts were joined end to end.
fn in_order<'a>(signs: Vec<Sign<'a>>) -> Vec<Sign<'a>> {
    let scale = Timescale::of(signs.iter().filter_map(|sign| sign.time));
    let mut times = Vec::with_capacity(signs.len());
    for own in signs.chunk_by(Sign::is_in_log_of) {
        let carried = |latest: &mut Option<i64>, sign: &Sign<'_>| {
            *latest = scale.at(sign.time).or(*latest);
            Some(*latest)
        };
        let next = Vec::from_iter(own.iter().rev().scan(None, carried));
        let both = own.iter().scan(None, carried).zip(next.into_iter().rev());
        times.extend(own.iter().zip(both).map(|(sign, (before, after))| match (before, after) {
            _ if sign.time.is_some() => before,
            (Some(before), Some(after)) if before <= after + SLACK_MICROSECONDS => Some(before),
            (before, after) => after.map(|after| after - SLACK_MICROSECONDS).or(before),
        }));
    }
    let mut timed = Vec::from_iter(times.into_iter().zip(&signs));
    let key = |(time, sign): &(Option<i64>, &Sign<'a>)| (*time, sign.place, sign.who.process);
    if timed.is_sorted_by_key(key) {
        return signs;
    }
    timed.sort_by_key(key);
    timed.into_iter().map(|(_, sign)| sign.clone()).collect()
}
