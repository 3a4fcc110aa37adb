"""The workflow engines for which the portal supplies a script. Each script is a bash file here."""

import re
from collections.abc import Mapping
from importlib.resources import files

from clusters.transport.shell import assignments

TITLES = {"snakemake": "Snakemake", "nextflow": "Nextflow"}
SUBMITS_TO = ("slurm", "gridengine")  # Under any other scheduler, the steps run inside the engine's own job.
SITE_OPTIONS = ("cluster", "single_node_pe", "memory_resource", "memory_per", "gpu_resource")
WORD_LISTS = ("targets", "config", "options")  # The fields that the script splits into words.
LOG = "workflow.log"  # In the run's control folder.
JOB_NAME = re.compile(r"wf-([0-9a-f]{32})_")


def choices() -> list[tuple[str, str]]:
    return list(TITLES.items())


def run_of(job_name: str) -> str:
    """The token of the run that has submitted a job of this name, if any. Unlike an id, it is never reused."""
    found = JOB_NAME.match(job_name)
    return found[1] if found else ""


def script(engine: str, setup: str, scheduler: str, options: Mapping[str, str], cpus_word: str) -> str:
    """`scheduler` is the one that the engine submits to, or empty."""
    site = {f"portal_{name}": options[name] for name in SITE_OPTIONS if name in options}
    values = assignments(portal_setup=setup, portal_scheduler=scheduler, portal_log=LOG, **site)
    parts = ["workflow", *([f"workflow_{scheduler}"] if scheduler else []), engine]
    texts = [files(__package__).joinpath(f"{name}.sh").read_text() for name in parts]
    return "\n".join([f"#!/bin/bash\n{values}portal_cpus={cpus_word or '$OMP_NUM_THREADS'}\n", *texts])
