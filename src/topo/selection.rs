//! Which GPUs an answer may use: those that the user names, within those that the job was given.

use clap::builder::RangedU64ValueParser;

use super::launch::{Allocation, RankArgs, Seat};
use super::place::{Plan, Request};
use super::topology::{MAX_GPU_ID, Topology, gpu_ids};
use crate::cli::Report;
use crate::text::lists::fold_numbers;

#[derive(Clone, Debug)]
enum Gpus {
    /// Those that the job was given.
    Visible,
    Listed(Vec<u32>),
}

#[derive(Debug, clap::Args)]
pub(super) struct Selection {
    /// Print only the best K GPUs for one job, in their best order
    #[arg(long, value_name = "K", value_parser = positive())]
    pub best: Option<usize>,

    /// GPUs in a group, for the groups table and the order [default: 2]
    #[arg(short = 'k', long, value_name = "K", value_parser = positive())]
    group_size: Option<usize>,

    /// Use only these GPUs, such as 0,2,4-7; `visible` is those that the job was given
    #[arg(long, value_name = "LIST", value_parser = gpus)]
    gpus: Option<Gpus>,

    /// Drop GPUs that have no link to another that may be used
    #[arg(long)]
    linked_only: bool,
}

impl Selection {
    pub fn is_visible(&self) -> bool {
        matches!(self.gpus, Some(Gpus::Visible))
    }

    pub fn listed_ids(&self) -> Option<&[u32]> {
        match &self.gpus {
            Some(Gpus::Listed(ids)) => Some(ids),
            Some(Gpus::Visible) | None => None,
        }
    }

    pub fn request<'a>(&self, ids: Option<&'a [u32]>) -> Request<'a> {
        Request { ids, linked_only: self.linked_only, best: self.best, group_size: self.group_size }
    }

    /// The GPUs that the job was given, and the ids to place if those are not all.
    pub fn job(
        &self,
        topology: &Topology,
        may_probe: bool,
        report: &Report,
    ) -> Result<(Allocation, Option<Vec<u32>>), String> {
        let allocation = match Allocation::of_job(topology, may_probe) {
            // UUIDs cannot be matched to this dump, so the user's own choice is trusted.
            Err(_) if self.listed_ids().is_some() && Allocation::has_uuids(topology) => {
                Allocation::whole(topology, may_probe)
            }
            allocation => allocation?,
        };
        allocation.notes.iter().for_each(|note| report.note(note));
        let own = allocation.ids(topology);
        let Some(listed) = self.listed_ids() else {
            let ids = (own.len() < topology.gpus().len()).then_some(own);
            return Ok((allocation, ids));
        };
        match listed.iter().find(|id| !own.contains(id) && !allocation.source.is_empty()) {
            Some(id) => Err(format!(
                "GPU {id} is not the job's, as {}; choose from {}",
                allocation.source,
                fold_numbers(own)
            )),
            None => Ok((allocation, Some(listed.to_vec()))),
        }
    }

    /// For `ranks` beside tables that are about the whole host, and stand if this one cannot.
    pub fn seats_in_job(&self, topology: &Topology, args: RankArgs, report: &Report) -> Vec<Seat> {
        let seats =
            self.job(topology, Allocation::is_set(topology), report).and_then(|(_, ids)| {
                Ok(args.seats(&Plan::new(topology, self.request(ids.as_deref()))?, true))
            });
        seats.unwrap_or_else(|problem| {
            report.note(format_args!("the ranks table is empty: {problem}"));
            Vec::new()
        })
    }

    /// `--order` and `--best` print the dump's numbers, of all its GPUs.
    pub fn point_out_allocation(&self, plan: &Plan<'_>, report: &Report) {
        let (topology, order) = (plan.topology, &plan.placement().order);
        let (list, is_chosen) = (topology.id_list(order), self.gpus.is_some());
        match Allocation::of_job(topology, false) {
            Ok(own) if order.iter().any(|&gpu| !own.ids(topology).contains(&topology.id(gpu))) => {
                report.note(format_args!(
                    "{}, but the answer uses GPUs {list}; to keep to the job's own, give --gpus visible",
                    own.source
                ));
            }
            Ok(Allocation { doubt: Some(doubt), .. }) => report.note(doubt),
            Ok(own) if own.list(order) != list && !own.list(order).contains('-') => {
                report.note(format_args!(
                    "these are the dump's numbers; the runtime's are {}, which --export sets",
                    own.list(order)
                ));
            }
            Err(problem) if !is_chosen => {
                report.note(format_args!("the answer uses GPUs {list}, but {problem}"))
            }
            Ok(_) | Err(_) => {}
        }
    }
}

fn gpus(list: &str) -> Result<Gpus, String> {
    if list == "visible" { Ok(Gpus::Visible) } else { gpu_ids(list).map(Gpus::Listed) }
}

fn positive() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=u64::from(MAX_GPU_ID))
}
