//! The `--json` forms of `amd-smi topology`, `amd-smi list` and `rocm-smi --showtopo`.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use compact_str::{CompactString, ToCompactString};
use serde_json::{Map, Value};

use super::amd::{self, WEIGHT_OF_ONE_HOP};
use super::fault::{COPY_AGAIN, MAX_DEVICES};
use super::listing::Listing;
use super::words::{known_cell, numbered};
use crate::input::check_room_for_json;
use crate::topo::link::Link;
use crate::topo::topology::{Device, Topology};
use crate::topo::vendor::Vendor;

/// Other programs' JSON is not parsed, so that it cannot be called damaged.
pub(super) fn may_be_ours(text: &[u8]) -> bool {
    let has = |mark: &str| text.contains_str(mark);
    let amd_smi = ["\"link_type\"", "\"num_hops\"", "\"link_status\"", "\"kfd_id\"", "\"node_id\""];
    has("opology) ") || has("\"gpu\"") && amd_smi.into_iter().any(has)
}

#[derive(Default)]
struct Gpu {
    bus_id: CompactString,
    numa: CompactString,
}

#[derive(Default)]
struct Path {
    class: CompactString,
    weight: CompactString,
    access: CompactString,
    bandwidth: CompactString,
}

/// What a document says, whatever its layout.
#[derive(Default)]
struct Facts {
    gpus: BTreeMap<u32, Gpu>,
    paths: BTreeMap<(u32, u32), Path>,
}

/// None if it holds no topology.
pub(super) fn read(text: &[u8], listing: &mut Listing) -> Result<Option<Topology>, String> {
    check_room_for_json(text).map_err(|fault| format!("the JSON {fault}"))?;
    let document: Value = serde_json::from_slice(text)
        .map_err(|error| format!("the JSON is damaged ({error}); {COPY_AGAIN}"))?;
    let mut facts = Facts::default();
    match &document {
        Value::Array(gpus) => facts.read_amd_smi(gpus, listing),
        Value::Object(fields) => {
            fields.values().filter_map(Value::as_array).for_each(|gpus| {
                facts.read_amd_smi(gpus, listing);
            });
            facts.read_rocm_smi(fields);
        }
        _ => {}
    }
    (!facts.gpus.is_empty()).then(|| facts.topology()).transpose()
}

/// Releases differ in whether they quote numbers.
fn text_of(value: &Value) -> CompactString {
    match value {
        Value::String(text) => text.trim().into(),
        Value::Number(number) => number.to_compact_string(),
        _ => CompactString::default(),
    }
}

fn gpu_of(value: &Value) -> Option<u32> {
    text_of(&value["gpu"]).parse().ok()
}

impl Facts {
    fn read_amd_smi(&mut self, gpus: &[Value], listing: &mut Listing) {
        for (gpu, id) in gpus.iter().filter_map(|gpu| Some((gpu, gpu_of(gpu)?))) {
            if let Some(links) = gpu["links"].as_array() {
                for (link, to) in links.iter().filter_map(|link| Some((link, gpu_of(link)?))) {
                    let keys = ["link_type", "weight", "link_status", "bandwidth"];
                    self.add_path((id, to), keys.map(|key| &link[key]));
                }
            } else if let Some(types) = gpu["link_type"].as_object() {
                // Before ROCm 6.2.
                for peer in types.keys() {
                    let Some(to) = numbered(peer.as_bytes(), "gpu_") else { continue };
                    let keys = ["link_type", "weight", "link_accessibility", "numa_bandwidth"];
                    self.add_path((id, to), keys.map(|key| &gpu[key][peer]));
                }
            } else {
                let is_listing = ["node_id", "hip_id"].iter().any(|key| !gpu[key].is_null());
                listing.start(Some(id).filter(|_| is_listing));
                for (key, value) in gpu.as_object().into_iter().flatten() {
                    listing.set(key.as_bytes(), text_of(value).as_bytes());
                }
                continue;
            }
            self.gpus.entry(id).or_default().bus_id = text_of(&gpu["bdf"]).to_ascii_lowercase();
        }
    }

    fn add_path(&mut self, ends: (u32, u32), values: [&Value; 4]) {
        let [class, weight, access, bandwidth] = values.map(text_of);
        // A GPU that is only named as a peer must not vanish from the answer.
        self.gpus.entry(ends.1).or_default();
        self.paths.insert(ends, Path { class, weight, access, bandwidth });
    }

    /// `"system": {"(Topology) Weight between DRM devices 0 and 1": "15"}`, each pair once.
    fn read_rocm_smi(&mut self, sections: &Map<String, Value>) {
        for (section, fields) in sections {
            for (key, value) in fields.as_object().into_iter().flatten() {
                let key = key.to_ascii_lowercase();
                let Some(key) = key.strip_prefix("(topology) ") else { continue };
                if let Some(card) = numbered(section.as_bytes(), "card") {
                    let gpu = self.gpus.entry(card).or_default();
                    if key == "numa node" && text_of(value).parse::<u32>().is_ok() {
                        gpu.numa = text_of(value);
                    }
                } else if let Some((what, ends)) = key.split_once(" between drm devices ")
                    && let Some((Ok(a), Ok(b))) =
                        ends.split_once(" and ").map(|(a, b)| (a.parse(), b.parse()))
                {
                    [a, b].into_iter().for_each(|id| _ = self.gpus.entry(id).or_default());
                    let path = self.paths.entry((a, b)).or_default();
                    match what {
                        "link type" => path.class = text_of(value),
                        "weight" => path.weight = text_of(value),
                        _ => {}
                    }
                }
            }
        }
    }

    fn path(&self, a: u32, b: u32) -> Option<&Path> {
        self.paths.get(&(a, b)).or_else(|| self.paths.get(&(b, a)))
    }

    fn link(&self, a: u32, b: u32) -> Result<Link, String> {
        if a == b {
            return Ok(Link::Itself);
        }
        let path = self.path(a, b).filter(|path| !path.class.is_empty()).ok_or_else(|| {
            format!(
                "the JSON has no link type for GPUs {a} and {b}; give all the output of \
                 `rocm-smi --showtopo --json` or `amd-smi topology --json`"
            )
        })?;
        let is_far = path.weight.parse::<u32>().is_ok_and(|weight| weight > WEIGHT_OF_ONE_HOP);
        Ok(match known_cell(path.class.as_bytes()) {
            Some((Link::Xgmi(_), _)) if is_far => Link::XgmiIndirect,
            Some((link, length)) if length == path.class.len() && link != Link::Itself => link,
            _ => Link::unknown(path.class.as_bytes()),
        })
    }

    fn topology(&self) -> Result<Topology, String> {
        if self.gpus.len() > MAX_DEVICES {
            return Err(format!("the JSON has more than {MAX_DEVICES} GPUs, which is the limit"));
        }
        let ids = || self.gpus.keys().copied();
        let cells = || ids().flat_map(|a| ids().map(move |b| (a, b)));
        let symmetric = |(a, b)| match (self.link(a, b)?, self.link(b, a)?) {
            (there, back) if there == back => Ok(there),
            (there, back) => Err(format!(
                "the JSON is asymmetric: GPU {a} to GPU {b} is {there}, but the way back is \
                 {back}; take the dump again"
            )),
        };
        let mut links = cells().map(symmetric).collect::<Result<Vec<_>, _>>()?;
        let column = |field: fn(&Path) -> &CompactString| {
            Vec::from_iter(
                cells().map(|(a, b)| self.path(a, b).map(field).cloned().unwrap_or_default()),
            )
        };
        let weights = column(|path| &path.weight);
        let is_unweighed = |(link, weight): (&Link, &CompactString)| {
            link.is_direct() && weight.parse::<u32>().is_err()
        };
        let lacks_weights = self.gpus.len() > 2 && links.iter().zip(&weights).any(is_unweighed);
        amd::mark_disabled(&mut links, &column(|path| &path.access), self.gpus.len());
        let device = |(&id, gpu): (&u32, &Gpu)| {
            let mut device = Device::gpu(id);
            (device.affinity.numa, device.bus_id) = (gpu.numa.clone(), gpu.bus_id.clone());
            device
        };
        let mut topology =
            Topology::new(Vendor::Amd, self.gpus.iter().map(device).collect(), links);
        if self.paths.values().any(|path| !path.bandwidth.is_empty()) {
            topology.bandwidths = column(|path| &path.bandwidth);
        }
        if lacks_weights {
            topology.caveats.push(amd::NO_WEIGHTS.to_owned());
        }
        Ok(topology)
    }
}
