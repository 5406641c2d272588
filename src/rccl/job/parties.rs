//! Which processes work together. Side by side in one log, there may be several sets of them.

use super::model::Job;

/// For each process, a label that those which are joined by communicators share.
pub(crate) fn parties(job: &Job<'_>) -> Vec<usize> {
    let mut labels: Vec<usize> = (0..job.processes.len()).collect();
    fn root(labels: &mut [usize], mut process: usize) -> usize {
        while labels[process] != process {
            labels[process] = labels[labels[process]];
            process = labels[process];
        }
        process
    }
    let mut join = |a: usize, b: usize| {
        let (a, b) = (root(&mut labels, a), root(&mut labels, b));
        labels[a.max(b)] = a.min(b);
    };
    let mut in_comm = vec![false; job.processes.len()];
    let mut open_slots = Vec::new();
    for comm in job.comms.iter().filter(|comm| comm.is_certain() || comm.is_whole()) {
        let first = job.ranks[comm.members[0]].process.0;
        for rank in job.members(comm) {
            join(first, rank.process.0);
            in_comm[rank.process.0] = true;
        }
        open_slots.extend((!comm.is_whole()).then_some(first));
    }
    // Processes that never reached a communicator are the ones that an incomplete one lacks.
    let is_named = |process: usize| job.processes[process].pid.is_some();
    let mut strays = (0..in_comm.len()).filter(|&process| !in_comm[process] && is_named(process));
    if let Some(first) = strays.next() {
        strays.chain(open_slots.first().copied()).for_each(|process| join(first, process));
    }
    // A banner belongs with the processes of its host, which follow it in the list.
    for banner in (0..in_comm.len()).filter(|&process| !is_named(process)) {
        let host = job.processes[banner].host;
        if job.processes.get(banner + 1).is_some_and(|next| next.host == host) {
            join(banner, banner + 1);
        }
    }
    (0..in_comm.len()).map(|process| root(&mut labels, process)).collect()
}
