from collections.abc import Iterable, Iterator
from itertools import islice

import click

from portal_client import chains, display, following, session, workflows
from portal_client.api import Api, Json
from portal_client.commands.common import Command, cluster_option, complete_job, job_argument, json_option, limit_option
from portal_client.commands.results import once_read
from portal_client.errors import Failure
from portal_client.following import ENDED, STREAMS
from portal_client.lookup import job_by_id, shown_id

SECONDS_FOR_RESULTS = 3
STATES = ("active", "staging", "submitting", "queued", "held", "running", *ENDED)
COLUMNS = ("ID", "NAME", "CLUSTER", "QUEUE", "STATE", "EXIT", "CREATED", "TIME")


@click.command(cls=Command)
@click.argument("ids", nargs=-1, metavar="[JOB]...", shell_complete=complete_job)
@click.option("--state", type=click.Choice(STATES), metavar="STATE", help=f"One of {', '.join(STATES)}.")
@click.option("--search", metavar="TEXT", help="Any part of the name.")
@click.option("--tag", help="Only those that have it.")
@limit_option
@click.option("--reload", is_flag=True, help="Have the schedulers asked first.")
@cluster_option
@json_option
def jobs(
    ids: tuple[str, ...],
    state: str | None,
    search: str | None,
    tag: str | None,
    limit: int,
    reload: bool,
    cluster: str | None,
    as_json: bool,
) -> None:
    """List your jobs, newest first, or explain some."""
    api = session.connect()
    if reload:
        api.call("POST", "jobs/reload/")
    # A filter on the state is about single jobs, and a script gets the API's own objects.
    folds = not (ids or state or as_json)
    if ids:
        found, limit = [_with_results(api, job_by_id(api, each, cluster)) for each in ids], 0
    else:
        query = {"state": state, "search": search, "tag": tag, "cluster": cluster}
        listed = api.each("jobs/", min(limit + 1, 1000) if limit else 1000, **query)
        found = list(islice(_latest_of_each_chain(listed) if folds else listed, limit + 1 if limit else None))
    shown = found[: limit or None]
    if as_json:
        display.print_json(shown)
    else:
        rows = (_row(job if state and not ids else chains.as_a_whole(job)) for job in shown)
        display.print_table(COLUMNS, rows, right=("EXIT", "TIME"))
        for job in shown if ids else ():
            _explain(api, job)
    if len(found) > len(shown):
        display.say(f"These are the newest {limit}. `--limit 0` lists all.")
    elif not (found or as_json):
        display.say("No jobs.")


@click.command(cls=Command)
@job_argument
@click.option("--follow", "-f", is_flag=True, help="Until the job ends, then exit with its code.")
@click.option("--task", type=click.IntRange(0), metavar="INDEX", help="Of one task of an array, where it last ran.")
@click.option("--stream", type=click.Choice(STREAMS), help="Only that one.")
@cluster_option
def logs(job_id: str, follow: bool, task: int | None, stream: str | None, cluster: str | None) -> None:
    """Print a job's output, and its errors to standard error."""
    api = session.connect()
    job, streams = job_by_id(api, job_id, cluster), [stream] if stream else STREAMS
    job = job if task is None else chains.last_with_task(api, job, task)
    if job["kind"] == "interactive":
        raise Failure(f"Job {shown_id(job)} is interactive, so its output is only in its terminal.")
    is_whole = task is None and chains.shares_tasks(job)
    job = chains.members(api, job)[0] if is_whole else job
    if follow:
        raise click.exceptions.Exit(following.Follower(api, job, streams, whole_chain=is_whole).follow(task))
    following.print_output(api, job, streams, task)
    if is_whole:
        display.say(chains.summary(job))
    elif job["state"] != "running" and not job["started_at"]:
        following.report(job)


def _latest_of_each_chain(newest_first: Iterable[Json]) -> Iterator[Json]:
    seen = set()
    for job in newest_first:
        if (first := job["origin"] or job["id"]) not in seen:
            seen.add(first)
            yield job


def _with_results(api: Api, job: Json) -> Json:
    if job["results_are_final"] or not job["started_at"]:
        return job
    once_read(api, f"jobs/{job['id']}/", {}, SECONDS_FOR_RESULTS)
    return dict(api.get(f"jobs/{job['id']}/"))


def _row(job: Json) -> tuple[object, ...]:
    state, elapsed = display.state(job["state"], job["task_counts"]), ""
    if job["run_seconds"] is not None:
        elapsed = display.duration(job["run_seconds"])
    where = job["cluster"], job["request"].get("queue")
    return shown_id(job), job["name"], *where, state, job["exit_code"], display.moment(job["created_at"]), elapsed


def _how_it_stands(job: Json) -> Iterator[str | None]:
    yield f"Job {shown_id(job)}: {job['explanation']}"
    yield (job["waiting"] or {}).get("message")
    yield job["previous"] and f"It goes on from job {job['previous']}."
    yield from following.aftermath(job)
    yield from (alert["message"] for alert in job["alerts"])


def _how_its_chain_stands(api: Api, job: Json) -> Iterator[str | None]:
    """What went wrong with a task that has been run again since is left out."""
    members = chains.members(api, job)
    yield chains.summary(job)
    yield f"They ran in the jobs {', '.join(map(shown_id, members))}."
    for each in members:
        if each["state"] not in ENDED:
            yield f"Job {shown_id(each)}: {each['explanation']}"
            yield (each["waiting"] or {}).get("message")
            yield from (alert["message"] for alert in each["alerts"])
    runs = [] if set(job["chain_task_counts"]) == {"completed"} else chains.last_runs(api, members)
    if task := next((task for _job, task in runs if task["diagnosis"]), None):
        yield following.diagnosed(task["diagnosis"] | {"task": task["index"]})


def _explain(api: Api, job: Json) -> None:
    results = ", ".join(f"{name} = {'NaN' if value is None else value}" for name, value in job["results"].items())
    lines = [
        *(_how_its_chain_stands(api, job) if chains.shares_tasks(job) else _how_it_stands(job)),
        results and f"Results: {results}",
        job["tags"] and f"Tags: {', '.join(job['tags'])}",
        *(f"Note: {job['note']}".splitlines() if job["note"] else ()),
        job["directory"] and f"Its folder is {job['directory']}",
    ]
    click.echo("\n" + "\n".join(display.plain(line) for line in lines if line))
    if run := workflows.progress(api, job):
        workflows.print_progress(run)
        workflows.print_leftovers(api, chains.members(api, job))
