# Grid Engine. `hpcportal cluster add` finds the options; they are spelt out here as an example.
clusters:
  - name: sge
    title: Institute cluster
    host: login.example.org
    scheduler: gridengine
    scheduler_options: {single_node_pe: smp, multi_node_pe: mpi, memory_resource: h_vmem}
    stage_root: ~/jobs
    queues:
      - {name: all.q, max_walltime: 120h, default_walltime: 2h}
    applications:
      - {name: script, queues: [all.q]}
