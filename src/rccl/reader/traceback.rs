//! Follows one writer's Python tracebacks to the line that names the exception.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex_automata::meta::Regex;

use super::attention::{Attention, REPORT_LINES};
use crate::input::is_host_byte;
use crate::rccl::parse::{Kind, Text, Utterance, Who, compile, user_frame};
use crate::text::{Cursor, has, places_of};

const START: &str = "Traceback (most recent call last)";
const IGNORED: &str = "Exception ignored";
/// A traceback that has had no frame for this many lines of the log was cut.
const PATIENCE_LINES: u64 = 20_000;
/// A longer line is not about the traceback that follows it.
const LONGEST_ANNOUNCEMENT: usize = 300;

/// Python's own words for an exception that it ignores.
const PROMISES: [&str; 3] = [IGNORED, "Logging error", "atexit"];
/// What stands before the traceback of an exception that the program goes on from.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    compile(&[
        r"(?i)logging error|ignor|warn|retry|retrying|fall(ing)? ?back|failed with: *$|skipping|optional|atexit",
    ])
});
/// `module.SomeError: text`, which needs no traceback to be told from other lines.
static NAMED_AS_ONE: LazyLock<Regex> = LazyLock::new(|| {
    compile(&[
        r"^(?:[A-Za-z_]\w*\.)*(?:[A-Z_a-z]\w*(?:Error|Exception)(?:\(\w+\))?(?::|$)|Exception:|KeyboardInterrupt$)",
    ])
});
/// Any class, which is an exception only straight after a frame.
static ANY_CLASS: LazyLock<Regex> = LazyLock::new(|| {
    compile(&[r"^(?:(?:[A-Za-z_]\w*\.)*[A-Z_]\w*[a-z]\w*|\w+\.(?:\w*error|timeout))(?:: |$)"])
});

#[derive(Clone, Default)]
pub(super) struct Tracebacks {
    /// Processes with no prefix of their own interleave theirs.
    open: u32,
    kind: Kind,
    last_line: u64,
    follows_frame: bool,
    /// Whether the latest exception was an interrupt, or the open one was raised in handling that.
    is_interrupted: bool,
    /// The line before, if it says what a traceback that comes next is, and that line's number.
    announcement: Option<(Announcement, u64)>,
    /// How many more were said to be ignored than have begun. Workers that end together mix theirs.
    ignored_to_come: u32,
    /// The latest exception that was ignored.
    last_ignored: Vec<u8>,
    /// The latest frame of the user's own code.
    location: Option<Text>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Announcement {
    /// It was raised in handling the last one.
    Chained,
    /// Python's own words, which a traceback of this kind is sure to follow.
    Promise(Kind),
    /// A message that may be about the traceback, or merely the last one before it.
    Excuse,
}

pub(super) enum Step<'a> {
    /// The line is no part of a traceback.
    Other,
    Within,
    Exception(Kind, &'a [u8]),
}

impl Tracebacks {
    pub fn has_begun(&self) -> bool {
        self.last_line > 0
    }

    /// None where several tracebacks are mixed, and a frame may be of any.
    pub fn take_location(&mut self) -> Option<Text> {
        self.location.take().filter(|_| self.open == 0)
    }

    /// `take`, for a line that none `may_begin_with`. False if a traceback is open or announced.
    pub fn passes_over_line(&mut self) -> bool {
        self.follows_frame &= self.is_open();
        !(self.is_open() || self.is_announced())
    }

    pub fn is_open(&self) -> bool {
        self.open > 0
    }

    pub fn is_announced(&self) -> bool {
        self.announcement.is_some()
    }

    pub fn take<'a>(&mut self, line: u64, said: &Utterance<'a>, attention: &Attention) -> Step<'a> {
        let (body, text) = (said.body, said.body.trim_ascii());
        if text.is_empty() {
            return Step::Within;
        }
        if line - self.last_line > PATIENCE_LINES {
            self.open = 0;
        }
        let promises = places_of(IGNORED, body).count() as u32;
        self.ignored_to_come = self.ignored_to_come.saturating_add(promises);
        let announcement =
            self.announcement.take().filter(|&(announcement, at)| match announcement {
                Announcement::Excuse => attention.has_read_all_after(at),
                _ => attention.may_continue(at, line),
            });
        if let Some(start) = places_of(START, body).next() {
            let announced = announcement.map(|(announcement, _)| match announcement {
                Announcement::Chained => self.kind,
                Announcement::Promise(kind) => kind,
                Announcement::Excuse => Kind::Excused,
            });
            let is_among_ignored =
                self.is_open() && self.is_ignoring(line) && self.ignored_to_come > 0;
            let announced = announced.or(is_among_ignored.then_some(Kind::Ignored));
            self.kind = kind_of(said, body[..start].trim_ascii(), announced);
            self.is_interrupted &= matches!(announcement, Some((Announcement::Chained, _)));
            let count = places_of(START, body).count() as u32;
            self.ignored_to_come = self.ignored_to_come.saturating_sub(count);
            (self.open, self.last_line) = (self.open.saturating_add(count), line);
            return Step::Within;
        }
        let is_indented = body[0] == b' ' || body[0] == b'\t';
        let follows_frame =
            std::mem::replace(&mut self.follows_frame, is_indented && self.open > 0);
        // torchrun's summary and exception groups indent a whole traceback.
        let unboxed = text.strip_prefix(b"| ").unwrap_or(text);
        let is_exception = may_be_named(unboxed)
            && NAMED_AS_ONE.is_match(unboxed)
            && (self.open > 0 || !is_indented)
            || follows_frame && self.open > 0 && !is_indented && ANY_CLASS.is_match(text);
        let is_warning = said.level == Some(b'W') && text.starts_with(b"Warning: ");
        if is_exception && !is_warning && !is_nccl_result(text) {
            let is_aftermath = self.is_interrupted && self.open > 0;
            self.is_interrupted = is_aftermath || unboxed.starts_with(b"KeyboardInterrupt");
            let kind = self.close(line, said, unboxed);
            return if is_aftermath { Step::Within } else { Step::Exception(kind, unboxed) };
        }
        if is_indented && self.open > 0 {
            self.last_line = line;
            self.location = frame_in(unboxed).or(self.location.take());
            if ["in _run_finalizers", "in __del__", "in _exitfunc"]
                .iter()
                .any(|frame| text.ends_with_str(frame))
            {
                self.kind = Kind::Ignored;
            }
            return Step::Within;
        }
        // A line with no prefix may be another process's, unless it is an exception without frames.
        let is_still_due = |&(announcement, at): &(Announcement, u64)| {
            announcement != Announcement::Excuse
                && said.who == Who::default()
                && line - at <= REPORT_LINES
                && !ANY_CLASS.is_match(text)
        };
        self.announcement =
            Announcement::in_line(text).zip(Some(line)).or(announcement.filter(is_still_due));
        Step::Other
    }

    fn is_ignoring(&self, line: u64) -> bool {
        self.kind == Kind::Ignored && line - self.last_line <= REPORT_LINES
    }

    /// Whether an exception without a traceback is another worker's, whose own start was torn.
    fn repeats_ignored(&self, line: u64, exception: &[u8]) -> bool {
        let class = |text| Cursor::new(text).take_while(is_host_byte);
        let (own, last) = (class(exception), class(&self.last_ignored));
        // Torn lines have the class twice.
        let is_alike = !last.is_empty() && (own.starts_with(last) || last.starts_with(own));
        exception == self.last_ignored || self.is_ignoring(line) && is_alike
    }

    fn close(&mut self, line: u64, said: &Utterance<'_>, exception: &[u8]) -> Kind {
        let kind = match self.open {
            _ if said.is_from_hook => Kind::Uncaught,
            0 if self.repeats_ignored(line, exception) => Kind::Ignored,
            0 => Kind::Logged,
            _ => self.kind,
        };
        if kind == Kind::Ignored && self.is_open() {
            exception.clone_into(&mut self.last_ignored);
        }
        // Ray prints the worker's frames and exception after its own.
        if !has(exception, "RayTaskError(") {
            self.open = self.open.saturating_sub(1);
        }
        self.follows_frame = false;
        kind
    }
}

/// False if `body` means nothing to a writer with no open traceback, whatever its digits.
pub(super) fn may_begin_with(body: &[u8]) -> bool {
    let text = body.trim_ascii();
    has(body, START)
        || may_be_named(text.strip_prefix(b"| ").unwrap_or(text))
        || Announcement::in_line(text).is_some()
}

impl Announcement {
    fn in_line(text: &[u8]) -> Option<Self> {
        if text.starts_with(b"During handling of") || text.starts_with(b"The above exception") {
            return Some(Self::Chained);
        } else if text.starts_with(b"Exception in thread") {
            return Some(Self::Promise(Kind::Logged));
        }
        let is_harmless = text.len() < LONGEST_ANNOUNCEMENT
            && ["rror", "xception", "ail"].iter().any(|word| has(text, word))
            // Python's own warnings, and the line of source that it prints under one.
            && !(has(text, "Warning:") || has(text, "warn("))
            && HARMLESS.is_match(text);
        let is_promise = || PROMISES.iter().any(|words| has(text, words)) || text.ends_with(b":");
        is_harmless.then(|| if is_promise() { Self::Promise(Kind::Ignored) } else { Self::Excuse })
    }
}

/// `lead` is the text before the word `Traceback` on its line.
fn kind_of(said: &Utterance<'_>, lead: &[u8], announced: Option<Kind>) -> Kind {
    let is_bar = lead.ends_with(b"]") && lead.contains_str("%|")
        || lead.ends_with(b"it/s]")
        || lead.ends_with(b"s/it]");
    match announced {
        _ if said.is_from_hook => Kind::Uncaught,
        _ if said.level == Some(b'W') => Kind::Ignored,
        _ if lead == b"traceback :" => Kind::Uncaught,
        Some(kind) if kind.is_complaint() => kind,
        _ if !lead.is_empty() && !is_bar && HARMLESS.is_match(lead) => Kind::Ignored,
        _ if said.level.is_none() && (lead.is_empty() || is_bar || lead == b"Original") => {
            Kind::Exception
        }
        _ => Kind::Logged,
    }
}

/// Spares most lines the pattern.
fn may_be_named(text: &[u8]) -> bool {
    let name = Cursor::new(text).take_while(is_host_byte);
    ["Error", "Exception", "Interrupt"].iter().any(|end| name.ends_with_str(end))
}

/// `ncclSystemError: ...` is the second line of PyTorch's message.
fn is_nccl_result(text: &[u8]) -> bool {
    let mut at = Cursor::new(text);
    at.skip("nccl") && at.rest.first().is_some_and(u8::is_ascii_uppercase)
}

/// `File "train.py", line 9, in step`.
fn frame_in(text: &[u8]) -> Option<Text> {
    let mut at = Cursor::new(text);
    // A quote in the path is far more often that of another process's frame.
    let file = at.expect("File \"")?.take_while(|byte| byte != b'"');
    user_frame(&file.to_str_lossy(), at.expect("\", line ")?.number()?)
}
