"""Take ended jobs off a user's list, with or without their stage folders."""

from collections.abc import Sequence
from itertools import groupby

from django.utils.translation import gettext as _

from accounts import audit
from clusters.models import Registration
from common.problems import Problem
from jobs import chains, news
from jobs.history import folders
from jobs.history.leftovers import jobs_with_leftovers
from jobs.models import Job

Outcomes = dict[Job, Problem | None]


def remove(jobs: Sequence[Job], *, with_folders: bool) -> Outcomes:
    """A job whose folder was to go and could not stays in the list."""
    not_ended = Problem("not_ended", _("Only a job that has ended can be removed."), 409)
    outcomes: Outcomes = {job: not_ended if job.is_active else None for job in jobs}
    outcomes |= _with_jobs_left([job for job in jobs if not job.is_active])
    ended = sorted((job for job in jobs if outcomes[job] is None), key=lambda job: job.registration_id)
    for registration, own in groupby(ended, lambda job: job.registration) if with_folders else ():
        outcomes |= _delete_folders(registration, list(own))
    if removed := [job.pk for job, problem in outcomes.items() if problem is None]:
        Job.objects.filter(pk__in=removed).update(is_removed=True, continuations=0)
        for job in {chains.first_id(job): job for job in ended if job.previous_id}.values():
            chains.fold(job)
        news.tell_user(jobs[0].user_id)
        audit.record("removed", count=len(removed), jobs=list(map(str, removed[:20])), with_folders=with_folders)
    return outcomes


def _with_jobs_left(jobs: Sequence[Job]) -> Outcomes:
    """Their whole chains stay, or nothing would be left to cancel those jobs from."""
    users = {job.user_id: job for job in jobs}.values()
    busy = {chains.first_id(each) for job in users for each in jobs_with_leftovers(job.user)}
    message = _("Jobs that it has submitted may still be in the queue. Cancel it first, or wait until they have ended.")
    return {job: Problem("jobs_left", message, 409) for job in jobs if chains.first_id(job) in busy}


def _delete_folders(registration: Registration, jobs: list[Job]) -> Outcomes:
    # A follow-up has the folder of the first job of its chain, once that has left the list.
    firsts = {job: job.first for job in jobs}
    owners = {job: first for job, first in firsts.items() if first.is_removed or first in firsts}
    staged = {job: owner.directory for job, owner in owners.items() if owner.directory and not owner.in_place}
    paths = set(staged.values())
    kept = folders.in_use(registration, paths) | folders.run_in_place(registration, paths, jobs)
    message = _("Another job has run in %s, or still needs it. Remove this one without its folder.")
    outcomes: Outcomes = {
        job: Problem("in_use", message % path.display, 409) for job, path in staged.items() if path in kept
    }
    wanted = [job for job in staged if job not in outcomes]
    try:
        if own := folders.still_their_own(registration, list({owners[job] for job in wanted})):
            folders.delete(registration, own)
    except Problem as problem:
        outcomes |= dict.fromkeys(wanted, problem)
    return outcomes
