//! The XML that `NCCL_TOPO_DUMP_FILE` writes and `NCCL_TOPO_FILE` reads, for NCCL and RCCL.
//!
//! It is a tree, `<cpu>` over nested `<pci>` over `<gpu>` or `<nic><net>`, from which we work out
//! the matrix that a vendor's tool would print.

use bstr::ByteSlice;
use compact_str::{CompactString, format_compact};
use indexmap::IndexMap;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::fault::{COPY_AGAIN, MAX_DEVICES, too_many_devices};
use crate::text::lists::fold_numbers;
use crate::topo::link::Link;
use crate::topo::topology::{Affinity, Device, Hidden, Role, Topology, pairs};
use crate::topo::vendor::Vendor;

/// Of a CPU mask: 65,536 CPUs.
const MAX_MASK_GROUPS: usize = 2048;
const MAX_DEPTH: usize = 64;
const MAX_ELEMENTS: usize = 1 << 17;
const NVSWITCH_CLASS: &str = "0x068000";
/// How PCI classes start: display controllers and accelerators, and network controllers.
const GPU_CLASSES: [&str; 2] = ["0x03", "0x12"];
const NIC_CLASS: &str = "0x02";
const AMD_CLASSES: [&str; 2] = ["0x038000", "0x120000"];
const AMD_PCI_VENDOR: &str = "0x1002";

struct Element {
    name: CompactString,
    attributes: Vec<(CompactString, CompactString)>,
    /// From the root to this element itself, as indexes.
    lineage: Vec<usize>,
    children: Vec<usize>,
}

impl Element {
    /// Empty if it is absent.
    fn get(&self, name: &str) -> &str {
        self.attributes.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }
}

/// In the order of the text.
struct Tree(Vec<Element>);

/// Other programs have a `<system>` too.
pub(super) fn may_be_ours(text: &[u8]) -> bool {
    ["<cpu numaid", "<cpu host_hash", "<gpu ", "<pci "].iter().any(|mark| text.contains_str(mark))
}

/// One topology for each host: a job on one NVLink fabric dumps all of its hosts.
pub(super) fn read(text: &[u8]) -> Result<Vec<Topology>, String> {
    let tree =
        Tree::parse(text).map_err(|why| format!("the XML is damaged ({why}); {COPY_AGAIN}"))?;
    let mut hosts: IndexMap<&str, Vec<&Element>> = IndexMap::new();
    for element in &tree.0 {
        if let Some(cpu) = tree.above(element, "cpu").next() {
            hosts.entry(cpu.get("host_hash")).or_default().push(element);
        }
    }
    if hosts.is_empty() {
        return Err(
            "the XML has no <cpu>, so NCCL did not write it; set NCCL_TOPO_DUMP_FILE".into()
        );
    }
    hosts.values().map(|elements| tree.topology(elements)).collect()
}

impl Tree {
    fn parse(text: &[u8]) -> Result<Self, Box<dyn std::error::Error>> {
        let (mut reader, mut tree, mut open) =
            (Reader::from_reader(text), Self(Vec::new()), vec![]);
        loop {
            match reader.read_event()? {
                Event::Start(tag) => open.push(tree.add(&tag, &open)?),
                Event::Empty(tag) => _ = tree.add(&tag, &open)?,
                Event::End(_) => _ = open.pop(),
                Event::Eof if open.is_empty() => return Ok(tree),
                Event::Eof => return Err("an element is not closed".into()),
                _ => {}
            }
        }
    }

    fn add(
        &mut self,
        tag: &BytesStart<'_>,
        open: &[usize],
    ) -> Result<usize, Box<dyn std::error::Error>> {
        if open.len() >= MAX_DEPTH || self.0.len() >= MAX_ELEMENTS {
            return Err(
                format!("{MAX_DEPTH} levels and {MAX_ELEMENTS} elements are the limits").into()
            );
        }
        let (index, mut attributes) = (self.0.len(), Vec::new());
        for attribute in tag.attributes() {
            let attribute = attribute?;
            attributes.push((lossy(attribute.key.as_ref()), lossy(&*attribute.value)));
        }
        if let Some(&parent) = open.last() {
            self.0[parent].children.push(index);
        }
        let (name, lineage) = (lossy(tag.name().as_ref()), [open, &[index]].concat());
        self.0.push(Element { name, attributes, lineage, children: Vec::new() });
        Ok(index)
    }

    /// The elements called `name` from the root down to `element` itself.
    fn above<'a>(
        &'a self,
        element: &'a Element,
        name: &'a str,
    ) -> impl Iterator<Item = &'a Element> {
        element.lineage.iter().map(|&at| &self.0[at]).filter(move |above| above.name == name)
    }

    /// An attribute of the device's own `<pci>`.
    fn of_slot<'a>(&'a self, device: &'a Element, name: &str) -> &'a str {
        self.above(device, "pci").last().map_or("", |pci| pci.get(name))
    }

    fn topology(&self, elements: &[&Element]) -> Result<Topology, String> {
        let named =
            |name: &str| Vec::from_iter(elements.iter().copied().filter(|e| e.name == name));
        let of_class = |classes: &[&str]| {
            let mut slots = named("pci");
            slots.retain(|pci| classes.iter().any(|class| pci.get("class").starts_with(class)));
            slots
        };
        // The files that clouds give to NCCL have only the slots.
        let is_input = named("gpu").is_empty();
        let gpus = if is_input { of_class(&GPU_CLASSES) } else { named("gpu") };
        let nets = named("net");
        let nics = if is_input && nets.is_empty() { of_class(&[NIC_CLASS]) } else { nets };
        let mut devices = self.number(gpus)?;
        let gpu_count = devices.len();
        devices.extend(name_nics(nics));
        let size = devices.len();
        if size > MAX_DEVICES {
            return Err(too_many_devices("XML"));
        }
        let is_amd = devices[..gpu_count].iter().any(|(gpu, _)| {
            !gpu.get("gcn").is_empty()
                || self.of_slot(gpu, "vendor") == AMD_PCI_VENDOR
                || AMD_CLASSES.contains(&self.of_slot(gpu, "class"))
        });
        let vendor = if is_amd { Vendor::Amd } else { Vendor::Nvidia };
        let mut links = vec![Link::Itself; size * size];
        for (a, b) in pairs(&Vec::from_iter(0..size)) {
            let (from, to) = (devices[a].0, devices[b].0);
            let link = match if b < gpu_count { self.width(from, to) } else { 0 } {
                0 => self.pcie_path(from, to),
                width if is_amd => Link::Xgmi(Some(width)),
                width => Link::Nv(width),
            };
            (links[a * size + b], links[b * size + a]) = (link.clone(), link);
        }
        let devices = devices.into_iter().map(|(_, device)| device).collect();
        let mut topology = Topology::new(vendor, devices, links);
        topology.hidden = is_input.then_some(Hidden::InputXml);
        if is_amd {
            mark_indirect(&mut topology);
        }
        Ok(topology)
    }

    /// By `dev`, which is the vendor's tool's number; without it, by bus id as the tool does.
    fn number<'a>(
        &'a self,
        mut gpus: Vec<&'a Element>,
    ) -> Result<Vec<(&'a Element, Device)>, String> {
        if gpus.is_empty() {
            return Err("the XML has no <gpu>, and no <pci> with a GPU's class; \
                        run a job with NCCL_TOPO_DUMP_FILE set, and give that file"
                .into());
        }
        let dev = |gpu: &Element| gpu.get("dev").parse::<u32>().ok();
        let bus_id = |gpu| CompactString::from(self.of_slot(gpu, "busid")).to_ascii_lowercase();
        let is_numbered = gpus.iter().all(|gpu| dev(gpu).is_some());
        gpus.sort_by_cached_key(|gpu| (dev(gpu).filter(|_| is_numbered), bus_id(gpu)));
        if is_numbered
            && let Some([gpu, _]) = gpus.windows(2).find(|two| dev(two[0]) == dev(two[1]))
        {
            return Err(format!(
                "the XML has GPU {} twice, as for partitions of one GPU, which are not read; \
                 give the dump of the vendor's tool",
                gpu.get("dev")
            ));
        }
        let device = |(position, gpu): (u32, &'a Element)| {
            let id = dev(gpu).filter(|_| is_numbered).unwrap_or(position);
            let affinity = self.above(gpu, "cpu").next().map(affinity).unwrap_or_default();
            (gpu, Device { affinity, bus_id: bus_id(gpu), ..Device::gpu(id) })
        };
        Ok((0..).zip(gpus).map(device).collect())
    }

    /// The links that join two GPUs, directly or through NVSwitches.
    fn width(&self, a: &Element, b: &Element) -> u8 {
        let count = |gpu: &Element, is_wanted: &dyn Fn(&Element) -> bool| {
            let links = gpu.children.iter().map(|&at| &self.0[at]);
            let links =
                links.filter(|link| matches!(&*link.name, "nvlink" | "xgmi") && is_wanted(link));
            links.fold(0_u8, |sum, link| sum.saturating_add(link.get("count").parse().unwrap_or(1)))
        };
        let direct = |from, to| {
            let bus_id = self.of_slot(to, "busid");
            count(from, &|link| link.get("target").eq_ignore_ascii_case(bus_id))
        };
        let switched =
            |gpu| count(gpu, &|link| link.name == "nvlink" && link.get("tclass") == NVSWITCH_CLASS);
        match direct(a, b).min(direct(b, a)) {
            0 => switched(a).min(switched(b)),
            width => width,
        }
    }

    /// In NCCL's classes, which have no NODE: it does not tell host bridges apart.
    fn pcie_path(&self, a: &Element, b: &Element) -> Link {
        let shared = a.lineage.iter().zip(&b.lineage).take_while(|(a, b)| a == b).last();
        let Some(fork) = shared.map(|(&at, _)| &self.0[at]) else { return Link::pcie("SYS") };
        let depth = |element| self.above(element, "pci").count();
        Link::pcie(match depth(fork) {
            0 if self.above(fork, "cpu").next().is_none() => "SYS",
            0 => "PHB",
            bridges if depth(a).max(depth(b)) <= bridges + 1 => "PIX",
            _ => "PXB",
        })
    }
}

fn lossy(text: impl AsRef<[u8]>) -> CompactString {
    CompactString::from_utf8_lossy(text.as_ref())
}

fn affinity(cpu: &Element) -> Affinity {
    // A hex mask in groups of 32 bits, the highest first.
    let groups = cpu.get("affinity").rsplit(',').map(|group| u32::from_str_radix(group, 16));
    let groups = groups.take(MAX_MASK_GROUPS).collect::<Result<Vec<_>, _>>().unwrap_or_default();
    let cpus = (0..).zip(groups).flat_map(|(at, group): (u32, u32)| {
        (0..32).filter(move |bit| group >> bit & 1 == 1).map(move |bit| 32 * at + bit)
    });
    let numa = Some(cpu.get("numaid")).filter(|node| node.parse::<u32>().is_ok());
    Affinity {
        cpus: fold_numbers(cpus).into(),
        numa: numa.unwrap_or("").into(),
        ..Affinity::default()
    }
}

/// NCCL fuses ports into `mlx5_0+mlx5_1`, and lists a NIC once for each plugin that drives it.
fn name_nics(mut nets: Vec<&Element>) -> Vec<(&Element, Device)> {
    nets.sort_by_key(|net| (net.get("name").contains('+'), net.get("dev").parse::<u32>().ok()));
    let mut nics: Vec<(&Element, Device)> = Vec::new();
    for net in nets {
        for name in net.get("name").split('+') {
            let real_name = Some(CompactString::from(name)).filter(|name| !name.is_empty());
            let is_new =
                real_name.is_none() || nics.iter().all(|(_, nic)| nic.real_name != real_name);
            if is_new && nics.len() <= MAX_DEVICES {
                let nic = Device::new(Role::Nic, format_compact!("NIC{}", nics.len()));
                let port =
                    net.get("port").parse().ok().filter(|&port| port > 0).unwrap_or(nic.port);
                nics.push((net, Device { real_name, port, ..nic }));
            }
        }
    }
    nics
}

/// The GPUs of a hive reach each other by way of their neighbours.
fn mark_indirect(topology: &mut Topology) {
    let size = topology.devices.len();
    for island in topology.islands(&topology.gpus()) {
        for (a, b) in pairs(&island) {
            if !topology.link(a, b).is_direct() {
                topology.links[a * size + b] = Link::XgmiIndirect;
                topology.links[b * size + a] = Link::XgmiIndirect;
            }
        }
    }
}
