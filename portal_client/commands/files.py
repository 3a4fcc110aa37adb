import os
import posixpath
import stat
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
from portal_client.lookup import PORTAL_ID, find_job, job_by_id, shown_id
from portal_client.transfers import down, local, up
from portal_client.transfers.remote import Remote, shown
from portal_client.transfers.tally import Tally

LETTERS = {"file": "-", "directory": "d", "link": "l"}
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
@click.argument("path", default="", metavar="[PATH|JOB]", shell_complete=_complete_source)
@click.option("--all", "-a", "dotfiles", is_flag=True, help="Also the names that start with a dot.")
@click.option("--sort", type=click.Choice(["name", "size", "modified"]), default="name", show_default=True)
@click.option("--reverse", "-r", is_flag=True)
@cluster_option
@json_option
def ls(path: str, dotfiles: bool, sort: str, reverse: bool, cluster: str | None, as_json: bool) -> None:
    """List a folder on the cluster: your home, PATH or a job's."""
    remote, place, _job = _locate(session.connect(), path, cluster)
    entries = [remote.api.get(f"{remote.route}entry/", path=place)]
    if entries[0]["type"] == "directory":
        entries = list(remote.api.each(remote.route, path=place, sort="-" * reverse + sort, dotfiles=dotfiles))
    if as_json:
        display.print_json(entries)
    else:
        display.print_table(("MODE", "OWNER", "SIZE", "MODIFIED", "NAME"), map(_row, entries), right=["SIZE"])


@click.command(cls=Command)
@click.argument("paths", nargs=-1, required=True, metavar="PATH|JOB... [DESTINATION]", shell_complete=_complete_source)
@newer_option
@cluster_option
@json_option
def get(paths: tuple[str, ...], overwrite_newer: bool, cluster: str | None, as_json: bool) -> None:
    """Fetch files, folders or a job's results.

    They go into the folder DESTINATION, or the current one. A single file or job can be given a new name there, and
    FOLDER/. means what is in it. Run it again to resume: what is unchanged is skipped.
    """
    sources, destination = (paths[:-1], paths[-1]) if len(paths) > 1 else (paths, "./")
    api, tally, wanted, taken = session.connect(), Tally(), [], set()
    for source in sources:
        remote, path, job = _locate(api, source, cluster)
        with tally.going_on():
            entry = remote.entry(path)
            name, target = posixpath.basename(entry.path), Path(destination)
            if job:
                is_itself = len(paths) == 2
            elif entry.type == "directory":
                is_itself = posixpath.basename(source) == "."
            else:
                is_itself = len(sources) == 1 and not destination.endswith(("/", os.sep)) and not target.is_dir()
            if not is_itself and name not in (b"", b".", b".."):
                target /= local.local_name(name)
                if target in taken:
                    raise Failure(f"Two of these are named {target.name}. Nothing was fetched.")
                taken.add(target)
            if job:
                so_far = "" if job["state"] in ENDED else f", which is still {job['state']},"
                display.say(f"The folder of job {shown_id(job)}{so_far} goes to {target}.")
            wanted.append((remote, list(down.plan(remote, entry, target, tally, overwrite_newer=overwrite_newer))))
    for route in dict.fromkeys(remote.route for remote, _files in wanted):  # Together, for each cluster.
        own = [pair for pair in wanted if pair[0].route == route]
        down.download(own[0][0], [file for _remote, files in own for file in files], tally)
    _finish(tally, as_json)


@click.command(cls=Command)
@click.argument("paths", nargs=-1, required=True, metavar="PATH... [DESTINATION]", shell_complete=_complete_put)
@newer_option
@cluster_option
@json_option
def put(paths: tuple[str, ...], overwrite_newer: bool, cluster: str | None, as_json: bool) -> None:
    """Send files and folders to the cluster.

    They go into the folder DESTINATION, or your home. A single file can be given a new name there, and FOLDER/. means
    what is in it. Run it again to resume: what is unchanged is skipped.
    """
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
    sources: dict[bytes, local.Source] = {}
    for text, name in zip(given, names, strict=True):
        for source in local.walk(Path(text), name, tally):
            if sources.setdefault(source.name, source).file != source.file and not source.is_folder:
                raise Failure(f"Two of these are named {shown(source.name)}. Nothing was sent.")
    up.upload(remote, list(sources.values()), folder, tally, overwrite_newer=overwrite_newer)
    _finish(tally, as_json)


def _name_of(text: str) -> bytes:
    """Empty for a folder that stands for what is in it."""
    path = Path(text)
    path.stat()  # A typing mistake is reported before anything is sent.
    return b"" if text == "." or text.endswith(("/.", f"{os.sep}.")) or path.name == ".." else os.fsencode(path.name)


def _locate(api: Api, text: str, cluster: str | None) -> tuple[Remote, bytes, Json | None]:
    """A job's id wins over a file of that name, which `./NAME` still reaches."""
    if PORTAL_ID.fullmatch(text):
        job: Json | None = job_by_id(api, text, cluster)
    else:
        job = find_job(api, text, cluster) if "/" not in text and any(map(str.isdecimal, text)) else None
    if not job:
        return Remote(api, session.choose_cluster(api, cluster)["name"]), os.fsencode(text), None
    if not job["directory_ref"]:
        raise Failure(f"Job {shown_id(job)} has no folder. {job['explanation']}")
    return Remote(api, job["cluster"]), unquote_to_bytes(job["directory_ref"]), job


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
