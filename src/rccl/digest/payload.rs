//! What the lines of a digest carry: a summary as gzipped JSON, in Base64.

use std::io::{BufReader, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use xxhash_rust::xxh64::xxh64;

use super::stored::Stored;
use super::{line, v1, v2, validate};
use crate::input::memory_budget;
use crate::rccl::summary::Summary;
use crate::text::human;

/// Far above the summary of any real job, and a bound on what a forged digest can cost.
const MAX_JSON_BYTES: u64 = 1 << 30;
/// How format 2 starts. The version on a line cannot decide, since a launcher may have cut it off.
const FORMAT_2: &[u8] = b"{\"records\":";

pub(crate) fn encode(summary: &Summary) -> std::io::Result<Vec<u8>> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    serde_json::to_writer(std::io::BufWriter::new(&mut packer), &v2::Summary::store(summary))?;
    let packed = packer.finish()?;
    Ok(line::write_all(xxh64(&packed, 0), &BASE64.encode(packed)))
}

/// The summary in the joined payloads of one digest, or what is wrong with it, as a predicate.
pub(super) fn decode(id: u64, payload: &[u8]) -> Result<Summary, String> {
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
    let summary = if json.starts_with(FORMAT_2) {
        serde_json::from_slice(&json).map(v2::Summary::load)
    } else {
        serde_json::from_slice(&json).map(v1::Summary::load)
    };
    let summary = summary.map_err(damaged)?;
    validate::is_sound(&summary).then_some(summary).ok_or_else(|| damaged("it contradicts itself"))
}
