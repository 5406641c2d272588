//! Decides which messages did harm, and which of those only followed from something else.
//!
//! An error counts only with evidence that a process died of it, or stopped after it.

use hashbrown::{HashMap, HashSet};

use super::signs::{BURST_LINES, Sign, Standing};
use super::victims;
use crate::rccl::job::{Job, Name};
use crate::rccl::parse::{Kind, Stage};
use crate::rccl::rules::{Code, Weight, library, program, system};
use crate::rccl::summary::Excerpt;

/// For this long after a watchdog has ended one rank, the errors of the others follow from that.
const TEARDOWN_SECONDS: f64 = 1800.0;
/// The other ranks may print this much before they notice that one has died.
const AFTERMATH_LINES: u64 = 2000;
/// A program that ends on a library's error prints no more than this after it.
const LAST_LINES: u64 = 20;

pub(super) fn judge<'a>(job: &Job<'a>, signs: &mut [Sign<'a>], is_stopped: bool) {
    let course = Course::of(job, signs);
    for sign in signs.iter_mut().filter(|sign| course.was_survived(job, sign)) {
        sign.standing = Standing::Survived;
    }
    doubt_excuses(&course, signs);
    // A job that ended well may leave a few warnings for each of thousands of ranks.
    if !signs.iter().any(Sign::did_harm) {
        return;
    }
    excuse_unknown_warnings(signs, course.has_death || is_stopped);
    if !course.has_death {
        excuse_what_a_clean_exit_followed(job, signs);
    }
    mark_echoes(signs);
    mark_what_follows_timeouts(signs);
    mark_what_follows_a_stop(signs);
    victims::mark(job, signs);
}

/// How the logs go on after each message.
struct Course<'a> {
    has_death: bool,
    /// By burst: whether it has a death, its last line, and the first line of the next in its log.
    bursts: HashMap<usize, (bool, u64, Option<u64>)>,
    /// By log: the last line that shows the program at work or done, and the first that shows it done.
    marks: HashMap<*const Excerpt<'a>, (u64, u64)>,
    /// By log: the first line of each class of exception that the program logged itself.
    first_logged: HashMap<(*const Excerpt<'a>, &'a str), u64>,
}

impl<'a> Course<'a> {
    fn of(job: &Job<'a>, signs: &[Sign<'a>]) -> Self {
        let mut bursts: HashMap<usize, (bool, u64, Option<u64>)> = HashMap::new();
        let (mut starts, mut first_logged) = (HashMap::new(), HashMap::new());
        for sign in signs {
            if sign.kind() == Some(Kind::Logged) && *sign.rule == program::ERROR {
                first_logged
                    .entry((std::ptr::from_ref(sign.log), sign.class()))
                    .or_insert(sign.place.line);
            }
            let burst = bursts.entry(sign.burst).or_default();
            (burst.0, burst.1) = (burst.0 || sign.is_death(), burst.1.max(sign.last_line()));
            let start =
                starts.entry((std::ptr::from_ref(sign.log), sign.burst)).or_insert(u64::MAX);
            *start = sign.place.line.min(*start);
        }
        for (log, burst) in starts.keys() {
            bursts.entry(*burst).or_default().2 = starts.get(&(*log, burst + 1)).copied();
        }
        let marks = job.logs().map(|log| {
            let lines = |kinds: &'static [Kind]| {
                log.incidents.iter().filter(|one| kinds.contains(&one.kind)).map(|one| one.line)
            };
            let done = lines(&[Kind::Success])
                .next_back()
                .filter(|&done| lines(&[Kind::Start]).all(|start| start < done));
            (
                std::ptr::from_ref(log),
                (
                    lines(&[Kind::Progress, Kind::Success]).next_back().unwrap_or(0),
                    done.unwrap_or(u64::MAX),
                ),
            )
        });
        Self {
            has_death: signs.iter().any(Sign::is_death),
            bursts,
            marks: marks.collect(),
            first_logged,
        }
    }

    fn was_survived(&self, job: &Job<'_>, sign: &Sign<'a>) -> bool {
        let (is_near_death, end, next) = self.bursts[&sign.burst];
        let (at_work, done) = self.marks[&std::ptr::from_ref(sign.log)];
        let went_on = at_work > sign.last_line() && !is_near_death;
        let is_noise_at_exit = done < sign.place.line && !self.has_death;
        let lines_left = sign.log.lines.saturating_sub(end);
        let weight = sign.rule.weight;
        if sign.is_death() {
            return false;
        } else if weight == Weight::Harmless || went_on || is_noise_at_exit {
            return true;
        }
        let ends_log = |lines| next.is_none() && lines_left <= lines;
        let has_stopped = match sign.kind() {
            None => return sign.rule.code() == Code::NcclError && went_on_in_nccl(job, sign),
            Some(Kind::Kernel) => true,
            Some(Kind::Ignored | Kind::Excused) => false,
            Some(Kind::Notice) if weight == Weight::Hardware => self.has_death,
            Some(Kind::Notice) => *sign.rule != library::UNKNOWN && is_last_record(job, sign),
            _ if is_near_death || self.has_death && weight >= Weight::Resource => true,
            Some(Kind::Exception) => {
                ends_log(AFTERMATH_LINES)
                    || self.has_death && next.is_some_and(|next| next - end <= AFTERMATH_LINES)
            }
            Some(Kind::Logged) => {
                // The program has lived on after it before.
                let first = self.first_logged.get(&(std::ptr::from_ref(sign.log), sign.class()));
                let is_habit =
                    first.is_some_and(|first| end > first + BURST_LINES) && !self.has_death;
                ends_log(BURST_LINES) && !is_habit && (weight >= Weight::Vague || self.has_death)
            }
            _ => {
                ends_log(LAST_LINES)
                    && (self.has_death
                        || weight >= Weight::Program && sign.rule.code() != Code::StorageError)
            }
        };
        !has_stopped
    }
}

/// Whether no error was passed up from a warning, and its process then carried on.
fn went_on_in_nccl(job: &Job<'_>, sign: &Sign<'_>) -> bool {
    let Some((process, warning)) = sign.who.process.zip(sign.warning()) else { return false };
    let pieces = job.ranks_of(process).iter().flat_map(|rank| &rank.pieces);
    let mut members =
        pieces.filter(|piece| std::ptr::eq(piece.log, sign.log)).map(|piece| piece.member);
    members.any(|member| {
        let has_reached = |stage| member.stage == stage && member.stage_line > warning.line;
        let has_called = member.calls.last.is_some_and(|last| last.line > warning.line);
        let is_unharmed = warning.result.is_none() && member.stage != Stage::Aborted;
        is_unharmed && (has_called || has_reached(Stage::Complete) || has_reached(Stage::Destroyed))
    })
}

fn is_last_record(job: &Job<'_>, sign: &Sign<'_>) -> bool {
    let mut parts = sign.who.process.iter().flat_map(|&process| &job.processes[process].parts);
    parts.any(|part| part.writer.last_line == sign.last_line())
}

/// A warning before a traceback was about something else, if the program ended on that traceback.
fn doubt_excuses<'a>(course: &Course<'a>, signs: &mut [Sign<'a>]) {
    let is_excused = |sign: &Sign<'_>| sign.kind() == Some(Kind::Excused);
    let explains = |sign: &Sign<'_>| sign.is_own_failure() && sign.rule.weight > Weight::Waiting;
    if !signs.iter().any(is_excused) || signs.iter().any(explains) {
        return;
    }
    // Python exits with 1 on an exception.
    let has_raised = |sign: &&Sign<'_>| {
        sign.is_exit() && sign.incident().is_some_and(|exit| exit.number == Some(1))
    };
    let mut last_exits = HashMap::new();
    for exit in signs.iter().filter(has_raised) {
        last_exits.extend([
            ((exit.burst, exit.who.task), exit.place.line),
            ((exit.burst, None), exit.place.line),
        ]);
    }
    for sign in signs.iter_mut().filter(|sign| is_excused(sign)) {
        let (_, end, next) = course.bursts[&sign.burst];
        let (at_work, _) = course.marks[&std::ptr::from_ref(sign.log)];
        let exit = last_exits.get(&(sign.burst, sign.who.task));
        let has_exited = exit.and_then(|exit| exit.checked_sub(sign.last_line()));
        let has_exited = has_exited
            .is_some_and(|lines| lines <= LAST_LINES || sign.rule.weight >= Weight::Resource);
        let ends_log = next.is_none() && sign.log.lines <= end && !course.has_death;
        if at_work < sign.last_line() && (has_exited || ends_log) {
            sign.standing = Standing::Open;
        }
    }
}

/// A warning that we do not know counts only if it was passed up, or is all there is to a failure.
fn excuse_unknown_warnings(signs: &mut [Sign<'_>], has_ended: bool) {
    let is_unknown = |sign: &Sign<'_>| *sign.rule == library::UNKNOWN;
    let open = || signs.iter().filter(|sign| sign.did_harm() && !is_unknown(sign));
    let has_failed = has_ended || open().next().is_some();
    let is_explained = open().any(|sign| sign.rule.weight > Weight::Vague);
    let first = open().next().cloned();
    for sign in signs.iter_mut().filter(|sign| is_unknown(sign)) {
        let is_passed_up = sign.warning().is_some_and(|warning| warning.result.is_some());
        let is_near = |first: &Sign<'_>| match first.seconds_since(sign) {
            Some(seconds) => seconds <= 2.0 * TEARDOWN_SECONDS,
            None => {
                first.burst == sign.burst
                    || sign.log.lines - sign.place.line.min(sign.log.lines) <= BURST_LINES
            }
        };
        let is_stop = first.as_ref().is_some_and(|first| first.rule.weight == Weight::Stop);
        if !is_passed_up
            && (!has_failed
                || is_explained
                || is_stop
                || first.as_ref().is_some_and(|first| !is_near(first)))
        {
            sign.standing = Standing::Survived;
        }
    }
}

/// The program may have caught it, or a script may have hidden its exit code.
fn excuse_what_a_clean_exit_followed(job: &Job<'_>, signs: &mut [Sign<'_>]) {
    if job.logs().flat_map(|log| log.incidents).any(|one| one.kind == Kind::CleanExit) {
        let is_printed = |sign: &&mut Sign<'_>| {
            sign.did_harm() && matches!(sign.kind(), Some(Kind::Exception | Kind::Logged))
        };
        signs.iter_mut().filter(is_printed).for_each(|sign| sign.standing = Standing::Doubtful);
    }
}

fn mark_echoes(signs: &mut [Sign<'_>]) {
    let open =
        || signs.iter().filter(|sign| sign.standing == Standing::Open && sign.is_complaint());
    let explained = HashSet::<_>::from_iter(
        open()
            .filter(|sign| !sign.rule.is_echo && sign.rule.weight > Weight::Network)
            .map(|sign| sign.who.name()),
    );
    let overruled = HashSet::<_>::from_iter(
        open().filter_map(|sign| Some((sign.who.name(), sign.rule.overrules?))),
    );
    for sign in signs.iter_mut().filter(|sign| sign.standing == Standing::Open) {
        let name = sign.who.name();
        if sign.rule.is_echo && explained.contains(&name)
            || overruled.contains(&(name, sign.rule.code()))
        {
            sign.standing = Standing::Follower;
        }
    }
}

fn mark_what_follows_timeouts(signs: &mut [Sign<'_>]) {
    let waiting =
        || signs.iter().filter(|sign| sign.rule.weight == Weight::Waiting && sign.did_harm());
    let Some(first) = waiting().next().cloned() else { return };
    let waiters = HashSet::<Name<'_>>::from_iter(waiting().filter_map(|sign| sign.who.name()));
    for sign in
        signs.iter_mut().filter(|sign| sign.may_follow() && sign.rule.weight != Weight::Waiting)
    {
        let has_waited = sign.who.name().is_some_and(|name| waiters.contains(&name));
        let since = sign.seconds_since(&first);
        let follows = match since {
            Some(seconds) if sign.warning().is_some() => {
                (1.0..=TEARDOWN_SECONDS).contains(&seconds)
            }
            _ if *sign.rule == system::ABORTED || sign.is_exit() && has_waited => true,
            // A rank that did not time out may be what the others waited for, in a log joined from several.
            None if sign.is_complaint() && sign.rule.weight >= Weight::Program => {
                has_waited && sign.is_after(&first)
            }
            _ => sign.is_after(&first),
        };
        if follows {
            sign.standing =
                if since.is_some() { Standing::Follower } else { Standing::Consequence };
        }
    }
}

fn mark_what_follows_a_stop(signs: &mut [Sign<'_>]) {
    // srun cancels the rest of a step when one task has failed.
    let teardown = signs.iter().find(|sign| sign.kind() == Some(Kind::Teardown)).cloned();
    for sign in signs
        .iter_mut()
        .filter(|sign| sign.rule.code() == Code::Cancelled && sign.standing == Standing::Open)
    {
        if teardown.as_ref().is_some_and(|teardown| sign.is_after(teardown)) {
            sign.standing = Standing::Consequence;
        }
    }
    // What srun itself says of a stop may be printed long before the lines that led to it.
    let is_stop = |sign: &&Sign<'_>| {
        sign.rule.weight == Weight::Stop
            && sign.standing == Standing::Open
            && !sign.is_exit()
            && !sign.text.starts_with("srun: ")
    };
    let of_scheduler =
        signs.iter().filter(is_stop).find(|sign| sign.kind() == Some(Kind::Scheduler)).cloned();
    let first = signs.iter().find(is_stop).cloned();
    // A node whose launcher was told to stop reports no failure, so another node's came first.
    let has_failure = signs.iter().any(|sign| sign.is_exit() && sign.rule.weight > Weight::Stop);
    for sign in
        signs.iter_mut().filter(|sign| sign.may_follow() && sign.rule.weight != Weight::Stop)
    {
        let is_weak = !has_failure || sign.rule.weight < Weight::Program;
        if of_scheduler
            .iter()
            .chain(first.iter().filter(|_| is_weak))
            .any(|stop| sign.is_after(stop))
        {
            sign.standing = Standing::Consequence;
        }
    }
}
