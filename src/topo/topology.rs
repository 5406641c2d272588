//! One box: its devices and the paths between them.

use compact_str::{CompactString, format_compact};

use super::link::Link;
use super::vendor::Vendor;
use crate::text::lists::join;

/// Why a dump shows PCIe paths only, though the GPUs may have links.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Hidden {
    PcieMatrix,
    InputXml,
}

impl Hidden {
    pub fn culprit(self) -> &'static str {
        match self {
            Self::PcieMatrix => "`topo -mp`",
            Self::InputXml => "an XML file made for NCCL_TOPO_FILE",
        }
    }
}

/// A GPU in the vendor's listing. Text is empty where that gives none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Listed {
    pub id: u32,
    pub bus_id: CompactString,
    pub uuid: CompactString,
    /// Its node in AMD's driver. HIP numbers GPUs in the order of these.
    pub node: Option<u32>,
    pub hip_id: Option<u32>,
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
    /// Of a GPU, in lower case. Empty if the dump gives none.
    pub bus_id: CompactString,
    /// Of a NIC.
    pub port: u8,
}

impl Device {
    pub fn new(role: Role, label: CompactString) -> Self {
        let (affinity, bus_id) = Default::default();
        Self { role, label, real_name: None, affinity, bus_id, port: 1 }
    }

    pub fn gpu(id: u32) -> Self {
        Self::new(Role::Gpu(id), format_compact!("GPU{id}"))
    }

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
    pub hidden: Option<Hidden>,
    /// What `nvidia-smi -L` or `amd-smi list` said beside the dump.
    pub listing: Vec<Listed>,
    /// What the dump leaves in doubt.
    pub caveats: Vec<String>,
}

impl Topology {
    pub fn new(vendor: Vendor, devices: Vec<Device>, links: Vec<Link>) -> Self {
        let (bandwidths, listing, caveats) = Default::default();
        Self { vendor, devices, links, bandwidths, hidden: None, listing, caveats }
    }

    pub fn hides_links(&self) -> bool {
        self.hidden.is_some()
    }

    pub fn link(&self, a: usize, b: usize) -> &Link {
        &self.links[a * self.devices.len() + b]
    }

    pub fn bandwidth(&self, a: usize, b: usize) -> Option<&str> {
        self.bandwidths.get(a * self.devices.len() + b).map(CompactString::as_str)
    }

    /// Whether the two say the same, whatever each leaves in doubt.
    pub fn is_same_box(&self, other: &Self) -> bool {
        (&self.devices, &self.links, &self.bandwidths, self.hidden)
            == (&other.devices, &other.links, &other.bandwidths, other.hidden)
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

    /// By their NUMA nodes, or by their CPU lists if a node is not given.
    pub fn share_cpus(&self, a: usize, b: usize) -> bool {
        let (a, b) = (&self.devices[a].affinity, &self.devices[b].affinity);
        let nodes = a.known_numa().zip(b.known_numa());
        nodes.or(a.known_cpus().zip(b.known_cpus())).is_some_and(|(a, b)| a == b)
    }

    /// The link that every two of `gpus` have, if there are over two and it is the same.
    pub fn uniform_link(&self, gpus: &[usize]) -> Option<&Link> {
        let &[a, b, _, ..] = gpus else { return None };
        let link = self.link(a, b);
        (link.is_direct() && pairs(gpus).all(|(a, b)| self.link(a, b) == link)).then_some(link)
    }

    pub fn linked_pairs(&self, gpus: &[usize]) -> impl Iterator<Item = (usize, usize)> {
        pairs(gpus).filter(|&(a, b)| self.link(a, b).is_direct())
    }

    pub fn score(&self, gpus: &[usize]) -> u64 {
        pairs(gpus).map(|(a, b)| u64::from(self.link(a, b).score())).sum()
    }

    /// The sets of two or more `gpus` that reach each other over links, by lowest GPU.
    pub fn islands(&self, gpus: &[usize]) -> Vec<Vec<usize>> {
        self.clusters(gpus, Link::is_direct)
    }

    /// The sets of two or more `devices` that reach each other over paths that `joins`.
    pub fn clusters(&self, devices: &[usize], joins: fn(&Link) -> bool) -> Vec<Vec<usize>> {
        let (mut clusters, mut free) = (Vec::new(), devices.to_vec());
        while !free.is_empty() {
            let mut cluster = vec![free.remove(0)];
            let mut visited = 0;
            while let Some(&device) = cluster.get(visited) {
                cluster.extend(free.extract_if(.., |other| joins(self.link(device, *other))));
                visited += 1;
            }
            if cluster.len() > 1 {
                cluster.sort_unstable();
                clusters.push(cluster);
            }
        }
        clusters
    }

    /// The best path from `gpu` to a NIC, and every NIC that has it.
    pub fn nearest_nics(&self, gpu: usize) -> Option<(&Link, Vec<usize>)> {
        self.nearest_among(gpu, self.nics())
    }

    pub fn nearest_among(&self, gpu: usize, mut nics: Vec<usize>) -> Option<(&Link, Vec<usize>)> {
        let functions = self.having(|role| role == Role::DataDirect);
        let path = |nic: usize| {
            let name = &self.devices[nic].real_name;
            let is_its =
                |&&other: &&usize| name.is_some() && self.devices[other].real_name == *name;
            self.link(gpu, *functions.iter().find(is_its).unwrap_or(&nic))
        };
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
