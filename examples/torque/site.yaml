# Torque with a short queue for everyone, and one without limits for a research group.
clusters:
  - name: pbs
    title: Department cluster
    host: login.example.org
    scheduler: torque
    stage_root: ~/jobs
    queues:
      - {name: batch, max_walltime: 2h, max_jobs_per_user: 2}
      - {name: inv, groups: [researchers], description: For the research group}
    applications:
      - {name: script, queues: [batch, inv]}
