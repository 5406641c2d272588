//! Which rank of its host this process is, from what launchers put into the environment.

use super::environment::variable;

pub(crate) const MAX_RANKS: usize = 4096;
const SLURM_RANK: &str = "SLURM_LOCALID";

/// The variable with the local rank, and those with the ranks on the host. A launcher that can run
/// under another comes first: torchrun under `srun`, or `mpirun` in a Slurm job.
const LAUNCHERS: [(&str, &[&str]); 8] = [
    // torchrun and DeepSpeed
    ("LOCAL_RANK", &["LOCAL_WORLD_SIZE", "LOCAL_SIZE"]),
    ("OMPI_COMM_WORLD_LOCAL_RANK", &["OMPI_COMM_WORLD_LOCAL_SIZE"]),
    ("MV2_COMM_WORLD_LOCAL_RANK", &["MV2_COMM_WORLD_LOCAL_SIZE"]),
    // Hydra, of MPICH and Intel MPI
    ("MPI_LOCALRANKID", &["MPI_LOCALNRANKS"]),
    ("PALS_LOCAL_RANKID", &["PALS_LOCAL_SIZE"]),
    ("PMI_LOCAL_RANK", &["PMI_LOCAL_SIZE"]),
    ("FLUX_TASK_LOCAL_ID", &[]),
    (SLURM_RANK, &["SLURM_STEP_TASKS_PER_NODE", "SLURM_TASKS_PER_NODE", "SLURM_NTASKS_PER_NODE"]),
];

#[derive(Clone, Copy)]
pub(crate) struct LocalRank {
    pub rank: usize,
    /// The ranks on this host, if anyone says.
    pub count: Option<usize>,
    /// The CPUs that Slurm has set aside for this process.
    pub own_cpus: Option<usize>,
}

impl LocalRank {
    /// None if no launcher that we know started us.
    pub fn find() -> Result<Option<Self>, String> {
        let first = LAUNCHERS
            .iter()
            .find_map(|(name, _)| Some((name, variable(name).filter(|value| !value.is_empty())?)));
        let Some((name, value)) = first else { return Ok(None) };
        let rank = value.trim().parse().ok().filter(|&rank| rank < MAX_RANKS);
        let problem =
            || format!("{name} is `{value}`, which is no rank; mend it, or give --local-rank");
        rank.map(|rank| Some(Self::given(rank))).ok_or_else(problem)
    }

    /// The count is that of a launcher that agrees on the rank: sites copy one's into LOCAL_RANK.
    pub fn given(rank: usize) -> Self {
        let number = |name: &str| variable(name)?.trim().parse::<usize>().ok();
        let mut agreeing = LAUNCHERS.iter().filter(|(name, _)| number(name) == Some(rank));
        let counted = agreeing.find_map(|(name, counts)| {
            let node = number("SLURM_NODEID").unwrap_or(0);
            let count = counts.iter().find_map(|count| count_on_node(&variable(count)?, node))?;
            (rank < count && count <= MAX_RANKS).then_some((*name, count))
        });
        let is_slurm_task = counted.is_some_and(|(name, _)| name == SLURM_RANK);
        let own_cpus = number("SLURM_CPUS_PER_TASK").filter(|_| is_slurm_task);
        Self { rank, count: counted.map(|(_, count)| count), own_cpus }
    }
}

/// A number, or Slurm's `4(x2),3`: four on each of the first two nodes, then three.
fn count_on_node(counts: &str, mut node: usize) -> Option<usize> {
    if let Ok(everywhere) = counts.trim().parse() {
        return Some(everywhere);
    }
    for run in counts.split(',') {
        let (count, nodes) = run.trim_end_matches(')').split_once("(x").unwrap_or((run, "1"));
        match node.checked_sub(nodes.parse().ok()?) {
            Some(later) => node = later,
            None => return count.parse().ok(),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    #[test]
    fn slurms_counts_are_unfolded() {
        let counts = [0, 1, 2, 3, 4].map(|node| super::count_on_node("4(x2),3,1", node));
        assert_eq!(counts, [Some(4), Some(4), Some(3), Some(1), None]);
    }
}
