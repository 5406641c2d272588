//! Digests: summaries as text that can be stored, piped and merged. See `docs/digests.md`.

mod inbox;
mod line;
mod validate;

use std::io::{BufReader, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use xxhash_rust::xxh64::xxh64;

use super::summary::{Log, Summary};
use crate::error::{Error, Result};
use crate::input::most_held;
use crate::table::Destination;
use crate::text::human;
pub(super) use inbox::{Delivery, Inbox};

/// Far above the summary of any real job, and a bound on what a forged digest can cost.
const MAX_JSON_BYTES: u64 = 1 << 30;
/// POSIX keeps a write of this size whole when several processes share a pipe.
const ATOMIC_WRITE_BYTES: usize = 512;

pub(super) fn encode(summary: &Summary) -> std::io::Result<Vec<u8>> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    serde_json::to_writer(std::io::BufWriter::new(&mut packer), summary)?;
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
    let (mut json, most) = (Vec::new(), MAX_JSON_BYTES.min(most_held()));
    let mut unpacker = BufReader::new(GzDecoder::new(&packed[..])).take(most);
    unpacker.read_to_end(&mut json).map_err(damaged)?;
    if unpacker.limit() == 0 {
        let most = human::bytes(most.into());
        return Err(format!(
            "unpacks to over {most}, the limit here, and was left out; allow more memory, or digest fewer logs at once"
        ));
    }
    let summary = serde_json::from_slice(&json).map_err(damaged)?;
    validate::is_sound(&summary).then_some(summary).ok_or_else(|| damaged("it contradicts itself"))
}

/// The same for one log under any name and in any digest. None if it has nothing to count twice.
pub(super) fn fingerprint(log: &Log) -> Option<u64> {
    let speakers = log.speakers.iter().map(|speaker| {
        let members = speaker.members.iter().map(|member| {
            (member.pointer, member.identity, member.calls.collectives, member.calls.first_op_count)
        });
        (
            &speaker.host,
            speaker.pid,
            speaker.records,
            speaker.last_line,
            members.collect::<Vec<_>>(),
        )
    });
    let traits = (log.lines, speakers.collect::<Vec<_>>(), log.watches.iter().collect::<Vec<_>>());
    serde_json::to_vec(&traits).ok().filter(|_| log.has_records()).map(|json| xxh64(&json, 0))
}
