"""What the commands share: some options, completion, and errors without tracebacks."""

import io
import os
import sys
from contextlib import suppress
from typing import Any
from urllib.parse import unquote_to_bytes

import click
import urllib3
from click.shell_completion import CompletionItem

from portal_client import session
from portal_client.api import Api
from portal_client.display import plain
from portal_client.errors import Failure, describe
from portal_client.following import INTERRUPTED
from portal_client.lookup import shown_id

cluster_option = click.option("--cluster", envvar="PORTAL_CLUSTER", metavar="NAME", help="Where there are several.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
limit_option = click.option("--limit", "-n", type=click.IntRange(0), default=20, show_default=True, help="0 for all.")


class Command(click.Command):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # Not every console can show every name.
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo(err=True)
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:  # click ends quietly.
            raise
        except OSError as error:
            raise Failure(describe(error)) from error
        except UnicodeEncodeError as error:
            raise Failure(f"“{error.object[:200]}” is not valid text.") from error


def confirm(question: str, *, yes: bool) -> None:
    if not yes:
        click.confirm(plain(question), abort=True, err=True)


def complete_job(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    with suppress(Failure, OSError):
        jobs = _hasty_api().call("GET", "jobs/")["results"]
        return [
            CompletionItem(plain(shown_id(job)), help=plain(f"{job['name']}, {job['state']}"))
            for job in jobs
            if shown_id(job).startswith(typed)
        ]
    return []


job_argument = click.argument("job_id", metavar="JOB", shell_complete=complete_job)
jobs_argument = click.argument("ids", nargs=-1, required=True, metavar="JOB...", shell_complete=complete_job)


def complete_remote(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    folder, slash, start = typed.rpartition("/")
    with suppress(Failure, OSError, UnicodeError):
        api = _hasty_api()
        cluster = session.choose_cluster(api, ctx.params.get("cluster"))["name"]
        query = {"path": os.fsencode(folder + slash), "filter": f"{start}*", "dotfiles": "false"}
        entries = api.call("GET", f"clusters/{cluster}/files/", query)["results"]
        names = {os.fsdecode(unquote_to_bytes(each["ref"]).rpartition(b"/")[2]): each["type"] for each in entries}
        found = [
            folder + slash + name + ("/" if kind == "directory" else "")
            for name, kind in names.items()
            if name.startswith(start) and name.isprintable()
        ]
        if len(found) == 1 and found[0].endswith("/"):  # A shell ends a sole match with a space.
            found.append(f"{found[0]}.")
        return [CompletionItem(each) for each in found]
    return []


def _hasty_api() -> Api:
    api = session.connect()
    api.timeout, api.patience = urllib3.Timeout(total=3), 0
    return api
