#!/bin/sh
# Runs a job on hosts whose GPUs are wired alike, and then says how it went:
#
#     sbatch --nodes=2 --ntasks-per-node=8 --gpus-per-node=8 job.sbatch ./app ARG...
#
# It leaves JOBID.topo, JOBID.stderr and JOBID.digest, and ends as the job did.
# The tools must be on every host's PATH.

# Stop a hung job two minutes before its time limit, while it can still be summarised.
#SBATCH --signal=TERM@120

# shellcheck disable=SC2016 # The quoted commands are expanded on each host.
set -eu
: "${1:?name the program to run}"

# Without --ntasks, srun takes the job's task count and ignores --ntasks-per-node.
on_each_host() {
    srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 sh -c "$1"
}

on_each_host 'nvidia-smi topo -m 2>&1 | sed "s/^/$(hostname -s): /"' > "$SLURM_JOB_ID.topo"
nvpairs -f table -t fleet --check "$SLURM_JOB_ID.topo"

# A file per process on the host's own disk: no record is torn, and none crosses the network.
export LOG_PREFIX="${TMPDIR:-/tmp}/nccl.$SLURM_JOB_ID"
export NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,BOOTSTRAP,DESTROY,ENV,GRAPH,NET,COLL,TUNING
export NCCL_DEBUG_FILE="$LOG_PREFIX.%h.%p.log"
status=0
# PyTorch's watchdog writes to stderr, and its lines show that the other ranks were waiting.
srun --kill-on-bad-exit "$@" 2> "$SLURM_JOB_ID.stderr" || status=$?

# A host without logs must hide neither the others' summary nor the job's status.
set +e
on_each_host 'rcclsum --digest "$LOG_PREFIX.$(hostname -s)".*.log' > "$SLURM_JOB_ID.digest"
rcclsum -f table "$SLURM_JOB_ID.digest" "$SLURM_JOB_ID.stderr"
exit "$status"
