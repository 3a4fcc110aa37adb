# A GPU cluster with two applications. To use it, set `host` and pin the host's key.
clusters:
  - name: gpu
    title: GPU
    host: gpu.example.org
    host_keys: []  # Lines of `ssh-keyscan HOST`, or use "Test connection" in the admin.
    allows_keys: false  # true, if the site's policy lets the portal install SSH keys.
    scheduler: slurm
    stage_root: /stage/{user}
    queues:
      - {name: pequena, max_walltime: 2h}
      - {name: media, max_walltime: 120h}
      - {name: grande, max_walltime: 720h}
      - {name: gpuparalela, max_walltime: 120h}
    applications:  # The first queue of each is its default.
      - name: gpuparalela
        description: Parallel jobs, with or without GPUs.
        queues: [gpuparalela]
        cpus: {min: 2, max: 10}
        gpus: {min: 0, max: 4}
        default_interpreter: python3
      - name: gpuserial
        description: Jobs on one CPU.
        queues: [pequena, media, grande]
        cpus: {min: 1, max: 1}
        gpus: {min: 0, max: 0}
        default_interpreter: python3
      - name: script
        description: Any script, within the queue's limits.
        queues: [pequena, media, grande, gpuparalela]
