//! Chooses, groups and orders GPUs.
//!
//! The best placement has the highest total score. Ties go to more pairs on one NUMA node, for
//! `--best` then to the nearest NICs, and last to the lowest ids.

mod exact;
mod search;
mod weights;

use std::cell::OnceCell;
use std::cmp::Reverse;

use super::topology::Topology;
use crate::text::human::counted;
use crate::text::lists::fold_numbers;
use weights::Weights;

pub(super) const MAX_EXACT_GPUS: usize = 16;

/// A topology with the GPUs that the user allows. They are placed only if someone asks.
pub(super) struct Plan<'a> {
    pub topology: &'a Topology,
    pub gpus: Vec<usize>,
    pub request: Request<'a>,
    pub placed: OnceCell<Placement>,
}

impl<'a> Plan<'a> {
    pub fn new(topology: &'a Topology, request: Request<'a>) -> Result<Self, String> {
        Ok(Self { topology, gpus: request.allowed(topology)?, request, placed: OnceCell::new() })
    }

    pub fn placement(&self) -> &Placement {
        self.placed.get_or_init(|| self.request.place(self.topology, &self.gpus))
    }
}

/// Each host's name and plan.
pub(super) type Plans<'a> = [(&'a str, &'a Plan<'a>)];

/// What the user asked for.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub ids: Option<&'a [u32]>,
    pub linked_only: bool,
    pub best: Option<usize>,
    pub group_size: Option<usize>,
}

impl Request<'_> {
    /// The GPUs to place, of which there is at least one.
    fn allowed(&self, topology: &Topology) -> Result<Vec<usize>, String> {
        let mut gpus = topology.gpus();
        if let Some(ids) = self.ids {
            let known: Vec<u32> = gpus.iter().map(|&gpu| topology.id(gpu)).collect();
            if let Some(id) = ids.iter().find(|id| !known.contains(id)) {
                return Err(format!("there is no GPU {id}; choose from {}", fold_numbers(known)));
            }
            gpus.retain(|&gpu| ids.contains(&topology.id(gpu)));
        }
        if self.linked_only {
            gpus = topology.islands(&gpus).concat();
            gpus.sort_unstable();
        }
        if gpus.is_empty() {
            let why =
                topology.hidden.map(|hidden| format!(", as {} hides NVLinks", hidden.culprit()));
            let why = why.unwrap_or_default();
            return Err(format!(
                "--linked-only leaves no GPU{why}, and an empty list would hide them all; leave it out"
            ));
        }
        let mut room = gpus.len();
        for (flag, size) in [("--best", self.best), ("--group-size", self.group_size)] {
            if let Some(size) = size.filter(|&size| size > room) {
                return Err(format!(
                    "{flag} {size} does not fit {}; ask for fewer",
                    counted(room, "GPU")
                ));
            }
            room = size.unwrap_or(room);
        }
        Ok(gpus)
    }

    fn place(&self, topology: &Topology, allowed: &[usize]) -> Placement {
        let size = self.group_size.unwrap_or(2);
        let Some(best) = self.best else { return Placement::new(topology, allowed, size) };
        let (group, is_exact) = choose_best(topology, allowed, best);
        let mut placement = Placement::new(topology, &group, size);
        placement.is_exact &= is_exact;
        placement
    }
}

pub(super) struct Placement {
    /// Linked groups first, island by island. Each is ascending.
    pub groups: Vec<Vec<usize>>,
    /// Fewer than would fill a group.
    pub leftover: Vec<usize>,
    /// The groups and then the leftover, each with its best pairs side by side.
    pub order: Vec<usize>,
    pub is_exact: bool,
}

impl Placement {
    fn new(topology: &Topology, gpus: &[usize], size: usize) -> Self {
        let (mut groups, mut is_exact) = choose(topology, gpus, size, gpus.len() / size);
        let islands = topology.islands(gpus);
        groups.sort_by_cached_key(|group| {
            let linked = topology.linked_pairs(group).map(|(gpu, _)| gpu);
            let island = linked.filter_map(|gpu| islands.iter().position(|all| all.contains(&gpu)));
            (island.min().unwrap_or(usize::MAX), group[0])
        });
        let mut leftover = gpus.to_vec();
        leftover.retain(|gpu| !groups.iter().any(|group| group.contains(gpu)));
        let mut order = Vec::new();
        for group in groups.iter().chain([&leftover]) {
            if group.len() > 2 {
                let paired = Self::new(topology, group, 2);
                order.extend(paired.order);
                is_exact &= paired.is_exact;
            } else {
                order.extend(group);
            }
        }
        Self { groups, leftover, order, is_exact }
    }
}

/// The best `size` of `gpus`, ascending; and whether none are better.
fn choose_best(topology: &Topology, gpus: &[usize], size: usize) -> (Vec<usize>, bool) {
    let nic_score = |&gpu: &usize| topology.nearest_nics(gpu).map_or(0, |(path, _)| path.score());
    if gpus.len() <= MAX_EXACT_GPUS {
        let nic_scores = Vec::from_iter(gpus.iter().map(nic_score));
        let group = exact::best_group(&Weights::new(topology, gpus), &nic_scores, size);
        return (group.into_iter().map(|member| gpus[member]).collect(), true);
    }
    // The search gives ties to the first GPUs.
    let mut by_nic = gpus.to_vec();
    by_nic.sort_by_cached_key(|gpu| Reverse(nic_score(gpu)));
    let (mut groups, is_exact) = choose(topology, &by_nic, size, 1);
    let mut group = groups.pop().unwrap_or_default();
    group.sort_unstable();
    (group, is_exact)
}

/// `count` groups of `size` among `gpus`, either one or as many as fit; and whether none is better.
fn choose(
    topology: &Topology,
    gpus: &[usize],
    size: usize,
    count: usize,
) -> (Vec<Vec<usize>>, bool) {
    if size == 1 || size >= gpus.len() {
        return (gpus.chunks(size).take(count).map(<[usize]>::to_vec).collect(), true);
    }
    let weights = Weights::new(topology, gpus);
    let is_exact = gpus.len() <= MAX_EXACT_GPUS;
    let mut groups = if is_exact {
        exact::partition(&weights, size)
    } else {
        search::groups(&weights, size, count)
    };
    groups.iter_mut().flatten().for_each(|member| *member = gpus[*member]);
    (groups, is_exact)
}
