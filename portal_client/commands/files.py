import os
import posixpath
import stat
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from urllib.parse import unquote_to_bytes

import click
from click.shell_completion import CompletionItem

from portal_client import display, session
from portal_client.api import Api, Json
from portal_client.commands.common import Command, cluster_option, complete_job, complete_remote, json_option
from portal_client.errors import Failure
from portal_client.following import ENDED
from portal_client.lookup import PORTAL_ID, find_job, is_pipeline, job_or_pipeline, shown_id
from portal_client.transfers import down, local, patterns, sources, up
from portal_client.transfers.remote import Entry, Remote, shown
from portal_client.transfers.tally import Tally

LETTERS = {"file": "-", "directory": "d", "link": "l"}
IGNORED_NAMED = 5
newer_option = click.option(
    "--overwrite-newer", is_flag=True, help="Also replace files that are newer than their source."
)


def _complete_source(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    return (complete_job(ctx, param, typed) if typed[:1].isdecimal() else []) + complete_remote(ctx, param, typed)


def _complete_put(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    """After the first, a word is the destination if the cluster has such a name."""
    remote = complete_remote(ctx, param, typed) if ctx.params.get("paths") else []
    return remote or [CompletionItem(typed, type="file")]


@click.command(cls=Command)
@click.argument("path", default="", metavar="[PATH|JOB|PIPELINE]", shell_complete=_complete_source)
@click.option("--all", "-a", "dotfiles", is_flag=True, help="Also the names that start with a dot.")
@click.option("--sort", type=click.Choice(["name", "size", "modified"]), default="name", show_default=True)
@click.option("--reverse", "-r", is_flag=True, help="In the opposite order.")
@cluster_option
@json_option
def ls(path: str, dotfiles: bool, sort: str, reverse: bool, cluster: str | None, as_json: bool) -> None:
    """List a folder on the cluster: your home, PATH, a job's or a pipeline's."""
    remote, place, _job = _locate(session.connect(), path, cluster)
    entries = [remote.api.get(f"{remote.route}entry/", path=place)]
    if entries[0]["type"] == "directory":
        entries = list(remote.api.each(remote.route, path=place, sort="-" * reverse + sort, dotfiles=dotfiles))
    if as_json:
        display.print_json(entries)
    else:
        display.print_table(("MODE", "OWNER", "SIZE", "MODIFIED", "NAME"), map(_row, entries), right=["SIZE"])


@click.command(cls=Command)
@click.argument(
    "paths", nargs=-1, required=True, metavar="PATH|JOB|PIPELINE... [DESTINATION]", shell_complete=_complete_source
)
@click.option("--only", multiple=True, metavar="PATTERN", help="Of what is in the folders: '*.png', 'plots/'.")
@newer_option
@cluster_option
@json_option
def get(
    paths: tuple[str, ...], only: tuple[str, ...], overwrite_newer: bool, cluster: str | None, as_json: bool
) -> None:
    """Fetch files, folders, or a job's or a pipeline's folder with its scripts and tables.

    They go into the folder DESTINATION, or the current one. A single file or job can be given a new name there, and
    FOLDER/. means what is in it. PATH can be a pattern in quotes, such as 'runs/*.csv'. Run it again to resume: what is
    unchanged is skipped.
    """
    given, destination = (paths[:-1], paths[-1]) if len(paths) > 1 else (paths, "./")
    wants = patterns.only(only) if only else None
    api, tally, wanted, taken, owners = session.connect(), Tally(), [], set(), []
    for source in given:
        remote, path, owner = _locate(api, source, cluster)
        with tally.going_on():
            for name, entry, is_match in _entries(remote, path, tally, may_be_pattern=not owner):
                target = Path(destination)
                if owner or is_match:
                    is_itself = bool(owner) and len(paths) == 2
                elif entry.type == "directory":
                    is_itself = posixpath.basename(source) == "."
                else:
                    is_itself = len(given) == 1 and not destination.endswith(("/", os.sep)) and not target.is_dir()
                if not is_itself and name not in (b"", b".", b".."):
                    target = target.joinpath(*map(local.local_name, name.split(b"/")))
                    if target in taken:
                        raise Failure(f"Two of these are named {target.name}. Nothing was fetched.")
                    taken.add(target)
                if owner:
                    so_far = "" if owner["state"] in ENDED else f", which is still {owner['state']},"
                    display.say(f"The folder of {_label(owner)}{so_far} goes to {target}.")
                files = list(down.plan(remote, entry, target, tally, overwrite_newer=overwrite_newer, wants=wants))
                wanted.append((remote, files))
                owners += [(owner, target)] if owner else []
    for route in dict.fromkeys(remote.route for remote, _files in wanted):  # Together, for each cluster.
        own = [pair for pair in wanted if pair[0].route == route]
        down.download(own[0][0], [file for _remote, files in own for file in files], tally)
    for owner, target in owners:  # Last, so that they take no name that a file of the folder has.
        for job in [api.get(f"jobs/{step['job']}/") for step in owner["steps"]] if is_pipeline(owner) else [owner]:
            sources.fetch(api, job, target, tally, wants, is_a_step=is_pipeline(owner))
    if only and tally == Tally():
        display.say("No file matches --only.")
    _finish(tally, as_json)


@click.command(cls=Command)
@click.argument("paths", nargs=-1, required=True, metavar="PATH... [DESTINATION]", shell_complete=_complete_put)
@click.option("--all", "-a", "everything", is_flag=True, help="Also .git, and what .gitignore names.")
@newer_option
@cluster_option
@json_option
def put(paths: tuple[str, ...], everything: bool, overwrite_newer: bool, cluster: str | None, as_json: bool) -> None:
    """Send files and folders to the cluster.

    They go into the folder DESTINATION, or your home. A single file can be given a new name there, and FOLDER/. means
    what is in it. Run it again to resume: what is unchanged is skipped. Inside a folder, what git ignores is left out.
    """
    from portal_client.transfers.ignoring import Ignored  # pathspec is slow to import.

    given, destination = (paths[:-1], paths[-1]) if len(paths) > 1 else (paths, "~/")
    names = [_name_of(text) for text in given]
    # `put *.csv` must not write one file over the name of another.
    if Path(destination).is_file() and not Path(destination).is_absolute() and given != (destination,):
        raise Failure(f"The last word is the destination. End with '~/' to send all, or write '~/{destination}'.")
    api, tally, folder = session.connect(), Tally(), os.fsencode(destination)
    remote = Remote(api, session.choose_cluster(api, cluster)["name"])
    if len(given) == 1 and Path(given[0]).is_file() and not destination.endswith("/"):
        there = remote.entry_if_there(folder)
        if not there or there.type != "directory":
            folder, names[0] = posixpath.split(folder)
    found: dict[bytes, local.Source] = {}
    ignored: list[str] = []
    for text, name in zip(given, names, strict=True):
        rules = Ignored(Path(text)) if Path(text).is_dir() and not everything else None
        for source in local.walk(Path(text), name, tally, rules):
            if found.setdefault(source.name, source).file != source.file and not source.is_folder:
                raise Failure(f"Two of these are named {shown(source.name)}. Nothing was sent.")
        ignored += rules.found if rules else []
    sent = {source.file for source in found.values()}
    if ignored := [each for each in ignored if Path(each) not in sent]:
        tally.left_out += ignored
        some = ", ".join(ignored[:IGNORED_NAMED]) + ", ..." * (len(ignored) > IGNORED_NAMED)
        display.say(f"Left out {len(ignored):,} that git ignores: {some}. Add --all to send everything.")
    up.upload(remote, list(found.values()), folder, tally, overwrite_newer=overwrite_newer)
    _finish(tally, as_json)


def _name_of(text: str) -> bytes:
    """Empty for a folder that stands for what is in it."""
    path = Path(text)
    path.stat()  # A typing mistake is reported before anything is sent.
    return b"" if text == "." or text.endswith(("/.", f"{os.sep}.")) or path.name == ".." else os.fsencode(path.name)


def _locate(api: Api, text: str, cluster: str | None) -> tuple[Remote, bytes, Json | None]:
    """With the job or the pipeline whose folder it is. An id wins over a file of that name, which `./NAME` reaches."""
    if PORTAL_ID.fullmatch(text):
        owner: Json | None = job_or_pipeline(api, text, cluster)
    else:
        owner = find_job(api, text, cluster) if "/" not in text and any(map(str.isdecimal, text)) else None
    if not owner:
        return Remote(api, session.choose_cluster(api, cluster)["name"]), os.fsencode(text), None
    if not owner["directory_ref"]:
        raise Failure(f"There is no folder of {_label(owner)}. {owner.get('explanation', '')}".strip())
    return Remote(api, owner["cluster"]), unquote_to_bytes(owner["directory_ref"]), owner


def _label(owner: Json) -> str:
    return f"the pipeline {owner['name']}" if is_pipeline(owner) else f"job {shown_id(owner)}"


def _entries(remote: Remote, path: bytes, tally: Tally, *, may_be_pattern: bool) -> Iterator[tuple[bytes, Entry, bool]]:
    """Each with its name here, and whether a pattern found it. A file that has the very name wins."""
    if may_be_pattern and patterns.WILDCARD.search(path) and not remote.entry_if_there(path):
        if not (matches := patterns.expand(remote, path)):
            tally.fail(f"Nothing matches {shown(path)}.")
        yield from ((name, entry, True) for name, entry in matches)
    else:
        entry = remote.entry(path)
        yield posixpath.basename(entry.path), entry, False


def _row(entry: Json) -> tuple[object, ...]:
    is_folder = entry["type"] == "directory"
    name = shown(posixpath.basename(unquote_to_bytes(entry["ref"])))
    name += "/" if is_folder else f" -> {entry['target']}" if entry["target"] else ""
    mode = LETTERS.get(entry["type"], "?") + stat.filemode(int(entry["mode"], 8))[1:]
    return (
        mode,
        entry["owner"],
        "" if is_folder else display.size(entry["size"]),
        display.moment(entry["modified"]),
        name,
    )


def _finish(tally: Tally, as_json: bool) -> None:
    if as_json:
        display.print_json(asdict(tally))
    else:
        display.say(tally.summary())
    raise click.exceptions.Exit(int(bool(tally.failures)))
