import json
import secrets
import time
from typing import Any

import click

from portal_client import display, following, planning, sending, session, units
from portal_client.api import Api, Json
from portal_client.commands.common import Command, cluster_option, complete_job, json_option
from portal_client.commands.options import FIELD, ON_CLUSTER
from portal_client.errors import Failure
from portal_client.lookup import job_by_id, shown_id

USUAL_SECONDS = 2 * 3600


@click.command(cls=Command, params=[FIELD])
@click.argument("application")
@click.option("--folder", help="Where it starts, on the cluster.", **ON_CLUSTER)
@click.option("--module", "modules", multiple=True, metavar="NAME", help="To load first.")
@click.option("--environment", help="A conda or virtual environment, or a container's image.", **ON_CLUSTER)
@click.option("--install", is_flag=True, help="Install its program for you, if that is missing.")
@click.option("--name", help="[default: the application's]")
@click.option("--queue", "-q", metavar="NAME", help="Slurm calls it a partition.")
@click.option("--account", metavar="NAME", help="The project that the time is charged to.")
@click.option(
    "--time", "-t", "walltime_seconds", type=units.seconds, metavar="TIME", help="[default: 2h, or the limit]"
)
@click.option("--memory", "--mem", "memory_mb", type=units.megabytes, metavar="SIZE", help="512M, 4G")
@click.option("--cpus", type=int, help="On its node.")
@click.option("--gpus", type=int, help="On its node.")
@cluster_option
@json_option
def launch(application: str, install: bool, cluster: str | None, as_json: bool, **options: Any) -> None:
    """Start a web application on a node, wait for it, and print its link."""
    api = session.connect()
    site = session.choose_cluster(api, cluster)
    offered = {each["name"]: each for each in site["applications"] if each.get("web")}
    if application not in offered:
        raise Failure(f"Choose among: {', '.join(offered)}." if offered else "This cluster has no web application.")
    job = sending.create(api, _form(site, offered[application], **options), secrets.token_hex(16))
    planning.print_findings(job["findings"], "")
    display.say(f"Launched {job['name']} as job {shown_id(job)}: {planning.summary(application, job['request'])}.")
    job = _once_settled(api, job)
    if job["web"]["fault"] == "not_installed" and install:
        display.say("Its program is missing, so a job installs it first.")
        job = _once_settled(api, api.persist(lambda: api.call("POST", f"jobs/{job['id']}/install/")))
    _print_link(api, job, as_json)


@click.command("open", cls=Command)
@click.argument("job_id", metavar="JOB", shell_complete=complete_job)
@click.option("--port", type=click.IntRange(1, 65535), help="One on which a running job listens by itself.")
@cluster_option
@json_option
def open_session(job_id: str, port: int | None, cluster: str | None, as_json: bool) -> None:
    """Print a new link to a web application."""
    api = session.connect()
    job = job_by_id(api, job_id, cluster)
    _print_link(api, _once_settled(api, job) if job.get("web") else job, as_json, port)


def _form(site: Json, application: Json, **options: Any) -> planning.Form:
    values = {"folder": options.pop("folder"), "modules": " ".join(options.pop("modules"))}
    values |= {"environment": options.pop("environment"), **dict(options.pop("fields"))}
    queue = options["queue"] or next(iter(application["queues"]), None)
    limits = [
        each["max_walltime_seconds"] for each in (application, *(q for q in site["queues"] if q["name"] == queue))
    ]
    defaults = {"name": application["name"], "walltime_seconds": min(filter(None, [USUAL_SECONDS, *limits]))}
    body = defaults | {name: value for name, value in options.items() if value is not None}
    body |= {"cluster": site["name"], "application": application["name"]}
    body["fields"] = json.dumps({name: value for name, value in values.items() if value})
    return [(name, str(value)) for name, value in body.items()]


def _once_settled(api: Api, job: Json) -> Json:
    """Ready, or ended."""
    began, told, api.outlasts_outages = time.monotonic(), "", True
    try:
        while job["web"]["state"] != "ready" and job["state"] not in following.ENDED:
            waited = time.monotonic() - began
            is_starting = job["web"]["state"] == "starting"
            reason = "Its program is starting." if is_starting else job["explanation"]
            if waited > 3 and reason != told:
                display.say(told := reason)
            time.sleep(0.4 if is_starting else min(0.4 + waited / 20, 5))
            job = api.get(f"jobs/{job['id']}/")
    except KeyboardInterrupt:
        display.say(f"\nIt goes on. Get its link with `hpcportal open {job['id']}`, or cancel it.")
        raise click.exceptions.Exit(following.INTERRUPTED) from None
    finally:
        api.outlasts_outages = False
    return job


def _print_link(api: Api, job: Json, as_json: bool, port: int | None = None) -> None:
    if job["state"] in following.ENDED:
        following.report(job)
        if (job.get("web") or {}).get("fault") == "not_installed":
            display.say("Launch it with --install to have it installed for you.")
        raise Failure(f"There is nothing to open. Its log: hpcportal logs {shown_id(job)}")
    url = api.call("POST", f"jobs/{job['id']}/open/", json={"port": port} if port else {})["url"]
    if as_json:
        display.print_json({"url": url, "job": job})
    else:
        display.say(f"This link works once, for a minute. `hpcportal open {shown_id(job)}` gives another.")
        click.echo(display.plain(url))
