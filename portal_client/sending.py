"""Have the portal make a job, exactly once, and say what became of it."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from portal_client import display, following, planning
from portal_client.api import Api, Json
from portal_client.errors import Failure, Refused, Unanswered
from portal_client.lookup import shown_id
from portal_client.planning import Form

PREFER = {"Prefer": "wait=10"}


@contextmanager
def if_unanswered(advice: str) -> Iterator[None]:
    try:
        yield
    except (Unanswered, Refused, KeyboardInterrupt) as error:
        if not isinstance(error, Refused) or (error.status >= 500 and not error.code):
            display.say(f"It may have been submitted. {advice}")
        raise


def create(api: Api, form: Form, key: str, route: str = "jobs/") -> Json:
    headers = {"Idempotency-Key": key} | PREFER
    with if_unanswered(f"To repeat this safely, add --idempotency-key {key}"):
        return dict(api.persist(lambda: api.call("POST", route, headers=headers, fields=form)))


def accept(api: Api, form: Form, key: str) -> Json:
    return dict(api.persist(lambda: api.call("POST", "jobs/", headers={"Idempotency-Key": key}, fields=form)))


def stage_root(site: Json) -> str:
    if not site["registration"]:
        raise Failure(f"Register this cluster first: hpcportal login --cluster {site['name']}")
    return str(site["registration"]["stage_root"])


def conclude(api: Api, job: Json, *, wait: bool, as_json: bool, key: str | None = None) -> int:
    """Returns the exit status."""
    is_lost = job["state"] in following.ENDED and not job["scheduler_id"]
    if not is_lost:
        verb = "Submitted" if job["scheduler_id"] else "Accepted"
        verb = f"The key {key} stands for" if key else verb  # Its job may be an earlier call's.
        request = planning.summary(job["application"], job["request"])
        display.say(f"{verb} {job['name']} as job {shown_id(job)}: {request}.")
    status = int(is_lost)
    if wait:
        follower = following.Follower(api, job, () if as_json else following.STREAMS)
        status, job = follower.follow(), follower.job
    elif not job["scheduler_id"]:
        following.report(job)
    if as_json:
        display.print_json(job)
    elif not wait:
        click.echo(job["id"])
    return status
