//! `stats` and `errors`.

use crate::error::Result;
use crate::rccl::job::Job;
use crate::table::{Output, row};
use crate::text::lists::fold_numbers;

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
    let warnings = parts().flat_map(|part| part.speaker.warnings.values());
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

pub(super) fn errors(job: &Job<'_>, output: &mut Output) -> Result<()> {
    for complaint in job.complaints() {
        let (first, sightings) = (complaint.first(), &complaint.sightings);
        let ranks =
            sightings.iter().filter_map(|seen| job.world_rank(seen.process, seen.warning.device));
        let result = first.warning.result.map(|code| match RESULTS.get(usize::from(code)) {
            Some(name) => format!("{code} ({name})"),
            None => code.to_string(),
        });
        output.row(row![
            complaint.role.name(),
            first.warning.message.as_str(),
            complaint.records(),
            job.hosts_of(sightings.iter().map(|seen| seen.process)),
            first.place.file,
            first.place.line,
            fold_numbers(ranks),
            first.warning.time.map(|time| time.to_string()),
            result,
            first.warning.source.as_str(),
        ])?;
    }
    Ok(())
}
