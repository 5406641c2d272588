//! What it is worth to put two GPUs into one group.

use crate::topo::topology::Topology;

/// More than the number of pairs, so that shared CPUs only break ties.
const POINT: i64 = 1 << 20;

pub(super) struct Weights {
    pub size: usize,
    values: Vec<i64>,
}

impl Weights {
    pub fn new(topology: &Topology, gpus: &[usize]) -> Self {
        let weight = |a, b| {
            let shares = a != b && topology.share_cpus(a, b);
            i64::from(topology.link(a, b).score()) * POINT + i64::from(shares)
        };
        let values = gpus.iter().flat_map(|&a| gpus.iter().map(move |&b| weight(a, b))).collect();
        Self { size: gpus.len(), values }
    }

    pub fn get(&self, a: usize, b: usize) -> i64 {
        self.values[a * self.size + b]
    }
}
