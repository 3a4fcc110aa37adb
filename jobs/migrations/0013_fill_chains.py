from collections import defaultdict
from typing import Any

from django.db import migrations


def fill(apps: Any, schema_editor: object) -> None:
    jobs, tasks = apps.get_model("jobs", "Job").objects, apps.get_model("jobs", "Task").objects
    shared = apps.get_model("jobs", "Dependency").objects.filter(shares_folder=True)
    for job, host in list(shared.values_list("job", "predecessor")):
        jobs.filter(pk=job).update(workdir_of=host)

    previous = dict(jobs.exclude(previous=None).order_by("created_at").values_list("pk", "previous"))
    chains = defaultdict(list)
    for job in previous:
        first = job
        while first in previous:
            first = previous[first]
        chains[first].append(job)
    for first, later in chains.items():
        chain = jobs.filter(pk__in=[first, *later]).order_by("created_at")
        jobs.filter(pk__in=later).update(origin=first)
        if shown := chain.filter(is_removed=False).last():
            chain.exclude(pk=shown.pk).update(is_folded=True)
        for job, earlier in ((job, previous[job]) for job in later):
            tasks.filter(job=earlier, index__in=tasks.filter(job=job).values("index")).update(is_replaced=True)


class Migration(migrations.Migration):
    dependencies = [("jobs", "0012_results_and_chains")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
