#!/bin/bash
# One study across nodes, with a rank for each GPU:
#   sbatch slurm-srun.sh STUDY.toml FOLDER
# Each rank uses the GPUs and cores that Slurm binds it to.
#SBATCH --job-name=tallywalk
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=8
#SBATCH --time=01:00:00
#SBATCH --requeue
set -euo pipefail

# `srun --mpi=list` shows the plugins. With one that does not suit the MPI library, every rank
# believes that it is alone. Some releases of Slurm do not pass --cpus-per-task on to srun.
exec srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" tallywalk-mpi run "$1" --out "$2"
