#!/bin/bash
# Runs a list that is too long for one allocation, and queues itself again until the list is done:
#     sbatch requeue.sbatch jobs.txt ./sim [options] [-- ARG...]
#SBATCH --job-name=scheduler
#SBATCH --nodes=2
#SBATCH --exclusive
# All of each node's memory. If the site caps that (scontrol show config | grep MaxMem), give sbatch a node's cap as --mem.
#SBATCH --mem=0
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --no-kill
#SBATCH --open-mode=append

# Keeps a job that fits in no allocation from using up the account.
max_requeues=${MAX_REQUEUES:-10}

# Load here what the jobs need, and Java 17 or later: module load ...

# SLURM sends TERM to the farm too. This shell must outlive it, or the job would end before the farm has cleaned up.
trap : TERM

# A requeued job resumes its own run. SCHEDULER names the launcher where it isn't on PATH.
"${SCHEDULER:-scheduler}" "$@"
status=$?

# Whether `scheduler cancel --drain` has asked for no more.
is_drained() {
    local run=("$1")
    while (($#)); do
        case $1 in --) break ;; --run-dir) run+=("$1" "$2") ;; --run-dir=*) run+=("$1") ;; esac
        shift
    done
    [[ $("${SCHEDULER:-scheduler}" status "${run[@]}" --json) == *'"drained":true'* ]]
}

# 75 means that jobs are left.
if ((status == 75)) && ! is_drained "$@"; then
    if ((${SLURM_RESTART_COUNT:-0} < max_requeues)); then
        # One task of an array has the whole array's id, and SLURM_CLUSTERS may name other clusters than this job's.
        task=${SLURM_ARRAY_TASK_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
        env -u SLURM_CLUSTERS scontrol requeue "${task:-$SLURM_JOB_ID}"
    else
        echo "Jobs are left after $max_requeues requeues; submit again with --resume to go on." >&2
    fi
fi
exit "$status"
