"""What differs between the jobs in which a table's rows have run."""

import shlex
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from jobs.models import Job, Script

OF_A_REQUEST = ("queue", "account", "nodes", "cpus", "cpus_per_task", "gpus", "memory_mb", "walltime_seconds")


def differing(jobs: Sequence[Job], *, with_variables: bool) -> dict[UUID, dict[str, Any]]:
    """By job. Scripts are numbered, and so are sets of variables unless their values may be shown."""
    if len(jobs) < 2:
        return {}
    found = {job.pk: _settings(job, with_variables) for job in jobs}
    scripts = Script.objects.filter(job__in=jobs).order_by("job__created_at").values_list("job", "content")
    _number(found, "script", {pk: hash(bytes(content)) for pk, content in scripts.iterator(20)})
    if not with_variables:
        _number(found, "variables", {job.pk: frozenset(job.options.environment.items()) for job in jobs})
    names = dict.fromkeys(name for each in found.values() for name in each)
    wanted = [name for name in names if len({each.get(name) for each in found.values()}) > 1]
    return {pk: {name: own[name] for name in wanted if name in own} for pk, own in found.items()}


def _number(found: dict[UUID, dict[str, Any]], name: str, values: dict[UUID, object]) -> None:
    numbers: dict[object, int] = {}
    for pk, value in values.items():
        found[pk][name] = f"#{numbers.setdefault(value, len(numbers) + 1)}"


def _settings(job: Job, with_variables: bool) -> dict[str, Any]:
    values = {"cluster": job.cluster.name, "application": job.application_name, "directives": job.extra_directives}
    values |= {name: job.request.get(name) for name in OF_A_REQUEST} | {"arguments": shlex.join(job.options.arguments)}
    values |= job.field_values | (dict(job.options.environment) if with_variables else {})
    return {name: value for name, value in values.items() if value not in (None, "")}
