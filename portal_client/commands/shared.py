"""What colleagues share with a user."""

from typing import Any

import click

from portal_client import display, session
from portal_client.api import Api, Json
from portal_client.commands import pipelines, results, templates
from portal_client.commands.common import Command, json_option
from portal_client.commands.sharing import print_shares
from portal_client.errors import Failure
from portal_client.following import STREAMS, Output
from portal_client.lookup import PORTAL_ID


@click.command(cls=Command, params=[*results.VIEWS])
@click.argument("name", metavar="[SHARE]", required=False)
@click.option("--step", metavar="NAME", help="Of a pipeline.")
@click.option("--show", type=click.Choice(["script", *STREAMS]), help="Instead of its results.")
@click.option("--save-as", metavar="TITLE", help="Of a template: keep a copy among your own.")
@json_option
def shared(
    name: str | None, step: str | None, show: str | None, save_as: str | None, as_json: bool, **view: Any
) -> None:
    """List what others share with you, or print one's results as CSV. SHARE is its link, its id or its title."""
    wanted = results.View(**view)
    wanted.check(has_another=bool(show), takes_a_task=show in STREAMS)
    api, looks_inside = session.connect(), bool(step or show) or wanted != results.View()
    if name is None:
        if looks_inside or save_as:
            raise click.UsageError("Say which share.")
        print_shares(list(api.each("shared/")), as_json, "Nothing is shared with you.")
        return
    route = f"shared/{_id_of(api, name)}/"
    content = api.get(route, step=step)
    if content["submission"] is not None:
        if wanted != results.View() or show in STREAMS:
            raise click.UsageError("This is a template, so it has no results and no output.")
        _template(api, content, save_as, shows_script=bool(show), as_json=as_json)
    elif save_as is not None:
        raise click.UsageError("Only a template can be saved.")
    elif not content["job"]:
        if looks_inside:
            raise click.UsageError(f"Choose with --step among: {', '.join(each['name'] for each in content['steps'])}.")
        if as_json:
            display.print_json(content)
        else:
            pipelines.print_steps(content["steps"])
            display.say("Add --step NAME for a step's results.")
    elif show == "script":
        display.print_text(content["job"]["script"] or "")
    elif show:
        Output(api, route, {"stream": show, "task": wanted.task, "step": step}).print_news()
    else:
        results.settled(api, route, {"step": step})
        wanted.print(api, route, {"step": step}, as_json)


def _id_of(api: Api, name: str) -> str:
    if found := PORTAL_ID.search(name):
        return found[0].lower()
    ids = [each["id"] for each in api.each("shared/") if each["title"] == name]
    if len(ids) != 1:
        raise Failure(
            f"{'Several shares have' if ids else 'No share has'} that title. `hpcportal shared` lists the ids."
        )
    return str(ids[0])


def _template(api: Api, content: Json, save_as: str | None, *, shows_script: bool, as_json: bool) -> None:
    body = content["submission"]
    for remark in content["remarks"]:
        display.say(remark)
    if save_as is not None:
        api.persist(lambda: api.call("POST", "templates/", json=body | {"title": save_as}))
        display.say(f"Saved the template “{save_as}”. `submit --template` runs it.")
    if as_json:
        display.print_json(content)
    elif shows_script:
        display.print_text(body.get("script", ""))
    else:
        display.print_table(templates.COLUMNS, [templates.row(content["share"]["title"], body)])
