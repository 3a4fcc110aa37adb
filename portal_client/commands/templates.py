import click

from portal_client import bodies, display, planning, session
from portal_client.api import Json
from portal_client.commands.common import Command, json_option

COLUMNS = ("TITLE", "CLUSTER", "APPLICATION", "SCRIPT", "ASKS FOR")


@click.command(cls=Command)
@click.option("--delete", "title", metavar="TITLE", help="Delete that one.")
@json_option
def templates(title: str | None, as_json: bool) -> None:
    """List your templates, for `submit --template`, or delete one."""
    api = session.connect()
    if title is not None:
        api.call("DELETE", f"templates/{bodies.template_titled(api, title)['id']}/")
        display.say(f"Deleted the template “{title}”.")
        return
    found = list(api.each("templates/"))
    if as_json:
        display.print_json(found)
    elif found:
        display.print_table(COLUMNS, [row(each["title"], each["submission"]) for each in found])
    else:
        display.say("No templates. `submit --save-as TITLE` makes one.")


def row(title: str, body: Json) -> tuple[object, ...]:
    return title, body.get("cluster"), body.get("application"), bodies.script_name(body), planning.as_options(body)
