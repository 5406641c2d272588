//! One line of a digest: `RCCL-DIGEST VERSION ID NUMBER/TOTAL PAYLOAD CHECKSUM`.
//!
//! Every line has the same length, so that two halves of one can be put together again.

use std::io::Write;

use crate::text::Cursor;

pub(super) const MARKER: &str = "RCCL-DIGEST ";
/// The one that is written. All from 1 up to it are read, and their lines are alike.
pub(super) const VERSION: u32 = 2;
/// What follows the marker and the version, without the newline.
pub(super) const BODY_BYTES: usize = 241;
const PAYLOAD_BYTES: usize = 199;
pub(super) const CHECKSUM_BYTES: usize = 8;
const CHECKED_BYTES: usize = BODY_BYTES - CHECKSUM_BYTES;
const PADDING: char = '.';

pub(super) struct Line<'a> {
    pub id: u64,
    /// From 1.
    pub number: u32,
    pub total: u32,
    pub payload: &'a [u8],
}

impl<'a> Line<'a> {
    /// None unless `body` is whole and its checksum holds.
    pub fn parse(body: &'a [u8]) -> Option<Self> {
        let checksum = checksum_at_end(body).filter(|_| body.len() == BODY_BYTES)?;
        (checksum == crc32fast::hash(&body[..CHECKED_BYTES])).then(|| Self::unchecked(body))?
    }

    /// The fields of a body whose checksum may be missing or wrong.
    pub fn unchecked(body: &'a [u8]) -> Option<Self> {
        let mut at = Cursor::new(body.get(..CHECKED_BYTES)?.strip_suffix(b" ")?);
        let (id, number, total) = (at.hex()?, at.expect(" ")?.number()?, at.expect("/")?.number()?);
        let payload = at.expect(" ")?.take_while(|byte| byte != b' ' && byte != PADDING as u8);
        let is_padded = at.rest.iter().all(|&byte| byte == PADDING as u8);
        (is_padded && (1..=total).contains(&number)).then_some(Self { id, number, total, payload })
    }
}

pub(super) fn checksum_at_end(text: &[u8]) -> Option<u32> {
    let mut at = Cursor::new(text.last_chunk::<{ CHECKSUM_BYTES + 1 }>()?);
    at.expect(" ")?.hex().filter(|_| at.is_empty())
}

pub(super) fn is_body_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/= .".contains(&byte)
}

pub(super) fn write_all(id: u64, base64: &str) -> Vec<u8> {
    let total = base64.len().div_ceil(PAYLOAD_BYTES);
    let mut text = Vec::new();
    for (number, start) in (1..).zip((0..base64.len()).step_by(PAYLOAD_BYTES)) {
        let payload = &base64[start..base64.len().min(start + PAYLOAD_BYTES)];
        let checked = format!("{id:016x} {number:07}/{total:07} {payload:.<PAYLOAD_BYTES$} ");
        let _ = writeln!(
            text,
            "{MARKER}{VERSION} {checked}{:08x}",
            crc32fast::hash(checked.as_bytes())
        );
    }
    text
}
