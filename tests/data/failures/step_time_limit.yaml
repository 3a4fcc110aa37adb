srun:
  script: |
    sbatch -t 5 --wrap 'srun -t 1 sleep 200'
  exit_code: 143
  errors: |
    slurmstepd-node01: error: *** STEP 9.0 ON node01 CANCELLED AT 2026-12-25T19:09:34 DUE TO TIME LIMIT ***
    srun: error: node01: task 0: Terminated
    srun: Force Terminated StepId=9.0
