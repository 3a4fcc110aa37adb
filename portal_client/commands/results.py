import csv
import io
import time
from collections.abc import Sequence

import click

from portal_client import chains, display, session
from portal_client.api import Api, Json
from portal_client.commands.common import Command, cluster_option, jobs_argument, json_option
from portal_client.errors import Failure, nearest
from portal_client.lookup import job_by_id, shown_id

SECONDS_FOR_READING = 15
USE = ("seconds", "cpus", "memory_mb", "gpu_percent", "gpu_memory_mb")


@click.command(cls=Command)
@jobs_argument
@click.option("--sort", metavar="COLUMN", help="After a minus for the highest first: -accuracy")
@click.option("--where", metavar="CONDITIONS", help="'accuracy > 0.9, seed = 1'")
@click.option("--diff", is_flag=True, help="How the jobs' scripts differ from the oldest's.")
@click.option("--curves", is_flag=False, flag_value="", metavar="[NAME]", help="The results over time, or that one.")
@click.option("--use", is_flag=True, help="CPUs, memory and GPUs over time.")
@click.option("--task", type=click.IntRange(0), metavar="INDEX", help="With --curves or --use, for an array.")
@click.option("--pattern", "patterns", multiple=True, help="From now on, also read this: 'Energy = {energy}'.")
@cluster_option
@json_option
def results(
    ids: tuple[str, ...],
    sort: str | None,
    where: str | None,
    diff: bool,
    curves: str | None,
    use: bool,
    task: int | None,
    patterns: tuple[str, ...],
    cluster: str | None,
    as_json: bool,
) -> None:
    """Print the numbers that jobs gave, as CSV. A sweep has a row for each task."""
    is_over_time = use or curves is not None
    if sum([bool(sort or where), diff, use, curves is not None]) > 1:
        raise click.UsageError("Choose among the table (--sort, --where), --diff, --curves and --use.")
    if is_over_time and len(ids) > 1:
        raise click.UsageError("--curves and --use are of one job.")
    if diff and len(ids) < 2:
        raise click.UsageError("--diff needs two jobs or more.")
    if task is not None and not is_over_time:
        raise click.UsageError(f"--task goes with --curves or --use. For its row, give --where task={task}")
    api = session.connect()
    jobs = [job_by_id(api, each, cluster) for each in ids]
    if len(jobs) == 1 and jobs[0]["follow_ups"] and not jobs[0]["task_counts"]:  # An array's table is its chain's.
        jobs = [chains.latest(api, jobs[0])]
        display.say(f"These are of job {shown_id(jobs[0])}, in which it last ran.")
    for job in jobs if patterns else ():
        _add_patterns(api, job, patterns)
    table = once_read(api, jobs)
    for remark in table["remarks"]:
        display.say(remark)
    if table["is_reading"]:
        display.say("The portal is still reading the output, so newer numbers may come.")
    if diff:
        _print_differences(jobs, table["differences"], as_json)
    elif is_over_time:
        _print_over_time(api.get(f"jobs/{jobs[0]['id']}/curves/", task=task), curves, as_json)
    else:
        query = {"beside": [job["id"] for job in jobs[1:]], "sort": sort or None, "where": where or None}
        print_table(api, f"jobs/{jobs[0]['id']}/results/", query, as_json)


def once_read(api: Api, jobs: Sequence[Json], seconds: float = SECONDS_FOR_READING) -> Json:
    """Asking has the portal read what is new. Until then, a column to sort by may not exist."""
    deadline = time.monotonic() + seconds
    while True:
        table: Json = api.get(f"jobs/{jobs[0]['id']}/results/", beside=[job["id"] for job in jobs[1:]], page_size=1)
        if not table["is_reading"] or time.monotonic() > deadline:
            return table
        time.sleep(0.25)


def print_table(api: Api, route: str, query: Json, as_json: bool) -> None:
    if as_json:
        display.print_json(list(api.each(route, **query)))
    else:
        text = api.download(f"{route}export/", **query)[1].decode("utf-8-sig")
        display.print_csv(csv.reader(io.StringIO(text, newline="")))


def _add_patterns(api: Api, job: Json, patterns: Sequence[str]) -> None:
    body = {"result_patterns": list(dict.fromkeys([*job["result_patterns"], *patterns]))}
    api.persist(lambda: api.call("PATCH", f"jobs/{job['id']}/", json=body))


def _print_differences(jobs: Sequence[Json], differences: Json, as_json: bool) -> None:
    if as_json:
        display.print_json(differences)
        return
    labels = {job["id"]: f"{job['name']} ({shown_id(job)})" for job in sorted(jobs, key=lambda job: job["created_at"])}
    first = next(label for each, label in labels.items() if each not in differences)
    if not differences:
        display.say("These jobs are one chain, which counts as one job here.")
    for each, lines in differences.items():
        if lines is None:
            display.say(f"The scripts of {first} and {labels[each]} cannot be compared.")
        elif not lines:
            display.say(f"{labels[each]} has the same script as {first}.")
        for line in [f"--- {first}", f"+++ {labels[each]}", *lines] if lines else ():
            click.echo("\t".join(map(display.plain, line.split("\t"))))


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
