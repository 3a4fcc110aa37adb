"""What static/portal/charts.js draws."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _

from jobs import chains
from jobs.models import Job, Readout, Task
from jobs.results import series
from jobs.results.rows import ABSENT, Row
from jobs.results.table import Column
from jobs.use import alerts, samples

MAX_CURVES, MAX_RUNS, MAX_DOTS = 12, 30, 2000


@dataclass(frozen=True)
class Line:
    label: str
    points: Sequence[Sequence[Any]]  # x, y, and for a dot its name.
    is_limit: bool = False
    about: str = ""  # For its tooltip.


@dataclass(frozen=True)
class Chart:
    title: str
    x: str
    y: str
    lines: Sequence[Line]
    has_dots: bool = False
    starts_at_zero: bool = False

    @property
    def id(self) -> str:
        return "chart-" + hashlib.sha256(repr((self.title, self.has_dots)).encode()).hexdigest()[:12]

    @property
    def json(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"))


def readouts_of(job: Job, task: Task | None) -> list[Readout]:
    """Of each try in its chain, up to this one. A continuation has the curves of the job before it."""
    own = Readout.objects.filter(job__in=chains.members(job).filter(created_at__lte=job.created_at))
    own = own.filter(task__index=task.index) if task else own.filter(task=None)
    found = list(own.select_related("job__previous").order_by("-job__created_at")[:MAX_RUNS])[::-1]
    continued = {each.job.previous_id for each in found if each.job.is_continuation}
    return [each for each in found if each.job_id not in continued]


def curves(readouts: Sequence[Readout]) -> list[Chart]:
    runs = [(each.job.scheduler_id, series.merged(each.series)) for each in readouts]
    names = sorted({name for _label, own in runs for name, each in own.items() if series.is_a_curve(name, each)})
    return [_curves(name, runs) for name in names[:MAX_CURVES]]


def curves_of_rows(rows: Sequence[Row], name: str) -> Chart | None:
    rows = [row for row in rows if name in row.results][:MAX_RUNS]
    wanted = Q(pk__in=[])
    for row in rows:
        wanted |= Q(job=row.job_id, task__index=row.index)
    found: dict[tuple[Any, Any], Any] = {
        (job, index): own
        for job, index, own in Readout.objects.filter(wanted).values_list("job", "task__index", "series")
    }
    runs = [(row.label, series.merged(found.get((row.job_id, row.index), {}))) for row in rows]
    about = {row.label: ", ".join(f"{key}={value}" for key, value in row.parameters.items())[:120] for row in rows}
    return _curves(name, runs, about) if any(series.is_a_curve(name, own.get(name)) for _label, own in runs) else None


def dots(rows: Iterable[Row], x: Column, y: Column) -> Chart:
    known = [
        (row, value) for row in rows if (value := y.number_of(row)) is not None and x.of(row) not in (None, ABSENT)
    ]
    known = known[:: len(known) // MAX_DOTS + 1]
    are_numbers = all(x.number_of(row) is not None for row, _value in known)
    points = [(x.number_of(row) if are_numbers else str(x.of(row))[:60], value, row.label) for row, value in known]
    title = _("%(y)s against %(x)s") % {"x": x.name, "y": y.name}
    return Chart(title, x.name, y.name, [Line(y.name, points)], has_dots=True)


def of_use(job: Job, readout: Readout | None) -> list[Chart]:
    found = samples.stored(readout.samples) if readout else []
    if not (readout and found):
        return []
    cpus = alerts.cpus_on_its_node(job, readout.cursors.get("use", {}).get("cpus", 0))
    unit, x = next(
        (seconds, name)
        for seconds, name in ((3600, _("hours")), (60, _("minutes")), (1, _("seconds")))
        if seconds == 1 or found[-1].seconds > 3 * seconds
    )
    kinds = {
        "cpus": (_("CPUs busy"), _("CPUs"), cpus),
        "memory_mb": (_("Memory"), "MB", job.request.get("memory_mb")),
        "gpu_percent": (_("GPUs busy"), "%", 100),
        "gpu_memory_mb": (_("GPU memory"), "MB", None),
    }

    def lines(name: str, asked: int | None) -> Iterator[Line]:
        yield Line(_("Used"), [(round(each.seconds / unit, 3), getattr(each, name)) for each in found])
        if asked:
            yield Line(_("Asked for"), [(0, asked), (round(found[-1].seconds / unit, 3), asked)], is_limit=True)

    return [
        Chart(title, x, y, list(lines(name, asked)), starts_at_zero=True)
        for name, (title, y, asked) in kinds.items()
        if any(getattr(each, name) is not None for each in found)
    ]


def _curves(name: str, runs: Sequence[tuple[str, Mapping[str, Any]]], about: Mapping[str, str] = {}) -> Chart:
    drawn = [(label, own[name]) for label, own in runs if name in own]
    counters = {series.counter_of(each) for _label, each in drawn}
    counter = counters.pop() if len(counters) == 1 else ""
    lines = [
        Line(label, series.curve(each, by_steps=bool(counter)), about=about.get(label, "")) for label, each in drawn
    ]
    return Chart(name, counter or _("line of the file"), name, lines)
