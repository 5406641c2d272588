//! Counts calls, and keeps each rank's collectives in order.

use indexmap::Equivalent;

use super::state::{CallStats, LastEffect, Recorder};
use crate::rccl::ids::WriterId;
use crate::rccl::parse::{Call, CallRecord, Record, RecordEnd, RecordKind, Stage, text};
use crate::rccl::summary::{CallId, LastCall, LoggedMembership};

impl Recorder {
    #[inline(always)]
    pub fn call_record(
        &mut self,
        line: u64,
        writer_id: WriterId,
        record: &Record<'_>,
        call: &CallRecord<'_>,
    ) -> RecordKind {
        self.call_records += 1;
        self.call(line, writer_id, record.head.device, call);
        if call.has_broken_tail || record.ending == RecordEnd::Cut {
            self.damaged(line, writer_id, record, false);
        } else if self.log.first_damage.is_some() {
            self.doubt_a_lone_call(writer_id);
        }
        RecordKind::Call
    }

    #[inline(always)]
    fn call(
        &mut self,
        line: u64,
        writer_id: WriterId,
        device: Option<u32>,
        record: &CallRecord<'_>,
    ) {
        let call = self.call_id(&record.call);
        let known = &mut self.known_calls[call as usize];
        known.records += 1;
        let (is_collective, step) = (known.step.is_some(), known.step.unwrap_or(call));
        let index = self.caller(line, writer_id, device, record);
        let state = &mut self.states[writer_id];
        (state.active, state.last_effect) =
            (Some(index), LastEffect::Call { member: index as u32, call });
        let members = &mut self.log.writers[writer_id].members;
        if members[index].calls.last.is_none() {
            let key = track_key(members, index);
            let member = &mut members[index];
            member.rank = member.rank.or(record.rank);
            member.calls.first_op_count = Some(record.op_count);
            // A communicator of one rank has nobody to disagree with.
            member.calls.position = (member.nranks > 1).then(|| self.recording.start(key));
        }
        let calls = &mut members[index].calls;
        calls.last = Some(LastCall { call, op_count: record.op_count, line });
        let is_in_order = is_collective && calls.lost == 0 && !self.log.is_torn;
        let is_tracked = calls.position.as_mut().is_some_and(|position| {
            is_in_order
                && position.length == calls.collectives
                && self.recording.advance(position, step, line)
        });
        if !is_tracked || step != call {
            *calls.unordered.entry(call).or_default() += 1;
        }
        *(if is_collective { &mut calls.collectives } else { &mut calls.point_to_point }) += 1;
    }

    #[inline]
    fn call_id(&mut self, call: &Call<&[u8]>) -> CallId {
        // The ranks of a job tend to make the same call one after another.
        if !self
            .calls
            .get_index(self.latest_call as usize)
            .is_some_and(|latest| call.equivalent(latest))
        {
            self.latest_call = self
                .calls
                .get_index_of(call)
                .map_or_else(|| self.new_call(call), |id| id as CallId);
        }
        self.latest_call
    }

    #[cold]
    fn new_call(&mut self, call: &Call<&[u8]>) -> CallId {
        let kept = call.with_op(text(call.op));
        let any_size = (kept.is_all_to_all() && call.count != Call::ANY_COUNT)
            .then(|| self.call_id(&Call { count: Call::ANY_COUNT, ..*call }));
        let id = self.calls.len() as CallId;
        let step = kept.is_collective().then_some(any_size.unwrap_or(id));
        self.calls.insert(kept);
        self.known_calls.push(CallStats { records: 0, step });
        id
    }

    #[inline(always)]
    fn caller(
        &mut self,
        line: u64,
        writer_id: WriterId,
        device: Option<u32>,
        record: &CallRecord<'_>,
    ) -> usize {
        let (state, members) = (&self.states[writer_id], &self.log.writers[writer_id].members);
        let is_it = |&index: &usize| {
            let member = &members[index];
            member.pointer == Some(record.pointer)
                && member.nranks == record.call.nranks
                && member.stage < Stage::Destroyed
        };
        if let Some(active) = state.active.filter(is_it) {
            return active;
        }
        match state.live.get(&record.pointer).copied().filter(is_it) {
            Some(live) => live,
            None => self.new_caller(line, writer_id, device, record),
        }
    }

    #[cold]
    fn new_caller(
        &mut self,
        line: u64,
        writer_id: WriterId,
        device: Option<u32>,
        record: &CallRecord<'_>,
    ) -> usize {
        let (pointer, nranks) = (record.pointer, record.call.nranks);
        let members = &self.log.writers[writer_id].members;
        // With its Destroy line missing, a pointer may come back with another size.
        let fits = |member: &LoggedMembership| {
            member.pointer == Some(pointer)
                && member.stage < Stage::Destroyed
                && !member.pid_was_reused
                && (member.nranks == nranks || member.nranks == 0)
        };
        let index = members
            .iter()
            .rposition(fits)
            .unwrap_or_else(|| self.new_member(line, writer_id, device, None));
        let (state, member) =
            (&mut self.states[writer_id], &mut self.log.writers[writer_id].members[index]);
        state.live.insert(pointer, index);
        (member.pointer, member.nranks) = (Some(pointer), nranks);
        member.calls.lost += u64::from(state.may_have_lost_calls && member.began == Stage::Unknown);
        index
    }

    /// Notes that a call of `who` may be missing. False if it cannot have been making any.
    pub fn mark_call_lost(&mut self, writer_id: WriterId) -> bool {
        let (state, members) =
            (&mut self.states[writer_id], &mut self.log.writers[writer_id].members);
        state.may_have_lost_calls = true;
        for &index in state.live.values() {
            members[index].calls.lost += u64::from(members[index].stage != Stage::Started);
        }
        !self.calls.is_empty()
    }

    /// Undoes the latest call of a member, whose order is then no longer known.
    pub fn take_back_call(&mut self, writer_id: WriterId, member: usize, id: CallId) {
        let (call, calls) =
            (&self.calls[id as usize], &mut self.log.writers[writer_id].members[member].calls);
        self.known_calls[id as usize].records -= 1;
        let total =
            if call.is_collective() { &mut calls.collectives } else { &mut calls.point_to_point };
        let tracked =
            calls.position.as_mut().filter(|at| call.is_collective() && at.length == *total);
        if tracked.is_none() || call.is_all_to_all() {
            calls.unordered[&id] -= 1;
        }
        if let Some(position) = tracked {
            position.length -= 1;
        }
        *total -= 1;
        calls.lost += 1;
    }

    /// Counts calls that were taken back, if sound records show both the call and the member.
    pub fn restore_call(
        &mut self,
        writer_id: WriterId,
        member: usize,
        id: CallId,
        records: u64,
    ) -> bool {
        let LoggedMembership { calls, began, .. } =
            &mut self.log.writers[writer_id].members[member];
        let is_real = *began != Stage::Unknown || calls.collectives + calls.point_to_point > 0;
        if !is_real || self.known_calls[id as usize].records == 0 {
            calls.last = calls.last.filter(|last| last.call != id);
            return false;
        }
        let is_collective = self.calls[id as usize].is_collective();
        *(if is_collective { &mut calls.collectives } else { &mut calls.point_to_point }) +=
            records;
        *calls.unordered.entry(id).or_default() += records;
        calls.lost -= records;
        true
    }
}

/// The same number for every rank of a communicator, in any log. Digests store it.
#[cold]
fn track_key(members: &[LoggedMembership], index: usize) -> u64 {
    let mix =
        |key: u64, part: u64| (key.rotate_left(23) ^ part).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let (mut key, mut next) = (0, Some(index));
    while let Some(index) = next {
        let LoggedMembership { identity, nranks, .. } = &members[index];
        let split_count = identity.split_count.map_or(0, u64::from);
        let parts =
            [identity.comm_id.unwrap_or(0), split_count, identity.color.unwrap_or(0) as u64];
        key = parts.into_iter().fold(mix(key, u64::from(*nranks)), mix);
        let parent = identity.parent.filter(|_| identity.comm_id.is_none());
        next = parent
            .and_then(|_| members[..index].iter().rposition(|member| member.pointer == parent));
    }
    key
}
