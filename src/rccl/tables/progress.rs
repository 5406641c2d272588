//! `waits` and `changes`.

use super::declarations::{CHANGES, WAITS};
use crate::error::Result;
use crate::rccl::baseline::Change;
use crate::rccl::findings::{Inquest, Wait};
use crate::table::{Output, row};
use crate::text::lists::{fold_hosts, fold_numbers};

pub(super) fn waits(inquests: &[Inquest<'_>], output: &mut Output) -> Result<()> {
    output.begin(&WAITS)?;
    for inquest in inquests {
        for Wait { waiters, group, sequence, op, waits_for, location } in &inquest.waits {
            let waits_for = fold_numbers(waits_for.iter().copied());
            output.row(row![
                waiters.ranks(),
                waiters.hosts(),
                group.as_str(),
                *sequence,
                *op,
                waits_for,
                *location,
                inquest.job,
                inquest.attempt
            ])?;
        }
    }
    output.end()
}

pub(super) fn changes(changes: &[Change<'_>], output: &mut Output) -> Result<()> {
    output.begin(&CHANGES)?;
    for Change { table, name, before, after, hosts, .. } in changes {
        output.row(row![
            *table,
            name.as_str(),
            before.as_str(),
            after.as_str(),
            fold_hosts(hosts.iter().copied())
        ])?;
    }
    output.end()
}
