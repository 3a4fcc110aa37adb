from itertools import islice

import click

from portal_client import display, following, session
from portal_client.api import Api, Json
from portal_client.commands.common import Command, cluster_option, complete_job, json_option
from portal_client.errors import Failure
from portal_client.following import ENDED, STREAMS
from portal_client.lookup import job_by_id, shown_id

STATES = ("active", "staging", "submitting", "queued", "held", "running", *ENDED)
COLUMNS = ("ID", "NAME", "CLUSTER", "QUEUE", "STATE", "EXIT", "CREATED", "TIME")


@click.command(cls=Command)
@click.argument("ids", nargs=-1, metavar="[JOB]...", shell_complete=complete_job)
@click.option("--state", type=click.Choice(STATES), metavar="STATE", help=f"One of {', '.join(STATES)}.")
@click.option("--search", metavar="TEXT", help="Any part of the name.")
@click.option("--limit", "-n", type=click.IntRange(0), default=20, show_default=True, help="0 for all.")
@click.option("--reload", is_flag=True, help="Have the schedulers asked first.")
@cluster_option
@json_option
def jobs(
    ids: tuple[str, ...],
    state: str | None,
    search: str | None,
    limit: int,
    reload: bool,
    cluster: str | None,
    as_json: bool,
) -> None:
    """List your jobs, newest first, or explain some."""
    api = session.connect()
    if reload:
        api.call("POST", "jobs/reload/")
    if ids:
        found, limit = [job_by_id(api, each, cluster) for each in ids], 0
    else:
        listed = api.each("jobs/", min(limit + 1, 1000) if limit else 1000, state=state, search=search, cluster=cluster)
        found = list(islice(listed, limit + 1 if limit else None))
    shown = found[: limit or None]
    if as_json:
        display.print_json(shown)
    else:
        display.print_table(COLUMNS, map(_row, shown), right=("EXIT", "TIME"))
        for job in shown if ids else ():
            _explain(job)
    if len(found) > len(shown):
        display.say(f"These are the newest {limit}. `--limit 0` lists all.")
    elif not (found or as_json):
        display.say("No jobs.")


@click.command(cls=Command)
@click.argument("job_id", metavar="JOB", shell_complete=complete_job)
@click.option("--follow", "-f", is_flag=True, help="Until the job ends, then exit with its code.")
@click.option("--task", type=click.IntRange(0), metavar="INDEX", help="Of one task of an array.")
@click.option("--stream", type=click.Choice(STREAMS), help="Only that one.")
@cluster_option
def logs(job_id: str, follow: bool, task: int | None, stream: str | None, cluster: str | None) -> None:
    """Print a job's output, and its errors to standard error."""
    api = session.connect()
    job, streams = job_by_id(api, job_id, cluster), [stream] if stream else STREAMS
    if job["kind"] == "interactive":
        raise Failure(f"Job {shown_id(job)} is interactive, so its output is only in its terminal.")
    if follow:
        raise click.exceptions.Exit(following.Follower(api, job, streams).follow(task))
    following.print_output(api, job, streams, task)
    if job["state"] != "running" and not job["started_at"]:
        following.report(job)


@click.command(cls=Command)
@click.argument("ids", nargs=-1, required=True, metavar="JOB...", shell_complete=complete_job)
@cluster_option
@json_option
def cancel(ids: tuple[str, ...], cluster: str | None, as_json: bool) -> None:
    """Cancel jobs."""
    api, cancelled = session.connect(), []
    for each in ids:
        try:
            cancelled.append(_cancel(api, job_by_id(api, each, cluster)))
        except Failure as error:
            error.show()
    if as_json:
        display.print_json(cancelled)
    raise click.exceptions.Exit(int(len(cancelled) < len(ids)))


@click.command(cls=Command)
@click.argument("job_id", metavar="JOB", shell_complete=complete_job)
@cluster_option
def release(job_id: str, cluster: str | None) -> None:
    """Let a held job start."""
    api = session.connect()
    job = api.call("POST", f"jobs/{job_by_id(api, job_id, cluster)['id']}/release/")
    display.say(f"Job {shown_id(job)}: {job['explanation']}")


def _cancel(api: Api, job: Json) -> Json:
    if job["state"] in ENDED:
        display.say(f"Job {shown_id(job)} had ended already. {job['explanation']}")
        return job
    route = f"jobs/{job['id']}/cancel/"
    job = dict(api.persist(lambda: api.call("POST", route)))
    display.say(f"Job {shown_id(job)} is {'' if job['state'] == 'cancelled' else 'being '}cancelled.")
    return job


def _row(job: Json) -> tuple[object, ...]:
    state, elapsed = job["state"], ""
    if counts := job["task_counts"]:
        state += f" ({counts.get('completed', 0)}/{sum(counts.values())} completed)"
    if job["run_seconds"] is not None:
        elapsed = display.duration(job["run_seconds"])
    where = job["cluster"], job["request"].get("queue")
    return shown_id(job), job["name"], *where, state, job["exit_code"], display.moment(job["created_at"]), elapsed


def _explain(job: Json) -> None:
    lines = [
        f"Job {shown_id(job)}: {job['explanation']}",
        (job["waiting"] or {}).get("message"),
        *following.aftermath(job),
        job["directory"] and f"Its folder is {job['directory']}",
    ]
    click.echo("\n" + "\n".join(display.plain(line) for line in lines if line))
