//! Files that are held in memory whole: configs, and sources that are written out again.

use std::io::Read;

use super::{PAGE_BYTES, Source, decode};
use crate::error::{Error, Result};

/// Real ones are under 1 MiB.
const MAX_BYTES: usize = 16 << 20;

/// The bytes of `source` as they are stored.
pub(crate) fn stored(source: &Source) -> Result<Vec<u8>> {
    let file = source.open()?;
    let size = file.metadata().map_or(0, |metadata| metadata.len().min(MAX_BYTES as u64));
    let mut stored = Vec::with_capacity(size as usize + 1);
    let read = file.take(MAX_BYTES as u64 + 1).read_to_end(&mut stored);
    check_size(read.map_err(|error| Error::io(source, error))?, source)?;
    Ok(stored)
}

/// The text in `stored`.
pub(crate) fn decoded(stored: &[u8], source: &Source) -> Result<Vec<u8>> {
    let mut text = decode::Text::open(stored, source)?;
    let (mut whole, mut buffer) = (Vec::with_capacity(stored.len()), [0; PAGE_BYTES]);
    loop {
        match text.read(&mut buffer, source)? {
            0 => return Ok(whole),
            length => whole.extend_from_slice(&buffer[..length]),
        }
        check_size(whole.len(), source)?;
    }
}

pub(crate) fn check_size(bytes: usize, source: &Source) -> Result<()> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    let limit = MAX_BYTES >> 20;
    let problem =
        format_args!("this holds over {limit} MiB, which is the limit; is it the right file?");
    Err(Error::unusable(source, problem))
}
