"""The pictures that a job has made in its folder."""

from dataclasses import dataclass

from clusters import access
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Word, command, quote
from filebrowser.transfer.http import IMAGE_TYPES
from jobs.models import Job

MAX_PICTURES, MAX_BYTES = 12, 20 * 2**20
SECONDS_TO_SEARCH = 5


@dataclass(frozen=True)
class Picture:
    path: RemotePath
    name: str  # From the job's folder.
    version: str


def of(job: Job, reader: Registration | None = None) -> list[Picture]:
    """The newest that were written since it started, as its owner or a `reader` finds them. Raises ClusterProblem."""
    if not (job.started_at and job.directory):
        return []
    since: tuple[Word, ...] = ("-newermt", f"@{int(job.started_at.timestamp())}")
    if job.behaviour.has_wrapper and not reader:  # Dated by the same clock as the pictures, but closed to others.
        since = ("-newer", job.control_folder / f"run.{job.attempt_number}")
    names = [word for suffix in IMAGE_TYPES for word in ("-o", "-iname", f"*{suffix}")][1:]
    search = command(
        *("timeout", SECONDS_TO_SEARCH, "find", ".", "-mindepth", 1, "-maxdepth", 3, "-name", ".*", "-prune", "-o"),
        *("(", *names, ")", "-type", "f", "-readable", "-size", f"-{MAX_BYTES}c", "!", "-empty", *since),
        *("-printf", r"%T@ %P\0"),
    )
    with access.connect(reader or job.registration) as connection:
        reply = connection.run(
            f"export LC_ALL=C; cd -- {quote(job.directory)} && {search} | sort -zrn | head -zn {MAX_PICTURES}",
            timeout=3 * SECONDS_TO_SEARCH,
        )
    found = (record.partition(b" ") for record in reply.stdout.split(b"\0")[:-1])
    paths = sorted((RemotePath.from_bytes(name), version.decode()) for version, _space, name in found)
    return [Picture(job.directory / path, path.display, version) for path, version in paths]
