slurm:
  written: true
  errors: |
    srun: error: Node failure on node02
    slurmstepd: error: *** JOB 14 ON node01 CANCELLED AT 2026-01-05T13:54:00 DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS ***
