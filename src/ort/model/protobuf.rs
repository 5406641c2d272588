//! Protobuf's wire format. The crates for it want the whole file in memory, weights included.

use std::ops::Range;

use compact_str::CompactString;

use super::pages::{Fault, Pages, Read};

/// The part of a message that is still to be read.
pub(super) type Span = Range<u64>;

pub(super) enum Value {
    Number(i64),
    Bytes(Span),
    Fixed,
}

/// The next field of `message`, with its number.
pub(super) fn field(pages: &mut Pages<'_>, message: &mut Span) -> Read<Option<(u64, Value)>> {
    if message.is_empty() {
        return Ok(None);
    }
    let key = varint(pages, &mut message.start)?;
    let (value, length) = match key & 7 {
        _ if key >> 3 == 0 => return Err(Fault::Damaged("a field has the number 0")),
        0 => (Value::Number(varint(pages, &mut message.start)? as i64), 0),
        1 => (Value::Fixed, 8),
        5 => (Value::Fixed, 4),
        2 => {
            let length = varint(pages, &mut message.start)?;
            (Value::Bytes(message.start..message.start.saturating_add(length)), length)
        }
        _ => return Err(Fault::Damaged("a field is of no known kind")),
    };
    pages.check(message.start, length)?;
    message.start += length;
    if message.start > message.end {
        return Err(Fault::Damaged("a field is longer than the message around it"));
    }
    Ok(Some((key >> 3, value)))
}

fn varint(pages: &mut Pages<'_>, at: &mut u64) -> Read<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let [byte] = pages.bytes(*at)?;
        *at += 1;
        value |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Err(Fault::Damaged("a number never ends"))
}

pub(super) fn text(pages: &mut Pages<'_>, span: Span) -> Read<CompactString> {
    pages.name(span.start, span.end - span.start)
}
