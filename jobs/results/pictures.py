"""The pictures that a job has made in its folder."""

from dataclasses import dataclass

from clusters import access
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Word, command, quote
from filebrowser.transfer.http import IMAGE_TYPES
from jobs import chains
from jobs.models import Job
from jobs.states import State

MAX_PICTURES, MAX_BYTES = 12, 20 * 2**20
SECONDS_TO_SEARCH = 5


@dataclass(frozen=True)
class Picture:
    path: RemotePath
    name: str  # From the job's folder.
    version: str


def of(job: Job) -> list[Picture]:
    """The newest, of those that were written while it ran. Raises ClusterProblem."""
    if not (job.started_at and job.directory):
        return []
    since: tuple[Word, ...] = ("-newermt", f"@{int(job.started_at.timestamp())}")
    if job.behaviour.has_wrapper:  # Dated by the same clock as the pictures.
        first = chains.members(job).filter(directory=job.directory).exclude(started_at=None).first() or job
        since = ("-newer", first.control_folder / f"run.{first.attempt_number}")
    names = [word for suffix in IMAGE_TYPES for word in ("-o", "-iname", f"*{suffix}")][1:]
    search = command(
        *("timeout", SECONDS_TO_SEARCH, "find", ".", "-mindepth", 1, "-maxdepth", 3, "-name", ".*", "-prune", "-o"),
        *("(", *names, ")", "-type", "f", "-size", f"-{MAX_BYTES}c", "!", "-empty", *since),
    )
    # Later ones are another job's. One that was killed has noted no end.
    last = (
        ""
        if job.is_active or job.state != State.COMPLETED
        else f"$(ls -t {quote(job.control_folder)}/exit* | head -n 1)"
    )
    search = f"""last={last} && {search} ${{last:+! -newer "$last"}} -printf '%T@ %P\\0'"""
    with access.connect(job.registration) as connection:
        reply = connection.run(
            f"export LC_ALL=C; cd -- {quote(job.directory)} && {search} | sort -zrn | head -zn {MAX_PICTURES}",
            timeout=3 * SECONDS_TO_SEARCH,
        )
    found = (record.partition(b" ") for record in reply.stdout.split(b"\0")[:-1])
    paths = sorted((RemotePath.from_bytes(name), version.decode()) for version, _space, name in found)
    return [Picture(job.directory / path, path.display, version) for path, version in paths]
