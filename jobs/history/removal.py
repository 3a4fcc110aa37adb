"""Take ended jobs off a user's list, with or without their stage folders."""

from collections.abc import Sequence
from itertools import groupby

from django.utils.translation import gettext as _

from accounts import audit
from accounts.problems import Problem
from clusters import access
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import command
from jobs.history import folders
from jobs.models import Job

Outcomes = dict[Job, Problem | None]


def remove(jobs: Sequence[Job], *, with_folders: bool) -> Outcomes:
    """A job whose folder was to go and could not stays in the list."""
    not_ended = Problem("not_ended", _("Only a job that has ended can be removed."), 409)
    outcomes: Outcomes = {job: not_ended if job.is_active else None for job in jobs}
    ended = sorted((job for job in jobs if not job.is_active), key=lambda job: job.registration_id)
    for registration, own in groupby(ended, lambda job: job.registration) if with_folders else ():
        outcomes |= _delete_folders(registration, list(own))
    if removed := [job.pk for job, problem in outcomes.items() if problem is None]:
        Job.objects.filter(pk__in=removed).update(is_removed=True, continuations=0)
        audit.record("removed", count=len(removed), jobs=list(map(str, removed[:20])), with_folders=with_folders)
    return outcomes


def _delete_folders(registration: Registration, jobs: list[Job]) -> Outcomes:
    staged: dict[RemotePath, Job] = {job.directory: job for job in jobs if job.directory and not job.in_place}
    kept = folders.in_use(registration, staged) | folders.run_in_place(registration, staged, jobs)
    message = _("Another job has run, or will run, in %s. Remove this one without its folder.")
    outcomes: Outcomes = {staged[path]: Problem("in_use", message % path.display, 409) for path in kept}
    wanted = [job for job in jobs if job.directory in staged and not job.in_place and job.directory not in kept]
    try:
        if own := _still_their_own(registration, wanted):
            folders.delete(registration, own)
    except Problem as problem:
        outcomes |= dict.fromkeys(wanted, problem)
    return outcomes


def _still_their_own(registration: Registration, jobs: list[Job]) -> list[RemotePath]:
    """A folder that was deleted or renamed may have left its name to another."""
    if not jobs:
        return []
    with access.connect(registration) as connection:
        replies = connection.run_all([command("test", "-d", job.control_folder) for job in jobs])
    return [job.directory for job, reply in zip(jobs, replies, strict=True) if reply.ok]
