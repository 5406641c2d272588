//! Tells what a record is about, and hands it to the parser for that topic.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use bstr::ByteSlice;

use super::{
    CommDetail, Fact, Level, Lifecycle, Link, Record, RecordEnd, RingOrder, RingStep, TreeNode,
    channel, comm, network, search_for, setting, system, tuning,
};
use crate::text::Cursor;

/// A guess that is cheap enough for every record. The topic's parser has the last word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Topic {
    Call,
    Tuning,
    Transfer,
    PeerTransfer,
    Graph,
    Lifecycle,
    CommDetail,
    Channel,
    Setting,
    Network,
    Banner,
    Retry,
    /// An index into `system::PATTERNS`.
    System(u8),
    Other,
}

/// The leftmost of these in a message decides its topic.
const NEEDLES: &[(&str, Topic)] = &[
    (" sendbuff ", Topic::Call),
    (" [nranks=", Topic::Call),
    (" Bytes -> ", Topic::Tuning),
    ("nbytes", Topic::Transfer),
    ("p2p : ", Topic::PeerTransfer),
    ("crossNic", Topic::Graph),
    (" nranks ", Topic::Lifecycle),
    (" nNodes", Topic::CommDetail),
    (" coll channels", Topic::CommDetail),
    ("Init timings", Topic::CommDetail),
    (" set by env", Topic::Setting),
    (" set to ", Topic::Setting),
    (" reset to ", Topic::Setting),
    ("Invalid value ", Topic::Setting),
    (": Using", Topic::Network),
    ("GPU Direct RDMA ", Topic::Network),
    ("CCL version", Topic::Banner),
    (", retrying (", Topic::Retry),
    ("TUNER/Plugin", Topic::Other),
    ("PROFILER/Plugin", Topic::Other),
];
/// RCCL 2.27 prints the first three for every call, and NCCL the others for every connection.
const COMMONEST_NOISE: [&str; 5] =
    ["pre-adjustment ", "minNChannels:", "post-adjustment ", "Connected to proxy ", "New proxy "];
const CHANNEL_HEADS: [&str; 6] = ["Channel ", "Ring ", "Tree ", "Trees ", "CollNet ", "Coll "];

static SEARCHER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let system = system::PATTERNS.iter().map(|pattern| pattern.needle);
    let needles = NEEDLES.iter().map(|(needle, _)| *needle).chain(system);
    search_for(needles)
});

impl Record<'_> {
    /// Whether there is surely nothing to do but count it.
    #[inline]
    pub fn is_noise(&self) -> bool {
        self.level == Level::Info
            && self.ending == RecordEnd::Whole
            && is_common_noise(self.message)
    }
}

#[inline]
fn is_common_noise(message: &[u8]) -> bool {
    COMMONEST_NOISE.into_iter().any(|start| Cursor::new(message).skip(start))
}

impl Topic {
    pub fn of(message: &[u8], level: Level) -> Self {
        let starts = |head: &str| message.starts_with(head.as_bytes());
        if is_common_noise(message) {
            return Topic::Other;
        } else if level == Level::Info && CHANNEL_HEADS.into_iter().any(starts) {
            return Topic::Channel;
        }
        let topic = SEARCHER.find(message).map(|found| {
            let index = found.pattern().as_usize();
            NEEDLES.get(index).map_or_else(|| Topic::System((index - NEEDLES.len()) as u8), |n| n.1)
        });
        match (topic, level) {
            (Some(Topic::Call), Level::Info) if may_be_call(message) => Topic::Call,
            (None, Level::Info) if is_start_of_call(message) => Topic::Call,
            (None | Some(Topic::Call), _) | (_, Level::Call) => Topic::Other,
            (Some(Topic::Lifecycle), level) if level != Level::Info => Topic::Other,
            (Some(topic), _) => topic,
        }
    }
}

/// Buffer registration also speaks of `sendbuff`.
fn may_be_call(message: &[u8]) -> bool {
    message.contains_str(": opCount") || message.contains_str("[nranks=")
}

fn is_start_of_call(message: &[u8]) -> bool {
    let mut at = Cursor::new(message);
    !at.take_while(|byte| byte.is_ascii_alphabetic()).is_empty() && at.skip(": opC")
}

/// What a record other than a call says.
#[derive(Clone, Debug)]
pub(crate) enum Message {
    Fact(Fact),
    Facts(Vec<Fact>),
    Lifecycle(Lifecycle),
    CommDetail(CommDetail),
    /// `is_early` marks the layout of NCCL 2.4, which prints it before any line names the comm.
    Link {
        link: Link,
        channel: u32,
        pointer: Option<u64>,
        is_early: bool,
    },
    RingOrder(RingOrder),
    RingStep {
        rank: u32,
        step: RingStep,
        pointer: Option<u64>,
    },
    Trees {
        rank: u32,
        nodes: Vec<TreeNode>,
        pointer: Option<u64>,
    },
    /// It begins as a line that we know, and does not end as one.
    Damaged,
    Nothing,
}

impl Message {
    /// A record with the topic of a call is one whose call could not be read.
    pub fn parse(record: &Record<'_>, topic: Topic) -> Self {
        let message = record.message;
        match topic {
            Topic::Channel => channel::parse(message, record.ending == RecordEnd::Cut),
            _ if record.ending == RecordEnd::Cut => Self::Damaged,
            Topic::Call => Self::Damaged,
            Topic::Retry | Topic::Other => Self::Nothing,
            Topic::Tuning => tuning::choice(message),
            Topic::Transfer => tuning::transfer(message),
            Topic::PeerTransfer => tuning::peer_transfer(message),
            Topic::Graph => tuning::graph(message),
            Topic::Lifecycle => comm::lifecycle(message),
            Topic::CommDetail => comm::detail(message).map_or(Self::Nothing, Self::CommDetail),
            Topic::Setting => setting::parse(message, record.ending == RecordEnd::Eof),
            Topic::Network => network::parse(message),
            Topic::Banner if message.get(1..).is_some_and(|m| m.starts_with(b"CCL version")) => {
                match (system::banner(message), record.level) {
                    (Some(facts), _) => Self::Facts(facts),
                    (None, Level::Info) => Self::Damaged,
                    (None, _) => Self::Nothing,
                }
            }
            Topic::Banner => Self::Nothing,
            Topic::System(index) => system::parse(usize::from(index), message),
        }
    }

    /// The same link or ring on another channel.
    #[inline]
    pub fn on_channel(&self, channel: u32) -> Self {
        match self {
            &Self::Link { ref link, pointer, is_early, .. } => {
                Self::Link { link: link.clone(), channel, pointer, is_early }
            }
            Self::RingOrder(order) => Self::RingOrder(RingOrder { channel, ..order.clone() }),
            other => other.clone(),
        }
    }

    pub fn kind(&self) -> Option<RecordKind> {
        let known = |name| Some(RecordKind::Known(name));
        match self {
            Self::Fact(fact) => known(fact.kind()),
            Self::Facts(facts) => known(facts.first()?.kind()),
            Self::Lifecycle(_) | Self::CommDetail(_) => known("comm"),
            Self::Link { .. } => known("link"),
            Self::RingOrder(_) | Self::RingStep { .. } => known("ring"),
            Self::Trees { .. } => known("tree"),
            Self::Damaged => Some(RecordKind::Damaged),
            Self::Nothing => None,
        }
    }
}

/// The `kind` column of the `events` table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RecordKind {
    Call,
    Known(&'static str),
    Damaged,
    Other,
}

impl RecordKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::Known(name) => name,
            Self::Damaged => "damaged",
            Self::Other => "other",
        }
    }
}

/// The result code in a line of the backtrace that follows a warning: `net.cc:858 -> 3`.
pub(crate) fn backtrace_result(message: &[u8]) -> Option<u8> {
    let mut at = Cursor::new(message);
    let place = at.word();
    let line = &place[place.rfind_byte(b':')? + 1..];
    Cursor::new(line).number::<u32>()?;
    if at.skip(" (") {
        at.word();
    }
    at.expect(" -> ")?.number()
}
