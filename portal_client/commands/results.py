import csv
import io
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import click

from portal_client import chains, display, session
from portal_client.api import Api, Json
from portal_client.commands.common import Command, cluster_option, jobs_argument, json_option
from portal_client.errors import Failure, nearest
from portal_client.lookup import job_by_id, shown_id

SECONDS_FOR_READING = 15
USE = ("seconds", "cpus", "memory_mb", "gpu_percent", "gpu_memory_mb")
VIEWS = (
    click.Option(["--sort"], metavar="COLUMN", help="After a minus for the highest first: -accuracy"),
    click.Option(["--where"], metavar="CONDITIONS", help="'accuracy > 0.9, seed = 1'"),
    click.Option(["--curves"], is_flag=False, flag_value="", metavar="[NAME]", help="Results over time, or that one."),
    click.Option(["--use"], is_flag=True, help="CPUs, memory and GPUs over time."),
    click.Option(["--task"], type=click.IntRange(0), metavar="INDEX", help="Over time: which task of an array."),
)


@dataclass(frozen=True)
class View:
    """Which of a job's results to print, be it the user's own or a shared one."""

    sort: str | None = None
    where: str | None = None
    curves: str | None = None  # Empty for all.
    use: bool = False
    task: int | None = None

    @property
    def is_over_time(self) -> bool:
        return self.use or self.curves is not None

    def check(self, *, has_another: bool, takes_a_task: bool = False) -> None:
        if sum([bool(self.sort or self.where), self.use, self.curves is not None, has_another]) > 1:
            raise click.UsageError("These options print different things, so they cannot be combined.")
        if self.task is not None and not (self.is_over_time or takes_a_task):
            raise click.UsageError(f"--task goes with --curves or --use. For its row, give --where task={self.task}")

    def print(self, api: Api, route: str, query: Json, as_json: bool) -> None:
        rows: Json = query | {"sort": self.sort or None, "where": self.where or None}
        if self.is_over_time:
            _print_over_time(api.get(f"{route}curves/", task=self.task, **query), self.curves, as_json)
        elif as_json:
            display.print_json(list(api.each(f"{route}results/", **rows)))
        else:
            text = api.download(f"{route}results/export/", **rows)[1].decode("utf-8-sig")
            display.print_csv(csv.reader(io.StringIO(text, newline="")))


@click.command(cls=Command, params=[*VIEWS])
@jobs_argument
@click.option("--diff", is_flag=True, help="How the jobs' scripts differ from the oldest's.")
@click.option("--pattern", "patterns", multiple=True, help="From now on, also read this: 'Energy = {energy}'.")
@cluster_option
@json_option
def results(
    ids: tuple[str, ...], diff: bool, patterns: tuple[str, ...], cluster: str | None, as_json: bool, **options: Any
) -> None:
    """Print the numbers that jobs gave, as CSV. A sweep has a row for each task."""
    view = View(**options)
    view.check(has_another=diff)
    if view.is_over_time and len(ids) > 1:
        raise click.UsageError("--curves and --use are of one job.")
    if diff and len(ids) < 2:
        raise click.UsageError("--diff needs two jobs or more.")
    api = session.connect()
    jobs = [job_by_id(api, each, cluster) for each in ids]
    if len(jobs) == 1 and jobs[0]["follow_ups"] and not jobs[0]["task_counts"]:  # An array's table is its chain's.
        jobs = [chains.latest(api, jobs[0])]
        display.say(f"These are of job {shown_id(jobs[0])}, in which it last ran.")
    for job in jobs if patterns else ():
        _add_patterns(api, job, patterns)
    route, query = f"jobs/{jobs[0]['id']}/", {"beside": [job["id"] for job in jobs[1:]]}
    table = settled(api, route, query)
    if diff:
        _print_differences(jobs, table["differences"], as_json)
    else:
        view.print(api, route, query, as_json)


def settled(api: Api, route: str, query: Json) -> Json:
    """Call it before asking for a column, which may not exist until the output has been read."""
    table = once_read(api, route, query, SECONDS_FOR_READING)
    for remark in table["remarks"]:
        display.say(remark)
    if table["is_reading"]:
        display.say("The portal is still reading the output, so newer numbers may come.")
    return table


def once_read(api: Api, route: str, query: Json, seconds: float) -> Json:
    """Asking has the portal read what is new."""
    deadline = time.monotonic() + seconds
    while True:
        table: Json = api.get(f"{route}results/", page_size=1, **query)
        if not table["is_reading"] or time.monotonic() > deadline:
            return table
        time.sleep(0.25)


def _add_patterns(api: Api, job: Json, patterns: Sequence[str]) -> None:
    body = {"result_patterns": list(dict.fromkeys([*job["result_patterns"], *patterns]))}
    api.persist(lambda: api.call("PATCH", f"jobs/{job['id']}/", json=body))


def _print_differences(jobs: Sequence[Json], differences: Json, as_json: bool) -> None:
    if as_json:
        display.print_json(differences)
        return
    labels = {job["id"]: f"{job['name']} ({shown_id(job)})" for job in chains.oldest_first(jobs)}
    first = next(label for each, label in labels.items() if each not in differences)
    if not differences:
        display.say("These jobs are one chain, which counts as one job here.")
    for each, lines in differences.items():
        if lines is None:
            display.say(f"The scripts of {first} and {labels[each]} cannot be compared.")
        elif not lines:
            display.say(f"{labels[each]} has the same script as {first}.")
        else:
            display.print_text("\n".join([f"--- {first}", f"+++ {labels[each]}", *lines]))


def _print_over_time(answer: Json, name: str | None, as_json: bool) -> None:
    """`name` is None for the job's use, and empty for all curves."""
    curves = answer["curves"]
    if name and name not in curves:
        raise Failure(f"It has no result “{name}”.{nearest(name, curves)} It has: {', '.join(curves) or 'none'}.")
    if as_json:
        display.print_json(answer["use"] if name is None else {name: curves[name]} if name else curves)
    elif name is None:
        display.print_csv([USE, *([sample[column] for column in USE] for sample in answer["use"])])
    elif name:
        display.print_csv([(curves[name]["counter"] or "line", name), *_points(curves[name])])
    else:
        rows = (
            (each, curve["counter"] or "line", *point) for each, curve in curves.items() for point in _points(curve)
        )
        display.print_csv([("result", "counter", "x", "value"), *rows])


def _points(curve: Json) -> list[tuple[object, object]]:
    return [(x, "NaN" if y is None else y) for x, y in curve["points"]]
