//! Good groups among too many GPUs to try them all: greedy starts, improved by swaps.

use std::cmp::Reverse;

use super::weights::Weights;

/// Bounds the work by counting swaps tried rather than time, so that every run agrees.
const MAX_SWAPS_TRIED: usize = 6_000_000;
const MAX_SHAKES: usize = 400;

/// `count` groups of `size`, each ascending.
pub(super) fn groups(weights: &Weights, size: usize, count: usize) -> Vec<Vec<usize>> {
    let gpus = weights.size;
    let mut tried = 0;
    let mut best =
        Seating::new(weights, (0..gpus).map(|gpu| (gpu / size).min(count)).collect(), count);
    best.improve(&mut tried);
    let mut random = fastrand::Rng::with_seed(0);
    for round in 0..gpus + MAX_SHAKES {
        let mut other = if round < gpus && tried < MAX_SWAPS_TRIED / 2 {
            Seating::new(weights, greedy(weights, size, count, round), count)
        } else {
            let mut shaken = best.clone();
            (0..4).for_each(|_| shaken.swap(random.usize(..gpus), random.usize(..gpus)));
            shaken
        };
        other.improve(&mut tried);
        if other.worth() > best.worth() {
            best = other;
        }
        if tried > MAX_SWAPS_TRIED {
            break;
        }
    }
    (0..count).map(|group| (0..gpus).filter(|&gpu| best.seats[gpu] == group).collect()).collect()
}

/// Fills one group after another, starting from `first`, with the GPU that adds most.
fn greedy(weights: &Weights, size: usize, count: usize, first: usize) -> Vec<usize> {
    let mut seats = vec![count; weights.size];
    for group in 0..count {
        let mut gains = vec![0; weights.size];
        for _ in 0..size {
            let free = (first..weights.size).chain(0..first).filter(|&gpu| seats[gpu] == count);
            let Some(next) = free.min_by_key(|&gpu| Reverse(gains[gpu])) else { break };
            seats[next] = group;
            gains.iter_mut().enumerate().for_each(|(gpu, gain)| *gain += weights.get(next, gpu));
        }
    }
    seats
}

#[derive(Clone)]
struct Seating<'a> {
    weights: &'a Weights,
    /// Each GPU's group. The group numbered `bench` is the leftover, and is worth nothing.
    seats: Vec<usize>,
    bench: usize,
    /// For each group and GPU, the GPU's weight to the group's members.
    pulls: Vec<i64>,
}

impl<'a> Seating<'a> {
    fn new(weights: &'a Weights, seats: Vec<usize>, bench: usize) -> Self {
        let mut seating =
            Self { weights, seats, bench, pulls: vec![0; (bench + 1) * weights.size] };
        (0..weights.size).for_each(|gpu| seating.count_in(gpu, 1));
        seating
    }

    fn count_in(&mut self, gpu: usize, sign: i64) {
        let (group, size) = (self.seats[gpu], self.weights.size);
        if group != self.bench {
            let pulls = self.pulls[group * size..][..size].iter_mut().enumerate();
            pulls.for_each(|(other, pull)| *pull += sign * self.weights.get(gpu, other));
        }
    }

    fn pull(&self, group: usize, gpu: usize) -> i64 {
        self.pulls[group * self.weights.size + gpu]
    }

    /// Twice the total weight.
    fn worth(&self) -> i64 {
        self.seats.iter().enumerate().map(|(gpu, &group)| self.pull(group, gpu)).sum()
    }

    /// What the group of `leaver` gains if `joiner` takes its seat.
    fn gain(&self, leaver: usize, joiner: usize) -> i64 {
        let group = self.seats[leaver];
        if group == self.bench {
            0
        } else {
            self.pull(group, joiner) - self.weights.get(leaver, joiner) - self.pull(group, leaver)
        }
    }

    fn swap(&mut self, a: usize, b: usize) {
        if self.seats[a] != self.seats[b] {
            [a, b].into_iter().for_each(|gpu| self.count_in(gpu, -1));
            self.seats.swap(a, b);
            [a, b].into_iter().for_each(|gpu| self.count_in(gpu, 1));
        }
    }

    /// Swaps until no swap helps.
    fn improve(&mut self, tried: &mut usize) {
        let gpus = self.weights.size;
        let mut has_improved = true;
        while std::mem::take(&mut has_improved) {
            for (a, b) in (0..gpus).flat_map(|a| (0..a).map(move |b| (a, b))) {
                if self.seats[a] != self.seats[b] && self.gain(a, b) + self.gain(b, a) > 0 {
                    self.swap(a, b);
                    has_improved = true;
                }
            }
            *tried += gpus * gpus / 2;
        }
    }
}
