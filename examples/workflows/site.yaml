# Snakemake as an application. See docs/how-to/workflows.md.
clusters:
  - name: gpu
    host: login.example.org
    scheduler: slurm
    queues:
      - {name: short, max_walltime: 1h}
      - {name: wide, max_walltime: 48h, default_walltime: 24h}
    applications:
      - name: snakemake
        description: Runs a Snakefile, with each step as a job of its own
        queues: [wide, short]
        workflow: {engine: snakemake, setup: module load snakemake}
