# Slurm with CPU and GPU partitions, a short one for tests, and an account on every job.
clusters:
  - name: hpc
    title: University cluster
    host: login.example.org
    scheduler: slurm
    stage_root: /scratch/{user}/jobs
    requires_account: true
    queues:
      - {name: batch, max_walltime: 48h, default_walltime: 1h, description: Any node}
      - {name: cpunode, max_walltime: 48h, default_walltime: 1h, gpus: {max: 0}, description: Nodes without GPUs}
      - {name: gpunode, max_walltime: 48h, default_walltime: 1h, gpus: {min: 1, max: 4}, description: Nodes with GPUs}
      - {name: testing, max_walltime: 20m, description: Short trials}
    applications:
      - {name: script, queues: [batch, cpunode, gpunode, testing]}
