slurm:
  script: |
    sbatch -p testing --wrap 'sleep 300'
  state: timeout
  errors: |
    slurmstepd-node01: error: *** JOB 8 ON node01 CANCELLED AT 2026-12-25T19:09:34 DUE TO TIME LIMIT ***
