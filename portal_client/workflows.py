"""How far a workflow engine's run is, and the jobs that it has left in the queue."""

import time
from collections.abc import Iterable

import click

from portal_client import display
from portal_client.api import Api, Json
from portal_client.errors import Refused
from portal_client.following import ENDED
from portal_client.lookup import shown_id

SECONDS_FOR_ITS_END = 3


def progress(api: Api, job: Json) -> Json | None:
    """None unless the job is such a run. If that has just ended, the portal gets a moment to look at the queue."""
    if "workflow" not in job["field_values"]:
        return None
    deadline = time.monotonic() + SECONDS_FOR_ITS_END
    while True:
        try:
            run: Json = api.get(f"jobs/{job['id']}/workflow/")
        except Refused as error:
            if error.status != 404:  # Any application may have a field of that name.
                raise
            return None
        if job["state"] not in ENDED or run["is_final"] or run["left_behind"] or time.monotonic() > deadline:
            return run
        time.sleep(0.3)


def with_leftovers(api: Api, jobs: Iterable[Json]) -> list[tuple[Json, int]]:
    """The ended runs that may have left jobs, each with how many are known of."""
    runs = ((job, progress(api, job)) for job in jobs if job["state"] in ENDED and job["state"] != "completed")
    return [(job, run["left_behind"]) for job, run in runs if run and not run["is_final"]]


def print_progress(run: Json) -> None:
    if not run["steps"]:
        return
    click.echo(f"\n{run['completed']:,} of {display.counted(run['total'], 'job')} completed.")
    display.print_table(("STEP", "COMPLETED", "OTHER JOBS"), map(_row, run["steps"]), right=("COMPLETED",))
    for each in run["failures"]:
        name = each["step"] + (f" ({each['label']})" if each["label"] else "")
        file = each["log"] or each["output"]
        click.echo("\n" + display.plain(f"{name} has failed." + (f" Its log is {file}" if file else "")))
        if each["log_end"]:
            display.print_text(each["log_end"])


def print_leftovers(api: Api, jobs: Iterable[Json]) -> None:
    for job, count in with_leftovers(api, jobs):
        if count:
            left = f"Job {shown_id(job)} has left {display.counted(count, 'job')} in the queue."
            click.echo("\n" + display.plain(f"{left} To stop what is left: hpcportal cancel {shown_id(job)}"))


def _row(step: Json) -> tuple[str, ...]:
    others = ", ".join(f"{count:,} {state}" for state, count in step["counts"].items() if state != "completed")
    return step["name"] or "(not named yet)", f"{step['counts'].get('completed', 0)}/{step['total']}", others
