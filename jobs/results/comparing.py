"""Any jobs in one table, with what differs between their requests and their scripts."""

import difflib
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from clusters.transport.shell import printable
from common.problems import Problem
from jobs import chains
from jobs.models import Job, Script
from jobs.results import table
from jobs.results.rows import rows_of
from jobs.results.table import Table

MAX_JOBS, MAX_ROWS = 50, 50_000
MAX_LINES = 1000  # difflib takes quadratic time.
OF_A_REQUEST = ("queue", "account", "nodes", "cpus", "cpus_per_task", "gpus", "memory_mb", "walltime_seconds")


@dataclass(frozen=True)
class Difference:
    job: Job
    lines: Sequence[str] | None  # As `diff -u` gives them. Empty if the scripts are the same; None if it cannot tell.


def one_of_each_chain(jobs: QuerySet[Job]) -> list[Job]:
    """Oldest first. Any job of an array's chain would give the same rows."""
    found = jobs.select_related("cluster", "origin", "registration__watch").order_by("created_at")
    return list({chains.first_id(job) if job.is_array else job.pk: job for job in found}.values())


def table_of(jobs: Sequence[Job]) -> Table:
    """Raises Problem."""
    if not 1 <= len(jobs) <= MAX_JOBS or sum(sum((job.first.task_counts or {}).values()) for job in jobs) > MAX_ROWS:
        values = {"jobs": MAX_JOBS, "rows": MAX_ROWS}
        raise Problem("cannot_compare", _("Compare up to %(jobs)d jobs, with up to %(rows)d tasks in all.") % values)
    settings = [_settings(job) for job in jobs]
    names = dict.fromkeys(name for each in settings for name in each)
    differing = [name for name in names if len({each.get(name) for each in settings}) > 1]
    rows = [
        replace(
            row,
            job=label(job),
            parameters={name: own[name] for name in differing if name in own} | dict(row.parameters),
        )
        for job, own in zip(jobs, settings, strict=True)
        for row in rows_of(job)
    ]
    parameters = dict.fromkeys([*(name for job in jobs for name in job.sweep_columns), *differing])
    own = [table.JOB, *[table.TASK] * any(job.is_array for job in jobs), table.STATE, table.EXIT_CODE, table.SECONDS]
    return Table.of(rows, own, parameters, table.result_names(*jobs))


def label(job: Job) -> str:
    return f"{job.name} ({job.scheduler_id})" if job.scheduler_id else job.name


def differences(jobs: Sequence[Job]) -> list[Difference]:
    """Of each script from the first job's."""
    scripts = {pk: bytes(content) for pk, content in Script.objects.filter(job__in=jobs).values_list("job", "content")}
    return [Difference(job, _diff(scripts.get(jobs[0].pk), scripts.get(job.pk))) for job in jobs[1:]]


def _diff(first: bytes | None, second: bytes | None) -> list[str] | None:
    if first is None or second is None:
        return None
    if first == second:
        return []
    old, new = (printable(each).split("\n") for each in (first, second))
    return list(difflib.unified_diff(old, new, n=2, lineterm=""))[2:] if max(len(old), len(new)) <= MAX_LINES else None


def _settings(job: Job) -> dict[str, Any]:
    options = job.options
    values = {"cluster": job.cluster.name, "application": job.application_name, "directives": job.extra_directives}
    values |= {name: job.request.get(name) for name in OF_A_REQUEST} | {"arguments": shlex.join(options.arguments)}
    values |= job.field_values | dict(options.environment)
    return {name: value for name, value in values.items() if value not in (None, "")}
