//! Each rank's GPU, CPUs and NIC. Every rank works out the plan of its whole host, and all agree.

use hashbrown::HashMap;

use super::machine::{Cpus, Machine};
use super::{cores, nics};
use crate::topo::topology::Topology;

pub(crate) struct Seat {
    pub gpu: usize,
    /// Empty if none near the GPU is known or allowed.
    pub cpus: Cpus,
    pub nic: Option<usize>,
}

pub(super) struct Seating<'a> {
    machine: Option<&'a Machine>,
    /// By rank.
    gpus: Vec<usize>,
    nics: Vec<Option<usize>>,
    /// By GPU: the CPUs near it, and those of them that we may run on.
    pub near: Vec<Cpus>,
    allowed: Vec<Cpus>,
    /// By rank: the first GPU that has the same allowed CPUs. Ranks with one pool divide it.
    pools: Vec<usize>,
}

impl<'a> Seating<'a> {
    /// Ranks beyond the last GPU start again from the first. Without a `machine`, only the dump counts.
    pub fn new(
        topology: &Topology,
        order: &[usize],
        ranks: usize,
        machine: Option<&'a Machine>,
    ) -> Self {
        let gpus = Vec::from_iter(order.iter().copied().cycle().take(ranks));
        let nics = nics::spread(topology, &gpus, &nics::usable(topology, machine));
        let near = cores::near(topology, machine);
        let allowed =
            |cpus: &Cpus| machine.map_or_else(|| cpus.clone(), |machine| cpus & &machine.mask);
        let allowed = Vec::from_iter(near.iter().map(allowed));
        let pool =
            |&gpu: &usize| allowed.iter().position(|cpus| *cpus == allowed[gpu]).unwrap_or(gpu);
        let pools =
            order.iter().map(pool).collect::<Vec<_>>().into_iter().cycle().take(ranks).collect();
        Self { machine, gpus, nics, near, allowed, pools }
    }

    /// With `has_own_mask`, the launcher has divided the CPUs already.
    pub fn seat(&self, rank: usize, has_own_mask: bool) -> Seat {
        let pool = &self.allowed[self.pools[rank]];
        self.with(
            rank,
            if has_own_mask { pool.clone() } else { self.share(rank, &self.cores(pool)) },
        )
    }

    pub fn all(&self) -> Vec<Seat> {
        let mut cores = HashMap::new();
        let seat = |(rank, &pool): (usize, &usize)| {
            let cores = cores.entry(pool).or_insert_with(|| self.cores(&self.allowed[pool]));
            self.with(rank, self.share(rank, cores))
        };
        self.pools.iter().enumerate().map(seat).collect()
    }

    fn with(&self, rank: usize, cpus: Cpus) -> Seat {
        Seat { gpu: self.gpus[rank], cpus, nic: self.nics[rank] }
    }

    fn share(&self, rank: usize, cores: &[Cpus]) -> Cpus {
        let rivals =
            |ranks: &[usize]| ranks.iter().filter(|&&pool| pool == self.pools[rank]).count();
        cores::share(cores, rivals(&self.pools[..rank]), rivals(&self.pools))
    }

    fn cores(&self, cpus: &Cpus) -> Vec<Cpus> {
        self.machine.map_or_else(|| cores::guess_cores(cpus), |machine| machine.cores(cpus))
    }
}

#[cfg(test)]
mod tests {
    use super::super::machine::cpu_list;
    use super::*;
    use crate::text::lists::fold_numbers;
    use crate::topo::link::Link;
    use crate::topo::topology::{Device, Role};
    use crate::topo::vendor::Vendor;

    /// Each rank's CPUs and NIC on two nodes of four cores, where CPUs 2k and 2k + 1 are one core.
    fn plan(lists: [&str; 2], mask: &str, ranks: usize) -> Vec<String> {
        let sysfs = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            let path = sysfs.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, format!("{text}\n")).unwrap();
        };
        write("devices/system/node/node0/cpulist", "0-7");
        write("devices/system/node/node1/cpulist", "8-15");
        for cpu in 0..16 {
            let path = format!("devices/system/cpu/cpu{cpu}/topology/thread_siblings_list");
            write(&path, &format!("{}-{}", cpu & !1, cpu | 1));
        }
        write("class/infiniband/down0/ports/1/state", "1: DOWN");
        write("class/infiniband/up0/ports/1/state", "4: ACTIVE");
        let mut devices = vec![Device::gpu(0), Device::gpu(1)];
        for (gpu, node) in [(0, "1"), (1, "0")] {
            (devices[gpu].affinity.numa, devices[gpu].affinity.cpus) =
                (node.into(), lists[gpu].into());
        }
        let nic = |name: &str| Device {
            real_name: Some(name.into()),
            ..Device::new(Role::Nic, name.into())
        };
        devices.extend(["down0", "up0"].map(nic));
        let topology = Topology::new(Vendor::Nvidia, devices, vec![Link::pcie("SYS"); 16]);
        let machine = Machine::new(sysfs.path().into(), cpu_list(mask), 16);
        let seats = Seating::new(&topology, &[0, 1], ranks, Some(&machine)).all();
        assert!(seats.iter().all(|seat| seat.nic == Some(3)), "only up0 is up");
        seats.into_iter().map(|seat| fold_numbers(seat.cpus)).collect()
    }

    #[test]
    fn ranks_get_whole_cores_of_their_node_within_the_mask() {
        assert_eq!(plan(["8-15", "0-7"], "0-15", 3), ["8-11", "0-7", "12-15"]);
        assert_eq!(
            plan(["8-15", "0-7"], "0-15", 6),
            ["8-9", "0-1", "10-11", "2-3", "12-15", "4-7"]
        );
        assert_eq!(plan(["8-15", "0-7"], "2-9", 4), ["8-9", "2-3", "8-9", "4-7"]);
        assert_eq!(plan(["8-15", "0-7"], "0-3", 2), ["", "0-3"]);
    }

    #[test]
    fn the_node_mends_a_clipped_or_blank_list_unless_it_contradicts_it() {
        assert_eq!(plan(["8,9", ""], "0-15", 2), ["8-15", "0-7"]);
        assert_eq!(plan(["0-3", "8-9"], "0-15", 2), ["0-3", "8-9"]);
    }
}
