"""What can be done to a job. As on the pages, it is done to those jobs of its chain that it can apply to."""

from collections.abc import Callable, Sequence

import click

from portal_client import chains, display, session, workflows
from portal_client.api import Api, Json
from portal_client.commands.common import Command, cluster_option, complete_job, job_argument, json_option
from portal_client.errors import Failure
from portal_client.following import ENDED
from portal_client.lookup import is_pipeline, job_by_id, job_or_pipeline, shown_id

several = click.argument("ids", nargs=-1, required=True, metavar="JOB|PIPELINE...", shell_complete=complete_job)


@click.command(cls=Command)
@several
@cluster_option
@json_option
def cancel(ids: tuple[str, ...], cluster: str | None, as_json: bool) -> None:
    """Cancel jobs or pipelines."""
    cancelled: list[Json] = []
    status = _for_each(ids, cluster, lambda api, found: cancelled.extend(_cancel(api, found)))
    if as_json:
        display.print_json(cancelled)
    raise click.exceptions.Exit(status)


@click.command(cls=Command)
@job_argument
@cluster_option
def hold(job_id: str, cluster: str | None) -> None:
    """Keep a queued job from starting."""
    _tell_scheduler("hold", "queued", job_id, cluster)


@click.command(cls=Command)
@job_argument
@cluster_option
def release(job_id: str, cluster: str | None) -> None:
    """Let a held job start."""
    _tell_scheduler("release", "held", job_id, cluster)


@click.command(cls=Command)
@several
@click.option("--with-folder", is_flag=True, help="Also delete its folder on the cluster, unless it ran in place.")
@cluster_option
def remove(ids: tuple[str, ...], with_folder: bool, cluster: str | None) -> None:
    """Take jobs or pipelines that have ended off your lists."""
    raise click.exceptions.Exit(_for_each(ids, cluster, lambda api, found: _remove(api, found, with_folder)))


@click.command(cls=Command)
@job_argument
@click.argument("tags", nargs=-1, metavar="[TAG]...")
@click.option("--remove", "unwanted", multiple=True, metavar="TAG", help="Take that one away.")
@click.option("--note", help="In place of its note. '' removes it.")
@cluster_option
def tag(job_id: str, tags: tuple[str, ...], unwanted: tuple[str, ...], note: str | None, cluster: str | None) -> None:
    """Give a job tags or a note, and print its tags."""
    api = session.connect()
    job, removed = job_by_id(api, job_id, cluster), {" ".join(each.lower().split()) for each in unwanted}
    if lacking := sorted(removed - set(job["tags"])):
        raise Failure(f"Job {shown_id(job)} has no tag “{lacking[0]}”.")
    route, body = f"jobs/{job['id']}/", {"tags": [*(set(job["tags"]) - removed), *tags], "note": note}
    if tags or removed or note is not None:
        job = api.persist(lambda: api.call("PATCH", route, json=body))
    for each in job["tags"]:
        click.echo(display.plain(each))


def _for_each(ids: Sequence[str], cluster: str | None, act: Callable[[Api, Json], None]) -> int:
    """A failure does not stop the others. Returns the exit status."""
    api, status = session.connect(), 0
    for each in ids:
        try:
            act(api, job_or_pipeline(api, each, cluster))
        except Failure as error:
            error.show()
            status = 1
    return status


def _cancel(api: Api, found: Json) -> list[Json]:
    def tell(name: str, state: str) -> None:
        display.say(f"{name} is {'' if state == 'cancelled' else 'being '}cancelled.")

    if is_pipeline(found):
        if found["state"] in ENDED:
            display.say(f"The pipeline {found['name']} had ended already.")
            for step in found["steps"]:
                _cancel_leftovers(api, chains.members(api, api.get(f"jobs/{step['job']}/")))
            return [found]
        tell(f"The pipeline {found['name']}", (found := _post_cancel(api, f"pipelines/{found['id']}"))["state"])
        return [found]
    members = chains.members(api, found)
    if not (active := [job for job in members if job["state"] not in ENDED]):
        if members[-1]["continuations"]:  # It may be about to be continued.
            _post_cancel(api, f"jobs/{members[-1]['id']}")
        display.say(f"Job {shown_id(found)} had ended already. {found['explanation']}")
        _cancel_leftovers(api, members)
    cancelled = [_post_cancel(api, f"jobs/{job['id']}") for job in active]
    for job in cancelled:
        tell(f"Job {shown_id(job)}", job["state"])
    return cancelled or [found]


def _cancel_leftovers(api: Api, members: Sequence[Json]) -> None:
    for job, count in workflows.with_leftovers(api, members):
        _post_cancel(api, f"jobs/{job['id']}")
        amount = f"the {display.counted(count, 'job')}" if count else "any jobs"
        display.say(f"Cancelling {amount} that job {shown_id(job)} has left in the queue.")


def _post_cancel(api: Api, route: str) -> Json:
    return dict(api.persist(lambda: api.call("POST", f"{route}/cancel/")))


def _tell_scheduler(verb: str, state: str, job_id: str, cluster: str | None) -> None:
    api = session.connect()
    members = chains.members(api, job_by_id(api, job_id, cluster))
    for each in [job for job in members if state in (job["state"], *(job["task_counts"] or ()))] or members[-1:]:
        job = api.call("POST", f"jobs/{each['id']}/{verb}/")
        display.say(f"Job {shown_id(job)}: {job['explanation']}")


def _remove(api: Api, found: Json, with_folder: bool) -> None:
    if is_pipeline(found):
        if with_folder:
            raise Failure("A pipeline's folder cannot be removed with it. Leave out --with-folder.")
        api.call("DELETE", f"pipelines/{found['id']}/")
        display.say(f"Removed the pipeline {found['name']}.")
        return
    members = chains.members(api, found)
    if active := [job for job in members if job["state"] not in ENDED]:
        raise Failure(f"Job {shown_id(active[0])} has not ended. Cancel it first.")
    body = {"action": "remove_with_folder" if with_folder else "remove", "jobs": [job["id"] for job in members]}
    for outcome in api.call("POST", "jobs/bulk/", json=body):
        if outcome["problem"]:
            raise Failure(f"Job {shown_id(found)}: {outcome['problem']}")
    display.say(f"Removed job {', '.join(map(shown_id, members))}.")
