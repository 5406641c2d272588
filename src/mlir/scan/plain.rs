//! Spots the lines and the bytes that need no scanning, which is most of them.

use wide::u8x16;

use crate::mlir::syntax::is_word_byte;
use crate::text::lanes::{LANES, Lanes, bits};

/// Whether `line` from `start` on has paired brackets, and no byte that the splitter would stop at.
#[inline(always)]
pub(super) fn is_plain(line: &[u8], start: usize) -> bool {
    const FRESH: [[u8; LANES]; 2] = [[0; LANES], [u8::MAX; LANES]];
    let Some(last) = line.last_chunk::<LANES>() else { return false };
    let mut balance = u8x16::splat(0);
    let (chunks, left) = line[start..].as_chunks::<LANES>();
    for (index, chunk) in chunks.iter().enumerate() {
        let (found, change) = stops_and_brackets(Lanes::new(chunk));
        if found.any() && !are_harmless(line, start + index * LANES, bits(found)) {
            return false;
        }
        balance += change;
    }
    // The last chunk overlaps bytes that have been seen.
    let Some(fresh) = FRESH.as_flattened()[left.len()..].first_chunk() else { return false };
    let ((found, change), fresh) = (stops_and_brackets(Lanes::new(last)), u8x16::new(*fresh));
    let (found, balance) = (found & fresh, balance + (change & fresh));
    (found.none() || are_harmless(line, line.len() - LANES, bits(found)))
        && balance.to_array().iter().fold(0_u8, |sum, lane| sum.wrapping_add(*lane)) == 0
}

/// Whether no op's name is at any of the `stops`, which has a bit for each byte from `first` on.
/// So it is with the `=` of `dims = [0]`, and the dot of `1.5` or `!torch.int`.
fn are_harmless(line: &[u8], first: usize, mut stops: u32) -> bool {
    while stops != 0 {
        let (before, rest) = line.split_at(first + stops.trailing_zeros() as usize);
        let is_harmless = match rest {
            [b'=', b' ', b'[' | b'0'..=b'9', ..] => true,
            [b'.', ..] => {
                let outside = before.iter().rposition(|byte| !is_word_byte(*byte));
                outside
                    .is_some_and(|at| b"!#<".contains(&line[at]) || line[at + 1].is_ascii_digit())
            }
            _ => false,
        };
        if !is_harmless {
            return false;
        }
        stops &= stops - 1;
    }
    true
}

#[inline(always)]
fn stops_and_brackets(lanes: Lanes) -> (u8x16, u8x16) {
    let stops = lanes.are_within(b'.', b'/') | lanes.are_any_of(b"\"={}");
    (stops, lanes.are_any_of(b"([") - lanes.are_any_of(b")]"))
}

/// The places in a line where the splitter may have work: punctuation, and words after a blank.
#[derive(Default)]
pub(super) struct Stops {
    /// A bit for each of the bytes from `start` to `end`.
    window: u64,
    start: usize,
    end: usize,
}

impl Stops {
    /// The first from `at` on, which may not move backwards, or else the end of `text`.
    #[inline(always)]
    pub fn next(&mut self, text: &[u8], mut at: usize) -> usize {
        while at < text.len() {
            if at >= self.end {
                self.load(text, at);
            }
            match self.window >> (at - self.start) {
                0 => at = self.end,
                ahead => return at + ahead.trailing_zeros() as usize,
            }
        }
        text.len()
    }

    #[inline(always)]
    fn load(&mut self, text: &[u8], start: usize) {
        let end = text.len().min(start + u64::BITS as usize);
        (self.start, self.end) = (start, end);
        if end < LANES {
            self.window = (1 << (end - start)) - 1;
            return;
        }
        let (mut marks, mut letters, mut blanks) = (0, 0, 0);
        for offset in (0..end - start).step_by(LANES) {
            // The last chunk overlaps the one before.
            let from = (start + offset).min(end - LANES);
            let Some(lanes) = text[from..].first_chunk().map(Lanes::new) else { break };
            let place = |found| u64::from(bits(found) >> (start + offset - from)) << offset;
            let runs = lanes.are_within(b'!', b'#')
                | lanes.are_within(b'(', b')')
                | lanes.are_within(b'<', b'>');
            marks |= place(runs | lanes.are_any_of(b"/[]{}"));
            letters |= place(lanes.are_letters() | lanes.are_any_of(b"_"));
            blanks |= place(lanes.are_within(0, b' '));
        }
        self.window = marks | letters & (blanks << 1 | 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_stop_is_passed_over() {
        let mut random = fastrand::Rng::with_seed(4);
        for length in 0..300 {
            let alphabet = b"  \tab_09,.%:!\"#()<=>/[]{}";
            let text: Vec<u8> =
                (0..length).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            let is_stop = |at: usize| {
                b"!\"#()<=>/[]{}".contains(&text[at])
                    || b"ab_".contains(&text[at]) && at > 0 && text[at - 1] <= b' '
            };
            let (mut stops, mut at) = (Stops::default(), 0);
            while at < length {
                let next = stops.next(&text, at);
                assert!(next <= length && !(at..next).any(is_stop), "{at}..{next}");
                at = next + random.usize(1..4);
            }
        }
    }
}
