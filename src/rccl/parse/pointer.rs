//! Pointers as `%p` prints them. A call record has four or five, a third of its bytes.

use crate::input::Cursor;

#[inline(always)]
pub(super) fn pointer(at: &mut Cursor<'_>) -> Option<u64> {
    if at.skip("(nil)") { Some(0) } else { at.expect("0x")?.hex() }
}

/// As `pointer`, eight digits at a time. It stops at a capital letter or after sixteen digits.
#[inline(always)]
pub(super) fn fast_pointer(at: &mut Cursor<'_>) -> Option<u64> {
    let Some([b'0', b'x', window @ ..]) = at.rest.first_chunk::<18>() else { return pointer(at) };
    let (first, second) = (window.first_chunk()?, window.last_chunk()?);
    let (mut value, mut digits) = leading_digits(*first);
    if digits == 8 {
        let (low, more) = leading_digits(*second);
        (value, digits) = (value << (4 * more) | low, 8 + more);
    }
    at.rest = &at.rest[2 + digits as usize..];
    (digits > 0).then_some(value)
}

/// The value and the number of the lower-case hexadecimal digits that `bytes` starts with.
#[inline(always)]
fn leading_digits(bytes: [u8; 8]) -> (u64, u32) {
    const EACH: u64 = u64::MAX / 0xFF;
    let word = u64::from_be_bytes(bytes);
    // Sets a byte's top bit if the byte is at least `bound`.
    let at_least = |bound: u8| (word & (EACH * 0x7F)) + EACH * u64::from(0x80 - bound);
    let is_digit = (at_least(b'0') & !at_least(b'9' + 1)) | (at_least(b'a') & !at_least(b'f' + 1));
    let digits = ((!is_digit | word) & (EACH * 0x80)).leading_zeros() / 8;
    let nibbles = ((word & (EACH * 0x0F)) + (word >> 6 & EACH) * 9) & (EACH * 0x0F);
    let pairs = (nibbles | nibbles >> 4) & 0x00FF_00FF_00FF_00FF;
    let quads = (pairs | pairs >> 8) & 0x0000_FFFF_0000_FFFF;
    let all = (quads | quads >> 16) & 0xFFFF_FFFF;
    (all >> (4 * (8 - digits)), digits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_path_reads_every_length_before_any_byte() {
        let mut random = fastrand::Rng::with_seed(2);
        for next in (0..=u8::MAX).filter(|byte| !byte.is_ascii_hexdigit()) {
            for shift in (0..64).step_by(4) {
                let value = random.u64(..) >> shift;
                let text = [format!("{value:#x}").as_bytes(), &[next], &[b'f'; 20]].concat();
                let mut at = Cursor::new(&text);
                assert_eq!((fast_pointer(&mut at), at.rest.len()), (Some(value), 21));
            }
        }
    }
}
