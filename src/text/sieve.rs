//! Finds the first of many needles and counts the lines before it, in one pass with AVX-512.
//!
//! The crates' searches stop at AVX2 and take a pass each, which together cost about twice as much.

const BUCKETS: usize = 8;
const ASCII: usize = 128;

/// It looks for the first `WIDTH` bytes of the needles, and then compares the rest.
pub(crate) struct Sieve<const WIDTH: usize> {
    buckets: [Vec<&'static [u8]>; BUCKETS],
    /// By offset and by a byte's low seven bits: the buckets with a needle that has it there.
    tables: [[u8; ASCII]; WIDTH],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sifted {
    /// Where the first needle starts, or the length of the text.
    pub length: usize,
    pub newlines: u64,
}

impl<const WIDTH: usize> Sieve<WIDTH> {
    /// Needles whose numbers are equal modulo eight share a bucket. It stops to check at each
    /// mixture of their first bytes, so those should be rare.
    pub fn new(needles: impl IntoIterator<Item = (usize, &'static str)>) -> Self {
        let mut sieve = Self { buckets: Default::default(), tables: [[0; ASCII]; WIDTH] };
        for (number, needle) in needles {
            let (bucket, needle) = (number % BUCKETS, needle.as_bytes());
            sieve.buckets[bucket].push(needle);
            for (offset, table) in sieve.tables.iter_mut().enumerate() {
                match needle.get(offset) {
                    Some(&byte) => table[usize::from(byte) % ASCII] |= 1 << bucket,
                    None => table.iter_mut().for_each(|buckets| *buckets |= 1 << bucket),
                }
            }
        }
        sieve
    }

    /// None if the processor lacks the instructions.
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code, reason = "only the running processor tells which instructions it has")]
    #[inline]
    pub fn sift(&self, text: &[u8]) -> Option<Sifted> {
        // SAFETY: the function needs these features, and nothing else.
        (is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("popcnt"))
        .then(|| unsafe { self.sift_wide(text) })
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn sift(&self, _: &[u8]) -> Option<Sifted> {
        None
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512vbmi,avx512bw,popcnt")]
    fn sift_wide(&self, text: &[u8]) -> Sifted {
        use std::arch::x86_64::*;
        const LANES: usize = 64;

        let tables = self.tables.map(bytemuck::cast::<_, [__m512i; 2]>);
        // Bits for the places where a needle may start, and for the newlines.
        let classify = |window: &[u8]| {
            let load = |offset| bytemuck::pod_read_unaligned(&window[offset..offset + LANES]);
            let mut buckets = _mm512_set1_epi8(-1);
            for (offset, &[low, high]) in tables.iter().enumerate() {
                let fitting = _mm512_permutex2var_epi8(low, load(offset), high);
                buckets = _mm512_and_si512(buckets, fitting);
            }
            let ends = _mm512_cmpeq_epi8_mask(load(0), _mm512_set1_epi8(b'\n' as i8));
            (_mm512_test_epi8_mask(buckets, buckets), ends)
        };
        let (mut rest, mut newlines) = (text, 0);
        while !rest.is_empty() {
            // This loop calls nothing, so that all its values stay in registers.
            let (mut candidates, ends) = loop {
                let Some(window) = rest.get(..LANES + WIDTH) else {
                    break classify(&padded::<{ 2 * LANES }>(rest));
                };
                match classify(window) {
                    (0, ends) => newlines += u64::from(ends.count_ones()),
                    found => break found,
                }
                rest = &rest[LANES..];
            };
            while candidates != 0 {
                let lane = candidates.trailing_zeros() as usize;
                if rest.get(lane..).is_some_and(|rest| self.starts_with_needle(rest)) {
                    newlines += u64::from((ends & ((1 << lane) - 1)).count_ones());
                    return Sifted { length: text.len() - rest.len() + lane, newlines };
                }
                candidates &= candidates - 1;
            }
            newlines += u64::from(ends.count_ones());
            rest = rest.get(LANES..).unwrap_or_default();
        }
        Sifted { length: text.len(), newlines }
    }

    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    #[inline]
    fn starts_with_needle(&self, text: &[u8]) -> bool {
        let fitting = self.tables.iter().zip(text);
        let mut buckets =
            fitting.fold(u8::MAX, |all, (table, &byte)| all & table[usize::from(byte) % ASCII]);
        while let Some(needles) = self.buckets.get(buckets.trailing_zeros() as usize) {
            let is_there = |needle: &&[u8]| {
                needle.len() <= text.len() && needle.iter().zip(text).all(|(a, b)| a == b)
            };
            if needles.iter().any(is_there) {
                return true;
            }
            buckets &= buckets - 1;
        }
        false
    }
}

#[cfg(target_arch = "x86_64")]
#[cold]
fn padded<const N: usize>(end: &[u8]) -> [u8; N] {
    let mut padded = [b' '; N];
    padded[..end.len()].copy_from_slice(end);
    padded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_search_at_every_place() {
        let needles =
            ["ab", "\u{A0}", "b\na ", "cccc", "caba", "bbcab", "\0\0\0\0", "acb  ", "  ca"];
        let (sieve, mut random) =
            (Sieve::<4>::new((0..).zip(needles)), fastrand::Rng::with_seed(1));
        for _ in 0..20_000 {
            let mut text = vec![b'x'; random.usize(..200)];
            // The last three are needles' bytes with the high bit turned.
            let bytes = b"aabbcc \n\n\0\xC2\xA0B\xE1\xE2";
            let start = random.usize(..=text.len());
            let part = text[start..].iter_mut().take(random.usize(..150));
            part.for_each(|byte| *byte = bytes[random.usize(..bytes.len())]);
            let is_hit = |&at: &usize| needles.iter().any(|n| text[at..].starts_with(n.as_bytes()));
            let length = (0..text.len()).find(is_hit).unwrap_or(text.len());
            let newlines = text[..length].iter().filter(|&&byte| byte == b'\n').count() as u64;
            let Some(sifted) = sieve.sift(&text) else { return };
            assert_eq!(sifted, Sifted { length, newlines }, "{}", text.escape_ascii());
        }
    }
}
