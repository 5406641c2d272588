//! How often each distinct call was made.

use super::comms::Comm;
use super::processes::Process;
use super::ranks::Membership;
use crate::rccl::parse::Call;
use crate::rccl::summary::{CallId, Map, Summary};

#[derive(Clone, Copy)]
pub(crate) struct CallTotal<'a> {
    pub call: &'a Call,
    /// One for each rank that logged it.
    pub records: u64,
    /// One for each time that a communicator ran it.
    pub operations: u64,
    pub spans_hosts: bool,
}

impl CallTotal<'_> {
    pub fn bytes(&self) -> Option<u128> {
        Some(self.call.bytes()?.saturating_mul(u128::from(self.records)))
    }
}

pub(super) fn total<'a>(
    summary: &'a Summary,
    processes: &[Process<'_>],
    ranks: &[Membership<'_>],
    comms: &[Comm],
) -> Vec<CallTotal<'a>> {
    let mut totals: Vec<_> = (summary.calls.iter())
        .map(|call| CallTotal { call, records: 0, operations: 0, spans_hosts: false })
        .collect();
    let mut counter = Counter { records: vec![0; totals.len()], touched: Vec::new() };
    let strays: Vec<usize> =
        (0..ranks.len()).filter(|&index| ranks[index].comm.is_none()).collect();
    for members in comms.iter().map(|comm| &comm.members).chain([&strays]) {
        let callers = || members.iter().map(|&index| &ranks[index]).filter(|rank| rank.calls() > 0);
        counter.count(summary, callers());
        let first_host = callers().next().map(|rank| processes[rank.process].host);
        let spans_hosts = callers().any(|rank| {
            Some(processes[rank.process].host) != first_host
                || rank.find(|member| member.nodes) > Some(1)
        });
        let (seen, is_comm) = (callers().count() as u64, !std::ptr::eq(members, &strays));
        for id in counter.touched.drain(..) {
            let (total, records) =
                (&mut totals[id as usize], std::mem::take(&mut counter.records[id as usize]));
            total.records += records;
            total.spans_hosts |= spans_hosts;
            total.operations += match (total.call.is_collective(), is_comm) {
                (true, true) => records.div_ceil(seen),
                (true, false) => u64::from(total.operations == 0),
                (false, _) => records,
            };
        }
    }
    totals.retain(|total| total.records > 0 && total.call.count != Call::ANY_COUNT);
    totals
}

/// Counts by call, at a cost that follows the calls made and not all that exist.
struct Counter {
    records: Vec<u64>,
    touched: Vec<CallId>,
}

impl Counter {
    fn count<'a>(&mut self, summary: &Summary, ranks: impl Iterator<Item = &'a Membership<'a>>) {
        let mut lengths: Map<u32, Vec<u64>> = Map::default();
        for calls in ranks.flat_map(|rank| &rank.pieces).map(|piece| &piece.member.calls) {
            calls.unordered.iter().for_each(|(&call, &records)| self.add(call, records));
            if let Some(position) = calls.position {
                lengths.entry(position.track).or_default().push(position.length);
            }
        }
        // Each track is walked once, for all the ranks that have not yet left it.
        for (track, mut lengths) in lengths {
            lengths.sort_unstable_by(|a, b| b.cmp(a));
            for (index, step) in (0..).zip(summary.tracks[track as usize].steps()) {
                while lengths.pop_if(|length| *length <= index).is_some() {}
                if lengths.is_empty() {
                    break;
                }
                self.add(step.call, lengths.len() as u64);
            }
        }
    }

    fn add(&mut self, call: CallId, records: u64) {
        if self.records[call as usize] == 0 && records > 0 {
            self.touched.push(call);
        }
        self.records[call as usize] += records;
    }
}
