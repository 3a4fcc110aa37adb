"""Runs side by side: their parameters, states, times and results, to sort and to filter."""

import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Self
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from clusters.patterns import NUMBER
from common.problems import Problem
from jobs import chains
from jobs.models import Job
from jobs.results.lines import number
from jobs.states import ACTIVE, State

TASK, JOB, STATE, EXIT_CODE, SECONDS = "task", "job", "state", "exit_code", "run_seconds"
MAX_RESULTS = 100
A_NUMBER = re.compile(NUMBER)
CONDITION = re.compile(r"(.+?)(<=|>=|!=|==|=|<|>)(.+)")
TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq, "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
MAX_CONDITIONS = 10
ABSENT = ""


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


@dataclass(frozen=True)
class Column:
    name: str  # No other column has it.
    kind: str  # `own`, `parameter` or `result`.
    key: str

    def of(self, row: Row) -> Any:
        """None for a result that is not finite, and ABSENT if the row has nothing here."""
        if self.kind == "own":
            value = getattr(row, "index" if self.key == TASK else self.key)
            return ABSENT if value is None else value
        return (row.results if self.kind == "result" else row.parameters).get(self.key, ABSENT)

    def number_of(self, row: Row) -> float | None:
        value = comparable(self.of(row))
        return value if isinstance(value, int | float) else None


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Row] = field(repr=False)

    @classmethod
    def of(cls, rows: Sequence[Row], own: Sequence[str], parameters: Iterable[str]) -> Self:
        columns = {name: Column(name, "own", name) for name in own}

        def add(kind: str, key: str) -> None:
            name = key
            while name in columns:
                name = f"{name} ({kind})"
            columns[name] = Column(name, kind, key)

        for key in parameters:
            add("parameter", key)
        for key in sorted(set().union(*(row.results for row in rows)))[:MAX_RESULTS]:
            if not all(_echoes(row, key) for row in rows):
                add("result", key)
        return cls(list(columns.values()), rows)

    def column(self, name: str) -> Column:
        """Raises Problem."""
        alike = [each for each in self.columns if each.name.casefold() == name.casefold()]
        if found := next((each for each in alike if each.name == name or len(alike) == 1), None):
            return found
        values = {"name": name[:100], "names": ", ".join(each.name for each in self.columns)}
        raise Problem("no_such_column", _("There is no column “%(name)s”. There are: %(names)s.") % values)

    def where(self, text: str) -> Self:
        """Such as `accuracy > 0.9, optimizer = adam`. Raises Problem."""
        parts = [part for part in map(str.strip, re.split(r";|,(?![0-9])| and ", text)) if part]
        if len(parts) > MAX_CONDITIONS:
            raise Problem("bad_filter", _("Give at most %d conditions.") % MAX_CONDITIONS)
        tests = [self._test(part) for part in parts]
        return replace(self, rows=[row for row in self.rows if all(test(row) for test in tests)]) if tests else self

    def sorted_by(self, order: str) -> Self:
        """A column's name, after a minus for the highest first. Rows without a value come last. Raises Problem."""
        if not order:
            return self
        column = self.column(order.removeprefix("-"))
        keyed = [(comparable(column.of(row)), row) for row in self.rows]
        known = [pair for pair in keyed if pair[0] not in (None, ABSENT)]
        known.sort(key=lambda pair: (isinstance(pair[0], str), pair[0]), reverse=order.startswith("-"))
        return replace(self, rows=[row for _key, row in known] + [row for key, row in keyed if key in (None, ABSENT)])

    def _test(self, text: str) -> Callable[[Row], bool]:
        if not (found := CONDITION.fullmatch(text)):
            word = text.casefold()
            return lambda row: any(
                word in str(each).casefold() for each in (row.state, row.job, *row.parameters.values())
            )
        column, test, typed = self.column(found[1].strip()), TESTS[found[2]], found[3].strip().strip("'\"")
        if column.key == STATE and column.kind == "own":
            typed = next((state.value for state in State if state.label.casefold() == typed.casefold()), typed)
        wanted, is_order = comparable(typed), test not in (operator.eq, operator.ne)
        if isinstance(wanted, str) and (is_order or column.kind == "result"):
            raise Problem("bad_filter", _("“%s” is not a number. Write one as 0.5 or 1e-3.") % typed[:100])

        def passes(row: Row) -> bool:
            value = comparable(column.of(row))
            is_comparable = wanted is not None and isinstance(value, int | float) if is_order else value != ABSENT
            return is_comparable and test(value, wanted)

        return passes


def comparable(value: Any) -> float | str | None:
    if not isinstance(value, str):
        return value  # type: ignore[no-any-return]
    return number(value) if A_NUMBER.fullmatch(value) else value.casefold()


def of_chain(job: Job) -> Table:
    """An array's tasks, each as it last ran; or else the one row of the job."""
    own = [TASK] * job.is_array + [STATE, EXIT_CODE, SECONDS]
    return Table.of(rows_of(job), own, job.sweep_columns)


def rows_of(job: Job) -> list[Row]:
    if not job.is_array:
        return [Row(job.pk, None, job.state, job.exit_code, job.run_seconds, job.diagnosis, {}, job.results)]
    now, names = timezone.now(), job.sweep_columns
    found = chains.rows(job).values_list(
        "job", "index", "state", "exit_code", "started_at", "ended_at", "diagnosis", "values", "results"
    )
    return [
        Row(
            pk,
            index,
            state,
            code,
            _seconds(start, end or now),
            diagnosis,
            dict(zip(names, values or (), strict=False)),
            results,
        )
        for pk, index, state, code, start, end, diagnosis, values, results in found
    ]


def _seconds(start: datetime | None, end: datetime) -> int | None:
    return max(0, round((end - start).total_seconds())) if start else None


def _echoes(row: Row, key: str) -> bool:
    """A script that prints its parameters should not get their columns twice."""
    given, printed = comparable(row.parameters.get(key, ABSENT)), row.results.get(key, ABSENT)
    return printed == ABSENT or (
        isinstance(given, int | float) and isinstance(printed, int | float) and math.isclose(given, printed)
    )
