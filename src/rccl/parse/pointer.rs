//! Pointers as `%p` prints them. A call record has four or five, a third of its bytes.

use crate::text::Cursor;
use crate::text::lanes::{Lanes, bits};

#[inline]
pub(super) fn pointer(at: &mut Cursor<'_>) -> Option<u64> {
    if at.skip("(nil)") { Some(0) } else { at.expect("0x")?.hex() }
}

/// As `pointer`, all digits at once. It stops at a capital letter or after sixteen digits.
#[inline(always)]
pub(super) fn fast_pointer(at: &mut Cursor<'_>) -> Option<u64> {
    let Some([b'0', b'x', window @ ..]) = at.rest.first_chunk::<18>() else { return pointer(at) };
    let lanes = Lanes::new(window);
    let digits = bits(lanes.are_digits() | lanes.are_within(b'a', b'f')).trailing_ones();
    at.rest = &at.rest[2 + digits as usize..];
    let all = value(*window.first_chunk()?) << 32 | value(*window.last_chunk()?);
    all.checked_shr(4 * (16 - digits))
}

/// Eight lower-case hexadecimal digits. Any other byte spoils only its own digit.
#[inline]
fn value(digits: [u8; 8]) -> u64 {
    const EACH: u64 = u64::MAX / 0xFF;
    let word = u64::from_be_bytes(digits);
    let nibbles = ((word & (EACH * 0x0F)) + (word >> 6 & EACH) * 9) & (EACH * 0x0F);
    let pairs = (nibbles | nibbles >> 4) & 0x00FF_00FF_00FF_00FF;
    let quads = (pairs | pairs >> 8) & 0x0000_FFFF_0000_FFFF;
    (quads | quads >> 16) & 0xFFFF_FFFF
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
