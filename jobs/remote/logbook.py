"""One small file for each registration, in which its jobs note their starts and ends, as `id task what epoch`.

It tells that a poll is worth making, and no more: a script may exit 0 in a job that is then cancelled or requeued, and
lines that two nodes write at once may be lost.
"""

import re
from dataclasses import dataclass

from clusters.transport.paths import RemotePath
from clusters.transport.shell import command

MAX_BYTES = 4096  # The wrapper starts it afresh from this size.
LINE = re.compile(r"^([\w.\[\]-]{1,40}) (?:([0-9]{1,9})|-) (started|ended) [0-9]{1,11}$", re.MULTILINE | re.ASCII)


@dataclass(frozen=True)
class Logbook:
    last_line: str = ""
    ended: frozenset[tuple[str, int | None]] = frozenset()  # By job id and task number, unless started again.


def path_of(stage_root: RemotePath, registration_id: int) -> RemotePath:
    return stage_root / f".logbook-{registration_id}"


def read_command(path: RemotePath) -> str:
    return command("tail", "-c", 2 * MAX_BYTES, "--", path)


def parse(text: str) -> Logbook:
    lines = list(LINE.finditer(text))
    latest = {(line[1], int(line[2]) if line[2] else None): line[3] for line in lines}
    return Logbook(lines[-1][0] if lines else "", frozenset(run for run, what in latest.items() if what == "ended"))
