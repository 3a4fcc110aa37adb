"""Snakemake and Nextflow as applications, with the jobs that they submit."""
