//! What is kept of the logs: small, mergeable, and not yet interpreted.
//!
//! Nothing here depends on another log having been read, so summaries merge in any order.

mod dump;
mod excerpt;
mod merge;
mod packed;
mod test_run;
mod track;

use std::sync::Arc;

use hashbrown::DefaultHashBuilder;

use super::parse::{
    Call, Fact, Identity, Incident, Kind, Link, RingOrder, RingStep, Stage, Text, TreeNode,
    WatchdogReport,
};
use crate::text::Time;
pub(super) use dump::{Collective, Dump, Front, Lane, Stride};
pub(super) use excerpt::{Excerpt, WriterExcerpt};
pub(super) use merge::Merger;
pub(super) use test_run::{Measure, TestRun};
pub(super) use track::{Position, Recording, Step, Track};

pub(super) type Map<K, V> = indexmap::IndexMap<K, V, DefaultHashBuilder>;
pub(super) type Set<K> = indexmap::IndexSet<K, DefaultHashBuilder>;

/// Indices into the lists of a `Summary`.
pub(super) type FileId = u32;
pub(super) type CallId = u32;
pub(super) type FactId = u32;

#[derive(Default)]
pub(crate) struct Summary {
    pub files: Set<String>,
    pub calls: Set<Call>,
    pub facts: Set<Fact>,
    pub tracks: Vec<Track>,
    pub logs: Vec<Log>,
}

impl Summary {
    pub fn whole_logs(&self) -> Vec<Excerpt<'_>> {
        self.logs.iter().map(Excerpt::whole).collect()
    }

    /// Whether anything but a bare version banner was found.
    pub fn has_records(&self) -> bool {
        self.logs.iter().any(Log::has_records)
    }

    pub fn has_evidence(&self) -> bool {
        self.logs.iter().any(Log::has_evidence)
    }
}

impl Log {
    /// Whether a job left anything in it that we know, if only a launcher's line.
    pub fn has_evidence(&self) -> bool {
        let is_telling = |incident: &Incident| !matches!(incident.kind, Kind::Opening | Kind::Gap);
        self.has_records()
            || self.dump.is_some()
            || !self.tests.is_empty()
            || self.incidents.iter().any(is_telling)
    }

    pub fn has_records(&self) -> bool {
        !self.watches.is_empty() || self.writers.iter().any(|s| s.records + s.damaged > 0)
    }
}

/// One file or stream.
#[derive(Clone, Default)]
pub(crate) struct Log {
    pub file: FileId,
    pub lines: u64,
    /// The line of the first damaged record.
    pub first_damage: Option<u64>,
    /// Whether so many calls were cut that others are probably lost unnoticed.
    pub is_torn: bool,
    /// The line at which Ray first said that it dropped similar lines.
    pub first_folded: Option<u64>,
    /// The line of the last record.
    pub last_record: u64,
    /// Whether the text after it says that the job was killed or crashed.
    pub ends_in_failure: bool,
    /// Whether the last record lacks its newline.
    pub ends_in_record: bool,
    /// Whether an error or a limit stopped the reading.
    pub is_cut_short: bool,
    /// What that record said, which may be the start of something longer.
    pub last_fact: Option<FactId>,
    pub writers: Vec<Writer>,
    pub watches: Vec<WatchdogLine>,
    /// By line.
    pub incidents: Vec<Incident>,
    pub tests: Vec<TestRun>,
    /// A dump is a file of its own, with nothing else in it.
    pub dump: Option<Box<Dump>>,
}

#[derive(Clone)]
pub(crate) struct WatchdogLine {
    pub watch: WatchdogReport,
    pub line: u64,
    pub time: Option<Time>,
}

/// A `host:pid` as it stands in a log. Damage makes up names, so it is not yet a process.
#[derive(Clone, Default)]
pub(crate) struct Writer {
    /// Empty for redacted records and bare banners.
    pub host: Text,
    pub pid: Option<u32>,
    pub records: u64,
    /// Records with nothing glued to the host.
    pub clean_starts: u64,
    pub damaged: u64,
    pub last_line: u64,
    pub facts: Map<FactId, Tally>,
    /// By the message with its addresses, ports and ranks masked.
    pub warnings: Map<Arc<str>, Warning>,
    pub members: Vec<LoggedMembership>,
}

#[derive(Clone, Copy)]
pub(crate) struct Tally {
    pub records: u64,
    pub first_line: u64,
}

/// The first of the WARN records that share a pattern.
#[derive(Clone)]
pub(crate) struct Warning {
    pub message: Arc<str>,
    pub records: u64,
    pub line: u64,
    pub time: Option<Time>,
    pub device: Option<u32>,
    /// The library's `file:line`.
    pub source: Text,
    /// The result code in the backtrace that followed.
    pub result: Option<u8>,
}

/// One process's part in one communicator, as far as one log shows it.
#[derive(Clone, Default)]
pub(crate) struct LoggedMembership {
    /// None while only lines that name no communicator have been seen.
    pub pointer: Option<u64>,
    pub first_line: u64,
    /// The `[dev]` of its records.
    pub device: Option<u32>,
    pub rank: Option<u32>,
    /// 0 if unknown.
    pub nranks: u32,
    pub identity: Identity,
    /// The first and the latest stage that a line reported.
    pub began: Stage,
    pub stage: Stage,
    pub stage_line: u64,
    /// Whether its `Init COMPLETE` was seen.
    pub is_complete: bool,
    /// Whether a new process has since taken its pid, as after a restart in a container.
    pub pid_was_reused: bool,
    pub gpu: Option<u32>,
    pub bus_id: Option<u64>,
    pub nodes: Option<u32>,
    pub channels: Option<u32>,
    pub init_seconds: Option<Text>,
    pub calls: Calls,
    pub links: Map<Link, LinkUse>,
    pub ring_orders: Vec<RingOrder>,
    pub ring_steps: Vec<RingStep>,
    pub tree_nodes: Vec<TreeNode>,
}

#[derive(Clone, Default)]
pub(crate) struct Calls {
    /// Collectives in order, for as long as none can have been lost.
    pub position: Option<Position>,
    /// How often each call was made that is not on the track.
    pub unordered: Map<CallId, u64>,
    pub collectives: u64,
    pub point_to_point: u64,
    /// Damaged records that may have been calls of this member.
    pub lost: u64,
    pub first_op_count: Option<u64>,
    pub last: Option<LastCall>,
}

#[derive(Clone, Copy)]
pub(crate) struct LastCall {
    pub call: CallId,
    pub op_count: u64,
    pub line: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct LinkUse {
    pub tally: Tally,
    /// A bit per channel, modulo 128.
    pub channels: [u64; 2],
}
