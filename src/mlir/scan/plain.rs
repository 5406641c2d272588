//! Spots the lines and the bytes that need no scanning, which is most of them.

use wide::u8x16;

use super::starts::{Head, opens_region};
use crate::mlir::syntax::{Tokens, is_word_byte};
use crate::text::Cursor;
use crate::text::lanes::{LANES, Lanes, bits};

/// Whether `line` from `start` on has paired brackets, and starts no statement, region or comment.
pub(super) fn is_plain(line: &[u8], start: usize) -> bool {
    let Some(last) = line.len().checked_sub(LANES) else {
        let mut padded = [b' '; LANES];
        padded[..line.len()].copy_from_slice(line);
        return is_plain(&padded, start);
    };
    let (mut at, mut dictionaries, mut balance) = (start, 0, u8x16::splat(0));
    while at < line.len() {
        // The last chunk overlaps bytes that have been seen.
        let from = at.min(last);
        let Some(chunk) = line[from..].first_chunk() else { return false };
        let (stops, mut change) = stops_and_brackets(Lanes::new(chunk));
        let mut stops = bits(stops) >> (at - from) << (at - from);
        change &= lanes_from(at - from);
        at = from + LANES;
        while stops != 0 {
            let lane = stops.trailing_zeros() as usize;
            if chunk[lane % LANES] == b'"' {
                let Some(end) = string_end(line, from + lane) else { return false };
                (at, change) = (end, change & !lanes_from(lane));
                break;
            }
            if !is_harmless(line, from + lane, &mut dictionaries) {
                return false;
            }
            stops &= stops - 1;
        }
        balance += change;
    }
    dictionaries == 0
        && balance.to_array().iter().fold(0_u8, |sum, lane| sum.wrapping_add(*lane)) == 0
}

pub(super) fn lanes_from(first: usize) -> u8x16 {
    const STEP: [[u8; LANES]; 2] = [[0; LANES], [u8::MAX; LANES]];
    u8x16::new(
        STEP.as_flattened()[LANES - first % LANES..].first_chunk().copied().unwrap_or_default(),
    )
}

/// None if the string at `at` is not closed, or names an op.
fn string_end(line: &[u8], at: usize) -> Option<usize> {
    let mut text = Cursor::new(&line[at..]);
    text.string()?;
    let may_be_op = matches!(text.peek(), None | Some(b'(')) && Head::read(&line[at..]).is_some();
    (!may_be_op).then_some(line.len() - text.rest.len())
}

/// Whether the splitter would only pass over the stop at `at`. Counts the open `dictionaries`.
fn is_harmless(line: &[u8], at: usize, dictionaries: &mut usize) -> bool {
    match line.split_at(at) {
        (_, [b'/', rest @ ..]) => !rest.starts_with(b"/"),
        (before, [b'{', inside @ ..]) => {
            *dictionaries += 1;
            before.ends_with(b"<") && !inside.starts_with(b"-#") || opens_dictionary(inside)
        }
        (_, [b'}', ..]) => dictionaries.checked_sub(1).map(|open| *dictionaries = open).is_some(),
        _ if *dictionaries > 0 => true,
        (_, [b'=', b' ', b'[' | b'%' | b'0'..=b'9', ..]) => true,
        (_, [b'=', rest @ ..]) => Head::read(rest).is_none(),
        // A dot, as in `1.5` or `!torch.int`.
        (before, _) => before
            .iter()
            .rposition(|byte| !is_word_byte(*byte))
            .is_some_and(|outside| line[outside] > b' ' || line[outside + 1].is_ascii_digit()),
    }
}

fn opens_dictionary(inside: &[u8]) -> bool {
    let inside = inside.trim_ascii_start();
    !(inside.is_empty() || inside.starts_with(b"-#") || opens_region(inside, false))
}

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
    #[inline]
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
