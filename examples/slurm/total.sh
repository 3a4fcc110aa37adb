#!/bin/bash
# Submit this to start after squares.sh, in that job's folder.
#SBATCH --account=research
#SBATCH --partition=testing
#SBATCH --time=1

awk '{ total += $1 } END { print total }' square.*
