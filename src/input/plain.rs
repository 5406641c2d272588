//! Tells in one pass that text needs no repair, in place of the search that each repair makes.

/// A mark in the first piece spares the rest.
const PIECE_BYTES: usize = 8192;

/// False for text with a CR, an escape, a no-break space, a `{` at the start of a line or a `]<`,
/// and for some other.
#[allow(unsafe_code, reason = "only the running processor tells which instructions it has")]
pub(super) fn is_surely_plain(text: &[u8]) -> bool {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2(text: &[u8]) -> bool {
            lacks_marks(text)
        }
        // SAFETY: the function needs this feature, and nothing else.
        return unsafe { with_avx2(text) };
    }
    lacks_marks(text)
}

/// It takes minima and does not branch, so that the compiler makes vector code of it.
#[inline(always)]
fn lacks_marks(text: &[u8]) -> bool {
    // From here on, CR and ESC come before the blank, and tab and newline come last.
    const FIRST: u8 = b'\n' + 1;
    let (Some(&first), Some(&last)) = (text.first(), text.last()) else { return true };
    let mut pieces = text.chunks(PIECE_BYTES).zip(text[1..].chunks(PIECE_BYTES));
    let is_plain = |(bytes, following): (&[u8], &[u8])| {
        let (mut control, mut distance) = (u8::MAX, u8::MAX);
        for (&byte, &next) in bytes.iter().zip(following) {
            // Before a `{`, a newline wraps around to the start.
            control = control.min(byte.wrapping_sub(FIRST).wrapping_add(u8::from(next == b'{')));
            distance =
                distance.min((byte ^ b']') | (next ^ b'<')).min(byte ^ "\u{A0}".as_bytes()[0]);
        }
        control >= b' ' - FIRST && distance != 0
    };
    first != b'{' && last == b'\n' && pieces.all(is_plain)
}

#[cfg(test)]
mod tests {
    use super::super::clean::clean;
    use super::super::envelope::Envelope;
    use super::super::mpi_pieces::Pieces;
    use super::*;

    #[test]
    fn what_any_repair_acts_on_is_seen_at_any_place() {
        let plain = "a\t{b} [c] <d> {\"é\": 1}\n".repeat(PIECE_BYTES / 10).into_bytes();
        assert!(is_surely_plain(&plain));
        for mark in ["\r\n", "\x1B[0m", "\u{A0}", "\n{\"", "[1,0]<stdout>:a[1,1]<stdout>:"] {
            let ends = (0..70).chain(PIECE_BYTES - 70..PIECE_BYTES + 70);
            for at in ends.chain(plain.len() - 70..plain.len()) {
                let text = [&plain[..at], mark.as_bytes(), &plain[at..]].concat();
                let is_dirty = clean(&text, &mut Vec::new()) != text;
                assert!(is_dirty || Envelope::may_be_in(&text) || Pieces::are_in(&text));
                assert!(!is_surely_plain(&text), "{mark:?} at {at}");
            }
        }
        assert!(!is_surely_plain(b"{\"log\": 1}\n") && !is_surely_plain(b"cut\x1B"));
    }
}
