//! Reads the lines that are no records: those that a needle picked, and those that follow them.

use std::sync::LazyLock;

use bstr::ByteSlice;
use hashbrown::HashMap;
use regex_automata::meta::Regex;

use super::attention::{Attention, OPENING_LINES, REPORT_LINES};
use super::echo::Echo;
use super::epilogue::Epilogue;
use super::ledger::Ledger;
use super::outlines::{LAST_ERROR, Outlines, SignOfLife};
use super::reruns::Reruns;
use super::traceback::{Step, Tracebacks};
use crate::rccl::parse::{Incident, Kind, Matched, Part, Utterance, Who, compile, text};
use crate::text::{Cursor, Time};

/// One or two may have been on their way when a rank died.
const TELLING_STEPS: u32 = 3;
/// A line with more than this is no message. Its ends are still read.
const LONGEST_LINE: usize = 64 * 1024;

/// Lines that only ever continue a message.
const CONTINUATIONS: [&str; 8] = [
    "frame #",
    "File \"",
    "what():",
    "terminate called",
    "Exception raised from",
    "Some NCCL operations have failed",
    "To avoid data inconsistency",
    "Traceback of",
];

/// A log whose only lines before an exit are so few may be the tail of one.
const SEQUEL_LINES: u64 = 4;
const SIGABRT: i32 = -6;
const SIGTERM: i32 = -15;
/// The ends of lines that launchers and the watchdog print as a job goes down.
static LAST_HALF: LazyLock<Regex> = LazyLock::new(|| {
    compile(&[
        r"(?:timing out\.|(?:exit|with) code \d+|signal \d+|: (?:Terminated|Aborted|Killed)|of binary: \S+)$",
    ])
});

const NO_START: &str = "the start is missing";

/// What is open for one writer.
#[derive(Clone, Default)]
struct OpenReport {
    tracebacks: Tracebacks,
    /// Whom the lines of a report have named so far, and its time.
    subject: (Who, Option<Time>),
    /// Its latest complaint: the place in the ledger, and the line.
    complaint: Option<(usize, u64)>,
    /// Whether its next line is NCCL's `Last error`.
    awaits_last_error: bool,
}

impl OpenReport {
    /// Takes a line that begins nothing. False if something is open that the line may go on with.
    fn passes_over_line(&mut self) -> bool {
        !self.awaits_last_error && self.tracebacks.passes_over_line()
    }
}

#[derive(Clone, Default)]
pub(super) struct Incidents {
    pub ledger: Ledger,
    reports: HashMap<Who, OpenReport>,
    pub attention: Attention,
    last_trouble: Option<u64>,
    /// Steps of the program since the last trouble, until there were enough.
    steps: Option<u32>,
    has_time: bool,
    echo: Echo,
    outlines: Outlines,
    reruns: Reruns,
    /// Only in the tests that compare the fast paths with the general ones.
    pub are_short_cuts_off: bool,
}

impl Incidents {
    /// Lines in which no needle was found.
    #[inline]
    pub fn take_plain(&mut self, first_line: u64, text: &[u8], before: &Epilogue) {
        for (line, text) in (first_line..).zip(text.lines()) {
            if !self.attention.is_alert(line) {
                return self.attention.pass_over(line);
            }
            self.take_line(line, text, before);
        }
    }

    /// `before` has the lines that came before it. False if the line is idle, or of our own output.
    pub fn take_line(&mut self, line: u64, text: &[u8], before: &Epilogue) -> bool {
        let is_awaited = self.attention.awaits(line) || self.echo.is_in_table;
        if !is_awaited && self.outlines.is_idle(text, self.steps.is_some()) {
            self.attention.pass_over(line);
            return false;
        }
        let mut is_echo = false;
        Utterance::all_in(text.trim_ascii_end(), |mut said| {
            is_echo = is_echo || self.echo.includes(line, said.body, before.text());
            said.body = &said.body[said.body.len().saturating_sub(LONGEST_LINE)..];
            if !is_echo {
                self.take(line, &said, before);
            }
        });
        !is_echo
    }

    pub fn add(&mut self, line: u64, incident: Incident) -> usize {
        let kind = incident.kind;
        self.ledger.epoch += u64::from(matches!(kind, Kind::Start | Kind::Rerun));
        self.reruns.note(line, &incident);
        let index = self.ledger.add(line, incident);
        let is_turn =
            matches!(kind, Kind::FirstExit | Kind::Teardown | Kind::Progress | Kind::Success);
        self.ledger.epoch += u64::from(is_turn);
        if matches!(kind, Kind::Ignored | Kind::Excused) {
            self.last_trouble = Some(line);
            self.attention.follow_report(line);
        } else if kind.is_trouble() && kind != Kind::Notice {
            (self.last_trouble, self.steps) = (Some(line), Some(0));
            self.attention.follow_trouble(line);
        }
        index
    }

    pub fn add_gap(&mut self, line: u64, how: &str) {
        self.add(line, Incident { kind: Kind::Gap, text: how.into(), ..Incident::default() });
    }

    fn take(&mut self, line: u64, said: &Utterance<'_>, before: &Epilogue) {
        if line <= OPENING_LINES {
            self.take_opening(line, said);
        }
        if self.reruns.begins_one(line, said) {
            self.add(line, Incident { kind: Kind::Rerun, time: said.time, ..Incident::default() });
        }
        let (text, outline) = (said.body.trim_ascii(), self.outlines.of(said.body));
        let sign_of_life = self.steps.and_then(|_| outline.sign_of_life(said.body));
        let may_open = outline.may_open_report || line <= OPENING_LINES;
        // Thousands of writers print nothing that needs a report.
        if !(may_open || text.is_empty() || self.are_short_cuts_off)
            && self.reports.get_mut(&said.who).is_none_or(OpenReport::passes_over_line)
        {
            return match outline.read(said.body) {
                Some(matched) => self.take_matched(line, said, matched, before),
                None => self.look_for_progress(line, said, sign_of_life),
            };
        }
        let report = self.reports.entry_ref(&said.who).or_default();
        let awaited = std::mem::replace(&mut report.awaits_last_error, text == LAST_ERROR);
        self.attention.count_unfinished(awaited, report.awaits_last_error);
        if report.awaits_last_error {
            return self.attention.follow_unfinished(line);
        }
        let was_open = report.tracebacks.is_open();
        let step = report.tracebacks.take(line, said, &self.attention);
        self.attention.count_unfinished(was_open, report.tracebacks.is_open());
        if report.tracebacks.is_announced() {
            self.attention.follow_report(line);
        }
        let is_frame = matches!(step, Step::Within)
            && !(text.starts_with(b"what():") || text.starts_with(b".. ") || is_field(text));
        let (matched, complaint) =
            (if is_frame { None } else { outline.read(said.body) }, report.complaint);
        if line <= OPENING_LINES && said.is_from_hook && !report.tracebacks.has_begun() {
            self.add_gap(line, NO_START);
        }
        match (step, matched) {
            _ if text.is_empty() => {}
            _ if is_frame => self.attention.follow_unfinished(line),
            (Step::Exception(kind, exception), matched)
                if matched.as_ref().is_none_or(|found| found.incident.kind.is_complaint()) =>
            {
                self.take_exception(line, said, kind, exception);
            }
            _ if awaited && !CONTINUATIONS.iter().any(|start| text.starts_with_str(start)) => {
                if let Some((index, start)) = complaint
                    && self.attention.may_continue(start, line)
                {
                    self.ledger.amend(index, self::text(text));
                }
            }
            (_, Some(matched)) => self.take_matched(line, said, matched, before),
            (_, None) if line == 1 && LAST_HALF.is_match(text) => self.add_gap(line, NO_START),
            (_, None) => self.look_for_progress(line, said, sign_of_life),
        }
    }

    fn take_opening(&mut self, line: u64, said: &Utterance<'_>) {
        if said.time.is_some() && !std::mem::replace(&mut self.has_time, true) {
            self.add(
                line,
                Incident { kind: Kind::Opening, time: said.time, ..Incident::default() },
            );
        }
        if said.level.is_some() || said.who.rank.or(said.who.pid).is_some() {
            self.add(line, Incident { kind: Kind::Presence, ..Incident::default() });
        }
        let text = said.body.trim_ascii_start();
        let is_continuation = || CONTINUATIONS.iter().any(|start| text.starts_with_str(start));
        if line == 1 && (is_continuation() || text.ends_with(b"ChildFailedError:")) {
            self.add_gap(line, NO_START);
        }
    }

    fn take_exception(&mut self, line: u64, said: &Utterance<'_>, kind: Kind, exception: &[u8]) {
        let report = self.reports.entry_ref(&said.who).or_default();
        // Ray names the worker in its own exception, which comes before the worker's.
        if let Some(mut at) =
            Cursor::after(exception, "(pid=").filter(|_| exception.contains_str("ray::"))
        {
            let pid = at.number();
            let host = at
                .expect(", ip=")
                .map(|at| text(at.take_while(|byte| byte != b',' && byte != b')')));
            report.subject.0 = Who { host, pid, ..Who::default() };
        }
        let location = report.tracebacks.take_location();
        let (subject, time) = &report.subject;
        let (who, time) = (subject.clone().or(&said.who), time.or(said.time));
        if !exception.contains_str("RayTaskError(") {
            report.subject = Default::default();
        }
        self.complain(
            line,
            said,
            Incident { kind, who, text: text(exception), time, location, ..Incident::default() },
        );
    }

    fn take_matched(
        &mut self,
        line: u64,
        said: &Utterance<'_>,
        Matched { part, mut incident }: Matched,
        before: &Epilogue,
    ) {
        let subject = &mut self.reports.entry_ref(&said.who).or_default().subject;
        match part {
            Part::Subject => {
                // A time opens one of torchrun's blocks.
                let earlier = if incident.time.is_some() {
                    Default::default()
                } else {
                    std::mem::take(subject)
                };
                *subject = (incident.who.or(&earlier.0), incident.time.or(earlier.1));
                return self.attention.follow_report(line);
            }
            Part::Predicate if subject.0 == Who::default() => return,
            Part::Predicate => {
                (incident.who, incident.time) = (incident.who.or(&subject.0), subject.1)
            }
            Part::Whole | Part::Heading | Part::Later => *subject = Default::default(),
        }
        if part == Part::Heading {
            self.attention.follow_report(line);
        }
        incident.time = incident.time.or(said.time);
        incident.who = match incident.kind {
            // Their label is that of whichever task relays them.
            Kind::Scheduler | Kind::Teardown | Kind::Kernel => incident.who,
            Kind::Identity => {
                incident.who.or(&Who { host: said.who.host.clone(), ..Who::default() })
            }
            _ => incident.who.or(&said.who),
        };
        if matches!(incident.kind, Kind::FirstExit | Kind::Signal) {
            incident.tag = said.logger_pid.map(|pid| pid.to_string().into());
        }
        if self.last_trouble.is_none() && lacks_its_start(line, part, &incident) {
            self.add_gap(line, NO_START);
        }
        let is_unexplained = self.last_trouble.is_none_or(|last| line - last > REPORT_LINES);
        if incident.kind.is_ending() && is_unexplained {
            incident.detail = before.last_words(incident.who.task).map(text);
        }
        if incident.kind == Kind::Error && said.level == Some(b'W') {
            incident.kind = Kind::Ignored;
        }
        if incident.kind.is_complaint() {
            self.complain(line, said, incident);
        } else {
            self.add(line, incident);
        }
    }

    fn complain(&mut self, line: u64, said: &Utterance<'_>, mut incident: Incident) {
        incident.who.rank = incident.who.rank.or_else(|| rank_in_default_group(&incident.text));
        let index = self.add(line, incident);
        // The further lines of a C++ message lack PyTorch's prefix.
        for who in [&said.who, &Who { rank: None, ..said.who.clone() }] {
            self.reports.entry_ref(who).or_default().complaint = Some((index, line));
        }
    }

    fn look_for_progress(&mut self, line: u64, said: &Utterance<'_>, sign: Option<SignOfLife>) {
        let Some((steps, sign)) = self.steps.as_mut().zip(sign) else { return };
        *steps += 1;
        if *steps == TELLING_STEPS || sign == SignOfLife::Answer {
            self.steps = None;
            self.attention.end_aftermath();
            self.add(
                line,
                Incident { kind: Kind::Progress, time: said.time, ..Incident::default() },
            );
        }
    }
}

/// Whether a log whose first trouble is `incident` has lost what came before that.
fn lacks_its_start(line: u64, part: Part, incident: &Incident) -> bool {
    let is_exit = matches!(incident.kind, Kind::Exit | Kind::FirstExit);
    match incident.number {
        // torchrun's summary follows its traceback.
        _ if part == Part::Predicate && incident.who.rank.is_some() => true,
        // A program says why it exits or aborts, and a launcher ends the others only after that.
        Some(1..) => is_exit && line <= 2,
        Some(SIGABRT | SIGTERM) => is_exit && line <= SEQUEL_LINES,
        _ => false,
    }
}

/// A line of torchrun's or Open MPI's report, which is indented as a frame is.
fn is_field(text: &[u8]) -> bool {
    text.get(9..12) == Some(b" : ")
        || text.starts_with(b"Process name:")
        || text.starts_with(b"Exit code:")
}

fn rank_in_default_group(message: &str) -> Option<u32> {
    ["(default_pg) Rank ", "[PG 0 Rank "]
        .iter()
        .find_map(|key| Cursor::after(message.as_bytes(), key)?.number())
}
