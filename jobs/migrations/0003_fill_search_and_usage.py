from typing import Any

from django.db import migrations

BATCH = 500


def seconds_of(run: Any) -> float:
    return max(0, (run.ended_at - run.started_at).total_seconds()) if run.started_at and run.ended_at else 0


def fill(apps: Any, schema_editor: object) -> None:
    jobs = apps.get_model("jobs", "Job").objects.order_by("pk")
    batch = list(jobs[:BATCH])
    while batch:
        for job in batch:
            seconds = seconds_of(job) if job.task_counts is None else sum(map(seconds_of, job.tasks.all()))
            job.name_key = job.name.casefold().encode(errors="replace")
            job.core_seconds = round(seconds * job.request.get("cpus", 1)) if job.ended_at else 0
            job.gpu_seconds = round(seconds * job.request.get("gpus", 0)) if job.ended_at else 0
        jobs.bulk_update(batch, ["name_key", "core_seconds", "gpu_seconds"])
        batch = list(jobs.filter(pk__gt=batch[-1].pk)[:BATCH])


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_explanations")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
