#!/bin/sh
# Spreads a sweep over 4 nodes. Submit it from the root of the checkout: sbatch examples/slurm/study.sbatch
# If the job runs out of time, submit it again: the store has every point that was finished.
#SBATCH --job-name=mori-sweep
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=32
#SBATCH --cpus-per-task=1
#SBATCH --time=01:00:00

# Load your site's Open MPI first, so that libmpi.so is on the library path, or name it in MORI_MPI.
srun --mpi=pmix mori examples/stored_sweep.lua
