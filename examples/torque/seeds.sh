#!/bin/bash
#PBS -N seeds
#PBS -q inv
#PBS -t 0-4
#PBS -l walltime=00:05:00

cd "$PBS_O_WORKDIR"
echo "seed $PBS_ARRAYID" | tee "result.$PBS_ARRAYID"
