"""Jobs as CSV, for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from jobs.models import Job

COLUMNS = (
    "id", "name", "cluster", "queue", "account", "application", "kind", "scheduler_id", "state", "exit_code", "cpus",
    "gpus", "memory_mb", "walltime_seconds", "created_at", "started_at", "ended_at", "core_hours", "gpu_hours",
    "diagnosis", "directory",
)  # fmt: skip
BATCH = 500


def csv_response(jobs: QuerySet[Job]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": 'attachment; filename="jobs.csv"'}
    return StreamingHttpResponse(_chunks(jobs), "text/csv; charset=utf-8", headers=headers)


def _chunks(jobs: QuerySet[Job]) -> Iterator[str]:
    yield "\ufeff" + ",".join(COLUMNS) + "\r\n"  # Without the mark, Excel does not take it for UTF-8.
    rows = map(_row, jobs.select_related("cluster").iterator(BATCH))
    while batch := list(islice(rows, BATCH)):
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(batch)
        yield text.getvalue()


def _row(job: Job) -> list[object]:
    values = vars(job) | job.request
    values |= {
        "id": str(job.pk),
        "name": job.name,
        "cluster": job.cluster.name,
        "queue": job.queue_name,
        "application": job.application_name,
        "core_hours": round(job.core_seconds / 3600, 4),
        "gpu_hours": round(job.gpu_seconds / 3600, 4),
        "diagnosis": job.diagnosis and job.diagnosis["code"],
        "directory": job.directory and job.directory.display,
    }
    return [_cell(values.get(column)) for column in COLUMNS]


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    if not isinstance(value, str):
        return value
    # A spreadsheet runs a cell that starts with one of these. One that splits at semicolons starts cells there too.
    return re.sub(r"(^|[;\t\r\n])(?=\s*[-+=@])", r"\1'", value)
