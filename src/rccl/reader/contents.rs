//! What reading a log yields: its records one by one, and its summary at the end.

use crate::rccl::digest::Assembler;
use crate::rccl::parse::Level;
use crate::rccl::summary::Summary;

/// A record, as the `events` table shows it.
pub(crate) struct EventRow<'a> {
    pub line: u64,
    /// None where the record has none, or where other text may be glued to it.
    pub host: Option<&'a str>,
    pub pid: Option<u32>,
    pub tid: Option<u32>,
    pub device: Option<u32>,
    pub level: Level,
    pub kind: &'static str,
    pub message: &'a [u8],
}

pub(crate) type Listener<'a, 'b> = Option<&'a mut (dyn FnMut(EventRow<'_>) + 'b)>;

/// What one input held.
pub(crate) struct Contents {
    pub summary: Summary,
    pub digests: Assembler,
}

impl Contents {
    pub fn is_empty(&self) -> bool {
        !self.summary.has_evidence() && self.summary.facts.is_empty() && !self.digests.is_in_use()
    }

    /// What was never read must not count against a rank.
    pub fn mark_cut_short(&mut self) {
        self.summary.logs.iter_mut().for_each(|log| log.is_cut_short = true);
    }
}
