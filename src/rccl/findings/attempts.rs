//! One log may hold several attempts at a job. The evidence of one must not convict another.

use super::timeouts::Group;
use crate::rccl::job::{Comm, Job, Place};

/// The attempt that the timeouts belong to, or else the last one.
pub(super) struct Attempt<'a> {
    /// Its communicator of all ranks.
    pub world: Option<usize>,
    /// Where it began, if another came before it.
    restart: Option<Place<'a>>,
}

impl<'a> Attempt<'a> {
    pub fn find(job: &Job<'a>, first_timeout: Option<Place<'a>>) -> Self {
        let is_world = |comm: &Comm| {
            job.members(comm).all(|rank| rank.world_rank.is_some() && rank.world_rank == rank.rank)
        };
        let largest =
            job.comms.iter().enumerate().take_while(|(_, comm)| comm.nranks == job.comms[0].nranks);
        let mut worlds: Vec<_> = largest
            .filter(|(_, comm)| is_world(comm))
            .map(|(index, comm)| (job.span(comm).0, index))
            .collect();
        worlds.sort_unstable();
        let mut attempt = Self { world: worlds.first().map(|&(_, index)| index), restart: None };
        for (start, index) in worlds {
            let earlier = attempt.world.map(|earlier| &job.comms[earlier]);
            let is_in_time =
                first_timeout.is_none_or(|timeout| timeout.file != start.file || start < timeout);
            if is_in_time
                && earlier
                    .is_some_and(|earlier| is_replaced(job, earlier, &job.comms[index], start))
            {
                attempt = Self { world: Some(index), restart: Some(start) };
            }
        }
        attempt
    }

    /// Whether a communicator had had its last word before this attempt began.
    pub fn comes_after(&self, job: &Job<'a>, comm: &Comm) -> bool {
        self.restart.is_some_and(|restart| ends_before(job, comm, restart))
    }

    /// The communicator that a process group runs on: the world, or the one whose ranks report.
    pub fn communicator(&self, job: &Job<'a>, group: &Group<'a>) -> Option<usize> {
        let holds_all =
            |&index: &usize| group.reports.keys().all(|&(rank, _)| rank < job.comms[index].nranks);
        if group.is_default() {
            return self.world.filter(holds_all);
        }
        let fits = |&index: &usize| {
            let is_member = |&(rank, world_rank): &(u32, Option<u32>)| {
                world_rank.is_some()
                    && job.member(index, rank).is_some_and(|member| member.world_rank == world_rank)
            };
            Some(index) != self.world
                && group.reports.keys().all(is_member)
                && !self.comes_after(job, &job.comms[index])
        };
        let mut candidates =
            (0..job.comms.len()).filter(|&index| job.comms[index].is_certain()).filter(fits);
        candidates.next().filter(|_| candidates.next().is_none())
    }
}

fn ends_before<'a>(job: &Job<'a>, comm: &Comm, place: Place<'a>) -> bool {
    let (_, end) = job.span(comm);
    end.file == place.file && end < place
}

/// A second communicator of the same living processes is no restart.
fn is_replaced<'a>(job: &Job<'a>, earlier: &Comm, later: &Comm, start: Place<'a>) -> bool {
    let first = &job.ranks[earlier.members[0]];
    let is_gone = first.pieces.iter().any(|piece| piece.member.is_outlived)
        || job.members(later).all(|rank| rank.process != first.process);
    is_gone && ends_before(job, earlier, start)
}
