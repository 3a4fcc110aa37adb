"""Running a job once more: in its folder and chain, or as a new job."""

import secrets
from typing import Any

import click

from portal_client import bodies, chains, planning, sending, session
from portal_client.api import Api, Json
from portal_client.commands.common import Command, cluster_option, job_argument, json_option
from portal_client.commands.options import CHANGES, KEY, WAIT
from portal_client.errors import Failure, Refused
from portal_client.lookup import job_by_id, shown_id

dependants_option = click.option(
    "--with-dependants/--without-dependants",
    default=None,
    help="Also run again the jobs after it that have ended.  [default: only in a pipeline]",
)


@click.command(cls=Command, params=[WAIT, *CHANGES])
@job_argument
@click.option("--tasks", metavar="INDICES", help="7, or 1-4,9.  [default: those that did not complete]")
@dependants_option
@cluster_option
@json_option
def retry(**options: Any) -> None:
    """Run a job again in its folder, or the rows of a sweep that failed."""
    _go_on("retry", **options)


@click.command("continue", cls=Command, params=[WAIT, *CHANGES])
@job_argument
@click.option("--times", type=click.IntRange(1), help="Up to so often, if it reaches its time limit again.")
@dependants_option
@cluster_option
@json_option
def continue_job(**options: Any) -> None:
    """Submit a job again in its folder, to go on from its checkpoint."""
    _go_on("continue", **options)


@click.command(cls=Command, params=[WAIT, *CHANGES, KEY])
@job_argument
@click.option("--name", help="[default: that of the job]")
@click.option(
    "--takes-changed", is_flag=True, default=None, help="Use inputs that have changed since, as they are now."
)
@cluster_option
@json_option
def again(job_id: str, cluster: str | None, key: str | None, wait: bool, as_json: bool, **options: Any) -> None:
    """Submit a new job as another was submitted, with its inputs and its whole table."""
    api = session.connect()
    earlier = job_by_id(api, job_id, cluster)
    job = sending.create(api, _changes(earlier, options), key or secrets.token_hex(16), f"jobs/{earlier['id']}/again/")
    planning.print_findings(job["findings"], "script")
    raise click.exceptions.Exit(sending.conclude(api, job, wait=wait, as_json=as_json, key=key))


def _go_on(verb: str, job_id: str, cluster: str | None, wait: bool, as_json: bool, **options: Any) -> None:
    api = session.connect()
    named = job_by_id(api, job_id, cluster)
    members, job = chains.members(api, named), None
    if verb == "retry" and named["task_counts"] and named["id"] != members[-1]["id"]:
        job = _retry_earlier(api, named, members, options)
    job = job or _ask(api, verb, members[-1], _changes(members[-1], options))
    planning.print_findings(job["findings"], "script")
    raise click.exceptions.Exit(sending.conclude(api, job, wait=wait, as_json=as_json))


def _retry_earlier(api: Api, named: Json, members: list[Json], options: dict[str, Any]) -> Json | None:
    """With its own request and the newest script. None if it has had this retry, which the portal makes only once."""
    form = _changes(named, options)
    if not options["script"]:
        own, newest = (api.download(f"jobs/{each['id']}/script/") for each in (named, members[-1]))
        form += [("script_file", newest)] if own[1] != newest[1] else []
    try:
        job = _ask(api, "retry", named, form)
    except Refused as error:
        if error.code != "goes_on_otherwise":
            raise
        return None
    return None if job["id"] in {each["id"] for each in members} else job


def _ask(api: Api, verb: str, job: Json, form: planning.Form) -> Json:
    """The same request to the same job gives the same follow-up, so it is safe to repeat."""
    try:
        with sending.if_unanswered(f"Before you repeat this, look at: hpcportal jobs {shown_id(job)}"):
            return dict(api.persist(lambda: api.call("POST", f"jobs/{job['id']}/{verb}/", fields=form)))
    except Refused as error:
        if error.code == "dependant_runs":
            raise Failure(f"{error.message} Or leave it as it is, with --without-dependants.") from error
        raise


def _changes(job: dict[str, Any], options: dict[str, Any]) -> planning.Form:
    body = bodies.given(options)
    if "environment" in body:  # The portal would drop the other variables.
        body["environment"] = job["environment"] | body["environment"]
    return bodies.as_form(body)
