"""Results as a reader gets them. A job may print its variables, and the reader may not be allowed its output."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from colleagues import runs
from colleagues.models import Share
from jobs.models import Job
from jobs.results import table
from jobs.results.charts import Chart
from jobs.results.lines import STEP_NAMES

ASSIGNED = re.compile(r"(?<![\w-])([A-Za-z_]\w*)=")


@dataclass(frozen=True)
class Screen:
    variables: frozenset[str]  # Their names, in lower case.

    @classmethod
    def of(cls, share: Share) -> Self:
        names = [name for job in runs.all_jobs(share) for name in job.options.environment]
        return cls(frozenset(map(str.lower, [*names, *ASSIGNED.findall(share.registration.setup_lines)])))

    def hides(self, name: str) -> bool:
        """By any of its words, since PIN may have become `env.PIN`, `export PIN` or `PIN (stderr)`."""
        return not self.variables.isdisjoint(re.findall(r"\w+", name.lower()))

    def results(self, by_name: Mapping[str, Any]) -> dict[str, Any]:
        return {name: each for name, each in by_name.items() if not self.hides(name)}

    def table_of(self, job: Job) -> table.Table:
        """A result is shown, filtered, sorted and drawn only through its column."""
        whole = table.of_chain(job)
        return replace(
            whole, columns=[each for each in whole.columns if each.kind != "result" or not self.hides(each.key)]
        )

    def sources(self, found: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        return [{**each, "text": ""} for each in found if not self.hides(each["name"])]

    def curves(self, found: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
        curves = {name: dict(each) for name, each in self.results(found).items()}
        for each in curves.values():
            del each["text"]
            if self.hides(each["counter"]):
                each.update(counter="", points=_numbered(each["points"]))
        return curves

    def charts(self, found: Sequence[Chart]) -> list[Chart]:
        return [
            each if each.has_dots else self._curve(each) for each in found if each.has_dots or not self.hides(each.y)
        ]

    def _curve(self, chart: Chart) -> Chart:
        if chart.x not in STEP_NAMES or not self.hides(chart.x):
            return chart
        return replace(chart, x="", lines=[replace(line, points=_numbered(line.points)) for line in chart.lines])


def _numbered(points: Sequence[Sequence[Any]]) -> list[tuple[int, Any]]:
    """In place of a counter that is hidden."""
    return list(enumerate((point[1] for point in points), 1))
