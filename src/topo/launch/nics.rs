//! Gives each rank one of its nearest NICs, among those that the site lets it use.

use super::environment::variable;
use super::machine::Machine;
use crate::topo::topology::{Device, Topology};

pub(super) const UCX_VARIABLE: &str = "UCX_NET_DEVICES";
/// How the names of network interfaces start, which NCCL's XML has where there is no RDMA.
const INTERFACES: [&str; 5] = ["eth", "en", "bond", "hsn", "veth"];

/// The NICs that the user's or the site's variables leave, less those that are down.
pub(super) fn usable(topology: &Topology, machine: Option<&Machine>) -> Vec<usize> {
    let (for_nccl, for_ucx) = (variable("NCCL_IB_HCA"), variable(UCX_VARIABLE));
    let for_ucx = for_ucx.filter(|list| list != "all").map(|list| match list.strip_prefix('^') {
        Some(excluded) => format!("^={excluded}"),
        None => format!("={list}"),
    });
    let mut nics = topology.nics();
    nics.retain(|&nic| {
        let nic = &topology.devices[nic];
        let Some(name) = &nic.real_name else { return true };
        for_nccl.iter().chain(&for_ucx).all(|list| admits(list, name, nic.port))
            && !machine.is_some_and(|machine| machine.is_port_down(name, nic.port))
    });
    nics
}

/// NCCL's syntax: `^` excludes, `=` asks for whole names rather than starts, and `:1` is a port.
fn admits(list: &str, name: &str, port: u8) -> bool {
    let (excludes, list) = list.strip_prefix('^').map_or((false, list), |rest| (true, rest));
    let (is_exact, list) = list.strip_prefix('=').map_or((false, list), |rest| (true, rest));
    let is_match = |entry: &str| {
        let mut fields = entry.trim().split(':');
        let start = fields.next().unwrap_or_default();
        let has_port =
            fields.next().and_then(|own| own.parse::<u8>().ok()).is_none_or(|own| own == port);
        has_port
            && !start.is_empty()
            && if is_exact { name == start } else { name.starts_with(start) }
    };
    list.is_empty() || list.split(',').any(is_match) != excludes
}

/// For the rank on each of `gpus`. Those with the least choice pick first, each the least used.
pub(super) fn spread(topology: &Topology, gpus: &[usize], usable: &[usize]) -> Vec<Option<usize>> {
    let nearest = |gpu| topology.nearest_among(gpu, usable.to_vec()).map(|(_, nics)| nics);
    let nearest =
        Vec::from_iter(topology.gpus().into_iter().map(|gpu| nearest(gpu).unwrap_or_default()));
    let mut ranks = Vec::from_iter(0..gpus.len());
    ranks.sort_by_key(|&rank| nearest[gpus[rank]].len());
    let (mut users, mut nics) = (vec![0_usize; topology.devices.len()], vec![None; gpus.len()]);
    for rank in ranks {
        nics[rank] = nearest[gpus[rank]].iter().copied().min_by_key(|&nic| users[nic]);
        if let Some(nic) = nics[rank] {
            users[nic] += 1;
        }
    }
    nics
}

/// An RDMA device goes with its port, and an interface without.
pub(super) fn for_ucx(nic: &Device) -> String {
    let name = nic.name();
    let is_ipoib = name.strip_prefix("ib").is_some_and(|number| number.parse::<u32>().is_ok());
    if is_ipoib || INTERFACES.iter().any(|start| name.starts_with(start)) {
        name.to_owned()
    } else {
        format!("{name}:{}", nic.port)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn lists_are_read_as_nccl_does() {
        let admitted =
            |list| ["mlx5_1", "mlx5_10", "irdma0"].map(|name| super::admits(list, name, 1));
        assert_eq!(admitted("mlx5_1"), [true, true, false]);
        assert_eq!(admitted("=mlx5_1:1,irdma0:2"), [true, false, false]);
        assert_eq!(admitted("^=mlx5_1"), [false, true, true]);
        assert_eq!(admitted("^mlx5"), [false, false, true]);
        assert_eq!(admitted(""), [true; 3]);
    }
}
