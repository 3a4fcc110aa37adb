# OAR. Its queues have no limits of their own, so state here those of the site's admission rules.
clusters:
  - name: oar
    title: Laboratory cluster
    host: login.example.org
    scheduler: oar
    stage_root: ~/jobs
    queues:
      - {name: default, max_walltime: 100h, default_walltime: 2h}
    applications:
      - {name: script, queues: [default]}
