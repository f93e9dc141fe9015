#!/bin/bash
# Runs a list of threaded jobs, --ntasks at a time, each with --cpus-per-task cores and that OMP_NUM_THREADS:
#     sbatch threaded.sbatch jobs.txt ./sim [options] [-- ARG...]
# Options before the script's name override those below, as in "sbatch --ntasks=32 --account=abc ...".
#SBATCH --job-name=scheduler
#SBATCH --ntasks=4
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
# Go on when a node fails, and keep the output when SLURM requeues the job.
#SBATCH --no-kill
#SBATCH --open-mode=append

# Load here what the jobs need, and Java 17 or later: module load ...

# No srun: the farm starts its own agent on each node. SCHEDULER names the launcher where it isn't on PATH.
exec "${SCHEDULER:-scheduler}" "$@"
