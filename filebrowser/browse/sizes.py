"""How much a selection holds."""

from collections.abc import Sequence
from dataclasses import dataclass

from clusters import access
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from filebrowser.problems import FileProblem, path_named_in
from filebrowser.remote import bash

UNLIMITED = 2**62
MEASURE = """
stat -- "${paths[@]}" >/dev/null || exit
timeout "$seconds" nice find "${paths[@]}" "${sizes[@]}" 2>/dev/null | add_up
echo "${PIPESTATUS[0]}"
"""


@dataclass(frozen=True)
class Size:
    entries: int
    bytes: int
    complete: bool  # Otherwise there is more: time ran out, or a folder could not be read.


def measure(
    registration: Registration, paths: Sequence[RemotePath], *, seconds: int = 30, max_entries: int = UNLIMITED
) -> Size:
    script = bash("measure", paths=paths, seconds=seconds, max_entries=max_entries, max_bytes=UNLIMITED) + MEASURE
    with access.connect(registration) as connection:
        reply = connection.run(script, timeout=seconds + 15)
    if not reply.ok:
        raise FileProblem(path_named_in(reply.error, paths[0]), reply.error)
    entries, size, status = map(int, reply.stdout.split())
    return Size(entries, size, status == 0 and entries <= max_entries)
