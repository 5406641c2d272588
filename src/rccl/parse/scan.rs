//! Finds the records in a block of lines: behind any prefix, and several to a line.

use bstr::ByteSlice;
use memchr::{memchr2, memrchr};

use super::call::{Arguments, CallRecord};
use super::marks::{Marks, has_trouble};
use super::survey::{DIGEST, Marker, Survey, marker_at};
use super::{Event, Head, Level, Record, RecordEnd};
use crate::input::{Block, BlockEnd};
use crate::text::lanes::{LANES, Lanes, bits};
use crate::text::places_of;
use crate::text::sieve::Sifted;

/// What stands before a record's message.
#[derive(Clone, Copy)]
struct Opening<'a> {
    /// None for a record that cut another one short.
    lead: Option<&'a [u8]>,
    head: Head<'a>,
    level: Level,
}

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
            if !(self.is_fast && text[start + stop..].starts_with(b"CCL")) {
                let Sifted { length, newlines } = marks.first_from(start);
                let hit = start + length;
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
            let survey = Survey::of_first_line(&text[start..]);
            if survey.is_empty() {
                emit(line, &Event::Notable(survey.line));
            } else {
                scan_line(&survey, block.end, &mut |event| emit(line, event));
            }
            let end = start + survey.line.len();
            (start, line) = (end + 1, line + u64::from(end < text.len()));
        }
        line
    }
}

/// The general path: one line, without its newline, that may hold anything.
#[inline(never)]
fn scan_line<'a>(survey: &Survey<'a>, end: BlockEnd, emit: &mut dyn FnMut(&Event<'a>)) {
    let line = survey.line;
    if survey.has_hole {
        emit(&Event::Hole);
    }
    if survey.is_digest() {
        return emit(&Event::Digest(line));
    }
    // The record whose message begins at `start`.
    let mut open: Option<Opening<'a>> = None;
    let (mut banner, mut start) = (None, 0);
    for (at, marker) in survey.markers() {
        let Some(before) = line.get(start..at) else { continue };
        match (marker, open) {
            (Marker::Banner, None) => banner = Some(at),
            (Marker::Banner, Some(_)) => {}
            (Marker::Torch, None) if survey.has_record_after(at) => {}
            (Marker::Torch, None) => return emit(&Event::Torch(line)),
            (Marker::Torch, Some(opening)) => {
                let Some(cut) = torch_prefix(before) else { continue };
                emit(&Event::Record(opening.record(&before[..cut], RecordEnd::Cut)));
                return emit(&Event::Torch(&line[start + cut..]));
            }
            (Marker::Record { level, length }, _) => {
                let Some((mut lead, head)) =
                    head_before(before, level).map(|(lead, head)| (Some(lead), head))
                else {
                    continue;
                };
                if let Some((opening, rest)) = open.zip(lead) {
                    let (message, ending) = first_piece(rest, end, RecordEnd::Cut);
                    emit(&Event::Record(opening.record(message, ending)));
                    lead = (ending == RecordEnd::Whole).then_some(b"");
                }
                (open, start) = (Some(Opening { lead, head, level }), at + length);
            }
        }
    }
    emit(&match (open, banner) {
        (Some(opening), _) => {
            let ending = match end {
                BlockEnd::Newline => RecordEnd::Whole,
                BlockEnd::Split => RecordEnd::Cut,
                BlockEnd::Eof => RecordEnd::Eof,
            };
            let (message, ending) = first_piece(&line[start..], end, ending);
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
