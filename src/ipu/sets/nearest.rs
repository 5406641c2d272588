//! The name that most resembles another, by the pairs of neighbouring bytes that they share.
//!
//! Unlike an edit distance, this is cheap enough for 50,000 names against hundreds of entries,
//! and is not thrown by a pattern that covers only the start of a name.

/// The share of pairs, in percent, from which a likely candidate beats a better unlikely one.
const RESEMBLES: u32 = 30;

/// A bit for each pair, by hash.
type Pairs = [u64; 4];

fn pairs(name: &[u8]) -> Pairs {
    let mut bits = [0; 4];
    for pair in name.windows(2) {
        let hash = (u32::from(pair[0]) << 8 | u32::from(pair[1])).wrapping_mul(0x9E37_79B1) >> 24;
        bits[hash as usize / 64] |= 1 << (hash % 64);
    }
    bits
}

fn likeness(a: &Pairs, b: &Pairs) -> u32 {
    let count = |join: fn(u64, u64) -> u64| {
        a.iter().zip(b).map(|(&a, &b)| join(a, b).count_ones()).sum::<u32>()
    };
    100 * count(|a, b| a & b) / count(|a, b| a | b).max(1)
}

/// Names, each marked as likely if it is itself left without a partner.
pub(super) struct Candidates<'a>(Vec<(&'a [u8], bool, Pairs)>);

impl<'a> Candidates<'a> {
    pub fn new(names: impl Iterator<Item = (&'a [u8], bool)>) -> Self {
        Self(names.map(|(name, is_likely)| (name, is_likely, pairs(name))).collect())
    }

    /// The first of equally near ones.
    pub fn nearest(&self, name: &[u8]) -> Option<&'a [u8]> {
        let own = pairs(name);
        let rank = |(_, is_likely, other): &&(&[u8], bool, Pairs)| {
            let likeness = likeness(&own, other);
            (*is_likely && likeness >= RESEMBLES, likeness)
        };
        self.0.iter().rev().max_by_key(rank).map(|&(name, ..)| name)
    }
}
