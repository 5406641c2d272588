//! Finds every stretch of a sequence that has some period at least twice.
//!
//! Each such stretch holds a rotation of its period that is the longest Lyndon word at its place,
//! under one of the two orders of the symbols. So each place has just two periods to try.

/// Common parts up to this length are compared symbol by symbol.
const SHORT: usize = 8;
const BASE: u64 = 0x9E37_79B9_7F4A_7C15;

/// `BASE` to the power of 1, 2, 4 and so on.
const POWERS: [u64; 40] = {
    let (mut powers, mut index) = ([BASE; 40], 1);
    while index < powers.len() {
        powers[index] = powers[index - 1].wrapping_mul(powers[index - 1]);
        index += 1;
    }
    powers
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Run {
    pub start: usize,
    pub end: usize,
    pub period: usize,
}

/// Each run is as long as it can be, and has its shortest period.
pub(super) fn find(symbols: &[u64]) -> Vec<Run> {
    let (text, length) = (Hashed::new(symbols), symbols.len());
    let mut runs = Vec::new();
    // For each place: where the next smaller suffix starts, and how much the two share.
    let mut smaller = vec![(0_u32, 0_u32); length];
    for is_reversed in [false, true] {
        for at in (0..length).rev() {
            let (mut next, mut shared) = (at + 1, 0);
            while next < length {
                let (after, shared_after) = (smaller[next].0 as usize, smaller[next].1 as usize);
                let period = next - at;
                shared = if symbols[at] != symbols[next] {
                    0
                } else if after - next == period && symbols[at..next] == symbols[next..after] {
                    period + shared_after
                } else {
                    text.shared_after(at, next)
                };
                let Some(&theirs) = symbols.get(next + shared) else { break };
                if (theirs < symbols[at + shared]) != is_reversed {
                    break;
                }
                (next, shared) = (after, 0);
            }
            smaller[at] = (next as u32, shared as u32);
            // Only the last whole period of a run reports it.
            let period = next - at;
            if shared < period {
                let before = text.shared_before(at, next);
                if before + shared >= period {
                    runs.push(Run { start: at - before, end: next + shared, period });
                }
            }
        }
    }
    runs.sort_unstable();
    runs.dedup();
    runs
}

/// Compares long stretches by their hashes.
struct Hashed<'a> {
    symbols: &'a [u64],
    prefixes: Vec<u64>,
}

impl<'a> Hashed<'a> {
    fn new(symbols: &'a [u64]) -> Self {
        let mut prefixes = Vec::with_capacity(symbols.len() + 1);
        let mut hash = 0_u64;
        prefixes.push(hash);
        for symbol in symbols {
            hash = hash.wrapping_mul(BASE).wrapping_add(*symbol);
            prefixes.push(hash);
        }
        Self { symbols, prefixes }
    }

    /// `a` is less than `b`, here and below.
    fn shared_after(&self, a: usize, b: usize) -> usize {
        let most = self.symbols.len() - b;
        let differs = |at: &usize| self.symbols[a + at] != self.symbols[b + at];
        (0..most.min(SHORT)).find(differs).unwrap_or_else(|| {
            gallop(most, |shared, power| self.are_same(a + shared, b + shared, power))
        })
    }

    fn shared_before(&self, a: usize, b: usize) -> usize {
        let differs = |at: &usize| self.symbols[a - 1 - at] != self.symbols[b - 1 - at];
        (0..a.min(SHORT)).find(differs).unwrap_or_else(|| {
            gallop(a, |shared, power| {
                let back = shared + (1 << power);
                self.are_same(a - back, b - back, power)
            })
        })
    }

    /// Of the stretches of `1 << power` symbols.
    fn are_same(&self, a: usize, b: usize, power: usize) -> bool {
        let gap = |by: usize| self.prefixes[a + by].wrapping_sub(self.prefixes[b + by]);
        gap(1 << power) == gap(0).wrapping_mul(POWERS[power])
    }
}

/// How far two stretches agree, up to `most`. The first `SHORT` symbols are known to.
fn gallop(most: usize, agree: impl Fn(usize, usize) -> bool) -> usize {
    let goes_on =
        |shared: usize, power: usize| shared + (1 << power) <= most && agree(shared, power);
    let (mut shared, mut power) = (most.min(SHORT), SHORT.ilog2() as usize);
    while goes_on(shared, power) {
        (shared, power) = (shared + (1 << power), power + 1);
    }
    for power in (0..power).rev() {
        shared += usize::from(goes_on(shared, power)) << power;
    }
    shared
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by_trying_every_period(symbols: &[u64]) -> Vec<Run> {
        let mut runs: Vec<Run> = Vec::new();
        for period in 1..=symbols.len() / 2 {
            let mut start = 0;
            for at in 0..=symbols.len() - period {
                if symbols.get(at + period) != Some(&symbols[at]) {
                    let end = at + period;
                    let is_known = runs.iter().any(|run| (run.start, run.end) == (start, end));
                    if at - start >= period && !is_known {
                        runs.push(Run { start, end, period });
                    }
                    start = at + 1;
                }
            }
        }
        runs.sort_unstable();
        runs
    }

    #[test]
    fn agrees_with_trying_every_period() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..600 {
            let mut symbols = Vec::new();
            for _ in 0..random.usize(..6) {
                let block: Vec<_> = (0..random.usize(1..14)).map(|_| random.u64(1..4)).collect();
                symbols.extend(block.repeat(random.usize(1..6)));
            }
            assert_eq!(find(&symbols), by_trying_every_period(&symbols), "{symbols:?}");
        }
    }
}
