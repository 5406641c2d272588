//! Borrowed bytes to typed events. Nothing here keeps state, so any thread can scan any block.

mod call;
mod channel;
mod comm;
mod event;
mod fact;
mod forms;
mod frame;
mod head;
mod incident;
mod lead;
mod marks;
mod message;
mod network;
mod pointer;
mod scan;
mod setting;
mod survey;
mod system;
mod torch;
mod tuning;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use compact_str::CompactString;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;

pub(super) use call::{Call, CallRecord};
pub(super) use channel::{Direction, Link, RingOrder, RingStep, TreeNode, split_channel};
pub(super) use comm::{CommDetail, Identity, Lifecycle, Stage};
pub(super) use event::{Event, Level, Record, RecordEnd};
pub(super) use fact::{Fact, Graph, PeerTransfer, Transfer, Tuning};
pub(super) use forms::{Candidates, Matched, Part, signal_name};
pub(super) use frame::user_frame;
pub(super) use head::Head;
pub(super) use incident::{Incident, Kind, Who};
pub(super) use lead::Utterance;
pub(super) use message::{Message, RecordKind, Topic, backtrace_result};
pub(super) use scan::Scanner;
pub(super) use system::{BannerLine, banner, banner_line, ib};
pub(super) use torch::{WatchdogReport, Work};

/// Text that is kept. Up to 24 bytes, which is most of it, need no allocation.
pub(super) type Text = CompactString;

pub(super) fn text(bytes: &[u8]) -> Text {
    Text::from_utf8(bytes).unwrap_or_else(|_| Text::from_utf8_lossy(bytes))
}

/// Patterns of our own, over bytes.
pub(super) fn compile(patterns: &[&str]) -> Regex {
    let bytes = syntax::Config::new().unicode(false).utf8(false);
    Regex::builder().syntax(bytes).build_many(patterns).expect("the patterns are constant")
}

/// Finds the leftmost of a few needles. Vector instructions do that, so no DFA is built.
fn search_for(needles: impl IntoIterator<Item: AsRef<[u8]>>) -> AhoCorasick {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .build(needles)
        .expect("the needles are constant")
}

/// A cursor on the value after the word `key`, wherever that stands in `message`.
fn value_of<'a>(message: &'a [u8], key: &str) -> Option<crate::text::Cursor<'a>> {
    crate::text::places_of(key, message).find_map(|at| {
        let starts_word = !message[..at].last().is_some_and(u8::is_ascii_alphanumeric);
        let mut value = crate::text::Cursor::new(&message[at + key.len()..]);
        let separator = value.take_while(|byte| matches!(byte, b' ' | b'\t' | b':' | b'='));
        (starts_word && !separator.is_empty()).then_some(value)
    })
}

/// The decimal number after the word `key`.
fn number_of<T: TryFrom<u64>>(message: &[u8], key: &str) -> Option<T> {
    let mut value = value_of(message, key)?;
    value.number().filter(|_| !value.rest.first().is_some_and(u8::is_ascii_alphabetic))
}
