"""Runs side by side: their parameters, states, times and results, to sort and to filter."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from django.utils.translation import gettext as _

from common.problems import Problem
from jobs import chains
from jobs.models import Job, Reader
from jobs.results import settings
from jobs.results.rows import ABSENT, Row, comparable, jobs_of_rows, rows_of
from jobs.states import State

TASK, JOB, STATE, EXIT_CODE, SECONDS = "task", "job", "state", "exit_code", "run_seconds"
MAX_RESULTS = 100
CONDITION = re.compile(r"(.+?)(<=|>=|!=|==|=|<|>)(.+)")
TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq, "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
MAX_CONDITIONS = 10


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
    def of(cls, rows: Sequence[Row], own: Sequence[str], parameters: Iterable[str], results: Iterable[str]) -> Self:
        columns = {name: Column(name, "own", name) for name in own}

        def add(kind: str, key: str) -> None:
            name = key
            while name in columns:
                name = f"{name} ({kind})"
            columns[name] = Column(name, kind, key)

        for key in parameters:
            add("parameter", key)
        for key in sorted(results)[:MAX_RESULTS]:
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


def of_chain(job: Job) -> Table:
    """An array's tasks, each as it last ran; or else one row, of the chain's latest job."""
    job = job if job.is_array else chains.latest(job)
    differing = settings.differing(jobs_of_rows(job), with_variables=False)  # Colleagues see this table too.
    parameters = dict.fromkeys(name for names in (job.sweep_columns, *differing.values()) for name in names)
    own = [TASK] * job.is_array + [STATE, EXIT_CODE, SECONDS]
    return Table.of(rows_of(job, differing), own, parameters, result_names(job))


def result_names(*jobs: Job) -> set[str]:
    of_arrays = Reader.objects.filter(job__in=chains.members(*(job for job in jobs if job.is_array)))
    return set().union(*of_arrays.values_list("names", flat=True), *(job.results for job in jobs))
