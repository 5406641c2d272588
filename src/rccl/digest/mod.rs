//! Digests: summaries as text that can be stored, piped and merged. See `docs/digests.md`.

mod assembler;
mod line;
mod payload;
mod stored;
mod v1;
mod v2;
mod validate;

use super::summary::Summary;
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
