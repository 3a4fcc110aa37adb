"""A run as a row of a table."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from clusters.patterns import NUMBER
from jobs import chains
from jobs.models import Job, Task
from jobs.results.lines import number
from jobs.states import ACTIVE

Settings = Mapping[UUID, dict[str, Any]]  # More parameters, by job.

ABSENT = ""
A_NUMBER = re.compile(NUMBER)
OF_A_TASK = ("job", "index", "state", "exit_code", "started_at", "ended_at", "diagnosis", "values", "results")


@dataclass(slots=True)
class Row:
    job_id: UUID  # In which it last ran.
    index: int | None
    state: str
    exit_code: int | None
    run_seconds: float | None
    diagnosis: Mapping[str, Any] | None
    parameters: Mapping[str, Any]
    results: Mapping[str, float | None]
    job: str = ""  # Its name, where the rows are of several.

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def label(self) -> str:
        return self.job if self.index is None else f"{self.job} {self.index}".strip()


class TaskRows(Sequence[Row]):
    """Like a queryset, it fetches only the page that is asked for."""

    def __init__(self, tasks: QuerySet[Task], columns: Sequence[str], settings: Settings) -> None:
        self._tasks, self._columns, self._settings = tasks, columns, settings

    @cached_property
    def _count(self) -> int:
        return self._tasks.count()

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, key: Any) -> Any:
        return list(self._of(self._tasks[key])) if isinstance(key, slice) else self[key : key + 1][0]

    def __iter__(self) -> Iterator[Row]:
        return self._of(self._tasks)

    def _of(self, tasks: QuerySet[Task]) -> Iterator[Row]:
        now = timezone.now()
        for pk, index, state, code, start, end, diagnosis, values, results in tasks.values_list(*OF_A_TASK):
            seconds = max(0, round(((end or now) - start).total_seconds())) if start else None
            parameters = self._settings.get(pk, {}) | dict(zip(self._columns, values or (), strict=False))
            yield Row(pk, index, state, code, seconds, diagnosis, parameters, results)


def jobs_of_rows(job: Job) -> list[Job]:
    if not job.is_array:
        return [job]
    has_rows = Exists(Task.objects.filter(job=OuterRef("pk"), is_replaced=False))
    return list(chains.members(job).filter(has_rows).select_related("cluster"))


def rows_of(job: Job, settings: Settings) -> Sequence[Row]:
    if job.is_array:
        return TaskRows(chains.rows(job), job.sweep_columns, settings)
    seconds = job.run_seconds and round(job.run_seconds)
    return [Row(job.pk, None, job.state, job.exit_code, seconds, job.diagnosis, settings.get(job.pk, {}), job.results)]


def names_in(rows: Iterable[Row]) -> set[str]:
    """Of their results. A script that prints its parameters should not get their columns twice."""
    return {
        name for row in rows for name, value in row.results.items() if not _is_echo(value, row.parameters.get(name))
    }


def comparable(value: Any) -> float | str | None:
    if not isinstance(value, str):
        return value  # type: ignore[no-any-return]
    return number(value) if A_NUMBER.fullmatch(value) else value.casefold()


def _is_echo(printed: float | None, parameter: str | None) -> bool:
    given = comparable(parameter)
    return isinstance(given, int | float) and printed is not None and math.isclose(given, printed)
