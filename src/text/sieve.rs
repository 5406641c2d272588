//! Finds the first of many needles and counts the lines before it, in one pass on x86-64.
//!
//! The crates' searches take a pass for each of these jobs.
#![cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

/// It looks for so many bytes of each needle, and then compares the rest.
const WIDTH: usize = 4;
const BUCKETS: usize = 8;
const ASCII: usize = 128;
const NIBBLES: usize = 16;
/// The places that are looked at in one step, each with a bit.
const STEP: usize = u64::BITS as usize;

pub(crate) struct Sieve {
    buckets: [Vec<Needle>; BUCKETS],
    /// By offset and by a byte's low seven bits: the buckets with a needle that has it there.
    fitting: [[u8; ASCII]; WIDTH],
    /// By offset, and by a byte's low or high four bits: the buckets with no such needle.
    unfitting: [[[u8; NIBBLES]; 2]; WIDTH],
}

/// A string, cut before the bytes that the search looks for. Those should be rare.
pub(crate) type Needle = (&'static str, &'static str);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sifted {
    /// Where the first needle is cut, or the length of the text.
    pub length: usize,
    pub newlines: u64,
}

/// The first step of a text in which a needle may be cut, or else its last.
struct Stop {
    before: Sifted,
    /// A bit for each place of the step.
    candidates: u64,
    newlines: u64,
}

/// Each calls nothing in its loop, so that all its tables stay in registers.
type Way = fn(&Sieve, &[u8]) -> Stop;

impl Sieve {
    /// Needles whose numbers are equal modulo eight share a bucket. It stops to check at each
    /// mixture of their bytes.
    pub fn new(needles: impl IntoIterator<Item = (usize, Needle)>) -> Self {
        let mut buckets = <[Vec<_>; BUCKETS]>::default();
        let (mut fitting, mut unfitting) = ([[0; ASCII]; WIDTH], [[[u8::MAX; NIBBLES]; 2]; WIDTH]);
        for (number, needle @ (_, sought)) in needles {
            let (bit, sought) = (1 << (number % BUCKETS), sought.as_bytes());
            buckets[number % BUCKETS].push(needle);
            for (offset, (table, [low, high])) in fitting.iter_mut().zip(&mut unfitting).enumerate()
            {
                let bytes = sought.get(offset).map_or(0..=u8::MAX, |&byte| byte..=byte);
                for byte in bytes.map(usize::from) {
                    table[byte % ASCII] |= bit;
                    low[byte % NIBBLES] &= !bit;
                    high[byte / NIBBLES] &= !bit;
                }
            }
        }
        Self { buckets, fitting, unfitting }
    }

    /// None if the processor lacks the instructions.
    #[inline]
    pub fn sift(&self, text: &[u8]) -> Option<Sifted> {
        self.ways().next().map(|way| self.sift_by(way, text))
    }

    fn sift_by(&self, way: Way, text: &[u8]) -> Sifted {
        let (mut start, mut newlines) = (0, 0);
        while start < text.len() {
            let mut stop = way(self, &text[start..]);
            (start, newlines) = (start + stop.before.length, newlines + stop.before.newlines);
            while stop.candidates != 0 {
                let lane = stop.candidates.trailing_zeros() as usize;
                if text.split_at_checked(start + lane).is_some_and(|cut| self.has_needle(cut)) {
                    newlines += u64::from((stop.newlines & ((1 << lane) - 1)).count_ones());
                    return Sifted { length: start + lane, newlines };
                }
                stop.candidates &= stop.candidates - 1;
            }
            (start, newlines) = (start + STEP, newlines + u64::from(stop.newlines.count_ones()));
        }
        Sifted { length: text.len(), newlines }
    }

    /// Those that this processor has, the fastest first.
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code, reason = "only the running processor tells which instructions it has")]
    #[inline]
    fn ways(&self) -> impl Iterator<Item = Way> {
        let has_avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt");
        let has_vbmi =
            is_x86_feature_detected!("avx512vbmi") && is_x86_feature_detected!("avx512bw");
        // SAFETY: each is handed out only with the features that it needs.
        let ways: [(bool, Way); 2] = unsafe {
            [
                (has_avx2 && has_vbmi, |sieve, text| sieve.stop_with_avx512(text)),
                (has_avx2, |sieve, text| sieve.stop_with_avx2(text)),
            ]
        };
        ways.into_iter().filter_map(|(is_there, way)| is_there.then_some(way))
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn ways(&self) -> impl Iterator<Item = Way> {
        std::iter::empty()
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512vbmi,avx512bw,popcnt")]
    fn stop_with_avx512(&self, text: &[u8]) -> Stop {
        let tables: [[__m512i; 2]; WIDTH] = bytemuck::cast(self.fitting);
        first_stop(text, |window| {
            let load = |offset| bytemuck::pod_read_unaligned(&window[offset..offset + STEP]);
            let mut buckets = _mm512_set1_epi8(-1);
            for (offset, &[low, high]) in tables.iter().enumerate() {
                let fitting = _mm512_permutex2var_epi8(low, load(offset), high);
                buckets = _mm512_and_si512(buckets, fitting);
            }
            let ends = _mm512_cmpeq_epi8_mask(load(0), _mm512_set1_epi8(b'\n' as i8));
            (_mm512_test_epi8_mask(buckets, buckets), ends)
        })
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,popcnt")]
    fn stop_with_avx2(&self, text: &[u8]) -> Stop {
        const HALF: usize = STEP / 2;
        let twice = |table: [u8; NIBBLES]| _mm256_broadcastsi128_si256(bytemuck::cast(table));
        let are = |lanes, byte: u8| {
            let equal = _mm256_cmpeq_epi8(lanes, _mm256_set1_epi8(byte as i8));
            u64::from(_mm256_movemask_epi8(equal) as u32)
        };
        let classify = |window: &[u8]| {
            let load = |offset| bytemuck::pod_read_unaligned(&window[offset..offset + HALF]);
            let mut buckets = _mm256_setzero_si256();
            for (offset, &[low, high]) in self.unfitting.iter().enumerate() {
                // For a byte beyond ASCII this gives zero, which rules nothing out.
                buckets = _mm256_or_si256(buckets, _mm256_shuffle_epi8(twice(low), load(offset)));
                // The high bits of the other bytes cost more than the stops that they spare.
                if offset % 2 == 0 {
                    let bits =
                        _mm256_and_si256(_mm256_srli_epi16(load(offset), 4), _mm256_set1_epi8(15));
                    buckets = _mm256_or_si256(buckets, _mm256_shuffle_epi8(twice(high), bits));
                }
            }
            (buckets, are(load(0), b'\n'))
        };
        first_stop(text, |window| {
            let (first, second) = (classify(window), classify(&window[HALF..]));
            let ends = first.1 | second.1 << HALF;
            if are(_mm256_and_si256(first.0, second.0), u8::MAX) == u64::from(u32::MAX) {
                return (0, ends);
            }
            (!(are(first.0, u8::MAX) | are(second.0, u8::MAX) << HALF), ends)
        })
    }

    #[inline]
    fn has_needle(&self, (before, text): (&[u8], &[u8])) -> bool {
        let fitting = self.fitting.iter().zip(text);
        let mut buckets =
            fitting.fold(u8::MAX, |all, (table, &byte)| all & table[usize::from(byte) % ASCII]);
        while let Some(needles) = self.buckets.get(buckets.trailing_zeros() as usize) {
            let is_there = |(lead, sought): &Needle| {
                sought.len() <= text.len()
                    && sought.bytes().zip(text).all(|(a, &b)| a == b)
                    && before.ends_with(lead.as_bytes())
            };
            if needles.iter().any(is_there) {
                return true;
            }
            buckets &= buckets - 1;
        }
        false
    }
}

/// `classify` gives bits for the candidates of a step, and for its newlines.
#[inline(always)]
fn first_stop(text: &[u8], classify: impl Fn(&[u8]) -> (u64, u64)) -> Stop {
    let (mut rest, mut passed) = (text, 0);
    let (candidates, newlines) = loop {
        let Some(window) = rest.get(..STEP + WIDTH) else {
            let mut padded = [b' '; STEP + WIDTH];
            padded[..rest.len()].copy_from_slice(rest);
            break classify(&padded);
        };
        match classify(window) {
            (0, newlines) => passed += u64::from(newlines.count_ones()),
            found => break found,
        }
        rest = &rest[STEP..];
    };
    Stop {
        before: Sifted { length: text.len() - rest.len(), newlines: passed },
        candidates,
        newlines,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_search_at_every_place() {
        let needles = [
            "|ab",
            "|\u{A0}",
            "|b\na ",
            "c|ccc",
            "|caba",
            "b|bcab",
            "|\0\0\0\0",
            "acb|  ",
            "|  ca",
        ]
        .map(|needle| needle.split_once('|').unwrap());
        let (sieve, mut random) = (Sieve::new((0..).zip(needles)), fastrand::Rng::with_seed(1));
        for _ in 0..20_000 {
            let mut text = vec![b'x'; random.usize(..200)];
            // The last three are needles' bytes with the high bit turned.
            let bytes = b"aabbcc \n\n\0\xC2\xA0B\xE1\xE2";
            let start = random.usize(..=text.len());
            let part = text[start..].iter_mut().take(random.usize(..150));
            part.for_each(|byte| *byte = bytes[random.usize(..bytes.len())]);
            let is_hit = |&at: &usize| {
                needles.iter().any(|(lead, sought)| {
                    text[..at].ends_with(lead.as_bytes())
                        && text[at..].starts_with(sought.as_bytes())
                })
            };
            let length = (0..text.len()).find(is_hit).unwrap_or(text.len());
            let newlines = text[..length].iter().filter(|&&byte| byte == b'\n').count() as u64;
            for way in sieve.ways() {
                assert_eq!(
                    sieve.sift_by(way, &text),
                    Sifted { length, newlines },
                    "{}",
                    text.escape_ascii()
                );
            }
        }
    }
}
