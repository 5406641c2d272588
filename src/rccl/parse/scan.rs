//! Finds the records in a block of lines: behind any prefix, and several to a line.

use bstr::ByteSlice;
use memchr::{memchr, memchr2, memrchr};
use smallvec::SmallVec;

use super::Head;
use super::call::{Arguments, CallRecord};
use super::marks::{Marks, has_trouble};
use crate::input::{Block, BlockEnd};
use crate::text::lanes::{LANES, Lanes, bits, for_each_place};
use crate::text::sieve::Sifted;
use crate::text::{has, places_of};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Event<'a> {
    Record(Record<'a>),
    /// `NCCL version ...` or `RCCL version ...` with no head.
    Banner {
        line: &'a [u8],
        start: usize,
    },
    /// A line of PyTorch's about its process groups.
    Torch(&'a [u8]),
    /// A line of a digest.
    Digest(&'a [u8]),
    /// A run of NUL bytes, where a network file system has lost a page.
    Hole,
    /// A line with a word that may tell of trouble.
    Notable(&'a [u8]),
    /// One line, with at most a task's number on it.
    Blank(&'a [u8]),
    /// One or more lines of anything else.
    Text(&'a [u8]),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Record<'a> {
    /// What precedes the head on the line. Empty after a cut record.
    pub lead: &'a [u8],
    pub head: Head<'a>,
    /// Whether the host is known to have no other text glued to it.
    pub stands_alone: bool,
    pub level: Level,
    pub message: &'a [u8],
    pub ending: RecordEnd,
    /// The fields of a call in a usual layout. Any other is parsed as its message is.
    pub call: Option<CallRecord<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Info,
    /// Something to know about, which NCCL goes on from. From 2.32.
    Attention,
    Warn,
    Trace,
    Call,
    Error,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Info => "INFO",
            Self::Attention => "ATTN",
            Self::Warn => "WARN",
            Self::Trace => "TRACE",
            Self::Call => "CALL",
            Self::Error => "ERROR",
        }
    }

    pub fn is_problem(self) -> bool {
        matches!(self, Self::Warn | Self::Error)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecordEnd {
    Whole,
    /// Whole, and Ray has dropped lines like it.
    Folded,
    /// Other text took over before the newline.
    Cut,
    /// The input ended before the newline.
    Eof,
}

/// What stands before a record's message.
#[derive(Clone, Copy)]
struct Opening<'a> {
    /// None for a record that cut another one short.
    lead: Option<&'a [u8]>,
    head: Head<'a>,
    level: Level,
}

/// What a `CCL` in a line turned out to be part of.
enum Marker {
    Record { level: Level, length: usize },
    Banner,
    Torch,
}

const LEVELS: [(&[u8], Level); 6] = [
    (b"NCCL INFO", Level::Info),
    (b"NCCL WARN", Level::Warn),
    (b"NCCL ATTN", Level::Attention),
    (b"NCCL TRACE", Level::Trace),
    (b"NCCL CALL", Level::Call),
    (b"NCCL ERROR", Level::Error),
];
const DIGEST: &str = "CCL-DIGEST ";
/// RCCL 2.27 and later report HIP errors with no `NCCL` in the line.
const FATAL: &str = "[FATAL ERROR]:";

const HOLE: &str = "\0\0\0\0";
const LONGEST_LABEL: usize = "100000: ".len();
const LONGEST_TORCH_PREFIX: usize = 256;

pub(crate) struct Scanner {
    /// Off only in the tests that compare the fast paths with the general ones.
    is_fast: bool,
}

impl Scanner {
    pub fn new() -> Self {
        Self { is_fast: true }
    }

    #[cfg(test)]
    pub fn without_fast_paths() -> Self {
        Self { is_fast: false }
    }

    /// Emits each event with the number of newlines before it. Returns the block's newlines.
    pub fn scan<'a>(&self, block: Block<'a>, emit: &mut impl FnMut(u64, &Event<'a>)) -> u64 {
        let (text, mut marks) = (block.text, Marks::new(block.text, self.is_fast));
        let (mut start, mut line, mut recent) = (0, 0, None);
        while start < text.len() {
            let stop = next_stop(&text[start..]);
            if self.is_fast
                && let Some(length) =
                    usual_line(&text[start..], stop, &mut recent, |event| emit(line, event))
            {
                (start, line) = (start + length + 1, line + 1);
                continue;
            }
            let mut hit = start + stop;
            if !(self.is_fast && text[hit..].starts_with(b"CCL")) {
                let Sifted { length, newlines } = marks.first_from(start);
                hit = start + length;
                if hit == text.len() {
                    emit(line, &Event::Text(&text[start..]));
                    return line + newlines;
                }
                if newlines > 0
                    && let Some(last) = memrchr(b'\n', &text[start..hit])
                {
                    emit(line, &Event::Text(&text[start..=start + last]));
                    (start, line) = (start + last + 1, line + newlines);
                    if text[hit..].starts_with(b"CCL") {
                        continue;
                    }
                }
            }
            let end = memchr(b'\n', &text[hit..]).map_or(text.len(), |at| hit + at);
            let own = &text[start..end];
            match Survey::of(own) {
                survey if survey.is_empty() => emit(line, &Event::Notable(own)),
                survey => {
                    scan_line(Block { text: own, ..block }, &survey, &mut |event| emit(line, event))
                }
            }
            (start, line) = (end + 1, line + u64::from(end < text.len()));
        }
        line
    }
}

/// What one pass over a line finds.
#[derive(Default)]
struct Survey {
    /// Where `CCL` stands.
    names: SmallVec<[usize; 4]>,
    has_return_or_nul: bool,
    has_hole: bool,
    is_digest: bool,
    last_record: Option<usize>,
    fatal: Option<usize>,
}

impl Survey {
    fn of(line: &[u8]) -> Self {
        let mut survey = Self::default();
        let mut look_at = |at: usize| {
            let (before, rest) = line.split_at(at);
            if rest.starts_with(b"CCL") {
                survey.names.push(at);
            }
            survey.has_return_or_nul |= matches!(rest, [b'\r' | 0, ..]);
            survey.has_hole |= rest.starts_with_str(HOLE);
            survey.is_digest |= rest.starts_with_str(DIGEST);
            if before.ends_with(b"] N") && rest.starts_with(b"CCL ") {
                survey.last_record = Some(at - "] N".len());
            } else if rest.starts_with_str(FATAL) {
                survey.fatal.get_or_insert(at);
            }
        };
        for_each_place(
            line,
            |lanes, next| {
                let is_pair = |[a, b]: [u8; 2]| lanes.are_any_of(&[a]) & next.are_any_of(&[b]);
                lanes.are_any_of(b"\r\0") | is_pair(*b"CC") | is_pair(*b"[F")
            },
            &mut look_at,
        );
        survey
    }

    fn is_empty(&self) -> bool {
        self.names.is_empty() && !self.has_return_or_nul && self.fatal.is_none()
    }

    fn markers(&self, line: &[u8]) -> impl Iterator<Item = (usize, Marker)> {
        let fatal = self.fatal.filter(|_| !has(line, "NCCL "));
        let fatal =
            fatal.map(|at| (at, Marker::Record { level: Level::Error, length: FATAL.len() }));
        fatal.into_iter().chain(self.names.iter().filter_map(|&hit| marker_at(line, hit)))
    }
}

/// The general path: one line, without its newline, that may hold anything.
#[inline(never)]
fn scan_line<'a>(block: Block<'a>, survey: &Survey, emit: &mut dyn FnMut(&Event<'a>)) {
    let (line, &Survey { has_hole, is_digest, last_record, .. }) = (block.text, survey);
    if has_hole {
        emit(&Event::Hole);
    }
    if is_digest {
        return emit(&Event::Digest(line));
    }
    // The record whose message begins at `start`.
    let mut open: Option<Opening<'a>> = None;
    let (mut banner, mut start) = (None, 0);
    for (at, marker) in survey.markers(line) {
        let Some(before) = line.get(start..at) else { continue };
        match (marker, open) {
            (Marker::Banner, None) => banner = Some(at),
            (Marker::Banner, Some(_)) => {}
            (Marker::Torch, None) if last_record > Some(at) => {}
            (Marker::Torch, None) => return emit(&Event::Torch(line)),
            (Marker::Torch, Some(opening)) => {
                let Some(end) = torch_prefix(before) else { continue };
                emit(&Event::Record(opening.record(&before[..end], RecordEnd::Cut)));
                return emit(&Event::Torch(&line[start + end..]));
            }
            (Marker::Record { level, length }, _) => {
                let Some((mut lead, head)) =
                    head_before(before, level).map(|(lead, head)| (Some(lead), head))
                else {
                    continue;
                };
                if let Some((opening, rest)) = open.zip(lead) {
                    let (message, ending) = first_piece(rest, block.end, RecordEnd::Cut);
                    emit(&Event::Record(opening.record(message, ending)));
                    lead = (ending == RecordEnd::Whole).then_some(b"");
                }
                (open, start) = (Some(Opening { lead, head, level }), at + length);
            }
        }
    }
    emit(&match (open, banner) {
        (Some(opening), _) => {
            let ending = match block.end {
                BlockEnd::Newline => RecordEnd::Whole,
                BlockEnd::Split => RecordEnd::Cut,
                BlockEnd::Eof => RecordEnd::Eof,
            };
            let (message, ending) = first_piece(&line[start..], block.end, ending);
            Event::Record(opening.record(message, ending))
        }
        (None, Some(start)) => Event::Banner { line, start },
        (None, None) if has_trouble(line) => Event::Notable(line),
        (None, None) => Event::Text(line),
    });
}

impl<'a> Opening<'a> {
    #[inline(always)]
    fn record(self, message: &'a [u8], mut ending: RecordEnd) -> Record<'a> {
        let Self { lead, head, level } = self;
        let mut message = match message {
            [b'!'..=u8::MAX, .., b'!'..=u8::MAX] => message,
            _ => message.trim_ascii(),
        };
        if matches!(message.last(), Some(b']' | b')' | b'm'))
            && let Some(unfolded) = without_ray_suffix(message)
        {
            (message, ending) = (unfolded, RecordEnd::Folded);
        }
        let stands_alone = lead.is_some_and(|lead| head.stands_alone(lead));
        Record { lead: lead.unwrap_or(b""), head, stands_alone, level, message, ending, call: None }
    }
}

/// The first `CCL`, line end, CR or NUL. In one line, this is done before three searchers have begun.
#[inline]
fn next_stop(text: &[u8]) -> usize {
    let mut at = 0;
    while let Some(chunk) = text[at..].first_chunk::<{ LANES + 2 }>() {
        let (first, second, third) =
            (Lanes::at(chunk, 0), Lanes::at(chunk, 1), Lanes::at(chunk, 2));
        let marks = first.are_any_of(b"C") & second.are_any_of(b"C") & third.are_any_of(b"L");
        match bits(marks | first.are_any_of(b"\n\r\0")) {
            0 => at += LANES,
            stops => return at + stops.trailing_zeros() as usize,
        }
    }
    let is_stop =
        |&at: &usize| matches!(text[at..], [b'\n' | b'\r' | 0, ..] | [b'C', b'C', b'L', ..]);
    (at..text.len()).find(is_stop).unwrap_or(text.len())
}

/// The fast path: emits the first line of `text` and returns its length, if it is one whole INFO
/// or WARN record, or the empty line that NCCL puts before a WARN. `stop` is its `next_stop`.
#[inline]
fn usual_line<'a>(
    text: &'a [u8],
    stop: usize,
    recent: &mut Option<Arguments<'a>>,
    emit: impl FnOnce(&Event<'a>),
) -> Option<usize> {
    if stop <= LONGEST_LABEL && text.get(stop) == Some(&b'\n') && is_blank_or_label(&text[..stop]) {
        emit(&Event::Blank(&text[..=stop]));
        return Some(stop);
    }
    let (before, rest) = text.split_at(stop.checked_sub(1)?);
    let (marker, rest) = rest.split_first_chunk()?;
    let start = text.len() - rest.len();
    let (level, (lead, head)) = match marker {
        b"NCCL INFO " => (Level::Info, Head::before_info_fast(before)),
        b"NCCL WARN " => (Level::Warn, Head::before_located(before)),
        _ => return None,
    };
    // A usual call has been checked to its last byte, so nothing else can be in it.
    if level == Level::Info
        && let Some((call, length)) = CallRecord::parse_fast(rest, recent)
    {
        let (stands_alone, message, call) = (head.stands_alone(lead), &rest[..length], Some(call));
        let ending = RecordEnd::Whole;
        emit(&Event::Record(Record { lead, head, stands_alone, level, message, ending, call }));
        return Some(start + length);
    }
    let mut end = start + next_stop(rest);
    while *text.get(end)? != b'\n' {
        let is_mere_word = text[end] == b'C'
            && marker_at(text, end).is_none()
            && !text[end..].starts_with_str(DIGEST);
        if !is_mere_word {
            return None;
        }
        end += 1 + next_stop(&text[end + 1..]);
    }
    let opening = Opening { lead: Some(lead), head, level };
    emit(&Event::Record(opening.record(&text[start..end], RecordEnd::Whole)));
    Some(end)
}

fn is_blank_or_label(line: &[u8]) -> bool {
    let number = line.strip_suffix(b": ").unwrap_or(line);
    number.iter().all(|byte| matches!(byte, b' ' | b'0'..=b'9'))
}

/// Without a head, `NCCL ERROR` and `NCCL CALL` are as likely to be an application's own words.
fn head_before(text: &[u8], level: Level) -> Option<(&[u8], Head<'_>)> {
    match level {
        Level::Info => Some(Head::before_info(text)),
        Level::Call => Some(Head::before_call(text)).filter(|(_, head)| head.is_present),
        Level::Error => Some(Head::before_located(text)).filter(|(_, head)| !head.who.is_empty()),
        _ => Some(Head::before_located(text)),
    }
}

/// Where PyTorch's own prefix, `[rank3]:[E1206 ...`, cut a record short.
fn torch_prefix(before: &[u8]) -> Option<usize> {
    let near = before.len().saturating_sub(LONGEST_TORCH_PREFIX);
    let at = before[near..].rfind("[rank").or_else(|| before[near..].rfind("[E"))?;
    Some(near + at)
}

fn marker_at(line: &[u8], hit: usize) -> Option<(usize, Marker)> {
    let at = hit.checked_sub(1)?;
    let (before, word) = line.split_at(at);
    let level = LEVELS.iter().find(|(name, _)| word.starts_with(name));
    if let Some(&(name, level)) = level
        && word.get(name.len()).is_none_or(u8::is_ascii_whitespace)
    {
        Some((at, Marker::Record { level, length: name.len() }))
    } else if word.starts_with(b"NCCL version") || word.starts_with(b"RCCL version") {
        Some((at, Marker::Banner))
    } else {
        (before.ends_with(b"ProcessGroup") || before.ends_with(b"Work"))
            .then_some((at, Marker::Torch))
    }
}

/// Ends a message where a progress bar's CR, or a hole in the file, takes over.
fn first_piece(message: &[u8], end: BlockEnd, otherwise: RecordEnd) -> (&[u8], RecordEnd) {
    match memchr2(b'\r', 0, message) {
        // In text that has no newlines, CR is the line end.
        Some(at) if message[at] == b'\r' && end != BlockEnd::Newline => {
            (&message[..at], RecordEnd::Whole)
        }
        Some(at) => (&message[..at], RecordEnd::Cut),
        None => (message, otherwise),
    }
}

/// Takes off ` [repeated 7x across cluster]` and what Ray adds after it.
#[inline(never)]
fn without_ray_suffix(message: &[u8]) -> Option<&[u8]> {
    let at = places_of(" [repeated ", message)
        .next()
        .filter(|&at| message[at..].contains_str("x across cluster]"))?;
    // A paste may have kept the colour code and lost its escape byte.
    Some(message[..at].strip_suffix(b"[32m").unwrap_or(&message[..at]).trim_ascii_end())
}
