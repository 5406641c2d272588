//! The best groups among at most 16 GPUs, from a table over subsets.

use super::weights::Weights;

/// One bit for each GPU.
type Set = usize;

/// Of groups that are worth the same, the one with the highest sum of `merits`.
pub(super) fn best_group(weights: &Weights, merits: &[u32], size: usize) -> Vec<usize> {
    let mut best = ((-1, 0), 0);
    grow(weights, (0, 0), (1 << weights.size) - 1, size, &mut |worth, group| {
        let rank = (worth, members(group).map(|member| merits[member]).sum::<u32>());
        if rank > best.0 {
            best = (rank, group);
        }
    });
    members(best.1).collect()
}

/// As many groups of `size` as fit.
pub(super) fn partition(weights: &Weights, size: usize) -> Vec<Vec<usize>> {
    let mut table = Table { weights, size, steps: vec![(0, 0); 1 << weights.size] };
    let (mut free, mut groups) = ((1 << weights.size) - 1, Vec::new());
    table.solve(free);
    while let (_, taken @ 1..) = table.steps[free] {
        if taken.count_ones() as usize == size {
            groups.push(members(taken).collect());
        }
        free &= !taken;
    }
    groups
}

struct Table<'a> {
    weights: &'a Weights,
    size: usize,
    /// For each set of free GPUs: its worth, and what goes with its lowest GPU; none if unsolved.
    steps: Vec<(i64, Set)>,
}

impl Table<'_> {
    fn solve(&mut self, free: Set) -> i64 {
        let count = free.count_ones() as usize;
        if count < self.size || self.steps[free].1 != 0 {
            return self.steps[free].0;
        }
        let lowest = 1 << free.trailing_zeros();
        let mut best = (-1, 0);
        grow(self.weights, (0, lowest), free ^ lowest, self.size - 1, &mut |worth, group| {
            let total = worth + self.solve(free ^ group);
            if total > best.0 {
                best = (total, group);
            }
        });
        // The lowest GPU may be one of those left over. That is tried last, so it loses ties.
        if !count.is_multiple_of(self.size) && self.solve(free ^ lowest) > best.0 {
            best = (self.solve(free ^ lowest), lowest);
        }
        self.steps[free] = best;
        best.0
    }
}

/// Visits each way to add `wanted` of `candidates` to a group, lowest ids first.
fn grow(
    weights: &Weights,
    (worth, group): (i64, Set),
    mut candidates: Set,
    wanted: usize,
    visit: &mut dyn FnMut(i64, Set),
) {
    if wanted == 0 {
        return visit(worth, group);
    }
    while candidates.count_ones() as usize >= wanted {
        let next = candidates.trailing_zeros() as usize;
        candidates &= candidates - 1;
        let gain: i64 = members(group).map(|member| weights.get(next, member)).sum();
        grow(weights, (worth + gain, group | 1 << next), candidates, wanted - 1, visit);
    }
}

fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}
