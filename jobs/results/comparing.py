"""Any jobs in one table, with what differs between their requests and their scripts."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from clusters.transport.shell import printable
from common.problems import Problem
from jobs import chains
from jobs.models import Job, Script
from jobs.results import settings, table
from jobs.results.rows import jobs_of_rows, rows_of
from jobs.results.table import Table

MAX_JOBS, MAX_ROWS = 50, 50_000
MAX_LINES = 1000  # difflib takes quadratic time.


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
    ran_in = {each.pk: each for job in jobs for each in jobs_of_rows(job)}
    differing = settings.differing(list(ran_in.values()), with_variables=True)
    rows = [replace(row, job=label(ran_in.get(row.job_id, job))) for job in jobs for row in rows_of(job, differing)]
    parameters = dict.fromkeys(
        name for names in (*(job.sweep_columns for job in jobs), *differing.values()) for name in names
    )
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
