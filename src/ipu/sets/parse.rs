//! Finds steps and figures in a log. Prefixes and padding vary, so only the labels are matched.

use aho_corasick::{AhoCorasick, MatchKind};
use bstr::ByteSlice;
use memchr::{memchr, memchr_iter, memrchr};

use super::memory::{Holding, ListLine, TypeList, without_prefix};
use crate::input::{Block, BlockEnd, Prefix, Shape};
use crate::text::Cursor;

/// In the order in which a report prints them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Figure {
    Ipus,
    Tiles,
    ComputeSets,
    TotalBytes,
    MaxTileBytes,
    OomTiles,
    TotalCycles,
}

impl Figure {
    pub const COUNT: usize = Self::TotalCycles as usize + 1;
}

pub(super) enum Event<'a> {
    /// `is_numbered` marks the layouts of 2018, which an application's own lines can resemble.
    Step {
        name: &'a [u8],
        executions: u64,
        is_numbered: bool,
    },
    /// Of the step just before.
    Cycles(u64),
    Figure(Figure, u64),
    ExecutionHeading,
    Vertex {
        name: &'a [u8],
        instances: u64,
        cycles: u64,
    },
    MemoryHeading,
    /// The memory section after it is of this tile alone.
    TileHeading(u64),
    /// A list of vertex types starts, with the bytes that they take in all.
    TypeList(Holding, u64),
    VertexBytes {
        name: &'a [u8],
        bytes: u64,
    },
    /// A step that runs no compute set.
    OtherStep(&'static str),
    /// A label whose number cannot be trusted.
    Unreadable(Figure),
}

#[derive(Clone, Copy)]
enum Label {
    Step,
    NumberedStep,
    Figure(Figure),
    ExecutionHeading,
    Vertex,
    MemoryHeading,
    TileHeading,
    TypeList(Holding),
    OtherStep(&'static str),
}

/// The last of `LABELS`, which are looked for only when the order of steps is checked.
const OTHER_STEPS: usize = 2;
const LABELS: [(&str, Label); 19] = [
    ("OnTileExecute", Label::Step),
    ("Step #", Label::NumberedStep),
    ("Layer #", Label::NumberedStep),
    ("Number of IPUs:", Label::Figure(Figure::Ipus)),
    // "Tiles" would match the start of too much.
    ("s per IPU:", Label::Figure(Figure::Tiles)),
    ("Number of compute sets:", Label::Figure(Figure::ComputeSets)),
    ("Maximum (Including Gaps):", Label::Figure(Figure::MaxTileBytes)),
    ("Maximum:", Label::Figure(Figure::MaxTileBytes)),
    ("(s) out of memory", Label::Figure(Figure::OomTiles)),
    ("Total cycles:", Label::Figure(Figure::TotalCycles)),
    ("Execution:", Label::ExecutionHeading),
    (" instances):", Label::Vertex),
    ("Including Gaps:", Label::Figure(Figure::TotalBytes)),
    ("Memory Usage:", Label::MemoryHeading),
    ("memory usage:", Label::TileHeading),
    ("Vertex Data (", Label::TypeList(Holding::Data)),
    ("Vertex Code (", Label::TypeList(Holding::Code)),
    ("StreamCopy", Label::OtherStep("StreamCopy")),
    ("Switch", Label::OtherStep("Switch")),
];

/// The line of an event. It is counted only when asked for, which is seldom.
pub(super) struct Line<'a> {
    /// From the last place counted to the end of the block.
    rest: &'a [u8],
    number: u64,
    /// Where in `rest` the event is.
    offset: usize,
}

impl Line<'_> {
    pub fn number(&mut self) -> u64 {
        let passed;
        (passed, self.rest) = self.rest.split_at(std::mem::take(&mut self.offset));
        self.number += memchr_iter(b'\n', passed).count() as u64;
        self.number
    }

    fn move_to(&mut self, bytes_left: usize) {
        self.offset = self.rest.len() - bytes_left;
    }
}

pub(super) struct Parser {
    labels: AhoCorasick,
    line: u64,
    /// Whether the last line that was not blank was a step.
    follows_step: bool,
    list: Option<TypeList>,
    /// The line of a step that the end of the input may have cut.
    pub cut_step: Option<u64>,
    /// What ctest, srun or mpirun put before the last step to name its job, such as `2:`.
    job: Vec<u8>,
    /// Whether another job's line followed a step.
    pub is_interleaved: bool,
}

impl Parser {
    pub fn new(wants_all_steps: bool) -> Self {
        let wanted = &LABELS[..LABELS.len() - if wants_all_steps { 0 } else { OTHER_STEPS }];
        let labels = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostFirst)
            .build(wanted.iter().map(|label| label.0));
        Self {
            labels: labels.expect("the labels are constant"),
            line: 1,
            follows_step: false,
            list: None,
            cut_step: None,
            job: Vec::new(),
            is_interleaved: false,
        }
    }

    pub fn feed<'a>(&mut self, block: Block<'a>, emit: &mut impl FnMut(Event<'a>, &mut Line<'a>)) {
        let text = block.text;
        let mut line = Line { rest: text, number: self.line, offset: 0 };
        // `start` is always the start of a line, and labels before `from` have been tried.
        let (mut start, mut from) = (0, 0);
        loop {
            if self.follows_step
                && let Some((length, cycles)) = self.detail_line(&text[start..], block.end)
            {
                emit(Event::Cycles(cycles), &mut line);
                start += length;
            }
            if self.list.is_some() {
                start += self.list_lines(&text[start..], |event| emit(event, &mut line));
            }
            from = from.max(start);
            let Some(found) = self.labels.find(&text[from..]) else { break };
            let (at, after) = (from + found.start(), from + found.end());
            start += memrchr(b'\n', &text[start..at]).map_or(0, |newline| newline + 1);
            let newline = memchr(b'\n', &text[after..]).map(|newline| after + newline);
            let (lead, rest) = (&text[start..at], &text[after..newline.unwrap_or(text.len())]);
            from = after;
            let Some(event) =
                parse(LABELS[found.pattern().as_usize()].1, lead, rest, newline.is_some())
            else {
                continue;
            };
            self.follows_step = matches!(event, Event::Step { .. });
            self.list = matches!(event, Event::TypeList(..)).then(TypeList::default);
            line.move_to(text.len() - at);
            if self.follows_step {
                self.note_job(lead);
                if newline.is_none() {
                    self.cut_step = Some(line.number());
                }
            }
            emit(event, &mut line);
            start = newline.map_or(text.len(), |newline| newline + 1);
        }
        line.move_to(0);
        self.line = line.number();
    }

    /// The length of the lines at the start of `text` that belong to the open list of types.
    fn list_lines<'a>(&mut self, text: &'a [u8], mut emit: impl FnMut(Event<'a>)) -> usize {
        let mut length = 0;
        for line in text.lines_with_terminator() {
            match self.list.as_mut().map_or(ListLine::End, |list| list.read(line)) {
                ListLine::Type { name, bytes } => emit(Event::VertexBytes { name, bytes }),
                ListLine::Other => {}
                ListLine::End => {
                    self.list = None;
                    break;
                }
            }
            length += line.len();
        }
        length
    }

    fn note_job(&mut self, lead: &[u8]) {
        self.job.clear();
        let lead = lead.trim_ascii();
        let is_label = |prefix: Prefix<'_>| prefix.shape == Shape::Label && prefix.body.is_empty();
        if lead.ends_with(b":") && Prefix::first(lead).is_some_and(is_label) {
            self.job.extend_from_slice(lead);
        }
    }

    /// The length of the `Cycles:` line that `text` starts with, and its figure.
    fn detail_line(&mut self, text: &[u8], end: BlockEnd) -> Option<(usize, u64)> {
        let rest = Some(text.trim_ascii_start()).filter(|rest| !rest.is_empty())?;
        self.follows_step = false;
        if !self.job.is_empty() && !rest.starts_with(&self.job) {
            self.is_interleaved = true;
            return None;
        }
        let length = memchr(b'\n', rest).map_or(rest.len(), |newline| newline + 1);
        let mut at = Cursor::new(&rest[..length]);
        if !at.skip("Cycles:") {
            let (lead, figures) = at.rest.split_once_str("Cycles:")?;
            at = Cursor::new(Some(figures).filter(|_| !has_step_word(lead))?);
        }
        Some((text.len() - rest.len() + length, cycles(at, end == BlockEnd::Newline)?))
    }
}

fn has_step_word(text: &[u8]) -> bool {
    ["OnTileExecute", "DoExchange", "StreamCopy"].iter().any(|word| text.contains_str(word))
}

/// `1,234: ...`, or `IPU 0: 1,234 (...`. A step lasts as long as its slowest IPU.
fn cycles(mut at: Cursor<'_>, is_whole: bool) -> Option<u64> {
    if !at.skip_blanks().skip("IPU ") {
        return grouped(&mut at, is_whole);
    }
    let mut most = 0;
    loop {
        at.number::<u32>()?;
        most = most.max(grouped(at.expect(":")?.skip_blanks(), is_whole)?);
        match memchr(b'I', at.rest).and_then(|_| Cursor::after(at.rest, "IPU ")) {
            Some(next) if next.rest.first().is_some_and(u8::is_ascii_digit) => at = next,
            _ => return Some(most),
        }
    }
}

/// `1,234,567`. Where the line is not whole, something must follow to show that the number is.
fn grouped(at: &mut Cursor<'_>, is_whole: bool) -> Option<u64> {
    let mut value: u64 = at.number()?;
    while let [b',', b'0'..=b'9', ..] = at.rest {
        let before = at.expect(",")?.rest.len();
        let group: u64 = at.number().filter(|_| before - at.rest.len() == 3)?;
        value = value.checked_mul(1000)?.checked_add(group)?;
    }
    match at.rest {
        [] | [b','] => is_whole.then_some(value),
        [b'.' | b'\'', b'0'..=b'9', ..] | [b' ', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', ..] => None,
        _ => Some(value),
    }
}

/// `lead` and `rest` are the line before and after the label.
fn parse<'a>(label: Label, lead: &'a [u8], rest: &'a [u8], is_whole: bool) -> Option<Event<'a>> {
    match label {
        Label::Step => step(lead, rest),
        Label::NumberedStep => numbered_step(lead, rest),
        Label::ExecutionHeading => rest.trim_ascii().is_empty().then_some(Event::ExecutionHeading),
        Label::Figure(figure) => {
            self::figure(figure, lead, rest, is_whole).filter(|_| !has_step_word(lead))
        }
        Label::Vertex => {
            let (name, instances) = lead.rsplit_once_str("(")?;
            let (instances, cycles) =
                (Cursor::new(instances).number()?, grouped(Cursor::new(rest).skip_blanks(), true)?);
            Some(Event::Vertex { name: without_prefix(name), instances, cycles })
        }
        Label::MemoryHeading => rest.trim_ascii().is_empty().then_some(Event::MemoryHeading),
        Label::TileHeading => {
            Cursor::after(lead, "Tile #")?.skip_blanks().number().map(Event::TileHeading)
        }
        Label::TypeList(holding) => {
            Some(Event::TypeList(holding, grouped(&mut Cursor::new(rest), true)?))
        }
        Label::OtherStep(kind) => {
            // A copy in three parts counts once, by its middle.
            let rest = rest.strip_prefix(b"Mid").unwrap_or(rest);
            let ends_word = !rest.first().is_some_and(u8::is_ascii_alphanumeric);
            let starts_line = Prefix::covers(lead) || lead.ends_with(b"  ") && !has_step_word(lead);
            (ends_word && starts_line).then_some(Event::OtherStep(kind))
        }
    }
}

/// `OnTileExecute: NAME`; in 2019, other text stood before the colon.
fn step<'a>(lead: &[u8], rest: &'a [u8]) -> Option<Event<'a>> {
    let is_word =
        matches!(lead.last(), None | Some(b' ' | b'\t' | b':' | b']' | b'>' | b'|' | b'\r'))
            && matches!(rest.first(), Some(b':' | b' ' | b'\t'));
    let is_indent = lead.iter().all(|&byte| byte == b' ');
    if !is_word || (!is_indent && has_step_word(lead)) {
        return None;
    }
    let name = rest[rest.iter().position(|&byte| byte == b':')? + 1..].trim_ascii();
    // A traceback or `set -x` may quote a script that looks for the word.
    let is_quoted = matches!(name.first(), Some(b'"' | b'\''));
    (!is_quoted).then_some(Event::Step { name, executions: 1, is_numbered: false })
}

/// `  Step #3: NAME (12 executions)`. Some CI systems start every line with `Step #3: `, unindented.
fn numbered_step<'a>(lead: &[u8], rest: &'a [u8]) -> Option<Event<'a>> {
    let mut at = Cursor::new(rest);
    at.number::<u64>().filter(|_| lead.ends_with(b"  ") || lead.ends_with(b"\t"))?;
    let name = Some(at.expect(":")?.rest.trim_ascii()).filter(|name| !has_step_word(name))?;
    let counted = name.rsplit_once_str(" (").and_then(|(name, count)| {
        let mut at = Cursor::new(count);
        let executions = grouped(&mut at, true)?;
        matches!(at.rest, b" execution)" | b" executions)").then_some((name, executions))
    });
    let (name, executions) = counted.unwrap_or((name, 1));
    let is_progress = counted.is_none() && (name.contains(&b'=') || name.contains_str(": "));
    (!is_progress).then_some(Event::Step { name, executions, is_numbered: true })
}

fn figure<'a>(figure: Figure, lead: &[u8], rest: &[u8], is_whole: bool) -> Option<Event<'a>> {
    let mut at = Cursor::new(rest.trim_ascii_start());
    match figure {
        Figure::Tiles if !lead.ends_with(b"Tile") => return None,
        Figure::MaxTileBytes if is_whole && !rest.contains_str(" on tile") => return None,
        Figure::OomTiles => {
            let count = lead.strip_suffix(b" tile")?;
            at = Cursor::new(count.rsplit(|byte| !byte.is_ascii_digit() && *byte != b',').next()?);
        }
        _ => {}
    }
    let value = grouped(&mut at, is_whole || figure == Figure::OomTiles);
    Some(value.map_or(Event::Unreadable(figure), |value| Event::Figure(figure, value)))
}
