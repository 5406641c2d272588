//! Files that are held in memory whole: configs, and sources that are written out again.

use std::io::Read;

use super::decode::{Decoded, Storage};
use super::source::Source;
use crate::error::{Error, Result};

/// Real ones are under 1 MiB.
const MAX_BYTES: usize = 16 << 20;

/// The bytes of `source` as they are stored.
pub(crate) fn stored(source: &Source) -> Result<Vec<u8>> {
    let file = source.open()?;
    let size = file.metadata().map_or(0, |metadata| metadata.len().min(MAX_BYTES as u64));
    read_into(Vec::with_capacity(size as usize + 1), file, source)
}

/// The same, for a source that is already open.
pub(crate) fn rest_of(content: impl Read, source: &Source) -> Result<Vec<u8>> {
    read_into(Vec::new(), content, source)
}

fn read_into(mut bytes: Vec<u8>, content: impl Read, source: &Source) -> Result<Vec<u8>> {
    let read = content.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes);
    check_size(read.map_err(|error| Error::io(source, error))?, source)?;
    Ok(bytes)
}

/// The text in `stored`.
pub(crate) fn decoded(stored: &[u8], source: &Source) -> Result<Vec<u8>> {
    read_into(Vec::with_capacity(stored.len()), text_of(stored, source)?, source)
}

/// Opens what must be one text.
pub(super) fn text_of<'a>(stored: impl Read + 'a, source: &Source) -> Result<Decoded<'a>> {
    let text = Decoded::open(stored).map_err(|error| Error::io(source, error))?;
    let (what, cure) = match text.content {
        Storage::Tar => ("a tar archive, where one file is wanted", "tar -xO"),
        Storage::Zip => ("a zip archive, where one file is wanted", "unzip -p"),
        Storage::Refused(what, cure) => (what, cure),
        _ => return Ok(text),
    };
    Err(Error::unusable(source, format_args!("this is {what}; pipe in the output of `{cure}`")))
}

pub(crate) fn check_size(bytes: usize, source: impl std::fmt::Display) -> Result<()> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    let limit = MAX_BYTES >> 20;
    let problem =
        format_args!("this holds over {limit} MiB, which is the limit; is it the right file?");
    Err(Error::unusable(source, problem))
}
