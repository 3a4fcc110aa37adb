"""Snakemake as an application, and a workflow whose steps a test can hold back or make fail."""

import json
import os
from datetime import timedelta

from django.utils import timezone

from clusters.models import Cluster
from jobs.models import Job
from tests.support import needs
from tests.support.researcher import upload, work
from tests.support.waiting import until
from workflows import tasks
from workflows.models import Run

# A step notes its start in `ran`. It waits while `hold-<sample>` exists, and fails while `fail-<sample>` does.
SNAKEFILE = """
rule summary:
    input: expand("{sample}.out", sample=config.get("samples", "a b").split())
    output: "summary.txt"
    localrule: True
    shell: "cat {input} | wc -l | sed s/^/samples=/ | tee {output}"

rule align:
    output: "{sample}.out"
    log: "logs/{sample}.log"
    resources: runtime=5, mem_mb=2000
    shell: '''
        echo {wildcards.sample} >>ran; echo half >{output}
        while [ -e hold-{wildcards.sample} ]; do sleep 0.2; done
        if [ -e fail-{wildcards.sample} ]; then echo "<b>no reads</b> in {wildcards.sample}" >{log}; exit 1; fi
    '''
"""


def setup_line():
    return f"PATH={needs.snakemake()}:$PATH"


def application(*queues):
    """As in a site file."""
    return {"name": "snakemake", "queues": list(queues), "workflow": {"engine": "snakemake", "setup": setup_line()}}


def starts(user, *switches, fields=None, **body):
    """`switches` are the names of files that hold a step back or make it fail."""
    files = [upload("Snakefile", SNAKEFILE), *(upload(name, "x") for name in switches)]
    fields = json.dumps({"workflow": "Snakefile"} | (fields or {}))
    return user.submits(application="snakemake", files=files, fields=fields, **body)


def follow():
    work()
    Run.objects.exclude(next_action_at=None).update(next_action_at=timezone.now())
    for cluster in Cluster.objects.values_list("pk", flat=True):
        tasks.follow_runs(cluster)


def progress(user, job, condition=lambda seen: seen["is_final"]):
    url = f"/api/v1/jobs/{job['id']}/workflow/"
    return until(lambda: follow() or (condition(seen := user.get(url).json()) and seen), 150, 0.4)


def counts(seen):
    return {step["name"]: step["counts"] for step in seen["steps"]}


def jobs_of(user, job, **query):
    return user.get(f"/api/v1/jobs/{job['id']}/workflow/jobs/", query).json()["results"]


def was_killed_long_ago(job, folder):
    """Saves the wait until a run counts as gone, for the portal and for the next run."""
    long_ago = timezone.now() - timedelta(hours=1)
    until(lambda: work() or Job.objects.filter(pk=job["id"]).exclude(state="running", missing_since=None).exists())
    Job.objects.filter(pk=job["id"], state="running").update(missing_since=long_ago)
    for file in [*folder.glob(".portal/*/alive"), *folder.glob(".snakemake/locks/*")]:
        os.utime(file, (long_ago.timestamp(),) * 2)
