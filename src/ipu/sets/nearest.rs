//! The name that most resembles another, by the pairs of neighbouring bytes that they share.
//!
//! Unlike an edit distance, this is cheap enough for 50,000 names against hundreds of entries,
//! and is not thrown by a pattern that covers only the start of a name. With thousands on both
//! sides, a name meets only those that start or end as it does.

use std::cmp::Reverse;

use bstr::ByteSlice;

const MAX_COMPARISONS: usize = 10_000_000;
/// On each side of a name, in each order.
const NEIGHBOURS: usize = 4;
/// What names are sorted by: all of it, what follows PopART's operation number, and its end.
const SORT_KEYS: [SortKey; 3] = [
    <[u8]>::to_vec,
    |name| name.split_once_str("/").map_or(name, |(_, rest)| rest).to_vec(),
    |name| name.iter().rev().copied().collect(),
];
/// The share of pairs, in percent, from which a likely candidate beats a better unlikely one.
const RESEMBLES: u32 = 30;

type SortKey = fn(&[u8]) -> Vec<u8>;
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

pub(super) struct Candidates<'a> {
    /// Each is marked as likely if it is itself left without a partner.
    names: Vec<(&'a [u8], bool, Pairs)>,
    /// For each of `SORT_KEYS`, the keys with their names' indexes. Empty if all can be compared.
    sorted: Vec<Vec<(Vec<u8>, usize)>>,
}

impl<'a> Candidates<'a> {
    /// `nearest` will be asked about `questions` names.
    pub fn new(names: impl Iterator<Item = (&'a [u8], bool)>, questions: usize) -> Self {
        let names = Vec::from_iter(names.map(|(name, is_likely)| (name, is_likely, pairs(name))));
        let sort = |key: &SortKey| {
            let mut keys = Vec::from_iter(names.iter().map(|(name, ..)| key(name)).zip(0..));
            keys.sort_unstable();
            keys
        };
        let are_too_many = names.len().saturating_mul(questions) > MAX_COMPARISONS;
        Self { sorted: SORT_KEYS.iter().filter(|_| are_too_many).map(sort).collect(), names }
    }

    /// The first of equally near ones.
    pub fn nearest(&self, name: &[u8]) -> Option<&'a [u8]> {
        let own = pairs(name);
        let rank = |&index: &usize| {
            let (_, is_likely, other) = &self.names[index];
            let likeness = likeness(&own, other);
            (*is_likely && likeness >= RESEMBLES, likeness, Reverse(index))
        };
        let neighbours = self.sorted.iter().zip(SORT_KEYS).flat_map(|(keys, key)| {
            let key = key(name);
            let at = keys.partition_point(|(other, _)| *other < key);
            keys[at.saturating_sub(NEIGHBOURS)..]
                .iter()
                .take(2 * NEIGHBOURS)
                .map(|&(_, index)| index)
        });
        let best = if self.sorted.is_empty() {
            (0..self.names.len()).max_by_key(rank)
        } else {
            neighbours.max_by_key(rank)
        };
        best.map(|index| self.names[index].0)
    }
}
