//! One box: its devices and the paths between them.

use compact_str::CompactString;

use super::link::Link;
use crate::text::lists::join;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Vendor {
    Nvidia,
    Amd,
}

impl Vendor {
    pub fn link_name(self) -> &'static str {
        match self {
            Self::Nvidia => "NVLink",
            Self::Amd => "XGMI link",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Gpu(u32),
    Nic,
    /// A second PCIe function of the NIC that has the same name.
    DataDirect,
    Storage,
}

/// The dump's own text. Empty where it gives none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Affinity {
    pub cpus: CompactString,
    pub numa: CompactString,
    pub gpu_numa_id: CompactString,
}

impl Affinity {
    pub fn known_cpus(&self) -> Option<&str> {
        known(&self.cpus)
    }

    pub fn known_numa(&self) -> Option<&str> {
        known(&self.numa)
    }
}

fn known(text: &str) -> Option<&str> {
    Some(text).filter(|text| !matches!(*text, "" | "N/A"))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Device {
    pub role: Role,
    /// As in the matrix: `GPU0`, `NIC0` or `mlx5_0`.
    pub label: CompactString,
    /// What the system calls it. None for a GPU, and where the legend is missing.
    pub real_name: Option<CompactString>,
    pub affinity: Affinity,
}

impl Device {
    pub fn name(&self) -> &str {
        self.real_name.as_ref().unwrap_or(&self.label)
    }
}

/// A complete, symmetric matrix. GPUs come first, by ascending id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Topology {
    pub vendor: Vendor,
    pub devices: Vec<Device>,
    /// Row by row.
    pub links: Vec<Link>,
    /// Row by row, as `amd-smi` spells them: `50000-200000`. Empty if the dump has none.
    pub bandwidths: Vec<CompactString>,
    /// The dump is of `topo -mp`, which shows PCIe paths only.
    pub hides_links: bool,
    /// What the dump leaves in doubt.
    pub caveats: Vec<String>,
}

impl Topology {
    pub fn link(&self, a: usize, b: usize) -> &Link {
        &self.links[a * self.devices.len() + b]
    }

    pub fn bandwidth(&self, a: usize, b: usize) -> Option<&str> {
        self.bandwidths.get(a * self.devices.len() + b).map(CompactString::as_str)
    }

    /// Whether the two say the same, whatever each leaves in doubt.
    pub fn is_same_box(&self, other: &Self) -> bool {
        (&self.devices, &self.links, &self.bandwidths, self.hides_links)
            == (&other.devices, &other.links, &other.bandwidths, other.hides_links)
    }

    /// Every GPU, as an index into `devices`.
    pub fn gpus(&self) -> Vec<usize> {
        self.having(|role| matches!(role, Role::Gpu(_)))
    }

    pub fn nics(&self) -> Vec<usize> {
        self.having(|role| role == Role::Nic)
    }

    pub fn having(&self, wanted: impl Fn(Role) -> bool) -> Vec<usize> {
        (0..self.devices.len()).filter(|&device| wanted(self.devices[device].role)).collect()
    }

    /// The number by which the vendor's tools know a GPU.
    pub fn id(&self, gpu: usize) -> u32 {
        match self.devices[gpu].role {
            Role::Gpu(id) => id,
            _ => u32::MAX,
        }
    }

    /// Never folded into ranges, which CUDA does not read.
    pub fn id_list(&self, gpus: &[usize]) -> String {
        join(gpus.iter().map(|&gpu| self.id(gpu)), ",")
    }

    pub fn share_numa(&self, a: usize, b: usize) -> bool {
        let numa = |gpu: usize| self.devices[gpu].affinity.known_numa();
        numa(a).is_some() && numa(a) == numa(b)
    }

    pub fn linked_pairs(&self, gpus: &[usize]) -> impl Iterator<Item = (usize, usize)> {
        pairs(gpus).filter(|&(a, b)| self.link(a, b).is_direct())
    }

    pub fn score(&self, gpus: &[usize]) -> u64 {
        pairs(gpus).map(|(a, b)| u64::from(self.link(a, b).score())).sum()
    }

    /// The sets of two or more `gpus` that reach each other over links, by lowest GPU.
    pub fn islands(&self, gpus: &[usize]) -> Vec<Vec<usize>> {
        let (mut islands, mut free) = (Vec::new(), gpus.to_vec());
        while !free.is_empty() {
            let mut island = vec![free.remove(0)];
            let mut visited = 0;
            while let Some(&gpu) = island.get(visited) {
                island.extend(free.extract_if(.., |other| self.link(gpu, *other).is_direct()));
                visited += 1;
            }
            if island.len() > 1 {
                island.sort_unstable();
                islands.push(island);
            }
        }
        islands
    }

    /// The best path from `gpu` to a NIC, and every NIC that has it.
    pub fn nearest_nics(&self, gpu: usize) -> Option<(&Link, Vec<usize>)> {
        let functions = self.having(|role| role == Role::DataDirect);
        let path = |nic: usize| {
            let name = &self.devices[nic].real_name;
            let is_its =
                |&&other: &&usize| name.is_some() && self.devices[other].real_name == *name;
            self.link(gpu, *functions.iter().find(is_its).unwrap_or(&nic))
        };
        let mut nics = self.nics();
        let best = nics.iter().rev().map(|&nic| path(nic)).max_by_key(|link| link.score())?;
        nics.retain(|&nic| path(nic).score() == best.score());
        Some((best, nics))
    }

    /// Whether the legend leaves a NIC, or the owner of a Data Direct function, unknown.
    pub fn lacks_names(&self) -> bool {
        let is_adapter = |device: &&Device| matches!(device.role, Role::Nic | Role::DataDirect);
        self.devices.iter().filter(is_adapter).any(|device| device.real_name.is_none())
    }

    pub fn name_list(&self, devices: &[usize]) -> String {
        join(devices.iter().map(|&device| self.devices[device].name()), ",")
    }
}

/// Each two of `items`, once, in order.
pub(super) fn pairs(items: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    (0..items.len()).flat_map(move |at| items[at + 1..].iter().map(move |&b| (items[at], b)))
}

pub(super) const MAX_GPU_ID: u32 = 65_535;

/// The GPUs in a list such as `0,2,4-7`.
pub(super) fn gpu_ids(list: &str) -> Result<Vec<u32>, String> {
    let mut ids = Vec::new();
    for range in list.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let id = |text: &str| text.trim().parse::<u32>().ok().filter(|&id| id <= MAX_GPU_ID);
        let (first, last) = (id(first).zip(id(last)).filter(|(first, last)| first <= last))
            .ok_or_else(|| format!("`{range}` is not a GPU's number or a range such as 4-7"))?;
        ids.extend(first..=last);
    }
    Ok(ids)
}
