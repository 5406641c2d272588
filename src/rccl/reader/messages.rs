//! Keeps what the records other than usual calls say. A message that comes again is not parsed again.

use std::sync::Arc;

use super::state::{Known, LastEffect, Recorder, Wording};
use crate::rccl::ids::WriterId;
use crate::rccl::parse::{
    CallRecord, CommDetail, Fact, Level, Message, Record, RecordEnd, RecordKind, Topic,
    backtrace_result, split_channel,
};
use crate::rccl::summary::{FactId, Tally};

/// A cut message shorter than this may be the start of a call.
const SHORTEST_TELLING: usize = 32;

impl Recorder {
    /// Returns the record's kind.
    #[inline(never)]
    pub fn message(&mut self, line: u64, writer_id: WriterId, record: &Record<'_>) -> RecordKind {
        let known = match (record.ending, record.level) {
            (RecordEnd::Whole, Level::Info) => self.known_info(line, writer_id, record),
            (RecordEnd::Whole, Level::Warn) => self.known_warning(line, writer_id, record),
            _ => None,
        };
        known.unwrap_or_else(|| self.new_message(line, writer_id, record))
    }

    pub fn fact(&mut self, line: u64, writer_id: WriterId, fact: Fact) -> FactId {
        let id = self.facts.insert_full(fact).0 as FactId;
        self.count_fact(line, writer_id, id);
        id
    }

    fn known_info(
        &mut self,
        line: u64,
        writer_id: WriterId,
        record: &Record<'_>,
    ) -> Option<RecordKind> {
        let message = match split_channel(record.message) {
            Some((channel, rest)) => self.memos.channels.get(rest)?.on_channel(channel),
            None => match self.memos.infos.get(record.message)? {
                Known::AboutComm(message) => Message::clone(message),
                &Known::Nothing { result } => return Some(self.follow(writer_id, record, result)),
                &Known::Fact(id) => {
                    self.count_fact(line, writer_id, id);
                    self.states[writer_id].last_effect = LastEffect::Fact(id);
                    self.follow_warning(writer_id, &record.head, None);
                    return Some(RecordKind::Known(self.facts[id as usize].kind()));
                }
            },
        };
        let kind = message.kind();
        self.comm_message(line, writer_id, record, message);
        self.follow_warning(writer_id, &record.head, None);
        kind
    }

    fn known_warning(
        &mut self,
        line: u64,
        writer_id: WriterId,
        record: &Record<'_>,
    ) -> Option<RecordKind> {
        let wording = Arc::clone(self.memos.warnings.get(record.message)?);
        self.warning(line, writer_id, record, &wording);
        Some(RecordKind::Known("warning"))
    }

    #[inline(never)]
    fn new_message(&mut self, line: u64, writer_id: WriterId, record: &Record<'_>) -> RecordKind {
        let topic = Topic::of(record.message, record.level);
        if topic == Topic::Call
            && let Some(call) = CallRecord::parse(record.message)
        {
            return self.call_record(line, writer_id, record, &call);
        }
        let message = Message::parse(record, topic);
        let kind = message.kind();
        let may_remember = record.ending == RecordEnd::Whole && topic != Topic::Retry;
        if may_remember && record.level == Level::Info {
            self.remember(record.message, &message);
        }
        self.keep(line, writer_id, record, topic, message);
        if record.ending == RecordEnd::Cut && kind != Some(RecordKind::Damaged) {
            self.damaged(line, writer_id, record, may_be_call(record, topic));
        }
        if kind == Some(RecordKind::Damaged) {
            // Another process may have begun its last words where this record was cut.
            self.incidents.take_line(line, record.message, &self.epilogue);
        }
        if record.level == Level::Attention || topic == Topic::Retry {
            self.notice(line, record);
        }
        if !record.level.is_problem() {
            let result = if kind.is_none() { backtrace_result(record.message) } else { None };
            let otherwise = self.follow(writer_id, record, result);
            return kind.unwrap_or(otherwise);
        }
        let wording = Arc::new(Wording::of(record.message));
        self.warning(line, writer_id, record, &wording);
        if may_remember && record.level == Level::Warn && kind.is_none() && !self.memos.are_off {
            self.memos.warnings.insert(record.message, wording);
        }
        RecordKind::Known("warning")
    }

    fn remember(&mut self, text: &[u8], message: &Message) {
        let memos = &mut self.memos;
        match (split_channel(text), message) {
            _ if memos.are_off => {}
            (Some((_, rest)), Message::Link { .. } | Message::RingOrder(_)) => {
                memos.channels.insert(rest, message.clone());
            }
            (None, Message::Fact(fact)) => {
                let id = self.facts.insert_full(fact.clone()).0 as FactId;
                memos.infos.insert(text, Known::Fact(id));
            }
            (
                None,
                Message::CommDetail(CommDetail { rank: None, .. })
                | Message::Trees { pointer: None, .. },
            ) => {
                memos.infos.insert(text, Known::AboutComm(Box::new(message.clone())));
            }
            (None, Message::Nothing) => {
                memos.infos.insert(text, Known::Nothing { result: backtrace_result(text) });
            }
            _ => {}
        }
    }

    fn keep(
        &mut self,
        line: u64,
        writer_id: WriterId,
        record: &Record<'_>,
        topic: Topic,
        message: Message,
    ) {
        match message {
            Message::Fact(fact) => {
                let id = self.fact(line, writer_id, fact);
                self.states[writer_id].last_effect = LastEffect::Fact(id);
            }
            Message::Facts(facts) => {
                if topic == Topic::Banner {
                    self.open_banner(line, writer_id, record);
                }
                for fact in facts {
                    let is_once_only = fact.is_said_once();
                    let id = self.fact(line, writer_id, fact);
                    if is_once_only
                        && self.log.writers[writer_id].facts[&id].records > 1
                        && !record.head.who.is_empty()
                    {
                        self.restart(writer_id);
                    }
                }
            }
            Message::Damaged if record.level.is_problem() && record.ending != RecordEnd::Cut => {}
            Message::Damaged => {
                self.damaged(line, writer_id, record, may_be_call(record, topic));
            }
            Message::Nothing => {}
            about_comm => self.comm_message(line, writer_id, record, about_comm),
        }
    }

    /// Takes a record that says nothing, unless it has the `result` of a warning's backtrace.
    fn follow(
        &mut self,
        writer_id: WriterId,
        record: &Record<'_>,
        result: Option<u8>,
    ) -> RecordKind {
        self.follow_warning(writer_id, &record.head, result);
        result.map_or(RecordKind::Other, |_| RecordKind::Known("backtrace"))
    }

    pub fn count_fact(&mut self, line: u64, writer_id: WriterId, id: FactId) {
        let tallies = &mut self.log.writers[writer_id].facts;
        tallies.entry(id).or_insert(Tally { records: 0, first_line: line }).records += 1;
    }
}

/// Whether a damaged record may have been a call.
fn may_be_call(record: &Record<'_>, topic: Topic) -> bool {
    let is_short = record.message.len() < SHORTEST_TELLING && !record.level.is_problem();
    topic == Topic::Call || topic == Topic::Other && is_short
}
