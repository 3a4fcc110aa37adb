"""Submit many jobs to the lab's Slurm while breaking everything around them. `./run campaign --help`."""
