//! A placement as shell assignments.

use super::topology::gpu_ids;
use super::topology::{Affinity, Topology, Vendor};
use crate::cli::Report;
use crate::error::{Error, Result};
use crate::text::human::counted;
use crate::text::quote;

pub(super) fn script(
    topology: &Topology,
    order: &[usize],
    local_rank: Option<usize>,
    report: &Report,
) -> Result<String> {
    let gpus = match local_rank {
        None => order,
        Some(rank) => order.get(rank).map(std::slice::from_ref).ok_or_else(|| {
            let (gpus, last) = (counted(order.len(), "GPU"), order.len().saturating_sub(1));
            Error::usage(format!(
                "--local-rank {rank} does not fit {gpus}; the last rank is {last}"
            ))
        })?,
    };
    let list = topology.id_list(gpus);
    let mut variables = match topology.vendor {
        // CUDA's own order is fastest first, while nvidia-smi numbers by bus id.
        Vendor::Nvidia => {
            vec![("CUDA_DEVICE_ORDER", "PCI_BUS_ID".to_owned()), ("CUDA_VISIBLE_DEVICES", list)]
        }
        // Not ROCR_VISIBLE_DEVICES as well: the two would be applied one after the other.
        Vendor::Amd => vec![("HIP_VISIBLE_DEVICES", list)],
    };
    if let (Some(_), &[gpu]) = (local_rank, gpus) {
        variables.extend(adapters(topology, gpu, report).map(|list| ("NCCL_IB_HCA", list)));
        let affinity = &topology.devices[gpu].affinity;
        variables.extend([
            ("NVPAIRS_CPUS", affinity.known_cpus().unwrap_or_default().to_owned()),
            ("NVPAIRS_NUMA", affinity.known_numa().unwrap_or_default().to_owned()),
            ("NVPAIRS_NUMACTL", numactl_options(affinity)),
        ]);
    }
    Ok(variables.iter().map(|(name, value)| quote::export(name, value)).collect())
}

/// A scheduler hands out GPUs in the variables that the answer is meant to replace.
pub(super) fn check_allocation(
    topology: &Topology,
    order: &[usize],
    chosen: Option<&[u32]>,
    report: &Report,
) {
    let names: &[&str] = match topology.vendor {
        Vendor::Nvidia => &["CUDA_VISIBLE_DEVICES"],
        Vendor::Amd => &["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"],
    };
    for name in names {
        let Ok(value) = std::env::var(name) else { continue };
        let ids = gpu_ids(&value).ok();
        // UUIDs cannot be matched to a dump, so the user's own choice is trusted.
        let allowed = ids.as_deref().or(chosen).unwrap_or_default();
        if order.iter().any(|&gpu| !allowed.contains(&topology.id(gpu))) {
            let list = if ids.is_some() { &value } else { "LIST" };
            report.note(format_args!(
                "{name} is `{value}`, but the answer uses GPUs {}; to keep to the job's own, give --gpus {list}",
                topology.id_list(order)
            ));
        }
        let is_renumbering = ids.is_none_or(|ids| ids.iter().zip(0..).any(|(id, at)| *id != at));
        if name.starts_with("ROCR") && is_renumbering {
            report.note(format_args!(
                "{name} renumbers the GPUs for HIP; unset it when you use this answer"
            ));
        }
    }
}

fn adapters(topology: &Topology, gpu: usize, report: &Report) -> Option<String> {
    let (_, nics) = topology.nearest_nics(gpu)?;
    if topology.lacks_names() {
        report.note("NCCL_IB_HCA is not set, as the NIC legend is missing or cut short; copy the dump whole");
        return None;
    }
    // Without `=`, NCCL matches prefixes, and mlx5_1 would select mlx5_10 too.
    Some(format!("={}", topology.name_list(&nics)))
}

/// The node is preferred, since the CPU list can be clipped. A list of nodes may hold GPU memory.
fn numactl_options(affinity: &Affinity) -> String {
    match (affinity.known_numa(), affinity.known_cpus()) {
        (Some(node), _) if !node.contains([',', '-']) => {
            format!("--cpunodebind={node} --membind={node}")
        }
        (_, Some(cpus)) => format!("--physcpubind={cpus} --localalloc"),
        _ => String::new(),
    }
}
