//! Digests: summaries as text that can be stored, piped and merged. See `docs/digests.md`.

mod assembler;
mod line;
mod payload;
mod stored;
mod v1;
mod v2;
mod validate;

use std::hash::{DefaultHasher, Hash, Hasher};

use super::parse::Incident;
use super::summary::{Log, LoggedMembership, Summary};
use crate::error::{Error, Result};
use crate::table::Destination;
pub(super) use assembler::{Assembler, FoundDigest};
pub(super) use payload::encode;

/// POSIX keeps a write of this size whole when several processes share a pipe.
const ATOMIC_WRITE_BYTES: usize = 512;

pub(super) fn write(summary: &Summary, destination: &Destination) -> Result<()> {
    let text = encode(summary).map_err(|error| Error::io("digest", error))?;
    let mut sink = destination.open()?;
    for lines in text.chunks(ATOMIC_WRITE_BYTES) {
        sink.write(lines)?;
        sink.flush()?;
    }
    sink.commit()
}

/// The same for one log under any name and in any digest. None if it has nothing to count twice.
///
/// It rests on what every release has read alike, so that a log matches its old digest.
pub(super) fn fingerprint(log: &Log) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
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
