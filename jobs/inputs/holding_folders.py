"""The submit form's uploads wait on the cluster, each batch in a folder of its own under the stage root."""

import secrets
from collections.abc import Iterable
from contextlib import suppress

from clusters import access
from clusters.models import Registration
from clusters.problems import ClusterProblem
from clusters.transport.paths import RemotePath
from clusters.transport.shell import command
from filebrowser.problems import checked
from jobs.models import Input, Job
from jobs.remote.staging import HOLDING
from jobs.states import State

KEPT_FOR_DAYS = 7


def new_folder(registration: Registration) -> RemotePath:
    """Also removes those of forms that were never sent."""
    folder = registration.stage_root / HOLDING / secrets.token_hex(8)
    make = f"export LC_ALL=C; {command('mkdir', '-p', '--', folder)}"
    with access.connect(registration) as connection:
        replies = connection.run_all([_tidy_command(registration), make])
    checked(replies[1], registration.stage_root)
    return folder


def is_held(path: object, registration: Registration) -> bool:
    if not isinstance(path, RemotePath) or ".." in path.parts[-2:]:
        return False
    return path.parent.parent == registration.stage_root / HOLDING


def is_shared(job: Job, sources: Iterable[RemotePath | None]) -> bool:
    held = [source for source in sources if is_held(source, job.registration)]
    others = Input.objects.filter(job__registration=job.registration, job__state=State.STAGING).exclude(job=job)
    return bool(held) and not set(held).isdisjoint(others.values_list("source", flat=True))


def release(job: Job) -> None:
    """Once the job is staged. Another job may still be waiting for the same uploads."""
    sources = [job.script.source, *job.inputs.values_list("source", flat=True)]
    if held := {source for source in sources if source and is_held(source, job.registration)}:
        spare = held - _waiting(job.registration)
        remove = command("rm", "-rf", "--", *spare), command("rmdir", "--", *{path.parent for path in spare})
        with suppress(ClusterProblem), access.connect(job.registration) as connection:  # Or they go within a week.
            connection.run_all([*remove, _tidy_command(job.registration)])


def _tidy_command(registration: Registration) -> str:
    wanted = {source.parent.name for source in _waiting(registration) if is_held(source, registration)}
    spared = [word for name in wanted for word in ("!", "-name", name)]
    old = ("-mindepth", "1", "-maxdepth", "1", "-mtime", f"+{KEPT_FOR_DAYS}", *spared)
    return command("find", registration.stage_root / HOLDING, *old, "-exec", "rm", "-rf", "--", "{}", "+")


def _waiting(registration: Registration) -> set[RemotePath]:
    inputs = Input.objects.filter(job__registration=registration, job__state=State.STAGING)
    return set(filter(None, inputs.values_list("source", flat=True)))
