import hashlib
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import Any

import click

from portal_client import bodies, display, planning, sending, session
from portal_client.api import Api, Json
from portal_client.commands import budget, pipelines
from portal_client.commands.common import Command, cluster_option, json_option
from portal_client.commands.options import JOB, KEY, OF_A_STEP, ON_CLUSTER, WAIT
from portal_client.inputs import Inputs
from portal_client.lookup import job_by_id
from portal_client.transfers.remote import Remote

OTHER_SCRIPTS = ("script", "remote_script", "template")
NOT_IN_A_TEMPLATE = {"after": "--after", "after_any": "--after-any", "workdir_of": "--workdir-of", "note": "--note"}


class Submit(Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """What follows `--` is for the script. Before any script is named, `--` only ends the options, as usual."""
        end = None  # Of the options.
        for position in (position for position, word in enumerate(args) if word == "--"):
            try:
                before = self.make_parser(ctx).parse_args(args[:position])[0]
            except click.BadOptionUsage:  # It is an option's value.
                continue
            end = position if end is None else end
            if any(isinstance(value := before.get(name), str | tuple) and value for name in ("paths", *OTHER_SCRIPTS)):
                words = [f"--arg={word}" for word in args[position + 1 :]]
                return super().parse_args(ctx, [*args[:end], *words, *args[end:position]])
        return super().parse_args(ctx, args)


@click.command(cls=Submit, params=[WAIT, *OF_A_STEP, KEY])
@click.argument(
    "paths", nargs=-1, metavar="SCRIPT [INPUT]... [-- ARGUMENT...]", type=click.Path(exists=True, path_type=Path)
)
@click.option("--name", help="[default: the script's own directive, or its file's name]")
@click.option("--workdir", help="Run in place, in that folder on the cluster.", **ON_CLUSTER)
@click.option("--workdir-of", help="Run in the folder of that job, which has ended or is in --after.", **JOB)
@click.option("--save-as", metavar="TITLE", help="Also keep it as a template. With --check, only that.")
@click.option("--check", "only_check", is_flag=True, help="Say what would be submitted, and submit nothing.")
@click.option("--each", is_flag=True, help="Every path is a script, and becomes a job of its own.")
@cluster_option
@json_option
def submit(
    paths: tuple[Path, ...],
    wait: bool,
    each: bool,
    only_check: bool,
    key: str | None,
    cluster: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Submit a script with files and folders as its inputs, or a pipeline's YAML file.

    An input keeps its path from the script's folder, or else from here.
    It prints the job's id. Options win over the script's directives, and over a template.
    """
    has_script = any(options[name] for name in OTHER_SCRIPTS)
    if each and (has_script or wait or only_check or as_json or options["save_as"] or options["sweep"] or not paths):
        raise click.UsageError("Give --each some scripts, and only options that describe their jobs.")
    if (
        paths
        and not each
        and paths[0].suffix.lower() in (".yaml", ".yml")
        and not (has_script or options["application"])
    ):
        status = pipelines.submit(paths, options, cluster, key, wait=wait, only_check=only_check, as_json=as_json)
        raise click.exceptions.Exit(status)
    api, title, save_as = session.connect(), options.pop("template"), options.pop("save_as")
    template = bodies.template_titled(api, title)["submission"] if title else {}
    site = session.choose_cluster(api, cluster or template.get("cluster"))
    application = options["application"] or template.get("application")
    remote, applications = Remote(api, site["name"]), planning.candidates(site, application)
    for name in ("after", "after_any"):
        options[name] = tuple(job_by_id(api, each, site["name"])["id"] for each in options[name])
    options["workdir_of"] = options["workdir_of"] and job_by_id(api, options["workdir_of"], site["name"])["id"]

    def planned(inputs: Inputs, script: Path | None) -> tuple[Json, planning.Plan]:
        """Before anything large is sent."""
        body = bodies.of(remote, inputs, options | {"script": script}, template) | {"cluster": site["name"]}
        script_name, name = bodies.script_name(body), body.pop("name", None)
        plan = planning.choose(api, site, applications, bodies.as_form(body) + inputs.samples(), script_name)
        name = name or plan.check["directives"].get("name") or PurePath(script_name).stem or plan.application["name"]
        return body | dict(plan.choices) | {"name": display.plain(name)[:200]}, plan

    if each:
        plans = [planned(Inputs((), path), path) for path in paths]
        raise click.exceptions.Exit(_submit_each(api, paths, plans, key))
    script = options["script"]
    if not has_script and not (application and applications[0]["script_template"]):
        if not paths:
            raise click.UsageError("Give a script.")
        script, paths = paths[0], paths[1:]
    inputs = Inputs(paths, script)
    body, plan = planned(inputs, script)
    script_name = bodies.script_name(body)
    form = bodies.as_form(body)
    result = planning.check(api, [*form, *inputs.samples(), ("dry_run", "true")]) if only_check else plan.check
    if save_as is not None and result["ok"]:
        _save(api, save_as, body, has_inputs=bool(paths))
    if only_check or not result["ok"]:
        costs = budget.costs_of(api, [form]) if result["ok"] and site["registration"] and not as_json else []
        if budget.would_wait(costs):  # The scheduler's estimate takes no account of allocations.
            result = result | {"expected_start": None}
        _print_check(result | {"application": plan.application["name"]}, script_name, as_json)
        budget.print_costs(costs)
        raise click.exceptions.Exit(int(not result["ok"]))
    planning.print_findings(result["findings"], script_name)

    with inputs.sent(remote, sending.stage_root(site)) as files:
        job = sending.create(api, form + files, key or secrets.token_hex(16))
    planning.print_findings([each for each in job["findings"] if each not in result["findings"]], script_name)
    raise click.exceptions.Exit(sending.conclude(api, job, wait=wait, as_json=as_json, key=key))


def _submit_each(api: Api, paths: Sequence[Path], planned: list[tuple[Json, planning.Plan]], key: str | None) -> int:
    """Returns the exit status. It does not wait for the scheduler, to which workers then send several at a time."""
    for body, plan in planned:
        planning.print_findings(plan.check["findings"], bodies.script_name(body))
    if refused := [bodies.script_name(body) for body, plan in planned if not plan.check["ok"]]:
        display.say(f"Nothing was submitted, because of {', '.join(refused)}.")
        return 1
    key = key or secrets.token_hex(16)
    try:
        for own_key, (body, _plan) in zip(_keys_for(paths, key), planned, strict=True):
            click.echo(sending.accept(api, bodies.as_form(body), own_key)["id"])
    except BaseException:
        display.say(f"Some may have been submitted. For the rest, repeat this with --idempotency-key {key}")
        raise
    display.say(f"Accepted {display.counted(len(planned), 'job')}. See how they stand with: hpcportal jobs")
    return 0


def _keys_for(paths: Sequence[Path], key: str) -> Iterator[str]:
    """By file and not by position, so that a repeat may name more scripts, or fewer."""
    seen = Counter[Path]()
    for path in (each.parent.resolve() / each.name for each in paths):
        seen[path] += 1
        yield f"{key}-{hashlib.sha256(bytes(path)).hexdigest()[:16]}-{seen[path]}"


def _save(api: Api, title: str, body: Json, *, has_inputs: bool) -> None:
    form = bodies.as_form({name: body[name] for name in body.keys() - NOT_IN_A_TEMPLATE} | {"title": title})
    saved = api.persist(lambda: api.call("POST", "templates/", fields=form))
    lost = ["inputs from this machine"] * has_inputs + [
        each for name, each in NOT_IN_A_TEMPLATE.items() if name in body
    ]
    display.say(f"Saved the template “{saved['title']}”." + (f" It does not keep {', '.join(lost)}." if lost else ""))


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
    if suggestion := result["suggestion"]:
        runs = display.counted(suggestion["runs"], "earlier run")
        click.echo(f"Going by {runs} of this script, ask for: {planning.as_options(suggestion['request'])}")
