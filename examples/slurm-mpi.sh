#!/bin/bash
# One study across nodes, with one rank on each that drives all of its GPUs and cores:
#   sbatch slurm-mpi.sh STUDY.toml FOLDER
# At the time limit Slurm sends SIGTERM, and the run saves. The same command then goes on from there.
#SBATCH --job-name=tallywalk
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --gpus-per-node=4
#SBATCH --time=01:00:00
#SBATCH --requeue
set -euo pipefail

# Without --bind-to none, Open MPI confines a rank to one core or one socket.
exec mpirun --bind-to none tallywalk-mpi run "$1" --out "$2"
