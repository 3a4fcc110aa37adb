import json
import os
import secrets
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Any

import click

from portal_client import display, following, planning, session, units
from portal_client.api import Api, Json
from portal_client.commands.common import Command, cluster_option, complete_job, complete_remote, json_option
from portal_client.errors import Failure, Refused, Unanswered
from portal_client.inputs import Inputs, attached
from portal_client.lookup import job_by_id, shown_id
from portal_client.planning import Form
from portal_client.transfers.remote import Remote, ref

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
MAX_TEXT_BYTES = 4 * 2**20 + 1  # Of a script or a table: enough for the portal to say that it is too large.
ON_CLUSTER: dict[str, Any] = {"metavar": "PATH", "shell_complete": complete_remote}
JOB: dict[str, Any] = {"metavar": "JOB", "shell_complete": complete_job}


@click.command(cls=Command)
@click.argument("paths", nargs=-1, metavar="SCRIPT [INPUT]...", type=click.Path(exists=True, path_type=Path))
@click.option("--wait", "-w", is_flag=True, help="Follow the output, and exit with the job's code.")
@click.option("--check", "only_check", is_flag=True, help="Say what would be submitted, and submit nothing.")
@click.option("--name", help="[default: the script's own directive, or its file's name]")
@click.option("--application", "-a", metavar="NAME", help="[default: the one that fits best]")
@click.option("--queue", "-q", metavar="NAME")
@click.option("--account", metavar="NAME")
@click.option("--time", "-t", "walltime_seconds", type=units.seconds, metavar="TIME", help="20m, 2h30m, 5d, 1:00:00")
@click.option("--memory", "--mem", "memory_mb", type=units.megabytes, metavar="SIZE", help="On each node: 512M, 4G")
@click.option("--nodes", type=int)
@click.option("--cpus", type=int, help="Over all nodes.")
@click.option("--cpus-per-task", type=int)
@click.option("--gpus", type=int, help="Over all nodes.")
@click.option("--array", metavar="INDICES", help="0-4, 1,3,5 or 1-9:2%2")
@click.option("--sweep", type=FILE, help="A table: each row is a task, and each column a variable.")
@click.option("--sweep-commas", type=click.Choice(["decimal", "text"]), help="What 0,5 is, if the table does not show.")
@click.option("--after", multiple=True, help="Start once that job has completed.", **JOB)
@click.option("--after-any", multiple=True, help="Start once that job has ended, in any way.", **JOB)
@click.option("--hold", is_flag=True, default=None, help="Do not start until `hpcportal release`.")
@click.option("--continuations", type=int, metavar="TIMES", help="Submit it again after a time limit, so often.")
@click.option("--directive", multiple=True, metavar="TEXT", help="For the scheduler, such as --constraint=skylake.")
@click.option("--field", multiple=True, metavar="NAME=VALUE", help="One of the application's own fields.")
@click.option("--remote-script", help="A script on the cluster, instead of SCRIPT.", **ON_CLUSTER)
@click.option("--remote-input", multiple=True, help="An input that is on the cluster.", **ON_CLUSTER)
@click.option("--workdir", help="Run in place, in that folder on the cluster.", **ON_CLUSTER)
@click.option("--workdir-of", help="Run in the folder of that job, which is in --after too.", **JOB)
@click.option("--idempotency-key", "key", metavar="KEY", help="The same key never gives a second job.")
@cluster_option
@json_option
def submit(
    paths: tuple[Path, ...],
    wait: bool,
    only_check: bool,
    name: str | None,
    application: str | None,
    key: str | None,
    cluster: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Submit a script, with files and folders as its inputs.

    An input keeps its path from the script's folder, or else from here.
    It prints the job's id. Options win over the script's directives.
    """
    if key and not (key.isascii() and key.isprintable()):
        raise click.BadParameter("use printable ASCII.", param_hint="--idempotency-key")
    api = session.connect()
    site = session.choose_cluster(api, cluster)
    remote, applications = Remote(api, site["name"]), _applications(site, application)
    form: Form = [("cluster", site["name"])]
    script_name, script = PurePath(options["remote_script"] or "").name, None
    if not script_name and not (application and applications[0]["script_template"]):
        if not paths:
            raise click.UsageError("Give a script.")
        form.append(attached("script_file", paths[0], MAX_TEXT_BYTES))
        script_name, script, paths = paths[0].name, paths[0], paths[1:]
    inputs = Inputs(paths, script)
    form += _fields(remote, site["name"], inputs, **options)

    # Before anything large is sent.
    plan = planning.choose(api, site, applications, form + inputs.samples(), script_name)
    name = name or plan.check["directives"].get("name") or PurePath(script_name).stem or plan.application["name"]
    form += [*plan.choices, ("name", display.plain(name)[:200])]
    if only_check or not plan.check["ok"]:
        result = planning.check(api, [*form, *inputs.samples(), ("dry_run", "true")]) if only_check else plan.check
        _print_check(result | {"application": plan.application["name"]}, script_name, as_json)
        raise click.exceptions.Exit(int(not (only_check and result["ok"])))
    planning.print_findings(plan.check["findings"], script_name)
    if not site["registration"]:
        raise Failure(f"Register this cluster first: hpcportal login --cluster {site['name']}")

    with inputs.sent(remote, site["registration"]["stage_root"]) as files:
        job = create(api, form + files, key or secrets.token_hex(16))
    planning.print_findings([each for each in job["findings"] if each not in plan.check["findings"]], script_name)
    raise click.exceptions.Exit(_conclude(api, job, wait=wait, as_json=as_json, key=key))


def _applications(site: Json, name: str | None) -> list[Json]:
    if not name:
        return [each for each in site["applications"] if not (each["script_template"] or each.get("web"))]
    if named := [each for each in site["applications"] if each["name"] == name]:
        if named[0].get("web"):
            raise Failure(f"That is a web application. Start it with: hpcportal launch {name}")
        return named
    raise Failure(f"Choose with --application among: {', '.join(each['name'] for each in site['applications'])}.")


def _fields(
    remote: Remote,
    cluster: str,
    inputs: Inputs,
    sweep: Path | None,
    directive: Sequence[str],
    field: Sequence[str],
    **options: Any,
) -> Form:
    """The options under the API's names, with paths as `ref`s and jobs by the portal's ids."""
    form: Form = [attached("sweep_file", sweep, MAX_TEXT_BYTES)] if sweep else []
    for option, name in {"remote_script": "script_path", "remote_input": "file_paths", "workdir": "workdir"}.items():
        form += [(name, ref(remote.entry(os.fsencode(path)).path)) for path in _listed(options.pop(option))]
    for name in ("after", "after_any", "workdir_of"):
        form += [(name, job_by_id(remote.api, each, cluster)["id"]) for each in _listed(options.pop(name))]
    if directive:
        form.append(("extra_directives", "\n".join(directive)))
    if pairs := field_values(field).items():
        form.append(("fields", json.dumps({name: inputs.in_the_job(value) for name, value in pairs})))
    return form + [(name, str(value)) for name, value in options.items() if value is not None]


def field_values(pairs: Sequence[str]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write NAME=VALUE.", param_hint="--field")
    return dict(pair.split("=", 1) for pair in pairs)


def _listed(value: str | Sequence[str] | None) -> Sequence[str]:
    return [value] if isinstance(value, str) else value or ()


def _print_check(result: Json, script_name: str, as_json: bool) -> None:
    if as_json:
        display.print_json(result)
        return
    planning.print_findings(result["findings"], script_name)
    if not result["ok"]:
        display.say(f"Nothing was submitted. It was checked for the application {result['application']}.")
        return
    click.echo(display.plain(f"It can be submitted: {planning.summary(result['application'], result['request'])}."))
    if result["expected_start"]:
        click.echo(f"It would start at about {display.moment(result['expected_start'])}.")


def create(api: Api, form: Form, key: str) -> Json:
    headers = {"Idempotency-Key": key, "Prefer": "wait=10"}
    try:
        return dict(api.persist(lambda: api.call("POST", "jobs/", headers=headers, fields=form)))
    except (Unanswered, Refused, KeyboardInterrupt) as error:
        if not isinstance(error, Refused) or (error.status >= 500 and not error.code):
            display.say(f"The job may have been submitted. To repeat this safely, add --idempotency-key {key}")
        raise


def _conclude(api: Api, job: Json, *, wait: bool, as_json: bool, key: str | None) -> int:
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
