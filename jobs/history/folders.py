"""The folders in a user's stage area: how large and how old they are, and deleting them safely."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from django.db.models import Q
from django.utils.translation import gettext as _

from clusters import access
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import command, quote
from common.problems import Problem
from filebrowser.browse.listing import LAST_SECOND
from filebrowser.changes import operations
from filebrowser.models import Operation
from filebrowser.problems import cause_in, checked
from jobs.history.leftovers import jobs_with_leftovers
from jobs.models import Input, Job
from jobs.states import ACTIVE

SECONDS_TO_MEASURE = 30
DU = ("du", "--null", "--max-depth=1", "--block-size=1", "--one-file-system", "--time", "--time-style=+%s", ".")


@dataclass(frozen=True)
class Folder:
    path: RemotePath
    size: int
    modified: datetime  # Of the newest thing in it.


def measure(registration: Registration, *, by_age: bool) -> tuple[list[Folder], bool]:
    """Largest or oldest first, and whether there was time for all of them."""
    root = registration.stage_root
    script = f"export LC_ALL=C; cd -- {quote(root)} && {command('timeout', SECONDS_TO_MEASURE, 'nice', *DU)}"
    with access.connect(registration) as connection:
        reply = connection.run(script, timeout=SECONDS_TO_MEASURE + 15)
    if not reply.stdout and reply.exit_code != 124 and cause_in(reply.error) != "not_found":
        checked(reply, root)
    rows = [record.split(b"\t", 2) for record in reply.stdout.split(b"\0")[:-1]]
    folders = [
        Folder(
            root / RemotePath.from_bytes(name),
            int(size),
            datetime.fromtimestamp(min(max(int(at), 0), LAST_SECOND), UTC),
        )
        for size, at, name in rows
        if name != b"." and not name.startswith(b"./.")
    ]
    return sorted(folders, key=lambda folder: folder.modified if by_age else -folder.size), reply.exit_code != 124


def jobs_in(registration: Registration, paths: Sequence[RemotePath]) -> dict[RemotePath, Job]:
    """The latest in each."""
    jobs = registration.jobs.filter(directory__in=paths, is_removed=False).order_by("created_at")
    return {job.directory: job for job in jobs}


def in_use(registration: Registration, folders: Collection[RemotePath]) -> set[RemotePath]:
    """By a job that has not ended: as its folder, for an input, or to read how another job ended."""
    active = registration.jobs.filter(state__in=ACTIVE)
    left = [job.directory for job in jobs_with_leftovers(registration.user) if job.registration_id == registration.pk]
    sources = Input.objects.filter(job__registration=registration, job__state__in=ACTIVE).values_list("source")
    awaited = Job.objects.filter(dependants__job__in=active)
    hosts = active.values_list("workdir_of__directory")
    rows = (left, *hosts, *active.values_list("directory", "workdir"), *sources, *awaited.values_list("directory"))
    return _around([path for row in rows for path in row], folders)


def run_in_place(
    registration: Registration, folders: Collection[RemotePath], leaving: Collection[Job]
) -> set[RemotePath]:
    """Those that a user has chosen to run in, or that a follow-up which stays in the list has run in."""
    stays = Q(is_removed=False) & ~Q(pk__in=[job.pk for job in leaving])
    jobs = registration.jobs.filter(Q(previous=None) | stays, in_place=True)
    return _around(list(jobs.order_by().values_list("directory", flat=True).distinct()), folders)


def still_their_own(registration: Registration, jobs: list[Job]) -> list[RemotePath]:
    """A folder that was deleted or renamed may have left its name to another."""
    if not jobs:
        return []
    with access.connect(registration) as connection:
        replies = connection.run_all([command("test", "-d", job.control_folder) for job in jobs])
    return [job.directory for job, reply in zip(jobs, replies, strict=True) if reply.ok]


def delete(registration: Registration, folders: Sequence[RemotePath]) -> Operation:
    if any(folder.parent != registration.stage_root for folder in folders):
        raise Problem("not_staged", _("Only folders in your stage area are deleted here."))
    if busy := in_use(registration, folders):
        raise Problem("in_use", _("%s is in use by a job that has not ended.") % min(busy).display, 409)
    return operations.raise_if_failed(operations.start(registration, Operation.Action.DELETE, folders))


def _around(paths: Sequence[RemotePath | None], folders: Collection[RemotePath]) -> set[RemotePath]:
    return {each for path in paths if path for each in (path, *path.parents)} & set(folders)
