#!/bin/bash
#SBATCH --account=research
#SBATCH --array=1-3
#SBATCH --time=1

echo $((SLURM_ARRAY_TASK_ID ** 2)) >"square.$SLURM_ARRAY_TASK_ID"
