#!/bin/bash
#SBATCH --job-name=hello
#SBATCH --partition=cpunode    ## no GPU is needed
#SBATCH --account=research
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --time=00:10:00
#SBATCH --output=hello_%j.out  ## errors go here too

module load hello
mpirun sh -c 'echo "Hello $HELLO_VERSION from rank $OMPI_COMM_WORLD_RANK"'
