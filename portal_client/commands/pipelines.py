import os
import secrets
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote_to_bytes

import click

from portal_client import bodies, display, following, planning, sending, session
from portal_client.api import Api, Json
from portal_client.commands import budget
from portal_client.commands.common import Command, json_option, limit_option
from portal_client.commands.options import FILE, OF_A_STEP, WAIT
from portal_client.errors import Failure
from portal_client.following import ENDED
from portal_client.inputs import Inputs
from portal_client.lookup import pipeline_by_id
from portal_client.transfers.remote import Remote, ref

if TYPE_CHECKING:
    from portal_client.pipeline_file import PipelineFile

# What `resume` can change of a step.
CHANGEABLE = (
    "script", "script_file", "arguments", "environment",
    "queue", "account", "nodes", "cpus", "cpus_per_task", "gpus", "memory_mb", "walltime_seconds",
)  # fmt: skip


@click.command(cls=Command, params=[WAIT])
@click.argument("name", metavar="[PIPELINE]", required=False)
@limit_option
@json_option
def pipelines(name: str | None, wait: bool, limit: int, as_json: bool) -> None:
    """List your pipelines, newest first, or the steps of one."""
    if wait and name is None:
        raise click.UsageError("Say which pipeline to wait for.")
    api = session.connect()
    if name is not None:
        pipeline = pipeline_by_id(api, name)
        pipeline = _once_ended(api, pipeline) if wait else pipeline
        _describe(api, pipeline, as_json)
        raise click.exceptions.Exit(int(wait and pipeline["state"] != "completed"))
    found = list(islice(api.each("pipelines/", min(limit + 1, 1000) if limit else 1000), limit + 1 if limit else None))
    if as_json:
        display.print_json(found[: limit or None])
    else:
        display.print_table(("ID", "NAME", "CLUSTER", "STATE", "CREATED"), map(_row, found[: limit or None]))
    if 0 < limit < len(found):
        display.say(f"These are the newest {limit}. `--limit 0` lists all.")
    elif not (found or as_json):
        display.say("No pipelines.")


@click.command(cls=Command, params=[WAIT])
@click.argument("name", metavar="PIPELINE")
@click.argument("file", required=False, type=FILE)
@json_option
def resume(name: str, file: Path | None, wait: bool, as_json: bool) -> None:
    """Run a pipeline's stopped steps again, and those after them.

    With its YAML FILE, they get the scripts, resources, arguments and variables that it has now.
    """
    api = session.connect()
    pipeline, changes = pipeline_by_id(api, name), dict[str, Json]()
    stopped = [step["name"] for step in pipeline["steps"] if step["has_stopped"]]
    due = [step["name"] for step in pipeline["steps"] if step["has_stopped"] or step["is_outdated"]]
    if file:
        steps, names = _read(file).steps, [step["name"] for step in pipeline["steps"]]
        if odd := sorted(steps.keys() ^ set(names)):
            raise Failure(f"{file} and the pipeline differ in the step {odd[0]}. Resuming cannot add or drop a step.")
        for step in stopped:
            body = _body(Remote(api, pipeline["cluster"]), Inputs([]), steps[step])
            changes[step] = {"arguments": [], "environment": {}} | {key: body[key] for key in CHANGEABLE if key in body}
            if "script_path" in body:
                query = {"path": unquote_to_bytes(body["script_path"])}
                changes[step]["script_file"] = api.download(f"clusters/{pipeline['cluster']}/files/content/", **query)
    # Not repeated by itself: a step that had failed again meanwhile would run twice.
    with sending.if_unanswered(f"Before you repeat this, look at: hpcportal pipelines {pipeline['id']}"):
        pipeline = api.call("POST", f"pipelines/{pipeline['id']}/resume/", fields=bodies.steps_as_form(changes))
    display.say(f"Resumed {pipeline['name']}: {', '.join(due)}.")
    if file:
        display.say("Its inputs, its tables and the order of its steps stay as they were.")
    raise click.exceptions.Exit(_conclude(api, pipeline, wait=wait, as_json=as_json))


def submit(
    paths: Sequence[Path],
    options: dict[str, Any],
    cluster: str | None,
    key: str | None,
    *,
    wait: bool,
    only_check: bool,
    as_json: bool,
) -> int:
    """`hpcportal submit study.yaml`. Returns the exit status."""
    for param in click.get_current_context().command.params:
        if param.name not in ("name", "workdir") and options.get(str(param.name)) not in (None, ()):
            advice = " Write it in the steps that need it." if param in OF_A_STEP else ""
            raise click.UsageError(f"A pipeline does not take {param.opts[0]}.{advice}")
    file, api = _read(paths[0]), session.connect()
    site = session.choose_cluster(api, cluster)
    remote, inputs = Remote(api, site["name"]), Inputs([*file.inputs, *paths[1:]], paths[0])
    place = {"cluster": site["name"]}
    if workdir := options["workdir"] or file.workdir:
        place["workdir"] = ref(remote.entry(os.fsencode(workdir)).path)
    steps = {}
    for name, step in file.steps.items():
        try:
            steps[name] = _planned(remote, site, inputs, step, place)
        except Failure as error:
            raise Failure(f"Step {name}: {error.message}") from error
    form = bodies.as_form(place | {"name": options["name"] or file.name}) + bodies.steps_as_form(steps)

    # Before anything large is sent.
    checked = api.persist(lambda: api.call("POST", "pipelines/check/", fields=form + inputs.samples()))
    for step in checked:
        planning.print_findings(step["findings"], bodies.script_name(steps[step["name"]]), f"Step {step['name']}: ")
    summaries = [f"{step['name']}: {planning.summary(step['application'], step['request'])}." for step in checked]
    if only_check:
        if as_json:
            display.print_json(checked)
        else:
            click.echo("\n  ".join(["It can be submitted.", *map(display.plain, summaries)]))
            if site["registration"]:
                _print_costs(api, [bodies.as_form(_alone(body, place)) for body in steps.values()], checked)
        return 0
    with inputs.sent(remote, sending.stage_root(site)) as files:
        pipeline = sending.create(api, form + files, key or secrets.token_hex(16), "pipelines/")
    display.say(f"{f'The key {key} stands for' if key else 'Submitted'} the pipeline {pipeline['name']}.")
    for summary in () if key else summaries:  # Its steps may be an earlier call's.
        display.say(f"  {summary}")
    return _conclude(api, pipeline, wait=wait, as_json=as_json)


def _read(file: Path) -> "PipelineFile":
    from portal_client import pipeline_file  # PyYAML is slow to import.

    return pipeline_file.read(file, OF_A_STEP)


def _body(remote: Remote, inputs: Inputs, step: Json) -> Json:
    options = dict(step)
    title = options.pop("template", None)
    body = bodies.of(remote, inputs, options, bodies.template_titled(remote.api, title)["submission"] if title else {})
    return {name: value for name, value in body.items() if name not in ("name", "workdir")}  # Those are the pipeline's.


def _planned(remote: Remote, site: Json, inputs: Inputs, step: Json, place: Json) -> Json:
    """With its application and its queue, chosen as for a job on its own."""
    body = _body(remote, inputs, step)
    alone = _alone(body, place)
    applications = planning.candidates(site, body.get("application"))
    plan = planning.choose(
        remote.api, site, applications, bodies.as_form(alone) + inputs.samples(), bodies.script_name(body)
    )
    return body | dict(plan.choices)


def _alone(body: Json, place: Json) -> Json:
    return {name: value for name, value in body.items() if name not in ("after", "after_any")} | place


def _print_costs(api: Api, forms: Sequence[planning.Form], checked: Sequence[Json]) -> None:
    budget.print_costs(costs := budget.costs_of(api, forms))
    if costs and (endless := [step["name"] for step in checked if not step["request"].get("walltime_seconds")]):
        click.echo(display.plain(f"That leaves out the steps with no time limit: {', '.join(endless)}."))


def _conclude(api: Api, pipeline: Json, *, wait: bool, as_json: bool) -> int:
    if wait:
        pipeline = _once_ended(api, pipeline)
    if wait or as_json:
        _describe(api, pipeline, as_json)
    else:
        click.echo(pipeline["id"])
    return int(wait and pipeline["state"] != "completed")


def _once_ended(api: Api, pipeline: Json) -> Json:
    """Says each change of a step's state."""
    api.outlasts_outages, told = True, dict[str, str]()
    changed = time.monotonic()
    try:
        while pipeline["state"] not in ENDED:
            for step in pipeline["steps"]:
                stage = "queued" if step["state"] in ("staging", "submitting") else step["state"]
                if (state := display.state(stage, step["task_counts"])) != told.get(step["name"]):
                    display.say(f"{step['name']}: {state}")
                    told[step["name"]], changed = state, time.monotonic()
            time.sleep(min(0.5 + (time.monotonic() - changed) / 10, 10))
            pipeline = api.get(f"pipelines/{pipeline['id']}/")
    except KeyboardInterrupt:
        click.echo(err=True)
        display.say(f"The pipeline goes on. Follow it:  hpcportal pipelines --wait {pipeline['id']}")
        display.say(f"Or cancel it:                     hpcportal cancel {pipeline['id']}")
        raise click.exceptions.Exit(following.INTERRUPTED) from None
    return pipeline


def _row(pipeline: Json) -> tuple[object, ...]:
    states = [step["state"] for step in pipeline["steps"]]
    state = display.state(pipeline["state"], {state: states.count(state) for state in states})
    return pipeline["id"], pipeline["name"], pipeline["cluster"], state, display.moment(pipeline["created_at"])


def print_steps(steps: Sequence[Json]) -> None:
    rows = [
        (
            step["name"],
            step["scheduler_id"] or step["job"],
            display.state(step["state"], step["task_counts"]) + (", outdated" if step.get("is_outdated") else ""),
            ", ".join(step["after"] + step["after_any"]),
        )
        for step in steps
    ]
    display.print_table(("STEP", "JOB", "STATE", "AFTER"), rows)


def _describe(api: Api, pipeline: Json, as_json: bool) -> None:
    if as_json:
        display.print_json(pipeline)
        return
    print_steps(pipeline["steps"])
    lines = [f"Pipeline {pipeline['name']}: {pipeline['state']}."]
    for step in pipeline["steps"]:
        if step["has_stopped"]:
            job = following.once_reviewed(api, api.get(f"jobs/{step['job']}/"))
            lines += [f"{step['name']}: {line}" for line in (step["explanation"], *following.aftermath(job))]
        elif step["is_outdated"]:
            lines.append(f"{step['name']}: It is outdated, since a step before it has been run again.")
    if any(step["has_stopped"] for step in pipeline["steps"]):
        lines.append(f"Once it is mended: hpcportal resume {pipeline['id']} [FILE]")
    elif any(step["is_outdated"] for step in pipeline["steps"]):
        lines.append(f"To bring it up to date: hpcportal resume {pipeline['id']}")
    if pipeline["directory"]:
        lines.append(f"Its folder is {pipeline['directory']}")
    click.echo("\n" + "\n".join(map(display.plain, lines)))
