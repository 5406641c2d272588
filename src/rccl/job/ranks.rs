//! One process's part in one communicator, joined across the logs that show pieces of it.

use hashbrown::HashMap;

use super::place::Place;
use super::processes::Process;
use crate::rccl::ids::{CommNumber, ProcessId};
use crate::rccl::parse::{Identity, Stage};
use crate::rccl::summary::{Excerpt, LastCall, LoggedMembership, Summary, WriterExcerpt};

pub(crate) struct Membership<'a> {
    pub process: ProcessId,
    /// In the order in which they were written, as far as that can be told. Never empty.
    pub pieces: Vec<MembershipInLog<'a>>,
    pub place: Place<'a>,
    pub rank: Option<u32>,
    /// 0 if unknown.
    pub nranks: u32,
    pub identity: Identity,
    pub stage: Stage,
    /// The `[dev]` of its records.
    pub device: Option<u32>,
    /// The rank of the same process in the communicator that this one was split from.
    pub parent: Option<usize>,
    pub comm: Option<CommNumber>,
    pub world_rank: Option<u32>,
}

#[derive(Clone, Copy)]
pub(crate) struct MembershipInLog<'a> {
    pub log: &'a Excerpt<'a>,
    pub writer: &'a WriterExcerpt<'a>,
    pub member: &'a LoggedMembership,
}

/// A GPU in a process: one place in the job, whatever communicators it is in.
pub(crate) type GpuSlot = (ProcessId, Option<u32>);

impl<'a> Membership<'a> {
    pub fn slot(&self) -> GpuSlot {
        (self.process, self.device)
    }

    /// A rank may also be aborted from inside its init.
    pub fn has_completed_init(&self) -> bool {
        let says_so = self.pieces.iter().any(|piece| piece.member.is_complete);
        says_so || self.calls() > 0 || self.stage == Stage::Destroyed
    }

    /// The first value that a piece has for some field.
    pub fn find<T>(&self, field: impl Fn(&'a LoggedMembership) -> Option<T>) -> Option<T> {
        self.pieces.iter().find_map(|piece| field(piece.member))
    }

    pub fn sum(&self, field: impl Fn(&LoggedMembership) -> u64) -> u64 {
        self.pieces.iter().map(|piece| field(piece.member)).sum()
    }

    pub fn collectives(&self) -> u64 {
        self.sum(|member| member.calls.collectives)
    }

    pub fn calls(&self) -> u64 {
        self.collectives() + self.sum(|member| member.calls.point_to_point)
    }

    pub fn last_call(&self) -> Option<(&'a Excerpt<'a>, LastCall)> {
        self.pieces.iter().rev().find_map(|piece| Some((piece.log, piece.member.calls.last?)))
    }

    pub fn gpu(&self) -> Option<u32> {
        self.find(|member| member.gpu).or(self.device)
    }

    /// Whether a line of its init was seen.
    pub fn has_init(&self) -> bool {
        self.pieces[0].member.began != Stage::Unknown
    }
}

/// The first record of a communicator's `members`, and their last call or change of state.
pub(super) fn span<'a>(
    summary: &'a Summary,
    ranks: &[Membership<'a>],
    members: &[usize],
) -> (Place<'a>, Place<'a>) {
    let first = ranks[members[0]].place;
    let pieces = members.iter().flat_map(|&index| &ranks[index].pieces);
    pieces.fold((first, first), |(start, end), &MembershipInLog { log, member, .. }| {
        let last = member.stage_line.max(member.calls.last.map_or(0, |last| last.line));
        (
            start.min(Place::in_log(summary, log, member.first_line)),
            end.max(Place::in_log(summary, log, last)),
        )
    })
}

pub(super) fn join<'a>(summary: &'a Summary, processes: &[Process<'a>]) -> Vec<Membership<'a>> {
    let mut ranks = Vec::new();
    for (index, process) in ProcessId::all().zip(processes.iter()) {
        let first = ranks.len();
        ranks.extend(lives(process).into_iter().map(|pieces| rank(summary, index, pieces)));
        let mut latest: HashMap<u64, usize> = HashMap::new();
        for (index, rank) in ranks.iter_mut().enumerate().skip(first) {
            rank.parent = rank.identity.parent.and_then(|pointer| latest.get(&pointer).copied());
            latest.extend(rank.pieces[0].member.pointer.map(|pointer| (pointer, index)));
        }
    }
    ranks
}

/// Groups a process's members by the communicator that they are pieces of.
fn lives<'a>(process: &Process<'a>) -> Vec<Vec<MembershipInLog<'a>>> {
    let mut pieces: Vec<MembershipInLog<'a>> = Vec::new();
    for part in &process.parts {
        let piece = |member| MembershipInLog { log: part.log, writer: part.writer, member };
        pieces.extend(part.writer.members.iter().map(piece));
    }
    // A rotated log may sort before the one with its start.
    pieces.sort_by_key(|piece| match piece.member.began {
        Stage::Started => 0,
        Stage::Unknown => 2,
        _ => 1,
    });
    let mut lives: Vec<Vec<MembershipInLog<'a>>> = Vec::new();
    let mut by_pointer: HashMap<u64, usize> = HashMap::new();
    for piece in pieces {
        let member = piece.member;
        let continues = |&life: &usize| {
            let earlier = &lives[life];
            let is_in_init = earlier.iter().all(|piece| piece.member.stage == Stage::Started);
            (member.began == Stage::Unknown || (member.began == Stage::Complete && is_in_init))
                && (member.nranks == 0 || member.nranks == earlier[0].member.nranks)
                && earlier.iter().all(|other| !std::ptr::eq(other.writer, piece.writer))
        };
        match member.pointer.and_then(|pointer| by_pointer.get(&pointer).copied()).filter(continues)
        {
            Some(life) => lives[life].push(piece),
            None => {
                by_pointer.extend(member.pointer.map(|pointer| (pointer, lives.len())));
                lives.push(vec![piece]);
            }
        }
    }
    for life in &mut lives {
        life.sort_by_key(|piece| {
            (piece.member.began == Stage::Unknown, piece.member.calls.first_op_count)
        });
    }
    let part_of = |piece: &MembershipInLog<'_>| {
        process.parts.iter().position(|part| std::ptr::eq(part.log, piece.log))
    };
    lives.sort_by_cached_key(|life| (part_of(&life[0]), life[0].member.first_line));
    lives
}

fn rank<'a>(
    summary: &'a Summary,
    process: ProcessId,
    pieces: Vec<MembershipInLog<'a>>,
) -> Membership<'a> {
    let members = || pieces.iter().map(|piece| piece.member);
    let first = pieces[0];
    let stage = members().map(|member| member.stage).max().unwrap_or_default();
    // A call proves that the init ended, even if the line that says so was lost.
    let has_called = members().any(|member| member.calls.last.is_some());
    Membership {
        process,
        place: Place::in_log(summary, first.log, first.member.first_line),
        rank: members().find_map(|member| member.rank),
        nranks: members().map(|member| member.nranks).max().unwrap_or(0),
        identity: first.member.identity,
        stage: if has_called { stage.max(Stage::Complete) } else { stage },
        device: first.member.device,
        parent: None,
        comm: None,
        world_rank: None,
        pieces,
    }
}
