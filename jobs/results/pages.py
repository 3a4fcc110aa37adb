"""What the templates in templates/results/ need. It is for whoever may see the job, its owner or not."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Sum
from django.utils.translation import gettext as _

from clusters.problems import ClusterProblem
from common.problems import Problem
from jobs import chains
from jobs.models import Job, Reader, Readout, Task
from jobs.results import charts, reading, remarks, series
from jobs.results.rows import ABSENT
from jobs.results.table import SECONDS, Column, Table

ROWS_A_PAGE = 100
USUAL_CURVES = ("loss", "train loss", "train_loss")


def of_table(table: Table, jobs: Sequence[Job], query: Mapping[str, Any]) -> dict[str, Any]:
    """`query` may have `state`, `where`, `sort`, `x`, `y`, `curve` and `page`."""
    results = [column for column in table.columns if column.kind == "result"]
    parameters = [column for column in table.columns if column.kind == "parameter"]
    context = _of_reading(jobs) | {"results": results, "parameters": parameters}
    context["remarks"] = remarks.of(Readout.objects.filter(job__in=chains.members(*jobs)))
    try:
        table = chosen_rows(table, query)
    except Problem as problem:
        context["refusal"] = problem.message
    page = Paginator(table.rows, ROWS_A_PAGE).get_page(query.get("page"))
    axes = [*parameters, *results, table.column(SECONDS)]
    named = {column.name: column for column in axes}
    x, y = named.get(query.get("x", "")), named.get(query.get("y", ""))
    usual = next((column for column in results if column.key.lower() in USUAL_CURVES), None)
    curve = named.get(query.get("curve", "")) if "curve" in query else usual
    drawn = [curve and charts.curves_of_rows(page.object_list, curve.key), x and y and charts.dots(table.rows, x, y)]  # type: ignore[arg-type]
    return context | {
        "page": page,
        "rows": [(row, [_cell(column, column.of(row)) for column in (*parameters, *results)]) for row in page],
        "has_jobs": table.columns[0].key == "job",
        "axes": axes,
        "chosen": {"x": x, "y": y, "curve": curve},
        "charts": [chart for chart in drawn if chart],
        "lacks_curve": curve and "curve" in query and not drawn[0],
    }


def chosen_rows(table: Table, query: Mapping[str, Any]) -> Table:
    """Raises Problem."""
    if state := query.get("state"):
        table = table.where(f"state={state}")
    return table.where(query.get("where", "")[:1000]).sorted_by(query.get("sort", ""))


def of_run(job: Job, task: Task | None) -> dict[str, Any]:
    readouts = charts.readouts_of(job, task)
    own = next((each for each in readouts if each.job_id == job.pk), None)
    return _of_reading([job]) | {
        "sources": [
            each | {"name": name, "shown": shown(each["last"])}
            for name, each in series.merged(own.series if own else {}).items()
        ],
        "charts": charts.curves(readouts),
        "remarks": remarks.of(Readout.objects.filter(pk__in=[own.pk] if own else [])),
    }


def of_use(job: Job, task: Task | None) -> dict[str, Any]:
    return _of_reading([job]) | {"charts": charts.of_use(job, job.readouts.filter(task=task).first())}


def shown(value: float | None) -> str:
    """With a point in every language, as the job wrote it and as a filter takes it."""
    return _("not finite") if value is None else f"{value:.12g}"


def _cell(column: Column, value: Any) -> tuple[str, str]:
    """As the table shows it, and whole."""
    if column.kind == "result" and value != ABSENT:
        return f"{value:.6g}" if isinstance(value, float) and abs(value) < 1 else shown(value), ""
    text = str(value)
    return (text[:39] + "…", text[:500]) if len(text) > 40 else (text, "")


def _of_reading(jobs: Sequence[Job]) -> dict[str, Any]:
    is_final = reading.hurry_chains(*jobs)
    readers = Reader.objects.filter(job__in=chains.members(*jobs))
    stuck = readers.exclude(problem="").select_related("job__cluster").first()
    return {
        "is_final": is_final,
        "bytes_left": readers.aggregate(total=Sum("bytes_left"))["total"],
        "reading_problem": stuck and not is_final and ClusterProblem(stuck.job.cluster, stuck.problem),
    }
