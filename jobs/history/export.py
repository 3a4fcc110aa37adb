"""Jobs as CSV, for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import datetime

from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from common.database import give_back
from jobs.models import Job

COLUMNS = (
    "id", "name", "cluster", "queue", "account", "application", "kind", "scheduler_id", "state", "exit_code", "cpus",
    "gpus", "memory_mb", "walltime_seconds", "created_at", "started_at", "ended_at", "core_hours", "gpu_hours",
    "diagnosis", "directory", "tags", "note",
)  # fmt: skip
BATCH = 500


def csv_response(jobs: QuerySet[Job]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": 'attachment; filename="jobs.csv"'}
    return StreamingHttpResponse(_chunks(jobs), "text/csv; charset=utf-8", headers=headers)


def _chunks(jobs: QuerySet[Job]) -> Iterator[str]:
    yield "\ufeff" + ",".join(COLUMNS) + "\r\n"  # Without the mark, Excel does not take it for UTF-8.
    rest = jobs = jobs.select_related("cluster").prefetch_related("tags").order_by("-created_at", "pk")
    while batch := list(rest[:BATCH]):  # Not one cursor, which a slow client would hold open.
        text, last = io.StringIO(), batch[-1]
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_row, batch))
        give_back()
        yield text.getvalue()
        rest = jobs.filter(created_at__lte=last.created_at).exclude(created_at=last.created_at, pk__lte=last.pk)


def _row(job: Job) -> list[object]:
    values = vars(job) | job.request
    values |= {
        "id": str(job.pk),
        "name": job.name,
        "cluster": job.cluster.name,
        "queue": job.queue_name,
        "application": job.application_name,
        "tags": ", ".join(map(str, job.tags.all())),
        "core_hours": round(job.core_seconds / 3600, 4),
        "gpu_hours": round(job.gpu_seconds / 3600, 4),
        "diagnosis": job.diagnosis and job.diagnosis["code"],
        "directory": job.directory and job.directory.display,
    }
    return [as_cell(values.get(column)) for column in COLUMNS]


def as_cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    if not isinstance(value, str):
        return value
    # A spreadsheet runs a cell that starts with one of these. One that splits at semicolons starts cells there too.
    return re.sub(r"(^|[;\t\r\n])(?=\s*[-+=@])", r"\1'", value)
