//! `nvidia-smi topo -m` and its likes, `npu-smi` and `mx-smi`: the matrix, and the legends after it.

use bstr::ByteSlice;
use compact_str::CompactString;

use super::affinity;
use super::fault::Fault;
use super::foreign::WHAT_IS_READ;
use super::matrix::Matrix;
use super::words::{P2P_STATES, gpu_number, is_among, numbered, words};
use crate::text::lists::fold_numbers;
use crate::topo::link::Link;
use crate::topo::topology::{Affinity, Device, Hidden, Role, Topology};
use crate::topo::vendor::Vendor;

/// Labels that a legend explains. Any other label is a NIC's own name.
const STEMS: [(&str, Role); 3] =
    [("NIC", Role::Nic), ("DD", Role::DataDirect), ("NVMe", Role::Storage)];

pub(super) fn is_p2p(matrix: &Matrix) -> bool {
    let first = matrix.rows.first().filter(|_| !matrix.header.is_certain());
    first.is_some_and(|row| words(&row.text).any(|word| is_among(word, &P2P_STATES)))
}

pub(super) fn lone_p2p(line: u64) -> Fault {
    let problem = "this is the status table of `nvidia-smi topo -p2p` (\"OK\", \"CNS\", ...), \
                   not a link matrix; run `nvidia-smi topo -m`";
    Fault::at(line, problem)
}

/// A matrix whose legends may still come.
pub(super) struct Draft {
    topology: Topology,
    line: u64,
    /// A class of bonded links in the legend, such as `ICN#`, that no vendor of ours has.
    foreign_class: Option<CompactString>,
    explains_pcie: bool,
    explains_nvlink: bool,
}

impl Draft {
    pub fn new(matrix: &Matrix, hides_links: bool) -> Result<Self, Fault> {
        let (links, ends) = matrix.links()?;
        let mut devices: Vec<_> = matrix.labels().iter().map(device).collect();
        let id = |device: &Device| if let Role::Gpu(id) = device.role { Some(id) } else { None };
        let ids: Vec<u32> = devices.iter().map_while(id).collect();
        if ids.len() != matrix.header.gpu_count() || !ids.is_sorted_by(|a, b| a < b) {
            let problem =
                "the GPUs of the header are repeated or out of order; take the dump again";
            return Err(Fault::at(matrix.line, problem));
        }
        let mut unread = Vec::new();
        for (gpu, affinity) in affinity::read(matrix, &ends, ids.len()).into_iter().enumerate() {
            match affinity {
                Some(affinity) => devices[gpu].affinity = affinity,
                None => unread.push(ids[gpu]),
            }
        }
        let mut caveats = Vec::new();
        if !unread.is_empty() {
            let gpus = fold_numbers(unread);
            caveats.push(format!(
                "the affinity of GPU {gpus} is cut short or unreadable, and left out"
            ));
        }
        if matrix.has_only_gpu_rows() {
            caveats.push(
                "the matrix has rows for its GPUs only, so paths between NICs are unknown".into(),
            );
        }
        let mut topology = Topology::new(vendor_of(matrix, &links), devices, links);
        (topology.hidden, topology.caveats) = (hides_links.then_some(Hidden::PcieMatrix), caveats);
        let line = matrix.line;
        Ok(Self {
            topology,
            line,
            foreign_class: None,
            explains_pcie: false,
            explains_nvlink: false,
        })
    }

    /// Reads any line after the matrix. A paste may run a legend's lines together.
    pub fn read_legend(&mut self, text: &[u8], may_be_cut: bool) {
        for (key, value) in words(text).zip(words(text).skip(1)) {
            if value == b"=" {
                self.explains_pcie |= key == b"PIX";
                self.explains_nvlink |= key == b"NV#";
                if let Some(vendor) = vendor_with_class(key) {
                    self.topology.vendor = vendor;
                } else if key.ends_with(b"#") && key != b"NV#" && key[0].is_ascii_uppercase() {
                    self.foreign_class = Some(CompactString::from_utf8_lossy(key));
                }
            } else if let Some(label) = key.strip_suffix(b":")
                && let Some(device) = self.topology.devices.iter_mut().find(|device| {
                    let is_unnamed = device.real_name.is_none();
                    is_unnamed
                        && !matches!(device.role, Role::Gpu(_))
                        && device.label.as_bytes() == label
                })
            {
                let name = value.trim_end_with(|c| matches!(c, ',' | '`'));
                device.real_name = Some(CompactString::from_utf8_lossy(name));
                if may_be_cut && name.as_ptr_range().end == text.as_ptr_range().end {
                    self.topology.caveats.push(format!(
                        "the input ends without a newline in the name of {}, so `{}` may be cut short",
                        device.label,
                        name.as_bstr()
                    ));
                }
            }
        }
    }

    /// A `-p2p` table of one GPU has no cell to tell it by.
    pub fn is_one_cell(&self) -> bool {
        matches!(&self.topology.devices[..], [only] if only.affinity == Affinity::default())
    }

    pub fn finish(self) -> Result<Topology, Fault> {
        if let Some(class) = self.foreign_class.filter(|_| !self.explains_nvlink) {
            let problem =
                format!("this matrix with {class} links is another vendor's, and is not read");
            return Err(Fault::at(self.line, format!("{problem}; {WHAT_IS_READ}")));
        }
        let mut topology = self.topology;
        let is_pcie_only = topology.hides_links() || self.explains_pcie && !self.explains_nvlink;
        let shows_links =
            topology.links.iter().any(|link| link.is_direct() || matches!(link, Link::Unknown(_)));
        let is_hiding = is_pcie_only && !shows_links && topology.vendor == Vendor::Nvidia;
        topology.hidden = is_hiding.then_some(Hidden::PcieMatrix);
        // A legend cut inside `mlx5_10` would give `mlx5_`, or a second `mlx5_1`.
        let nics = topology.nics();
        let mut named =
            nics.iter().filter_map(|&nic| Some((nic, topology.devices[nic].real_name.as_ref()?)));
        if let Some((last, name)) = named.next_back() {
            let is_open = !name.ends_with(|c: char| c.is_ascii_digit());
            if named.any(|(_, other)| other == name || is_open && other.starts_with(name.as_str()))
            {
                topology.devices[last].real_name = None;
            }
        }
        Ok(topology)
    }
}

fn vendor_with_class(name: &[u8]) -> Option<Vendor> {
    let has_it =
        |vendor: &Vendor| vendor.facts().classes.iter().any(|class| class.name.as_bytes() == name);
    Vendor::ALL.into_iter().find(has_it)
}

/// MetaX labels its GPUs as NVIDIA does.
fn vendor_of(matrix: &Matrix, links: &[Link]) -> Vendor {
    let by_cell = links.iter().find_map(|link| match link {
        Link::Class(class) => vendor_with_class(class.name.as_bytes()),
        _ => None,
    });
    let labels = matrix.header.labels();
    let has_stem =
        |vendor: &Vendor| vendor.facts().stems.iter().any(|stem| labels.starts_with_str(stem));
    let by_column = matrix.header.has_node_affinity().then_some(Vendor::Metax);
    by_cell.or(by_column).or(Vendor::ALL.into_iter().find(has_stem)).unwrap_or(Vendor::Nvidia)
}

fn device(label: &CompactString) -> Device {
    let number = |stem| numbered(label.as_bytes(), stem);
    let explained = STEMS.iter().find(|(stem, _)| number(stem).is_some()).map(|(_, role)| *role);
    let role = gpu_number(label.as_bytes()).map(Role::Gpu).or(explained);
    let by_name = if label.starts_with("nvme") { Role::Storage } else { Role::Nic };
    let real_name = role.is_none().then(|| label.clone());
    Device { real_name, ..Device::new(role.unwrap_or(by_name), label.clone()) }
}
