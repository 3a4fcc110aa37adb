"""What a user shares with colleagues."""

from collections.abc import Sequence

import click

from portal_client import bodies, display, session
from portal_client.api import Api, Json
from portal_client.commands.common import Command, cluster_option, complete_job, confirm, json_option, yes_option
from portal_client.errors import Failure
from portal_client.lookup import PORTAL_ID, is_pipeline, job_or_pipeline

PATHS_NAMED = 10
OBSTACLES = {
    "to_pass": "These folders on the way to the files are closed to them:",
    "to_read": "They cannot read these:",
    "not_owned": "These are closed to them, and are not yours to open:",
    "masked": "These stay closed to them, since their ACL's mask holds back other people too:",
    "left_out": "These folders hold more than you have shared, so they are never opened as a whole:",
}
WHAT_AND_WHO = (
    click.Option(["--template"], metavar="TITLE", help="Instead of a job or a pipeline."),
    click.Option(["--user"], metavar="LOGIN", help="A login on the cluster."),
    click.Option(["--group"], metavar="NAME", help="A Unix group of the cluster."),
)


@click.command(cls=Command, params=[*WHAT_AND_WHO])
@click.argument("name", metavar="[JOB|PIPELINE]", required=False, shell_complete=complete_job)
@click.option("--grant", is_flag=True, help="Also let them read its files, for as long as it is shared.")
@yes_option
@cluster_option
@json_option
def share(
    name: str | None,
    template: str | None,
    grant: bool,
    yes: bool,
    cluster: str | None,
    as_json: bool,
    **who: str | None,
) -> None:
    """Share a job, a pipeline or a template, read-only, and print its link. Alone, list what you share."""
    api, recipient = session.connect(), _given(who)
    if not (name or template or recipient or grant):
        print_shares(list(api.each("shares/")), as_json, "You share nothing.")
        return
    if len(recipient) != 1:
        raise click.UsageError("Give either --user or --group.")
    body = _subject(api, name, template, cluster) | recipient
    made = api.persist(lambda: api.call("POST", "shares/", json=body))
    display.say(f"Shared the {made['kind']} {made['title']} with {_recipient(made)}.")
    if as_json:
        display.print_json(made)
    else:
        click.echo(display.plain(made["url"]))
    try:
        _open_files(api, made, grant=grant, yes=yes)
    except Failure as error:
        if grant:
            raise
        display.say(f"It is not known whether they can read its files. {error.message}")


@click.command(cls=Command, params=[*WHAT_AND_WHO])
@click.argument("name", metavar="[SHARE|JOB|PIPELINE]", required=False, shell_complete=complete_job)
@cluster_option
def unshare(name: str | None, template: str | None, cluster: str | None, **who: str | None) -> None:
    """End a share; or all those of a job, a pipeline or a template, unless you say with whom."""
    api = session.connect()
    shares = list(api.each("shares/"))
    is_a_share = name and not template and PORTAL_ID.fullmatch(name) and any(each["id"] == name for each in shares)
    wanted = ({"id": name} if is_a_share else _subject(api, name, template, cluster)) | _given(who)
    if not (ending := [each for each in shares if wanted.items() <= each.items()]):
        raise Failure("There is no such share. `hpcportal share` lists yours.")
    for each in ending:
        api.call("DELETE", f"shares/{each['id']}/")
        display.say(f"The {each['kind']} {each['title']} is no longer shared with {_recipient(each)}.")


def print_shares(shares: Sequence[Json], as_json: bool, if_none: str) -> None:
    if as_json:
        display.print_json(shares)
    elif shares:
        rows = [
            (
                each["id"],
                each["kind"],
                each["title"],
                each["owner"],
                _recipient(each),
                display.moment(each["created_at"]),
            )
            for each in shares
        ]
        display.print_table(("SHARE", "KIND", "TITLE", "OWNER", "WITH", "SINCE"), rows)
    else:
        display.say(if_none)


def _given(who: dict[str, str | None]) -> Json:
    return {kind: name for kind, name in who.items() if name is not None}


def _recipient(share: Json) -> str:
    return str(share["user"] or f"the group {share['group']}")


def _subject(api: Api, name: str | None, template: str | None, cluster: str | None) -> Json:
    if template and not name:
        return {"template": bodies.template_titled(api, template)["id"]}
    if template or not name:
        raise click.UsageError("Give a job, a pipeline or --template, and only one of them.")
    found = job_or_pipeline(api, name, cluster)
    return {"pipeline": found["id"]} if is_pipeline(found) else {"job": found["origin"] or found["id"]}


def _open_files(api: Api, share: Json, *, grant: bool, yes: bool) -> None:
    survey = api.get(f"shares/{share['id']}/files/")
    _print_obstacles(survey)
    if not survey["can_grant"]:
        if not (survey["is_readable"] or survey["has_setfacl"]):
            display.say("This cluster has no setfacl. Copy them to a folder that you both can read.")
        if grant and not survey["is_readable"]:
            raise Failure("It is shared, but its files cannot be opened to them.")
        if grant and not survey["targets"]:
            display.say("It has no files to open. If it has yet to start, repeat this once it has.")
        return
    if not grant:
        display.say("To let them read those that are yours, repeat this with --grant.")
        return
    _print_paths("Passage would also lay these open, to any of them who knows the name:", survey["laid_open"])
    confirm(f"Add ACL entries for {_recipient(share)}, until the share ends?", yes=yes)
    survey = api.call("POST", f"shares/{share['id']}/grant/", json={"digest": survey["digest"]})
    display.say("They can read its files now." if survey["is_readable"] else "Some of its files stay closed to them.")


def _print_obstacles(survey: Json) -> None:
    for name, sentence in OBSTACLES.items():
        _print_paths(sentence, survey[name][:PATHS_NAMED], len(survey[name]) - PATHS_NAMED)


def _print_paths(sentence: str, paths: Sequence[str], more: int = 0) -> None:
    for line in [sentence, *(f"  {path}" for path in paths), *[f"  and {more:,} more"] * (more > 0)] if paths else ():
        display.say(line)
