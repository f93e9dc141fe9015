#!/bin/bash
# Runs a list of single-core jobs, one on each granted CPU:
#     sbatch single-core.sbatch jobs.txt ./sim [options] [-- ARG...]
# Options before the script's name override those below, as in "sbatch --nodes=8 --account=abc ...".
#SBATCH --job-name=scheduler
#SBATCH --nodes=2
#SBATCH --exclusive
# All of each node's memory. If the site caps that (scontrol show config | grep MaxMem), give sbatch a node's cap as --mem.
#SBATCH --mem=0
#SBATCH --time=01:00:00
# Go on when a node fails, and keep the output when SLURM requeues the job.
#SBATCH --no-kill
#SBATCH --open-mode=append

# Load here what the jobs need, and Java 17 or later: module load ...

# No srun: the farm starts its own agent on each node. SCHEDULER names the launcher where it isn't on PATH.
exec "${SCHEDULER:-scheduler}" "$@"
