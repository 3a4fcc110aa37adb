#!/bin/bash
#$ -N MyJob
#$ -pe smp 4
#$ -l h_rt=20:00:00
#$ -l arch=lx-*
#$ -cwd
#$ -o MyJob.$JOB_ID.output

echo "$(awk '{ slots += $2 } END { print slots }' "$PE_HOSTFILE") cores"
