"""The exit file of a job or task: what its wrapper saw, a line each as `what epoch-seconds detail`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply, command, quote
from jobs.remote.protocol import VOID

NOTE = re.compile(r"^exit(?:\.([0-9]+))?:(started|signal|exit|skipped) ([0-9]{1,11}) (\S*)\n", re.MULTILINE)
CODE = re.compile(r"[0-9]{1,3}")


@dataclass
class ExitFile:
    started_at: datetime | None = None
    node: str = ""
    signalled_at: datetime | None = None  # When it was first told to stop.
    ended_at: datetime | None = None
    exit_code: int | None = None
    skipped: bool = False  # A job that had to complete first did not.

    @property
    def ended_by_itself(self) -> bool:
        return self.exit_code is not None and self.exit_code <= 128 and not self.signalled_at


def file_name(index: int | None) -> str:
    return "exit" if index is None else f"exit.{index}"


def read_command(control: RemotePath, attempt: int, indices: Iterable[int | None]) -> str:
    names = command("printf", r"%s\n", "/dev/null", *map(file_name, indices))
    notes = "xargs grep -aHE '^(started|signal|exit|skipped) '"
    return f'export LC_ALL=C; cd {quote(control)} && echo "run $(readlink run.{attempt})" && {names} | {notes}'


def parse(reply: Reply) -> tuple[str, dict[int | None, ExitFile] | None]:
    """The id that holds the run marker, if any does, and the exit files by task index: None if they cannot be read."""
    runner = re.match(r"run (\S+)\n", reply.text)
    files: dict[int | None, ExitFile] = {}
    for index, what, epoch, detail in NOTE.findall(reply.text):
        file = files.setdefault(int(index) if index else None, ExitFile())
        time = datetime.fromtimestamp(int(epoch), UTC)
        if what == "started":
            file.started_at, file.node = time, detail
        elif what == "signal":
            file.signalled_at = file.signalled_at or time
        elif what == "skipped":
            file.ended_at, file.skipped = time, True
        elif CODE.fullmatch(detail):
            file.ended_at, file.exit_code = time, int(detail)
    is_readable = files or all(line.endswith("No such file or directory") for line in reply.error.splitlines())
    return runner[1] if runner and runner[1] != VOID else "", files if is_readable else None
