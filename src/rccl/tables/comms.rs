//! `comms`, `ranks` and `rings`.

use crate::error::Result;
use crate::rccl::ids::CommNumber;
use crate::rccl::job::{Job, Membership, Place};
use crate::rccl::parse::Stage;
use crate::table::{Output, row};
use crate::text::lists::fold_numbers;

fn state(stage: Stage) -> Option<&'static str> {
    match stage {
        Stage::Unknown => None,
        Stage::Started => Some("started"),
        Stage::Complete => Some("complete"),
        Stage::Destroyed => Some("destroyed"),
        Stage::Aborted => Some("aborted"),
    }
}

pub(super) fn comms(job: &Job<'_>, output: &mut Output) -> Result<()> {
    CommNumber::all().zip(&job.comms).try_for_each(|(index, comm)| {
        let members = || job.members(comm);
        let seconds =
            members().filter_map(|rank| rank.find(|member| member.init_seconds.as_deref()));
        output.row(row![
            index,
            comm.nranks,
            comm.members.len(),
            members().map(|rank| rank.stage).min().and_then(state),
            job.hosts_of(members().map(|rank| rank.process)),
            fold_numbers(members().filter_map(|rank| rank.world_rank)),
            members().map(Membership::collectives).max(),
            comm.parent,
            members().find_map(|rank| rank.identity.color),
            members().find_map(|rank| rank.find(|member| member.nodes)),
            members().find_map(|rank| rank.find(|member| member.channels)),
            // All have two decimals, so the longer text is the larger number.
            seconds.max_by_key(|seconds| (seconds.len(), *seconds)),
            comm.joined.name(),
            members().find_map(|rank| rank.identity.comm_id).map(|id| format!("{id:#x}")),
        ])
    })
}

pub(super) fn ranks(job: &Job<'_>, output: &mut Output) -> Result<()> {
    job.comms.iter().flat_map(|comm| job.members(comm)).try_for_each(|rank| {
        let (process, last) = (&job.processes[rank.process], rank.last_call());
        let place =
            last.map_or(rank.place, |(log, last)| Place::in_log(job.summary, log, last.line));
        output.row(row![
            rank.comm,
            rank.rank,
            rank.world_rank,
            process.host,
            process.pid,
            rank.gpu(),
            state(rank.stage),
            rank.calls(),
            last.map(|(_, last)| job.summary.calls[last.call as usize].to_string()),
            rank.collectives(),
            last.map(|(_, last)| last.op_count),
            rank.find(|member| member.bus_id).map(|id| format!("{id:x}")),
            place.file,
            place.line,
        ])
    })
}

pub(super) fn rings(job: &Job<'_>, output: &mut Output) -> Result<()> {
    job.each_shape(|shape| {
        output.row(row![
            shape.comm,
            shape.kind.name(),
            shape.channel,
            shape.order(),
            shape.is_complete()
        ])
    })
}
