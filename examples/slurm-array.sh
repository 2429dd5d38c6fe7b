#!/bin/bash
# One study as a job array, and a merge once all of its shards are done:
#   job=$(sbatch --parsable slurm-array.sh STUDY.toml FOLDER)
#   sbatch --dependency=afterany:$job --wrap "tallywalk merge FOLDER"
# The merge lists any unfinished shards in the form that `sbatch --array=...` takes.
#SBATCH --job-name=tallywalk
#SBATCH --array=0-99
#SBATCH --cpus-per-task=8
#SBATCH --time=01:00:00
#SBATCH --requeue
set -euo pipefail

# This stays the same when only some of the shards are submitted again.
shards=100
exec tallywalk run "$1" --out "$2" --shard "$SLURM_ARRAY_TASK_ID/$shards"
