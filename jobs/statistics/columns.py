"""Stacked columns of hours, by month and queue. Lengths are percentages, so a chart stretches and its text does not."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

from django.utils.translation import gettext as _

from jobs.statistics import numbers
from jobs.statistics.figures import Amount, QueueUsage, Report, total_of

MAX_SERIES = 7
MAX_LABELS = 12
COLUMN_WIDTH = 0.7  # Of a month's room.


@dataclass(frozen=True)
class Series:
    label: str
    colour: str
    by_month: Sequence[Amount]


@dataclass(frozen=True)
class Segment:
    series: Series
    hours: str
    y: str
    height: str


@dataclass(frozen=True)
class Column:
    month: date
    x: str
    centre: str
    segments: list[Segment]
    cells: list[str]
    total: str
    label: str  # When it is named on the axis: "always", on a "wide" chart, or never.


@dataclass(frozen=True)
class Chart:
    series: list[Series]
    columns: list[Column]
    width: str
    ticks: list[tuple[str, str]]


def length(fraction: float) -> str:
    """As text, since a template would write a number with the language's decimal comma."""
    return f"{100 * fraction:.3f}%"


def queue_label(queue: QueueUsage, report: Report) -> str:
    name = queue.name or _("No queue")
    return f"{name} ({queue.cluster})" if any(each.cluster != queue.cluster for each in report.queues) else name


def series_of(report: Report) -> list[Series]:
    """The same in both charts. A queue's larger share decides, so that a small GPU queue is not lost among others."""
    cores, gpus = report.total.core_seconds or 1, report.total.gpu_seconds or 1
    queues = sorted(report.queues, key=lambda q: -max(q.total.core_seconds / cores, q.total.gpu_seconds / gpus))
    series = [Series(queue_label(q, report), str(n), q.by_month) for n, q in enumerate(queues[:MAX_SERIES], 1)]
    if rest := [queue.by_month for queue in queues[MAX_SERIES:]]:
        series.append(Series(_("Others"), "others", [total_of(month) for month in zip(*rest, strict=True)]))
    return series


def chart_of(months: Sequence[date], series: Sequence[Series], measure: Callable[[Amount], float]) -> Chart | None:
    shown = [each for each in series if any(map(measure, each.by_month))]
    if not shown:
        return None
    table = [[measure(each.by_month[index]) for each in shown] for index in range(len(months))]
    ticks, room = _ticks(max(map(sum, table))), 1 / len(months)
    columns = [
        Column(
            month,
            x=length((index + (1 - COLUMN_WIDTH) / 2) * room),
            centre=length((index + 0.5) * room),
            segments=_stack(shown, values, ticks[-1]),
            cells=[numbers.hours(value) for value in values],
            total=numbers.hours(sum(values)),
            label=_label(len(months) - 1 - index, len(months)),
        )
        for index, (month, values) in enumerate(zip(months, table, strict=True))
    ]
    axis = [(length(1 - tick / ticks[-1]), numbers.tick(tick)) for tick in ticks]
    return Chart(shown, columns, length(COLUMN_WIDTH * room), axis)


def _ticks(highest: float) -> list[float]:
    highest = max(highest, 0.1)
    power = 10.0 ** math.floor(math.log10(highest / 5))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor * 5 >= highest)
    return [step * n for n in range(math.ceil(highest / step) + 1)]


def _stack(series: Sequence[Series], values: Sequence[float], top: float) -> list[Segment]:
    segments, reached = [], 0.0
    for each, value in zip(series, values, strict=True):
        reached += value
        if value:
            segments.append(Segment(each, numbers.hours(value), length(1 - reached / top), length(value / top)))
    return segments


def _label(months_ago: int, months: int) -> str:
    step = math.ceil(months / MAX_LABELS)
    if months_ago % step:
        return ""
    return "wide" if months > MAX_LABELS / 2 and months_ago % (2 * step) else "always"
