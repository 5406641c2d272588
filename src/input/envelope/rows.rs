//! Envelopes of one record to a row: CSV, CRI, `aws logs --output text`, and lines of HTML.

use std::io::Cursor as Bytes;

use bstr::ByteSlice;
use csv::{ByteRecord, Position, Reader, ReaderBuilder};

use super::document::{TEXT_FIELDS, TIME_FIELDS, time_in};
use super::inner::Inner;
use crate::text::{Cursor, Time};

/// A CSV export with a column of text and one of times.
pub(super) struct Columns {
    text: usize,
    time: usize,
    header: ByteRecord,
    row: ByteRecord,
    /// Is given each row in turn, as setting a reader up costs far more than a row.
    reader: Box<Reader<Bytes<Vec<u8>>>>,
}

impl Columns {
    pub fn of_header(line: &[u8]) -> Option<Self> {
        let cells = || line.split(|byte| b",\"".contains(byte));
        let has =
            |names: &[&str]| cells().any(|cell| names.iter().any(|name| cell == name.as_bytes()));
        if !line.contains(&b',') || !has(&TEXT_FIELDS) || !has(&TIME_FIELDS) {
            return None;
        }
        let mut builder = ReaderBuilder::new();
        let mut reader =
            builder.has_headers(false).flexible(true).from_reader(Bytes::new(line.to_vec()));
        let header = reader.byte_records().next()?.ok()?;
        let column = |names: &[&str]| {
            names.iter().find_map(|name| header.iter().position(|cell| cell == name.as_bytes()))
        };
        let (text, time) = (column(&TEXT_FIELDS)?, column(&TIME_FIELDS)?);
        Some(Self { text, time, header, row: ByteRecord::new(), reader: Box::new(reader) })
    }

    /// False if `row` is none of this table's.
    pub fn take_row(&mut self, row: &[u8], inner: &mut Inner) -> bool {
        row.clone_into(self.reader.get_mut().get_mut());
        let rewound = self.reader.seek_raw(std::io::SeekFrom::Start(0), Position::new());
        if rewound.is_err() || !self.reader.read_byte_record(&mut self.row).unwrap_or(false) {
            return row.trim_ascii().is_empty();
        }
        let (Some(time), Some(text)) = (self.row.get(self.time), self.row.get(self.text)) else {
            return false;
        };
        // Exports that were joined with `cat` repeat their header.
        if self.row != self.header {
            inner.push(time_in(time), text);
        }
        true
    }
}

/// Whether `text` opens or closes a quoted field of CSV.
pub(super) fn ends_within_quotes(text: &[u8]) -> bool {
    memchr::memchr_iter(b'"', text).count() % 2 == 1
}

/// `TIME stdout F text` of Kubernetes, or `EVENTS` and tabs of CloudWatch. False if it is neither.
pub(super) fn take_fields(line: &[u8], inner: &mut Inner) -> bool {
    let mut at = Cursor::new(line.strip_suffix(b"\n").unwrap_or(line));
    if at.skip("EVENTS\t") {
        return take_event(at.rest, inner);
    }
    // The tokens for the next pages, which `aws logs` prints first.
    if let Some((back, forth)) = at.rest.split_once_str("\t")
        && back.starts_with(b"b/")
        && forth.starts_with(b"f/")
    {
        return true;
    }
    let Some(time) = Time::take(&mut at) else { return false };
    let is_stderr = at.skip(" stderr ");
    let is_record = (is_stderr || at.skip(" stdout "))
        && matches!(at.rest, [b'F' | b'P'] | [b'F' | b'P', b' ', ..]);
    if is_record {
        inner.push_part(
            Some(time),
            at.rest.get(2..).unwrap_or_default(),
            is_stderr,
            at.rest[0] == b'F',
        );
    }
    is_record
}

/// Fields stand in the order of their names: `eventId`, `ingestionTime`, `logStreamName`, `message`
/// and `timestamp`. Only `filter-log-events` prints the first and the third.
fn take_event(fields: &[u8], inner: &mut Inner) -> bool {
    const LONGEST_EPOCH: usize = 19;
    let Some((first, rest)) =
        fields.split_once_str("\t").filter(|(first, _)| first.iter().all(u8::is_ascii_digit))
    else {
        return false;
    };
    let rest = if first.len() > LONGEST_EPOCH {
        rest.splitn_str(3, "\t").last().unwrap_or(rest)
    } else {
        rest
    };
    match rest.rsplit_once_str("\t").and_then(|(text, time)| Some((text, time_in(time)?))) {
        Some((text, time)) => inner.push(Some(time), text),
        // A message of several lines has its time after the last.
        None => inner.push(None, rest),
    }
    true
}

pub(super) fn starts_html(line: &[u8]) -> bool {
    let start = line[..line.len().min(16)].to_ascii_lowercase();
    ["<!doctype html", "<html", "<pre>", "<pre "].iter().any(|tag| start.starts_with_str(tag))
}

pub(super) fn take_html(line: &[u8], inner: &mut Inner) -> bool {
    let mut parts = line.split_str("<");
    let mut text = parts.next().unwrap_or_default().to_vec();
    for part in parts {
        let (tag, after) = part.split_once_str(">").unwrap_or((part, b""));
        if matches!(tag, b"br" | b"br/" | b"br /") && after != b"\n" {
            text.push(b'\n');
        }
        text.extend_from_slice(after);
    }
    // A line of nothing but tags is no line of the text.
    if !line.starts_with(b"<") || !text.trim_ascii().is_empty() {
        inner.push(None, html_escape::decode_html_entities(&text.to_str_lossy()).as_bytes());
    }
    true
}
