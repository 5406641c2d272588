//! PyTorch's watchdog, which speaks even when `NCCL_DEBUG` is off.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use bstr::ByteSlice;

use super::search_for;
use super::{Text, text};
use crate::text::Cursor;

/// Every report has one of these. Most of PyTorch's lines are warnings that have none.
static MARKS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let marks =
        ["work: ", "WorkNCCL(", "sequence id: ", "with exception: ", "[TC]", WatchdogReport::START];
    search_for(marks)
});

/// What one line says about one rank in one process group.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct WatchdogReport {
    /// From the `[rank3]:` that PyTorch puts before a line.
    pub world_rank: Option<u32>,
    /// The rank in the group.
    pub rank: u32,
    /// The group's GUID, or its local number in older releases.
    pub group: Option<Text>,
    /// The number of the work that timed out.
    pub timed_out: Option<u64>,
    /// Whether the line is printed for a failed work too, so that it alone proves no timeout.
    pub may_be_error: bool,
    pub work: Option<Work>,
    /// The number of the last work that the rank queued.
    pub enqueued: Option<i64>,
    pub completed: Option<i64>,
    /// The GPU error that the watchdog died of.
    pub fault: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Work {
    pub op: Text,
    pub elements: Option<u64>,
    pub timeout_ms: u64,
}

impl WatchdogReport {
    pub const START: &str = "] Watchdog c";
    pub const DEFAULT_GROUP: &str = "0";
    /// Starts the name of a group that has only a number within its process.
    pub const LOCAL_GROUP: &str = "#";

    /// A rank dies of its first timeout. One that times out again this much later was restarted.
    pub const RESTART_SECONDS: f64 = 120.0;
    /// Stands for the number of a work where the line gives none, as from PyTorch 2.15.
    pub const UNNUMBERED: u64 = u64::MAX;

    pub fn rank_in_world(&self) -> Option<u32> {
        self.world_rank
            .or((self.group.as_deref() == Some(Self::DEFAULT_GROUP)).then_some(self.rank))
    }

    /// False if `line` has no report, not even one that is cut.
    pub fn may_be_in(line: &[u8]) -> bool {
        MARKS.is_match(line)
    }

    /// The reports in a line, each with the text before it. Ranks that share a stream glue theirs together.
    pub fn all_in(line: &[u8]) -> Vec<(&[u8], Self)> {
        let mut starts: Vec<usize> = line
            .find_iter("[rank")
            .filter(|&at| line.get(at + 5).is_some_and(u8::is_ascii_digit))
            .skip(1)
            .collect();
        starts.insert(0, 0);
        starts.push(line.len());
        let parts = starts.windows(2).map(|bounds| &line[bounds[0]..bounds[1]]);
        parts
            .filter_map(|part| {
                Some((
                    &part[..part.find("NCCL")?],
                    Self::parse(part).or_else(|| Self::parse_new(part))?,
                ))
            })
            .collect()
    }

    /// `[TC][rank=3][name=0] Operation timed out after 600012 ms`.
    fn parse_new(line: &[u8]) -> Option<Self> {
        let mut at = Cursor::after(line, "[TC][rank=")?;
        let rank = at.number()?;
        let group = text(at.expect("][name=")?.take_while(|byte| byte != b']'));
        let timeout_ms = at.expect("] Operation timed out after ")?.number::<u64>()? / 1000 * 1000;
        Some(Self {
            world_rank: Cursor::after(&line[..line.find("[TC]")?], "[rank")
                .and_then(|mut at| at.number()),
            rank,
            group: Some(group),
            timed_out: Some(Self::UNNUMBERED),
            may_be_error: false,
            work: Some(Work { op: Text::default(), elements: None, timeout_ms }),
            enqueued: None,
            completed: None,
            fault: None,
        })
    }

    fn parse(line: &[u8]) -> Option<Self> {
        let number_after = |markers: &[&str]| {
            let mut at = markers.iter().find_map(|marker| Cursor::after(line, marker))?;
            // The next byte shows that the number was not cut.
            at.signed().filter(|_| matches!(at.rest.first(), Some(b',' | b' ' | b'.' | b']')))
        };
        let timeout = Cursor::after(line, "collective operation timeout: WorkNCCL(").and_then(work);
        let failed = number_after(&["at work sequence id: ", "detected by watchdog at work: "]);
        let status = number_after(&["Timeout at NCCL work: "]).or(failed);
        let timed_out =
            timeout.as_ref().map(|(number, _)| *number).or(status.and_then(|n| n.try_into().ok()));
        let enqueued = number_after(&["ast enqueued NCCL work: ", "ast enqueued work: "]);
        let exception =
            Cursor::after(line, "terminated with exception: ").map(|at| at.rest.trim_ascii());
        let fault = exception
            .filter(|what| what.starts_with(b"CUDA error") || what.starts_with(b"HIP error"));
        if timed_out.is_none() && enqueued.is_none() && fault.is_none() {
            return None;
        }
        let name_after = |key| {
            Some(text(Cursor::after(line, key)?.take_while(|byte| byte.is_ascii_alphanumeric())))
        };
        let local = name_after("[PG ID ").or_else(|| name_after("[PG "));
        let local = local.map(|id| {
            if id == Self::DEFAULT_GROUP { id } else { Text::from(Self::LOCAL_GROUP) + &id }
        });
        Some(Self {
            world_rank: number_after(&["[rank"]).and_then(|rank| rank.try_into().ok()),
            rank: line.find_iter("Rank ").find_map(|at| {
                let mut at = Cursor::new(&line[at + "Rank ".len()..]);
                at.number().filter(|_| at.skip("]"))
            })?,
            group: name_after("PG GUID ").or(local),
            timed_out,
            may_be_error: failed.is_some() && timeout.is_none(),
            work: timeout.map(|(_, work)| work),
            enqueued,
            // It may end the line. If it was cut, it is too low, which accuses nobody more.
            completed: ["ast completed NCCL work: ", "ast completed work: "]
                .iter()
                .find_map(|key| Cursor::after(line, key)?.signed()),
            fault: fault.map(|fault| text(&fault[..fault.len().min(256)])),
        })
    }
}

/// `SeqNum=5, OpType=BROADCAST, NumelIn=800, NumelOut=800, Timeout(ms)=300000)`.
fn work(mut at: Cursor<'_>) -> Option<(u64, Work)> {
    let number = at.expect("SeqNum=")?.number()?;
    let op = text(at.expect(", OpType=")?.take_while(|b| b.is_ascii_uppercase() || b == b'_'));
    let elements = if at.skip(", NumelIn=") { at.number() } else { None };
    let mut timeout = Cursor::after(at.expect(", ")?.rest, "Timeout(ms)=")?;
    Some((
        number,
        Work { op, elements, timeout_ms: timeout.number().filter(|_| timeout.skip(")"))? },
    ))
}
