//! Merges what each input held, a log or digests, and refuses to count anything twice.

use std::hash::{BuildHasher, Hash, Hasher};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use hashbrown::{DefaultHashBuilder, HashMap, HashSet};

use super::digest::FoundDigest;
use super::parse::{Incident, Kind, signal_name};
use super::reader::Contents;
use super::summary::{Log, LoggedMembership, Merger, Summary};
use crate::cli::Report;
use crate::error::Error;

pub(super) struct Collector<'a> {
    report: &'a Report,
    merger: Merger,
    /// By fingerprint: where each log came from, and whether in a digest.
    seen: HashMap<u64, (String, bool)>,
}

impl<'a> Collector<'a> {
    pub fn new(report: &'a Report) -> Self {
        Self { report, merger: Merger::default(), seen: HashMap::new() }
    }

    /// `input` is the name for messages.
    pub fn add(&mut self, input: &str, Contents { mut summary, digests }: Contents) {
        let has_digests = digests.is_in_use();
        let mut digested = HashSet::new();
        for delivery in digests.deliveries() {
            if let Some(digest) = self.open(input, delivery) {
                let writers = digest
                    .logs
                    .iter()
                    .flat_map(|log| &log.writers)
                    .filter(|_| summary.has_records());
                digested.extend(writers.map(|writer| (writer.host.clone(), writer.pid)));
                self.merger.add(digest);
            }
        }
        // `rcclrun --digest` passes on the records that its digest also holds.
        for log in &mut summary.logs {
            log.writers.retain(|writer| !digested.contains(&(writer.host.clone(), writer.pid)));
        }
        if !has_digests || summary.has_evidence() {
            match self.repeat(&summary, input, false) {
                Some(first) => {
                    self.refuse(input, format!("this log is already in {first}, and was left out"))
                }
                None => self.merger.add(summary),
            }
        }
    }

    /// How the command ended whose output the logs are. An error code says little without a log.
    pub fn add_ending(&mut self, status: ExitStatus) {
        let (number, text) = match (status.signal(), status.code()) {
            (Some(signal), _) => (-signal, format!("the command died of {}", signal_name(signal))),
            (_, Some(code @ 1..)) if self.merger.has_evidence() => {
                (code, format!("the command exited with code {code}"))
            }
            (_, Some(0)) if self.merger.has_evidence() => {
                let kind = Kind::CleanExit;
                return self.merger.append(Incident { kind, records: 1, ..Incident::default() });
            }
            _ => return,
        };
        let (kind, text, number) = (Kind::Exit, text.into(), Some(number));
        self.merger.append(Incident { kind, text, number, records: 1, ..Incident::default() });
    }

    pub fn add_stall(&mut self, patience: Duration) {
        let text = format!("the job made no progress for {} s", patience.as_secs_f64()).into();
        self.merger.append(Incident { kind: Kind::Stall, text, records: 1, ..Incident::default() });
    }

    pub fn finish(self) -> Summary {
        self.merger.finish()
    }

    fn open(
        &mut self,
        input: &str,
        FoundDigest { line, name, copies, summary }: FoundDigest,
    ) -> Option<Summary> {
        let place = format!("{input}:{line}");
        let mut summary =
            summary.map_err(|problem| self.refuse(&place, format!("{name} {problem}"))).ok()?;
        if let Some(first) = self.repeat(&summary, &place, true) {
            self.refuse(
                &place,
                format!(
                    "{name} is given twice: it has a log that {first} has too, and was left out"
                ),
            );
            return None;
        }
        if !summary.logs.iter().any(|log| fingerprint(log, self.seen.hasher()).is_some()) {
            // Idle hosts send equal digests.
            summary.logs.iter_mut().for_each(|log| log.lines = log.lines.saturating_mul(copies));
        } else if copies > 1 {
            self.refuse(&place, format!("{name} is given twice, and was counted once"));
        }
        Some(summary)
    }

    /// Where a log of `summary` was seen before. A log that is named twice is read twice, as by grep.
    fn repeat(&mut self, summary: &Summary, place: &str, is_digest: bool) -> Option<String> {
        let logs = summary.logs.iter();
        let fingerprints =
            Vec::from_iter(logs.filter_map(|log| fingerprint(log, self.seen.hasher())));
        let mut earlier = fingerprints.iter().filter_map(|fingerprint| self.seen.get(fingerprint));
        match earlier.next() {
            Some((first, was_digest)) if *was_digest || is_digest => return Some(first.clone()),
            Some((first, _)) => self
                .report
                .note(format_args!("{place}: this is the same log as {first}, and counts twice")),
            None => {}
        }
        self.seen.extend(
            fingerprints
                .into_iter()
                .map(|fingerprint| (fingerprint, (place.to_owned(), is_digest))),
        );
        None
    }

    fn refuse(&self, place: &str, problem: String) {
        self.report.error(&Error::unusable(place, problem));
    }
}

/// The same for one log under any name and in any digest. None if it has nothing to count twice.
///
/// It rests on what every release has read alike, so that a log matches its old digest.
fn fingerprint(log: &Log, hasher: &DefaultHashBuilder) -> Option<u64> {
    let mut hasher = hasher.build_hasher();
    log.lines.hash(&mut hasher);
    for writer in log.writers.iter().filter(|writer| writer.pid.is_some()) {
        (&writer.host, writer.pid).hash(&mut hasher);
        for LoggedMembership { pointer, identity, calls, .. } in &writer.members {
            (pointer, identity.comm_id, calls.collectives, calls.first_op_count).hash(&mut hasher);
        }
        writer
            .warnings
            .values()
            .for_each(|warning| (warning.line, &warning.message).hash(&mut hasher));
        writer.facts.values().next().map(|tally| tally.first_line).hash(&mut hasher);
    }
    let first_timeout = log.watches.iter().find(|seen| seen.watch.work.is_some());
    first_timeout
        .map(|seen| {
            (seen.line, seen.watch.rank, &seen.watch.work, seen.time.map(|time| time.second))
        })
        .hash(&mut hasher);
    let has_names = log.writers.iter().any(|writer| writer.pid.is_some());
    if !has_names && first_timeout.is_none() {
        log.writers.iter().for_each(|writer| (writer.records, writer.last_line).hash(&mut hasher));
        log.watches.iter().for_each(|seen| (&seen.watch, seen.line).hash(&mut hasher));
        for Incident { line, who, text, time, .. } in
            log.incidents.iter().filter(|_| !log.has_records())
        {
            (line, who, text, time).hash(&mut hasher);
        }
    }
    // Ranks with no prefix leave equal files when they all die of one thing.
    let is_named = log.incidents.iter().any(|incident| {
        incident.kind.is_trouble() && (incident.who.rank.is_some() || incident.who.pid.is_some())
    });
    (log.has_records() || is_named).then(|| hasher.finish())
}
