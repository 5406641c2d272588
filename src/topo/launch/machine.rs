//! What the kernel says about this host, and the calls that bind a process on it.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use crate::topo::topology::gpu_ids;

pub(super) type Cpus = BTreeSet<u32>;

/// The numbers in `0-15,32-47`; none if that is unreadable.
pub(super) fn cpu_list(list: &str) -> Cpus {
    gpu_ids(list).map(Cpus::from_iter).unwrap_or_default()
}

pub(super) struct Machine {
    sysfs: PathBuf,
    /// The CPUs that we may run on. Empty where the system does not tell.
    pub mask: Cpus,
    /// How many our parent may run on.
    pub parent_cpus: usize,
}

impl Machine {
    pub fn this() -> Self {
        let parent = rustix::process::getppid().map(|parent| system::mask(Some(parent)));
        Self::new("/sys".into(), system::mask(None), parent.map_or(0, |mask| mask.len()))
    }

    pub fn new(sysfs: PathBuf, mask: Cpus, parent_cpus: usize) -> Self {
        Self { sysfs, mask, parent_cpus }
    }

    fn read(&self, path: &str) -> Option<String> {
        std::fs::read_to_string(self.sysfs.join(path)).ok()
    }

    fn cpus_in(&self, path: &str) -> Cpus {
        self.read(path).map(|list| cpu_list(&list)).unwrap_or_default()
    }

    pub fn all_cpus(&self) -> Cpus {
        &self.cpus_in("devices/system/cpu/present") | &self.mask
    }

    pub fn cpus_of_node(&self, node: u32) -> Cpus {
        self.cpus_in(&format!("devices/system/node/node{node}/cpulist"))
    }

    /// `cpus`, with the threads of each core together.
    pub fn cores(&self, cpus: &Cpus) -> Vec<Cpus> {
        let (mut free, mut cores) = (cpus.clone(), Vec::new());
        while let Some(first) = free.pop_first() {
            let mut core = self
                .cpus_in(&format!("devices/system/cpu/cpu{first}/topology/thread_siblings_list"));
            core.retain(|thread| free.remove(thread));
            core.insert(first);
            cores.push(core);
        }
        cores
    }

    /// False for a port that the kernel does not know.
    pub fn is_port_down(&self, nic: &str, port: u8) -> bool {
        let state = self.read(&format!("class/infiniband/{nic}/ports/{port}/state"));
        state.is_some_and(|state| !state.contains("ACTIVE"))
    }
}

pub(super) use system::{bind_cpus, bind_memory};

#[cfg(target_os = "linux")]
mod system {
    use rustix::process::Pid;
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

    use super::{Cpus, io};

    pub fn mask(process: Option<Pid>) -> Cpus {
        let Ok(set) = sched_getaffinity(process) else { return Cpus::new() };
        (0..CpuSet::MAX_CPU).filter(|&cpu| set.is_set(cpu)).map(|cpu| cpu as u32).collect()
    }

    /// `cpus` are within `mask`.
    pub fn bind_cpus(cpus: &Cpus) -> io::Result<()> {
        let mut set = CpuSet::new();
        cpus.iter().for_each(|&cpu| set.set(cpu as usize));
        Ok(sched_setaffinity(None, &set)?)
    }

    #[allow(unsafe_code, reason = "neither std nor rustix has set_mempolicy")]
    pub fn bind_memory(node: u32) -> io::Result<()> {
        let bits = libc::c_ulong::BITS;
        let mut nodes: Vec<libc::c_ulong> = vec![0; (node / bits) as usize];
        nodes.push(1 << (node % bits));
        // The kernel takes one bit fewer than it is told.
        let count = nodes.len() * bits as usize + 1;
        // SAFETY: the call only reads `count - 1` bits, all of which `nodes` holds.
        let result = unsafe {
            libc::syscall(libc::SYS_set_mempolicy, libc::MPOL_BIND, nodes.as_ptr(), count)
        };
        if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{Cpus, io};

    pub fn mask(_: Option<rustix::process::Pid>) -> Cpus {
        Cpus::new()
    }

    pub fn bind_cpus(_: &Cpus) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn bind_memory(_: u32) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
