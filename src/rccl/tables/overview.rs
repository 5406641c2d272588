//! `stats` and `errors`.

use super::declarations::ERRORS;
use crate::error::Result;
use crate::rccl::findings::{Inquest, Warned, Warnings};
use crate::rccl::job::Job;
use crate::table::{Output, row};

const RESULTS: [&str; 9] = [
    "success",
    "CUDA or HIP error",
    "system error",
    "internal error",
    "invalid argument",
    "invalid usage",
    "remote error",
    "in progress",
    "timeout",
];

pub(super) fn stats(job: &Job<'_>, output: &mut Output) -> Result<()> {
    let parts = || job.processes.iter().flat_map(|process| &process.parts);
    let warnings = parts().flat_map(|part| part.writer.warnings.values());
    let call_bytes =
        job.calls.iter().filter_map(|total| total.bytes()).fold(0, u128::saturating_add);
    output.row(row!["lines", job.summary.logs.iter().map(|log| log.lines).sum::<u64>()])?;
    output
        .row(row!["records", job.processes.iter().map(|process| process.records).sum::<u64>()])?;
    output.row(row!["damaged_records", job.damaged_records])?;
    output.row(row!["hosts", job.host_count()])?;
    output.row(row![
        "processes",
        job.processes.iter().filter(|process| process.pid.is_some()).count()
    ])?;
    output.row(row!["comms", job.comms.len()])?;
    output.row(row!["calls", job.calls.iter().map(|total| total.records).sum::<u64>()])?;
    output.row(row!["call_bytes", call_bytes])?;
    output.row(row!["warnings", warnings.map(|warning| warning.records).sum::<u64>()])
}

pub(super) fn errors(inquests: &[Inquest<'_>], output: &mut Output) -> Result<()> {
    let mut all = Warnings::default();
    for (pattern, later) in inquests.iter().flat_map(|inquest| &inquest.warnings) {
        all.entry(pattern).and_modify(|known| known.add(later)).or_insert_with(|| later.clone());
    }
    // The times of different jobs say nothing of each other.
    let is_by_place = inquests.len() > 1 || all.values().any(|warned| !warned.are_all_timed);
    all.sort_by_key(|_, warned| (warned.role, is_by_place.then_some(warned.first_by_place.0)));
    output.begin(&ERRORS)?;
    for Warned { earliest, first_by_place, role, records, writers, .. } in all.values() {
        let (place, first) = if is_by_place { first_by_place } else { earliest };
        let result = first.result.map(|code| match RESULTS.get(usize::from(code)) {
            Some(name) => format!("{code} ({name})"),
            None => code.to_string(),
        });
        output.row(row![
            role.name(),
            &*first.message,
            *records,
            writers.hosts(),
            place.file,
            place.line,
            writers.ranks(),
            first.time.map(|time| time.to_string()),
            result,
            first.source.as_str(),
        ])?;
    }
    output.end()
}
