//! Turns a placement into a launch: the variables of a job or a rank, and its binding.

mod allocation;
mod cores;
mod environment;
mod launcher;
mod machine;
mod nics;
mod seats;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::place::Plan;
use super::topology::Topology;
use crate::cli::{Ending, Report};
use crate::error::{Error, Result, describe};
use crate::text::human::counted;
use crate::text::lists::fold_numbers;
use crate::text::quote;
pub(super) use allocation::Allocation;
use environment::variable;
pub(super) use launcher::{LocalRank, MAX_RANKS};
use machine::Machine;
pub(super) use seats::Seat;
use seats::Seating;

type Variables = Vec<(&'static str, String)>;

#[derive(Clone, Copy, Debug, clap::Args)]
pub(super) struct RankArgs {
    /// The ranks on this host [default: the launcher's count, else one for each GPU]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_RANKS as i64))]
    ranks: Option<u16>,

    /// Show every rank all GPUs, in order, for a program that picks by its local rank
    #[arg(long)]
    pub all_visible: bool,

    /// Let a rank take memory from any NUMA node
    #[arg(long)]
    no_membind: bool,
}

impl RankArgs {
    /// Some runtimes show GPUs in one order only, and then a rank's is its place in that.
    fn order(self, plan: &Plan<'_>, is_one_list: bool) -> Vec<usize> {
        let mut order = plan.placement().order.clone();
        if plan.topology.vendor.facts().needs_ascending && is_one_list {
            order.sort_unstable();
        }
        order
    }

    /// Every rank's seat: on this host if `may_be_here` and the dump fits it.
    pub fn seats(self, plan: &Plan<'_>, may_be_here: bool) -> Vec<Seat> {
        let order = self.order(plan, self.all_visible);
        let machine =
            may_be_here.then(Machine::this).filter(|this| cores::fits(plan.topology, this));
        let ranks = self.ranks.map_or(order.len(), usize::from);
        Seating::new(plan.topology, &order, ranks, machine.as_ref()).all()
    }
}

/// One process of a job, or with no `rank` the whole job.
pub(super) struct Launch<'a> {
    pub plan: &'a Plan<'a>,
    pub allocation: &'a Allocation,
    pub rank: Option<LocalRank>,
    pub args: RankArgs,
    pub report: &'a Report,
}

impl Launch<'_> {
    /// Shell assignments. A dump of another host is taken at its word.
    pub fn script(&self) -> Result<String> {
        let gpus = self.plan.placement().order.len();
        let uncounted = self.rank.filter(|own| own.count.is_none() && self.args.ranks.is_none());
        if let Some(LocalRank { rank, .. }) = uncounted.filter(|own| own.rank >= gpus) {
            return Err(Error::usage(format!(
                "--local-rank {rank} does not fit {}; the last rank is {}, unless --ranks lets them share",
                counted(gpus, "GPU"),
                gpus - 1
            )));
        }
        let machine = Some(Machine::this()).filter(|this| cores::fits(self.plan.topology, this));
        let (variables, _) = self.prepare(machine.as_ref())?;
        Ok(variables.iter().map(|(name, value)| quote::export(name, value)).collect())
    }

    /// Binds this process and becomes `program`. It returns only if that does not start.
    pub fn exec(&self, program: &OsString, arguments: &[OsString]) -> Result<Ending> {
        let (variables, seat) = self.prepare(Some(&Machine::this()))?;
        if let Some(seat) = seat.filter(|seat| !seat.cpus.is_empty()) {
            let refused = |what: String, error| {
                self.report.note(format_args!(
                    "cannot bind {what}: {}; going on without",
                    describe(&error)
                ));
            };
            if let Err(error) = machine::bind_cpus(&seat.cpus) {
                refused(format!("to CPUs {}", fold_numbers(seat.cpus)), error);
            }
            if let Some(node) = self.memory_node(seat.gpu)
                && let Err(error) = machine::bind_memory(node)
            {
                refused(format!("memory to NUMA node {node}"), error);
            }
        }
        let is_under_torchrun = variable("TORCHELASTIC_RUN_ID").is_some();
        if is_under_torchrun && !self.args.all_visible && self.rank.is_some_and(|own| own.rank == 1)
        {
            self.report.note("each rank sees only its GPU, as device 0; give --all-visible if the program picks by LOCAL_RANK");
        }
        let error = Command::new(program).args(arguments).envs(variables).exec();
        Ok(self.report.cannot_run(program, error))
    }

    fn memory_node(&self, gpu: usize) -> Option<u32> {
        cores::node_of(self.plan.topology, gpu).filter(|_| !self.args.no_membind)
    }

    fn prepare(&self, machine: Option<&Machine>) -> Result<(Variables, Option<Seat>)> {
        let (topology, is_one_list) =
            (self.plan.topology, self.rank.is_none() || self.args.all_visible);
        let order = self.args.order(self.plan, is_one_list);
        if order != self.plan.placement().order {
            self.report.note(format_args!(
                "the runtime takes only an ascending list, not the best order {}; launch each rank with --exec, without --all-visible",
                topology.id_list(&self.plan.placement().order)
            ));
        }
        if let Some(doubt) = &self.allocation.doubt {
            self.report.note(doubt);
        }
        let Some(own) = self.rank else {
            return Ok((self.allocation.variables(topology, &order), None));
        };
        let ranks = self.count_ranks(own, order.len())?;
        let seating = Seating::new(topology, &order, ranks, machine);
        // A mask is the rank's own if the launcher's has room for one like it for every rank.
        let is_own = |Machine { mask, parent_cpus, .. }: &Machine| {
            mask.len() * ranks <= *parent_cpus || own.own_cpus >= Some(mask.len())
        };
        let seat = seating.seat(own.rank, machine.is_some_and(is_own));
        if let Some(machine) = machine.filter(|_| seat.cpus.is_empty()) {
            self.report.note(unbound(topology, seat.gpu, &seating, machine));
        }
        let shown = if is_one_list { &order[..] } else { std::slice::from_ref(&seat.gpu) };
        let mut variables = self.allocation.variables(topology, shown);
        variables.extend(self.nic_variables(&seat));
        let numa = topology.devices[seat.gpu].affinity.known_numa().unwrap_or_default();
        variables.extend([
            ("NVPAIRS_CPUS", fold_numbers(seat.cpus.iter().copied())),
            ("NVPAIRS_NUMA", numa.to_owned()),
            ("NVPAIRS_NUMACTL", self.numactl_options(&seat, machine.is_some())),
        ]);
        Ok((variables, Some(seat)))
    }

    fn count_ranks(&self, own: LocalRank, gpus: usize) -> Result<usize> {
        let rank = own.rank;
        match self.args.ranks.map(usize::from).or(own.count) {
            Some(ranks) if rank < ranks => Ok(ranks),
            Some(ranks) => Err(Error::usage(format!(
                "local rank {rank} does not fit --ranks {ranks}; the last rank is {}",
                ranks - 1
            ))),
            None => {
                if rank >= gpus {
                    self.report.note(format_args!(
                        "local rank {rank} shares one of {}; give --ranks, so that ranks share no core",
                        counted(gpus, "GPU")
                    ));
                }
                Ok((rank + 1).next_multiple_of(gpus))
            }
        }
    }

    /// Never `NCCL_IB_HCA`, which must be the same for all ranks of a host: NCCL picks by itself.
    fn nic_variables(&self, seat: &Seat) -> Variables {
        let topology = self.plan.topology;
        let nic = seat.nic.filter(|_| !topology.lacks_names()).map(|nic| &topology.devices[nic]);
        if seat.nic.is_some() && nic.is_none() {
            self.report.note("no NIC is set, as the dump does not name them all; copy it whole, with its NIC legend");
        }
        let for_ucx =
            nic.filter(|_| variable(nics::UCX_VARIABLE).is_none_or(|list| list.is_empty()));
        let mut variables =
            Vec::from_iter(for_ucx.map(|nic| (nics::UCX_VARIABLE, nics::for_ucx(nic))));
        variables.push(("NVPAIRS_NIC", nic.map(|nic| nic.name().to_owned()).unwrap_or_default()));
        variables
    }

    /// For another host the node is named, since we cannot mend a clipped CPU list there.
    fn numactl_options(&self, seat: &Seat, is_here: bool) -> String {
        let cpus = match cores::node_of(self.plan.topology, seat.gpu) {
            Some(node) if !is_here => format!("--cpunodebind={node}"),
            _ if seat.cpus.is_empty() => return String::new(),
            _ => format!("--physcpubind={}", fold_numbers(seat.cpus.iter().copied())),
        };
        match self.memory_node(seat.gpu) {
            Some(node) => format!("{cpus} --membind={node}"),
            None => format!("{cpus} --localalloc"),
        }
    }
}

/// Why the rank on `gpu` gets no CPUs.
fn unbound(topology: &Topology, gpu: usize, seating: &Seating<'_>, machine: &Machine) -> String {
    let (id, near) = (topology.id(gpu), &seating.near[gpu]);
    let cause = match cores::node_of(topology, gpu) {
        None if near.is_empty() => format!("the dump gives no CPUs for GPU {id}"),
        Some(node) if near.is_empty() => {
            format!("this host has no NUMA node {node}, where the dump puts GPU {id}")
        }
        _ => format!(
            "GPU {id} is near CPUs {}, but this process may only use {} (see mpirun --bind-to none, srun --cpu-bind=none)",
            fold_numbers(near.iter().copied()),
            fold_numbers(machine.mask.iter().copied())
        ),
    };
    format!("cannot bind CPUs and memory: {cause}; going on without")
}
