//! What is kept while one log is read. Each other file here adds one concern's methods to it.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::epilogue::Epilogue;
use super::incidents::Incidents;
use super::memo::Memo;
use crate::rccl::digest::Assembler;
use crate::rccl::ids::{WriterId, indexes};
use crate::rccl::parse::{Call, Fact, Message, Text, WatchdogReport};
use crate::rccl::perftest::TestReader;
use crate::rccl::summary::{CallId, FactId, Log, Map, Recording, Set, Writer};
use crate::text::Time;

indexes!(WriterId => Writer);
indexes!(WriterId => WriterState);

#[derive(Clone, Default)]
pub(super) struct Recorder {
    pub file: String,
    pub log: Log,
    pub calls: Set<Call>,
    pub known_calls: Vec<CallStats>,
    pub latest_call: CallId,
    pub call_records: u64,
    pub facts: Set<Fact>,
    pub memos: Memos,
    pub recording: Recording,
    /// What reading needs to know about each of `log.writers`, by the same index.
    pub states: Vec<WriterState>,
    pub names: Names,
    pub seams: Seams,
    pub banners: Banners,
    pub epilogue: Epilogue,
    pub digests: Assembler,
    pub incidents: Incidents,
    pub tests: TestReader,
    /// When each was last kept: the ledger's epoch, and the time.
    pub watches: HashMap<WatchdogReport, (u64, Option<Time>)>,
}

/// What whole messages were found to say.
#[derive(Clone, Default)]
pub(super) struct Memos {
    pub infos: Memo<Known>,
    /// By what follows the channel's number, since each link is printed for every channel.
    pub channels: Memo<Message>,
    pub warnings: Memo<Arc<Wording>>,
    /// Those of one line, which each rank may print for each communicator.
    pub banners: Memo<FactId>,
    /// Only in the tests that compare the fast paths with the general ones.
    pub are_off: bool,
}

#[derive(Clone)]
pub(super) enum Known {
    Fact(FactId),
    AboutComm(Box<Message>),
    /// A line of a backtrace has a result code.
    Nothing {
        result: Option<u8>,
    },
}

/// A warning's text, and that with what differs from rank to rank masked.
pub(super) struct Wording {
    pub message: Arc<str>,
    pub pattern: Arc<str>,
}

#[derive(Clone, Default)]
pub(super) struct Names {
    /// From `host:pid`, `host` alone or nothing, to an index into the writers.
    pub by_name: HashMap<Box<[u8]>, WriterId>,
    /// Hosts that have been seen with nothing glued to them.
    pub clean_hosts: HashSet<Text>,
    /// By pid, the writers whose first record may have had text glued to its host.
    pub first_glued: HashMap<Option<u32>, Vec<WriterId>>,
}

/// The state of one writer while its log is read.
#[derive(Clone, Default)]
pub(super) struct WriterState {
    /// The members that have not ended, by pointer.
    pub live: HashMap<u64, usize>,
    /// The threads that are inside an init, with their members.
    pub in_init: Vec<(u32, usize)>,
    /// The member that last made a call or finished its init.
    pub active: Option<usize>,
    /// Where its latest link stands among that member's.
    pub latest_link: usize,
    /// The thread and the warning whose backtrace may come next.
    pub traced: Option<(u32, usize)>,
    /// What the latest record added, in case it turns out to have been cut.
    pub last_effect: LastEffect,
    /// Whether its latest record was cut, so that the rest is still to come.
    pub is_open: bool,
    pub may_have_lost_calls: bool,
}

/// What reading keeps for each distinct call, by the same index.
#[derive(Clone)]
pub(super) struct CallStats {
    /// Its records that are not in doubt.
    pub records: u64,
    /// What stands for it on a track. None for Send and Recv, which have no fixed order.
    pub step: Option<CallId>,
}

/// What a record added to its writer.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum LastEffect {
    #[default]
    Nothing,
    Fact(FactId),
    Link {
        member: u32,
        link: u32,
    },
    Call {
        member: u32,
        call: CallId,
    },
}

/// What stands between the previous record and the next.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Between {
    #[default]
    Nothing,
    Text,
    /// The previous record was damaged, and may end in the rest of someone else's.
    Splice,
    /// The rest of a call, or of an unknown record.
    CallTail,
    /// The rest of a link.
    LinkTail,
}

#[derive(Clone, Default)]
pub(super) struct Seams {
    pub previous: Option<WriterId>,
    pub between: Between,
    /// The last line of `Between::Text`, if it is short enough to be the end of a value.
    pub short_line: Vec<u8>,
    pub call_cuts: u64,
    /// Damaged records so far, and changes of writer since the first of them.
    pub cuts: u64,
    pub turns: u64,
    /// Records taken back, by writer: how many, and the first one's line.
    pub doubts: Map<(WriterId, LastEffect), (u64, u64)>,
    /// Values that may have been cut, each with the line that may be its end.
    pub endings: Map<(WriterId, FactId), (Text, u64)>,
}

/// RCCL banners whose last line, the library's path, has not come yet.
#[derive(Clone, Default)]
pub(super) struct Banners {
    pub open: Vec<Banner>,
}

#[derive(Clone)]
pub(super) struct Banner {
    pub line: u64,
    /// The launcher's prefix, which tells the ranks' banners apart.
    pub lead: Vec<u8>,
    /// The writer; for a bare banner, unknown until its `Hostname` line.
    pub writer_id: Option<WriterId>,
    pub facts: Vec<(u64, Fact)>,
}
