#!/bin/bash
#PBS -N ranks
#PBS -l nodes=2:ppn=5
#PBS -l walltime=00:05:00
#PBS -o ranks.out
#PBS -e ranks.err

sort "$PBS_NODEFILE" | uniq -c
