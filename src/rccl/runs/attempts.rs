//! Cuts a log where its job was started again. The evidence of one attempt must not convict another.
//!
//! Logs of several hosts are often joined end to end, so a start after an end is not enough. There
//! must be a later time, or something that happens once in an attempt must happen again.

use std::borrow::Cow;

use hashbrown::HashMap;

use crate::rccl::parse::{Incident, Kind, Stage, WatchdogReport};
use crate::rccl::summary::{Excerpt, LoggedMembership, WatchdogLine, WriterExcerpt};
use crate::text::Time;

/// Launchers that report each of their children once.
const REPORTERS: [&str; 3] = ["srun: error", "exitcode", "rank "];
/// What a launcher says once as it ends a job. Hydra may say it of several ranks in a row.
const LAST_WORDS: [&str; 7] = [
    "srun: Terminating",
    "mpirun ",
    "mpiexec ",
    "prterun ",
    "=   EXIT",
    "=   KILLED",
    "flux-job: ",
];
/// Each run of nccl-tests has it once.
const TEST_BANNER: &str = "nThread";
/// So many other lines after a launcher's report end it.
const REPORT_GAP: u64 = 50;
/// No job is started again sooner, and clocks differ by less.
const SOONEST_RESTART_SECONDS: f64 = 5.0;

/// A process from its first init to its last record.
struct Life<'a> {
    writer: &'a WriterExcerpt<'a>,
    members: &'a [LoggedMembership],
    last_line: u64,
}

enum Mark<'a> {
    Life(Life<'a>),
    Timeout(&'a WatchdogLine),
    Incident(&'a Incident),
}

/// What happens only once in an attempt.
#[derive(PartialEq, Eq, Hash)]
enum Claim<'a> {
    Init { rank: Option<u32>, nranks: u32, lone_on: Option<(&'a str, Option<u32>)> },
    Timeout(u32),
    Start(&'a str),
    Agent(Option<&'a str>, Option<&'a str>, Option<u32>),
    LastWords,
    Report(&'static str, Option<u32>, Option<&'a str>),
}

/// The attempt that is being gone through.
#[derive(Default)]
struct Attempt<'a> {
    claims: HashMap<Claim<'a>, Option<Time>>,
    comm_ids: HashMap<u64, &'a WriterExcerpt<'a>>,
    last_record: u64,
    timeouts: Vec<(u64, Time)>,
    /// The launcher's latest word of an end, and whether any other mark has come since.
    end: Option<&'a Incident>,
    /// The line after the latest report that is over.
    after_report: Option<u64>,
    last_words: Option<u64>,
    has_ended: bool,
    /// Whether it has more than a command that returned an error code, as set-up steps do.
    has_substance: bool,
    /// Whether torchrun saw a failure, and did not give up.
    is_restarting: bool,
}

pub(super) fn cut<'a>(log: &'a Excerpt<'a>) -> Vec<Cow<'a, Excerpt<'a>>> {
    let parts = match starts(log) {
        starts if starts.is_empty() => by_time(log),
        starts => Some(log.split(&starts)),
    };
    parts.map_or_else(|| vec![Cow::Borrowed(log)], |all| all.into_iter().map(Cow::Owned).collect())
}

/// The first line of each attempt but the first.
fn starts(log: &Excerpt<'_>) -> Vec<u64> {
    let mut marks = Vec::from_iter(
        log.writers
            .iter()
            .flat_map(lives)
            .map(|life| (life.members[0].first_line, Mark::Life(life))),
    );
    let timeouts = || log.watches.iter().filter(|seen| seen.watch.work.is_some());
    if !runs_backward(timeouts()) {
        marks.extend(timeouts().map(|seen| (seen.line, Mark::Timeout(seen))));
    }
    marks.extend(log.incidents.iter().map(|incident| (incident.line, Mark::Incident(incident))));
    marks.sort_by_key(|(line, _)| *line);
    // torchrun prints its summary only when it gives up.
    let summaries =
        || log.incidents.iter().filter(|incident| incident.text.contains("ChildFailedError"));
    let failures = log.incidents.iter().filter(|incident| incident.kind == Kind::FirstExit).count();
    let has_restarts = failures as u64 > summaries().map(|summary| summary.records).sum();
    let last_summary = summaries().map(|summary| summary.last_line).max();

    let (mut starts, mut attempt) = (Vec::new(), Attempt::default());
    for (line, mark) in &marks {
        attempt.pass(*line, mark);
        let start = attempt.restart_before(*line, mark, has_restarts);
        if let Some(start) = start.filter(|start| *start > starts.last().copied().unwrap_or(1)) {
            starts.push(start);
            attempt = Attempt::default();
        }
        attempt.take(*line, mark);
        if matches!(mark, Mark::Incident(incident) if incident.kind == Kind::FirstExit) {
            attempt.is_restarting = last_summary < Some(*line);
        }
    }
    starts
}

impl<'a> Attempt<'a> {
    /// Notes whether the launcher's report is over by `line`.
    fn pass(&mut self, line: u64, mark: &Mark<'a>) {
        let is_report = matches!(mark, Mark::Incident(one) if one.kind.is_ending() || one.kind == Kind::Dismissal || is_agents_own(one));
        if let Some(end) = self.end.filter(|end| !is_report || line > end.last_line + REPORT_GAP) {
            self.after_report = Some(end.line + 1);
        }
    }

    /// Where a new attempt began, if `mark` shows that one has.
    fn restart_before(&self, line: u64, mark: &Mark<'a>, has_restarts: bool) -> Option<u64> {
        let earlier = claim(mark).and_then(|claim| self.claims.get(&claim).copied());
        let since = |time: Option<Time>, earlier: Option<Time>| Some(time?.seconds_since(earlier?));
        match mark {
            Mark::Life(life) => {
                let mut ids = life
                    .members
                    .iter()
                    .filter_map(|member| self.comm_ids.get(&member.identity.comm_id?));
                let is_partner = ids.any(|other| !std::ptr::eq(*other, life.writer));
                let is_again = earlier.is_some()
                    && line > self.last_record
                    && (!is_partner || has_reused_pid(life.writer));
                is_again.then(|| self.after_report.unwrap_or(line).max(self.last_record + 1))
            }
            Mark::Timeout(seen) => {
                let gap = since(seen.time, earlier?)
                    .filter(|&gap| gap >= WatchdogReport::RESTART_SECONDS)?;
                let is_late =
                    |(_, time): &&(u64, Time)| since(seen.time, Some(*time)) < Some(gap / 2.0);
                let first = self.timeouts.iter().find(is_late).map_or(line, |(line, _)| *line);
                Some(self.after_report.filter(|&after| after <= first).unwrap_or(first))
            }
            Mark::Incident(incident) => {
                let is_later =
                    |earlier| since(incident.time, earlier) >= Some(SOONEST_RESTART_SECONDS);
                let is_again = match incident.kind {
                    Kind::Start
                        if incident.tag.as_deref() == Some(TEST_BANNER) && earlier.is_some() =>
                    {
                        true
                    }
                    Kind::Start => {
                        self.end.is_some_and(|end| {
                            is_later(end.time) || !self.has_substance && incident.tag.is_some()
                        }) || earlier.is_some_and(|earlier| self.has_ended || is_later(earlier))
                    }
                    Kind::Rerun => self.end.is_none(),
                    Kind::Progress => self.is_restarting,
                    Kind::FirstExit | Kind::Signal => has_restarts && earlier.is_some_and(is_later),
                    _ if claim(mark) == Some(Claim::LastWords) => {
                        self.last_words.is_some_and(|said| self.after_report > Some(said))
                    }
                    _ => earlier.is_some(),
                };
                let start = if matches!(incident.kind, Kind::Start | Kind::Rerun) {
                    None
                } else {
                    self.after_report
                };
                is_again.then(|| start.unwrap_or(line))
            }
        }
    }

    fn take(&mut self, line: u64, mark: &Mark<'a>) {
        let time = match mark {
            Mark::Life(life) => {
                let ids = life.members.iter().filter_map(|member| member.identity.comm_id);
                self.comm_ids.extend(ids.map(|id| (id, life.writer)));
                (self.last_record, self.has_substance) =
                    (self.last_record.max(life.last_line), true);
                None
            }
            Mark::Timeout(seen) => {
                self.timeouts.extend(seen.time.map(|time| (line, time)));
                self.has_substance = true;
                seen.time
            }
            Mark::Incident(incident) => {
                let Incident { kind, number, .. } = incident;
                let is_bare =
                    matches!((kind, number), (Kind::Exit, Some(1..128)) | (Kind::Teardown, _));
                self.has_substance |= kind.is_trouble() && !is_bare || *kind == Kind::Start;
                self.has_ended |= kind.is_ending()
                    || matches!(
                        kind,
                        Kind::Success | Kind::Abort | Kind::Uncaught | Kind::Exception
                    );
                self.end = Some(*incident).filter(|_| kind.is_ending()).or(self.end);
                incident.time
            }
        };
        if claim(mark) == Some(Claim::LastWords) {
            self.last_words = Some(line);
        }
        let is_claimed = !matches!(mark, Mark::Incident(incident) if incident.kind == Kind::Signal);
        if let Some(claim) = claim(mark).filter(|_| is_claimed) {
            self.claims.entry(claim).or_insert(time);
        }
    }
}

fn is_agents_own(incident: &Incident) -> bool {
    incident.text.starts_with("torch.distributed.elastic.")
}

fn has_reused_pid(writer: &WriterExcerpt<'_>) -> bool {
    writer.members.iter().any(|member| member.pid_was_reused)
}

fn claim<'a>(mark: &Mark<'a>) -> Option<Claim<'a>> {
    match mark {
        Mark::Life(Life { writer, members: [first, ..], .. }) => {
            let lone_on = (first.nranks == 1).then_some((writer.host, first.gpu));
            Some(Claim::Init { rank: first.rank, nranks: first.nranks, lone_on })
        }
        Mark::Life(_) => None,
        Mark::Timeout(seen) => seen.watch.world_rank.map(Claim::Timeout),
        Mark::Incident(Incident { kind, who, tag, text, tasks, .. }) => match kind {
            Kind::Start => tag.as_deref().map(Claim::Start),
            Kind::FirstExit | Kind::Signal => {
                Some(Claim::Agent(tag.as_deref(), who.host.as_deref(), who.task))
            }
            Kind::Exit | Kind::Teardown
                if LAST_WORDS.iter().any(|start| text.starts_with(start)) =>
            {
                Some(Claim::LastWords)
            }
            Kind::Exit => {
                let reporter = REPORTERS.iter().find(|start| text.starts_with(**start))?;
                Some(Claim::Report(reporter, who.rank.or(who.task), tasks.as_deref()))
            }
            _ => None,
        },
    }
}

/// Several if a restart in a container gave a new process the same pid.
fn lives<'a>(writer: &'a WriterExcerpt<'a>) -> Vec<Life<'a>> {
    let is_root = |member: &LoggedMembership| {
        member.began != Stage::Unknown && member.identity.parent.is_none()
    };
    let first = writer.members.iter().position(is_root).filter(|_| writer.pid.is_some());
    let (mut rest, mut lives) =
        (&writer.members[first.unwrap_or(writer.members.len())..], Vec::new());
    while let [first, later @ ..] = rest {
        let is_reborn = |member: &LoggedMembership| {
            first.pid_was_reused
                && is_root(member)
                && (member.rank, member.nranks) == (first.rank, first.nranks)
        };
        let members;
        (members, rest) =
            rest.split_at(1 + later.iter().position(is_reborn).unwrap_or(later.len()));
        let ends = members
            .iter()
            .map(|member| member.stage_line.max(member.calls.last.map_or(0, |last| last.line)));
        let last_line = if rest.is_empty() { writer.last_line } else { ends.max().unwrap_or(0) };
        lives.push(Life { writer, members, last_line });
    }
    lives
}

fn runs_backward<'a>(timeouts: impl Iterator<Item = &'a WatchdogLine> + Clone) -> bool {
    let times = timeouts.filter_map(|seen| seen.time);
    times
        .clone()
        .zip(times.skip(1))
        .any(|(one, next)| one.seconds_since(next) >= WatchdogReport::RESTART_SECONDS)
}

/// A log that was joined rank by rank has its attempts mixed. Its last timeouts are set apart.
fn by_time<'a>(log: &Excerpt<'a>) -> Option<Vec<Excerpt<'a>>> {
    let mut previous = HashMap::new();
    let timeouts = log.watches.iter().filter(|seen| seen.watch.work.is_some());
    let restarts = timeouts.filter_map(|seen| {
        let gap = seen.time?.seconds_since(previous.insert(seen.watch.world_rank?, seen.time?)?);
        seen.time.zip(Some(gap).filter(|&gap| gap >= WatchdogReport::RESTART_SECONDS))
    });
    let (again, gap) = restarts.last()?;
    let is_late =
        |time: Option<Time>| time.is_none_or(|time| again.seconds_since(time) < gap / 2.0);
    let (late, early): (Vec<_>, Vec<_>) =
        log.watches.iter().cloned().partition(|seen| is_late(seen.time));
    let early = Excerpt { file: log.file, watches: early.into(), ..Excerpt::default() };
    Some(vec![early, Excerpt { watches: late.into(), ..log.clone() }])
}
