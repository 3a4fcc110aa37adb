"""Rows of figures, each with a bar that compares it with the largest."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from jobs.statistics import numbers
from jobs.statistics.columns import length, queue_label
from jobs.statistics.figures import WAIT_LABELS, Amount, Ranking, Report, Waits


@dataclass(frozen=True)
class Row:
    label: str
    width: str
    cells: Sequence[str]
    colour: str = "1"


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Row]


def waits(figures: Waits) -> Table | None:
    rows = [
        Row(str(label), _width(jobs, figures.counts), [numbers.count(jobs), numbers.percent(jobs, figures.jobs)])
        for label, jobs in zip(WAIT_LABELS, figures.counts, strict=True)
    ]
    return Table([_("Waited"), _("Jobs"), pgettext("of all jobs", "Share")], rows) if figures.jobs else None


def waits_by_queue(report: Report) -> Table:
    queues = [queue for queue in report.queues if queue.waits.jobs]
    means = [queue.waits.mean_seconds or 0 for queue in queues]
    rows = [
        Row(
            queue_label(queue, report),
            _width(mean, means),
            [numbers.duration(mean), numbers.duration(queue.waits.longest_seconds), numbers.count(queue.waits.jobs)],
        )
        for queue, mean in zip(queues, means, strict=True)
    ]
    return Table([_("Queue"), _("Mean"), _("Longest"), _("Jobs")], rows)


def outcomes(report: Report) -> Table:
    counts = [amount.jobs for amount in report.outcomes.values()]
    rows = [
        Row(
            str(state.label),
            _width(amount.jobs, counts),
            [numbers.count(amount.jobs), numbers.percent(amount.jobs, sum(counts)), numbers.hours(amount.core_hours)],
            state.value,
        )
        for state, amount in report.outcomes.items()
    ]
    return Table([_("State"), _("Jobs"), pgettext("of all jobs", "Share"), _("Core-hours")], rows)


def queues(report: Report) -> Table:
    return _amounts(_("Queue"), [(queue_label(queue, report), queue.total, "1") for queue in report.queues])


def ranking(heading: str, figures: Ranking | None) -> Table | None:
    if figures is None:
        return None
    entries = [(share.name or _("None given"), share.total, "1") for share in figures.top]
    return _amounts(heading, [*entries, (_("Others"), figures.others, "others")] if figures.others else entries)


def _amounts(heading: str, entries: Sequence[tuple[str, Amount, str]]) -> Table:
    sizes = [amount.core_seconds for _label, amount, _colour in entries]
    rows = [
        Row(
            label,
            _width(amount.core_seconds, sizes),
            [numbers.hours(amount.core_hours), numbers.hours(amount.gpu_hours), numbers.count(amount.jobs)],
            colour,
        )
        for label, amount, colour in entries
    ]
    return Table([heading, _("Core-hours"), _("GPU-hours"), _("Jobs")], rows)


def _width(value: float, among: Sequence[float]) -> str:
    return length(value / (max(among) or 1))
