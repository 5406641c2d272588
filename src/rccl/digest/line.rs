//! One line of a digest: `RCCL-DIGEST 1 ID NUMBER/TOTAL PAYLOAD CHECKSUM`.
//!
//! Every line has the same length, so that two halves of one can be put together again.

use std::io::Write;

use crate::input::Cursor;

pub(super) const MARKER: &str = "RCCL-DIGEST ";
pub(super) const VERSION: u32 = 1;
/// What follows the marker and the version, without the newline.
pub(super) const BODY_BYTES: usize = 241;
const PAYLOAD_BYTES: usize = 199;
const CHECKSUM_BYTES: usize = 8;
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
        let (checked, checksum) = body.split_at_checked(BODY_BYTES - CHECKSUM_BYTES)?;
        let mut checksum = Cursor::new(checksum);
        if body.len() != BODY_BYTES
            || checksum.hex() != Some(crc32fast::hash(checked))
            || !checksum.is_empty()
        {
            return None;
        }
        let mut at = Cursor::new(checked);
        let (id, number, total) = (at.hex()?, at.expect(" ")?.number()?, at.expect("/")?.number()?);
        let payload = at.expect(" ")?.take_while(|byte| byte != b' ' && byte != PADDING as u8);
        (1..=total).contains(&number).then_some(Self { id, number, total, payload })
    }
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
