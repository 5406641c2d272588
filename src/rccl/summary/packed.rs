//! Numbers in as few bytes as they need (LEB128), for what is kept of every collective.

pub(crate) fn write_number(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[inline]
pub(crate) fn read_number(bytes: &[u8], offset: &mut usize) -> Option<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.get(*offset)?;
        *offset += 1;
        number |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

/// Writes how `now` differs from `before`, with the sign in the lowest bit.
pub(crate) fn write_change(bytes: &mut Vec<u8>, before: u64, now: u64) {
    let change = now.wrapping_sub(before) as i64;
    write_number(bytes, (change << 1 ^ change >> 63) as u64);
}

pub(crate) fn read_change(bytes: &[u8], offset: &mut usize, before: u64) -> Option<u64> {
    let change = read_number(bytes, offset)?;
    Some(before.wrapping_add(change >> 1 ^ (change & 1).wrapping_neg()))
}
