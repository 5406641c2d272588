#!/bin/sh
# Runs a job, and submits it again if rcclsum says that another try may succeed:
#
#     sbatch requeue.sbatch ./app ARG...
#
# Hosts whose own hardware or set-up is at fault are left out of all later tries. Each try is a
# new job, since Slurm cannot change which hosts a running one excludes. So the options belong here:

#SBATCH --nodes=2 --ntasks-per-node=8 --gpus-per-node=8

set -eu
: "${1:?name the program to run}"
export RETRIES_LEFT="${RETRIES_LEFT:-3}" BAD_HOSTS="${BAD_HOSTS:-}"
log=$SLURM_JOB_ID.log

status=0
NCCL_DEBUG=INFO srun --label --kill-on-bad-exit "$@" > "$log" 2>&1 || status=$?
[ "$status" != 0 ] || exit 0

rcclsum --stopped -f table -t verdict "$log" || exit "$status"
verdict=$(rcclsum --stopped -t verdict "$log" | tail -n 1)
case $(printf '%s\n' "$verdict" | cut -f 7) in
exclude) BAD_HOSTS=${BAD_HOSTS:+$BAD_HOSTS,}$(printf '%s\n' "$verdict" | cut -f 8) ;;
retry) ;;
*) exit "$status" ;;
esac
if [ "$RETRIES_LEFT" -gt 0 ]; then
    RETRIES_LEFT=$((RETRIES_LEFT - 1))
    sbatch ${BAD_HOSTS:+"--exclude=$BAD_HOSTS"} "$0" "$@"
fi
exit "$status"
