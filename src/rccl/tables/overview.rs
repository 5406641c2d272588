//! `stats` and `errors`.

use super::declarations::ERRORS;
use crate::error::Result;
use crate::rccl::findings::{Inquest, Sign, Source, Standing, Suspects};
use crate::rccl::job::Job;
use crate::rccl::rules::Weight;
use crate::rccl::summary::Map;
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
    const ROLES: [&str; 3] = ["cause", "follower", "advisory"];
    let role_of = |sign: &Sign<'_>| match (sign.rule.weight, sign.standing) {
        (Weight::Harmless, _) => 2,
        (Weight::LostPeer, _) | (_, Standing::Follower) => 1,
        _ => 0,
    };
    let mut by_pattern: Map<&str, Vec<&Sign<'_>>> = Map::default();
    for sign in inquests.iter().flat_map(|inquest| &inquest.warnings) {
        if let Source::Warning(_, pattern) = sign.source {
            by_pattern.entry(pattern).or_default().push(sign);
        }
    }
    let role = |signs: &[&Sign<'_>]| signs.iter().map(|sign| role_of(sign)).min().unwrap_or(0);
    // The times of different jobs say nothing of each other.
    let is_by_place = inquests.len() > 1
        || inquests.iter().flat_map(|inquest| &inquest.warnings).any(|sign| sign.time.is_none());
    if is_by_place {
        by_pattern.values_mut().for_each(|signs| signs.sort_by_key(|sign| sign.place));
    }
    by_pattern.sort_by_cached_key(|_, signs| (role(signs), is_by_place.then_some(signs[0].place)));
    output.begin(&ERRORS)?;
    for signs in by_pattern.values() {
        let Some(first) = signs[0].warning() else { continue };
        let (writers, place) = (Suspects::of(signs.iter().map(|sign| sign.who)), signs[0].place);
        let result = first.result.map(|code| match RESULTS.get(usize::from(code)) {
            Some(name) => format!("{code} ({name})"),
            None => code.to_string(),
        });
        output.row(row![
            ROLES[role(signs)],
            &*first.message,
            signs.iter().map(|sign| sign.records).sum::<u64>(),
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
