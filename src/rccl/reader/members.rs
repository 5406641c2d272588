//! Follows each process's communicators, and gives them the lines that do not name one.

use super::state::{LastEffect, Recorder};
use crate::rccl::ids::WriterId;
use crate::rccl::parse::{CommDetail, Lifecycle, Message, Record, Stage};
use crate::rccl::summary::{LinkUse, LoggedMembership, Tally};

/// What a line lets on about its communicator.
#[derive(Clone, Copy)]
struct Clues {
    pointer: Option<u64>,
    rank: Option<u32>,
    /// Whether the line is only ever printed during init.
    is_in_init: bool,
}

impl Recorder {
    pub fn comm_message(
        &mut self,
        line: u64,
        writer_id: WriterId,
        record: &Record<'_>,
        message: Message,
    ) {
        let during_init = |pointer, rank| Clues { pointer, rank: Some(rank), is_in_init: true };
        let clues = match &message {
            Message::Lifecycle(lifecycle) => {
                return self.lifecycle(line, writer_id, record, lifecycle);
            }
            Message::CommDetail(CommDetail { pointer, rank, .. }) => {
                Clues { pointer: *pointer, rank: *rank, is_in_init: false }
            }
            Message::Link { link, pointer, is_early, .. } => {
                Clues { is_in_init: *is_early, ..during_init(*pointer, link.rank) }
            }
            Message::RingOrder(_) => during_init(None, 0),
            Message::RingStep { rank, pointer, .. } | Message::Trees { rank, pointer, .. } => {
                during_init(*pointer, *rank)
            }
            _ => return,
        };
        let index = self.member_for(line, writer_id, record, clues);
        let member = &mut self.log.writers[writer_id].members[index];
        member.rank = member.rank.or(clues.rank);
        match message {
            Message::CommDetail(detail) => {
                member.nodes = detail.nodes.or(member.nodes);
                member.channels = detail.channels.or(member.channels);
                member.init_seconds = detail.init_seconds.or(member.init_seconds.take());
            }
            Message::Link { link, channel, .. } => {
                let (state, links) = (&mut self.states[writer_id], &mut member.links);
                // A link is printed for one channel after another.
                if links.get_index(state.latest_link).is_none_or(|(latest, _)| *latest != link) {
                    let entry = links.entry(link);
                    state.latest_link = entry.index();
                    let tally = Tally { records: 0, first_line: line };
                    entry.or_insert(LinkUse { tally, channels: [0; 2] });
                }
                state.last_effect =
                    LastEffect::Link { member: index as u32, link: state.latest_link as u32 };
                let used = &mut links[state.latest_link];
                used.tally.records += 1;
                used.channels[channel as usize / 64 % 2] |= 1 << (channel % 64);
            }
            Message::RingOrder(order) => put(&mut member.ring_orders, order, |order| order.channel),
            Message::RingStep { step, .. } => {
                put(&mut member.ring_steps, step, |step| step.channel)
            }
            Message::Trees { nodes, .. }
                if member.tree_nodes.is_empty()
                    && nodes.is_sorted_by(|a, b| a.channel < b.channel) =>
            {
                member.tree_nodes = nodes;
            }
            Message::Trees { nodes, .. } => {
                nodes
                    .into_iter()
                    .for_each(|node| put(&mut member.tree_nodes, node, |node| node.channel));
            }
            _ => {}
        }
    }

    fn lifecycle(
        &mut self,
        line: u64,
        writer_id: WriterId,
        record: &Record<'_>,
        event: &Lifecycle,
    ) {
        let (state, members) = (&self.states[writer_id], &self.log.writers[writer_id].members);
        let is_earlier = |&index: &usize| {
            let LoggedMembership { stage, rank, calls, .. } = &members[index];
            let is_next_life =
                event.stage <= Stage::Complete && *stage != Stage::Started && calls.last.is_some();
            *stage < event.stage && rank.is_none_or(|rank| rank == event.rank) && !is_next_life
        };
        let live = state.live.get(&event.pointer).copied().filter(is_earlier);
        // Before NCCL 2.18, the first line that names the communicator is the last of its init.
        let unnamed = (state.in_init.iter())
            .find(|&&(tid, index)| tid == record.head.tid() && members[index].pointer.is_none())
            .map(|&(_, index)| index)
            .filter(|index| event.stage == Stage::Complete && is_earlier(index));
        let index = (live.or(unnamed).filter(|_| event.stage != Stage::Started))
            .unwrap_or_else(|| self.new_member(line, writer_id, record.head.device, None));

        let (state, member) =
            (&mut self.states[writer_id], &mut self.log.writers[writer_id].members[index]);
        (member.pointer, member.rank, member.nranks) =
            (Some(event.pointer), Some(event.rank), event.nranks);
        (member.stage, member.stage_line) = (event.stage, line);
        member.is_complete |= event.stage == Stage::Complete;
        member.bus_id = member.bus_id.or(event.bus_id);
        member.gpu = member.gpu.or(event.gpu);
        state.in_init.retain(|&(tid, other)| other != index && tid != record.head.tid());
        if event.stage > Stage::Complete {
            state.live.remove(&event.pointer);
            return;
        }
        if member.began == Stage::Unknown {
            member.began = event.stage;
        }
        member.identity = event.identity;
        self.incidents.ledger.epoch += u64::from(event.rank == 0);
        state.live.insert(event.pointer, index);
        match event.stage {
            Stage::Started => state.in_init.push((record.head.tid(), index)),
            _ => state.active = Some(index),
        }
    }

    /// The process began again: none of its communicators lives on.
    pub fn restart(&mut self, writer_id: WriterId) {
        let state = &mut self.states[writer_id];
        for (_, index) in state.live.drain() {
            self.log.writers[writer_id].members[index].pid_was_reused = true;
        }
        state.in_init.clear();
        state.active = None;
    }

    fn member_for(
        &mut self,
        line: u64,
        writer_id: WriterId,
        record: &Record<'_>,
        clues: Clues,
    ) -> usize {
        let (tid, device) = (record.head.tid(), record.head.device);
        let (state, members) = (&self.states[writer_id], &self.log.writers[writer_id].members);
        let fits = |&index: &usize| {
            let member = &members[index];
            let agrees = |a: Option<u64>, b: Option<u64>| a.zip(b).is_none_or(|(a, b)| a == b);
            agrees(member.rank.map(u64::from), clues.rank.map(u64::from))
                && agrees(member.pointer, clues.pointer)
                && member.stage < Stage::Destroyed
        };
        let named = clues.pointer.and_then(|pointer| state.live.get(&pointer).copied());
        let in_init =
            state.in_init.iter().filter(|init| init.0 == tid).map(|init| init.1).find(fits);
        // Connections are also made at first use, by another thread, just after the call.
        let later = || {
            let on_device = |index: &usize| members[*index].device == device;
            let newest = |only_device: bool| {
                state
                    .live
                    .values()
                    .copied()
                    .filter(|i| fits(i) && (!only_device || on_device(i)))
                    .max()
            };
            let active = state.active.filter(|index| fits(index) && on_device(index));
            active.or_else(|| newest(true)).or_else(|| newest(false))
        };
        // With no line to end an init (INIT is off), its lines go to the same member again.
        let found = named.or(in_init).or_else(|| {
            let is_over =
                |&index: &usize| clues.is_in_init && members[index].stage == Stage::Complete;
            later().filter(|index| clues.pointer.is_none() && !is_over(index))
        });
        let index = found.unwrap_or_else(|| self.new_member(line, writer_id, device, Some(tid)));
        if let Some(pointer) = clues.pointer {
            self.log.writers[writer_id].members[index].pointer = Some(pointer);
            self.states[writer_id].live.insert(pointer, index);
        }
        index
    }

    /// `init_thread` is the thread whose lines the member takes until its init ends.
    pub fn new_member(
        &mut self,
        line: u64,
        writer_id: WriterId,
        device: Option<u32>,
        init_thread: Option<u32>,
    ) -> usize {
        let members = &mut self.log.writers[writer_id].members;
        // Most processes have one or two, and there may be 100,000 processes.
        if members.len() < 4 {
            members.reserve_exact(1);
        }
        members.push(LoggedMembership { first_line: line, device, ..LoggedMembership::default() });
        let index = members.len() - 1;
        self.states[writer_id].in_init.extend(init_thread.map(|tid| (tid, index)));
        index
    }
}

/// Keeps one item per channel, in order.
fn put<T>(items: &mut Vec<T>, item: T, channel: impl Fn(&T) -> u32) {
    if items.last().is_none_or(|last| channel(last) < channel(&item)) {
        return items.push(item);
    }
    match items.binary_search_by_key(&channel(&item), channel) {
        Ok(index) => items[index] = item,
        Err(index) => items.insert(index, item),
    }
}
