//! Finds the lines that may tell of trouble, and reads those of a form that we know.

mod form;
mod launchers;
mod runtimes;

use std::ops::Neg;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use bstr::ByteSlice;
use regex_automata::PatternID;
use regex_automata::meta::Regex;
use regex_automata::util::captures::Captures;

use super::incident::{Incident, Kind};
use super::{compile, text};
use crate::text::sieve::Needle;
use crate::text::{Cursor, Time};
use form::Form;
pub(crate) use form::Part;

/// Every line of a form, and every start of a traceback, holds one of these, unless it is looked
/// for only after another.
///
/// With at most 32, the search is at its fastest. It looks for the four bytes after a needle's `|`,
/// and stops to check at any mixture of those of one row. The rows and the cuts were chosen by
/// annealing, so that it seldom stops in real logs. In another order it stops many times as often.
#[rustfmt::skip]
const TROUBLE: [[&str; 4]; 8] = [
    ["n|Thread", "|exit", "ai|lure", "a|lgbw"],
    ["du|mped", "i|lled", "c|10d]", "|NVRM"],
    ["hdog timeo|ut (", "OMP_NU|M_THREADS e", "|No space", "r|un_st"],
    ["|Check f", "|Fatal", " |Pid ", "|Assertion"],
    ["nod|e_rank=", "| SIG", "|bort", "|BORT"],
    ["|ignal", "er|minat", "|\0\0\0\0", "|ceback"],
    [" f|ault", "|quota", "Inter|rupt", "|rror"],
    ["|RUNNING AT", "|RROR", "x|cept", "|Suppressed"],
];

const SIGNALS: [(i32, &str, &str); 13] = [
    (1, "SIGHUP", "Hangup"),
    (2, "SIGINT", "Interrupt"),
    (3, "SIGQUIT", "Quit"),
    (4, "SIGILL", "Illegal instruction"),
    (5, "SIGTRAP", "Trace/breakpoint trap"),
    (6, "SIGABRT", "Aborted"),
    (7, "SIGBUS", "Bus error"),
    (8, "SIGFPE", "Floating"),
    (9, "SIGKILL", "Killed"),
    (10, "SIGUSR1", "User defined signal 1"),
    (11, "SIGSEGV", "Segmentation fault"),
    (13, "SIGPIPE", "Broken pipe"),
    (15, "SIGTERM", "Terminated"),
];

pub(crate) fn signal_name(number: i32) -> String {
    let known = SIGNALS.iter().find(|signal| signal.0 == number);
    known.map_or(format!("signal {number}"), |signal| signal.1.to_owned())
}

/// Column by column, so that those of one row are eight apart.
pub(super) fn trouble_needles() -> impl Iterator<Item = Needle> {
    let all = (0..TROUBLE[0].len()).flat_map(|column| TROUBLE.map(|row| row[column]));
    all.map(|needle| needle.split_once('|').expect("each has a cut"))
}

pub(super) fn trouble_words() -> impl Iterator<Item = String> {
    trouble_needles().map(|(lead, sought)| [lead, sought].concat())
}

/// A line of a known form.
pub(crate) struct Matched {
    pub part: Part,
    /// Without its line, and with only what the form itself says of who and when.
    pub incident: Incident,
}

struct Forms {
    /// The first that matches counts. Each pattern is compiled when a line first has its needle.
    all: Vec<(&'static Form, OnceLock<Regex>)>,
    needles: AhoCorasick,
}

static FORMS: LazyLock<Forms> = LazyLock::new(|| {
    let forms = || launchers::FORMS.iter().chain(runtimes::FORMS);
    let needles = forms().map(|form| outline(form.needle.as_bytes()));
    let needles = AhoCorasick::new(needles).expect("the needles are constant");
    Forms { all: forms().map(|form| (form, OnceLock::new())).collect(), needles }
});

/// `text` with every digit a zero. Lines with one outline may be of the same forms.
fn outline(text: &[u8]) -> Vec<u8> {
    text.iter().map(|&byte| if byte.is_ascii_digit() { b'0' } else { byte }).collect()
}

/// The forms that the lines of one outline may be of, in their order. A pattern with no digit in
/// it cannot tell those lines apart, so it is run once, and its groups are kept.
#[derive(Clone)]
pub(crate) struct Candidates(Vec<(usize, Option<Captures>)>);

impl Candidates {
    pub fn of(body: &[u8]) -> Self {
        let outline = &outline(body);
        let all = FORMS.needles.find_overlapping_iter(outline);
        let mut forms = Vec::from_iter(all.map(|found| found.pattern().as_usize()));
        forms.sort_unstable();
        forms.dedup();
        let candidate = |index: usize| {
            if FORMS.all[index].0.pattern.bytes().any(|byte| byte.is_ascii_digit()) {
                return Some((index, None));
            }
            Some((index, Some(FORMS.groups(index, outline)?)))
        };
        Self(forms.into_iter().filter_map(candidate).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn read(&self, body: &[u8]) -> Option<Matched> {
        self.0.iter().find_map(|(index, known)| {
            let form = FORMS.all[*index].0;
            match known {
                Some(found) => Matched::read(form, found, body),
                None => Matched::read(form, &FORMS.groups(*index, body)?, body),
            }
        })
    }
}

impl Forms {
    fn groups(&self, index: usize, text: &[u8]) -> Option<Captures> {
        let (form, pattern) = &self.all[index];
        let pattern = pattern.get_or_init(|| compile(&[form.pattern]));
        pattern.is_match(text).then(|| {
            let mut found = pattern.create_captures();
            pattern.captures(text, &mut found);
            found
        })
    }
}

impl Matched {
    pub fn find(body: &[u8]) -> Option<Self> {
        Candidates::of(body).read(body)
    }

    fn read(form: &Form, found: &Captures, body: &[u8]) -> Option<Self> {
        let (mut incident, mut start) = (Incident { kind: form.kind, ..Incident::default() }, 0);
        let groups = found.group_info().pattern_names(PatternID::ZERO).zip(found.iter());
        for (name, span) in groups.filter_map(|(name, span)| name.zip(span)) {
            let (field, who) = (&body[span.range()], &mut incident.who);
            let mut at = Cursor::new(field);
            match name {
                "host" => who.host = Some(text(field)),
                "pid" => who.pid = at.number(),
                "rank" => who.rank = at.number(),
                "tasks" if field.find_byteset(",-").is_some() => incident.tasks = Some(text(field)),
                "task" | "tasks" => who.task = at.number(),
                "local" => who.local_rank = at.number(),
                "bus" => who.bus_id = bus_id(field),
                "signal" | "signal2" => incident.number = signal_number(field).map(i32::neg),
                "code" | "number" => incident.number = at.signed().and_then(|n| n.try_into().ok()),
                "tag" => incident.tag = Some(text(field)),
                "time" => incident.time = Time::last_in(field),
                "from" => start = span.start,
                _ => {}
            }
        }
        incident.text = text(body[start..].trim_ascii());
        let is_fine = form.kind == Kind::Exit && incident.number == Some(0);
        (!is_fine).then_some(Self { part: form.part, incident })
    }
}

fn signal_number(name: &[u8]) -> Option<i32> {
    let is_it =
        |signal: &&(i32, &str, &str)| name == signal.1.as_bytes() || name.starts_with_str(signal.2);
    Cursor::new(name)
        .number::<u8>()
        .map(i32::from)
        .or(SIGNALS.iter().find(is_it).map(|signal| signal.0))
}

/// `0000:9b:00` as NCCL writes it, `9b000`.
fn bus_id(address: &[u8]) -> Option<u64> {
    let digits = Vec::from_iter(address.iter().copied().filter(u8::is_ascii_hexdigit));
    Cursor::new(&digits).hex::<u64>()?.checked_mul(16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sample_is_found_and_read_by_its_own_form() {
        for (index, (form, _)) in FORMS.all.iter().enumerate() {
            let sample = form.sample.as_bytes();
            let reads = |(form, _): &(&Form, _)| {
                sample.contains_str(form.needle) && compile(&[form.pattern]).is_match(sample)
            };
            assert_eq!(FORMS.all.iter().position(reads), Some(index), "{}", form.sample);
            let is_found =
                trouble_words().chain(["NCCL".into()]).any(|word| sample.contains_str(word));
            assert!(
                is_found || !matches!(form.part, Part::Whole | Part::Heading),
                "{}",
                form.sample
            );
        }
    }

    #[test]
    fn fields_are_read_as_numbers() {
        let read = |line: &str| Matched::find(line.as_bytes()).unwrap().incident;
        let exit = read("srun: error: gpu09: task 12: Bus error (core dumped)");
        assert_eq!((exit.who.task, exit.number, exit.tasks), (Some(12), Some(-7), None));
        let xid = read("n1 kernel: NVRM: Xid (PCI:0000:9b:00): 48, pid='<unknown>', name=x");
        assert_eq!((xid.who.bus_id, xid.who.pid, xid.number), (Some(0x9b000), None, Some(48)));
        assert_eq!(xid.who.host.as_deref(), Some("n1"));
    }
}
