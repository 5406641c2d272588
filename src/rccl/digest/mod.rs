//! Digests: summaries as text that can be stored, piped and merged. See `docs/digests.md`.

mod assembler;
mod line;
mod stored;
mod v1;
mod validate;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufReader, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use xxhash_rust::xxh64::xxh64;

use super::summary::{Log, Member, Summary};
use crate::error::{Error, Result};
use crate::input::memory_budget;
use crate::table::Destination;
use crate::text::human;
pub(super) use assembler::{Assembler, FoundDigest};
use stored::Stored;

/// Far above the summary of any real job, and a bound on what a forged digest can cost.
const MAX_JSON_BYTES: u64 = 1 << 30;
/// POSIX keeps a write of this size whole when several processes share a pipe.
const ATOMIC_WRITE_BYTES: usize = 512;

pub(super) fn encode(summary: &Summary) -> std::io::Result<Vec<u8>> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    serde_json::to_writer(std::io::BufWriter::new(&mut packer), &v1::Summary::store(summary))?;
    let packed = packer.finish()?;
    Ok(line::write_all(xxh64(&packed, 0), &BASE64.encode(packed)))
}

pub(super) fn write(summary: &Summary, destination: &Destination) -> Result<()> {
    let text = encode(summary).map_err(|error| Error::io("digest", error))?;
    let mut sink = destination.open()?;
    for lines in text.chunks(ATOMIC_WRITE_BYTES) {
        sink.write(lines)?;
        sink.flush()?;
    }
    sink.commit()
}

/// The summary in the joined payloads of one digest, or what is wrong with it, as a predicate.
fn decode(id: u64, payload: &[u8]) -> Result<Summary, String> {
    fn damaged(cause: impl std::fmt::Display) -> String {
        format!("is damaged ({cause}) and was left out; make it again")
    }
    let packed = BASE64.decode(payload).map_err(damaged)?;
    if xxh64(&packed, 0) != id {
        return Err(damaged("its content does not match its id"));
    }
    let (mut json, most) = (Vec::new(), MAX_JSON_BYTES.min(memory_budget()));
    let mut unpacker = BufReader::new(GzDecoder::new(&packed[..])).take(most);
    unpacker.read_to_end(&mut json).map_err(damaged)?;
    if unpacker.limit() == 0 {
        let most = human::bytes(most.into());
        return Err(format!(
            "unpacks to over {most}, the limit here, and was left out; allow more memory, or digest fewer logs at once"
        ));
    }
    let summary = serde_json::from_slice::<v1::Summary>(&json).map_err(damaged)?.load();
    validate::is_sound(&summary).then_some(summary).ok_or_else(|| damaged("it contradicts itself"))
}

/// The same for one log under any name and in any digest. None if it has nothing to count twice.
///
/// It rests on what every release has read alike, so that a log matches its old digest.
pub(super) fn fingerprint(log: &Log) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    log.lines.hash(&mut hasher);
    for speaker in log.speakers.iter().filter(|speaker| speaker.pid.is_some()) {
        (&speaker.host, speaker.pid).hash(&mut hasher);
        for Member { pointer, identity, calls, .. } in &speaker.members {
            (pointer, identity.comm_id, calls.collectives, calls.first_op_count).hash(&mut hasher);
        }
        speaker
            .warnings
            .values()
            .for_each(|warning| (warning.line, &warning.message).hash(&mut hasher));
        speaker.facts.values().next().map(|tally| tally.first_line).hash(&mut hasher);
    }
    let first_timeout = log.watches.iter().find(|seen| seen.watch.work.is_some());
    first_timeout
        .map(|seen| {
            (seen.line, seen.watch.rank, &seen.watch.work, seen.time.map(|time| time.second))
        })
        .hash(&mut hasher);
    let has_names = log.speakers.iter().any(|speaker| speaker.pid.is_some());
    if !has_names && first_timeout.is_none() {
        log.speakers
            .iter()
            .for_each(|speaker| (speaker.records, speaker.last_line).hash(&mut hasher));
        log.watches.iter().for_each(|seen| (&seen.watch, seen.line).hash(&mut hasher));
    }
    log.has_records().then(|| hasher.finish())
}
