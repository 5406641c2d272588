//! WARN records, folded so that one complaint is one entry however often it is made.

use std::sync::Arc;

use bstr::ByteSlice;

use super::state::{Recorder, Wording};
use crate::rccl::ids::WriterId;
use crate::rccl::parse::{Head, Incident, Kind, Level, Record, Who, text};
use crate::rccl::summary::Warning;
use crate::text::lanes::run_length;
use crate::text::{Cursor, Time, places_of};

/// Past this many patterns from one process, every number is masked. Past twice as many, the
/// rest share one entry.
const MAX_PATTERNS: usize = 256;
/// Comparing with so many costs less than a hash.
const FEW_PATTERNS: usize = 8;
const OVERFLOW: &str = "(further distinct warnings, folded)";
const MAX_MESSAGE_BYTES: usize = 4096;

/// A number after one of these differs from rank to rank without changing the meaning.
const VARYING: [&str; 5] = ["<", "rank ", "Rank ", "Service ", "device "];

impl Wording {
    pub fn of(message: &[u8]) -> Self {
        let message = &message[..message.len().min(MAX_MESSAGE_BYTES)];
        Self { message: message.to_str_lossy().into(), pattern: mask(message, false) }
    }
}

impl Recorder {
    pub fn warning(
        &mut self,
        line: u64,
        writer_id: WriterId,
        record: &Record<'_>,
        wording: &Wording,
    ) {
        let warnings = &mut self.log.writers[writer_id].warnings;
        let known = match warnings.len() {
            ..=FEW_PATTERNS => warnings.keys().position(|pattern| *pattern == wording.pattern),
            _ => warnings.get_index_of(&wording.pattern),
        };
        if let Some(known) = known {
            warnings[known].records += 1;
            self.states[writer_id].traced = None;
            return;
        }
        let (mut pattern, mut message) = (wording.pattern.clone(), wording.message.clone());
        if warnings.len() >= MAX_PATTERNS {
            pattern = mask(message.as_bytes(), true);
        }
        if warnings.len() >= 2 * MAX_PATTERNS && !warnings.contains_key(&pattern) {
            (pattern, message) = (OVERFLOW.into(), OVERFLOW.into());
        }
        let entry = warnings.entry(pattern);
        let (index, source) = (entry.index(), record.head.source);
        let warning = entry.or_insert_with(|| Warning {
            message,
            records: 0,
            line,
            time: Time::last_in(record.lead),
            device: record.head.device,
            // RCCL prints the whole path on its build machine.
            source: text(&source[places_of("/src/", source).last().map_or(0, |at| at + 5)..]),
            result: None,
        });
        warning.records += 1;
        self.states[writer_id].traced =
            (warning.records == 1).then_some((record.head.tid(), index));
    }

    /// An ATTN record, or a retry. The first half of the retries are those of healthy jobs too.
    pub fn notice(&mut self, line: u64, record: &Record<'_>) {
        let is_late =
            |mut at: Cursor<'_>| Some(at.number::<u64>()? >= at.expect("/")?.number::<u64>()? / 2);
        let retry = Cursor::after(record.message, ", retrying (");
        if record.level == Level::Attention || retry.and_then(is_late) == Some(true) {
            let (host, pid) = Head::split(record.head.who);
            let who = Who { host: pid.map(|_| text(host)), pid, ..Who::default() };
            let (text, time) = (text(record.message), Time::last_in(record.lead));
            self.incidents
                .add(line, Incident { kind: Kind::Notice, who, text, time, ..Incident::default() });
        }
    }

    /// A backtrace belongs to a warning only if it is the next record of the same thread.
    pub fn follow_warning(&mut self, writer_id: WriterId, head: &Head<'_>, result: Option<u8>) {
        if let Some((_, index)) =
            self.states[writer_id].traced.take_if(|traced| traced.0 == head.tid())
        {
            self.log.writers[writer_id].warnings[index].result = result;
        }
    }
}

fn mask(message: &[u8], all_numbers: bool) -> Arc<str> {
    let mut pattern = Vec::with_capacity(message.len());
    let mut at = Cursor::new(message);
    while let Some((&byte, rest)) = at.rest.split_first() {
        let is_varying =
            || all_numbers || VARYING.into_iter().any(|end| pattern.ends_with_str(end));
        let is_name = pattern.ends_with(b"0x") || pattern.ends_with(b"nccl-");
        if byte.is_ascii_digit() && is_varying() || is_name && byte.is_ascii_alphanumeric() {
            at.take_while(|byte| byte.is_ascii_alphanumeric());
            pattern.push(b'#');
        } else if b"0x-".contains(&byte) {
            at.take(1);
            pattern.push(byte);
        } else {
            let words = run_length(
                rest,
                |lanes| !(lanes.are_digits() | lanes.are_any_of(b"-")),
                |byte| !byte.is_ascii_digit() && byte != b'-',
            );
            pattern.extend_from_slice(at.take(1 + words));
        }
    }
    pattern.to_str_lossy().into()
}
