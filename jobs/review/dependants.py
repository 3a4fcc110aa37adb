"""When a job goes on in a new one, those that depend on it have to wait for that one too."""

from collections.abc import Collection, Iterator

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from common.problems import Problem
from jobs import chains, lifecycle, wakeups
from jobs.models import Job
from jobs.models.job import RETRY
from jobs.review import follow_ups
from jobs.states import ACTIVE


def go_on(job: Job, kind: str, changes: follow_ups.Changes, *, with_ended: bool, sparing: Collection[Job] = ()) -> Job:
    """A dependant that still waits always follows. `with_ended` runs the others again too. Raises Problem."""
    follow_up = follow_ups.follow(job, kind, changes)
    for dependant in behind(job, with_ended=with_ended):
        is_done_with = dependant in sparing or dependant.created_at > follow_up.created_at
        if not is_done_with and not follow_ups.needed_first(dependant, RETRY):
            try:
                _replace(dependant)
            except Problem as problem:
                message = _("It has been submitted again, but %(name)s could not follow it: %(why)s")
                raise Problem("dependant_left", message % {"name": dependant, "why": problem.message}, 409) from problem
    return follow_up


def follow_by_default(job: Job) -> bool:
    """In a pipeline. Elsewhere, its user may have submitted a cancelled dependant again by themselves."""
    return hasattr(job.first, "step")


def behind(job: Job, *, with_ended: bool) -> list[Job]:
    """The latest job of each chain that would follow it, each after all that it depends on."""
    found: dict[Job, Job] = {}
    front = [job]
    while front:
        firsts = {each.job.first for each in chains.dependencies_on(*front).select_related("job__origin")}
        new = dict(_following(firsts - found.keys(), with_ended))
        found, front = found | new, list(new)
    return [found[first] for first in sorted(found, key=lambda each: each.created_at)]


def _following(firsts: set[Job], with_ended: bool) -> Iterator[tuple[Job, Job]]:
    for first in firsts:
        jobs = list(chains.members(first))
        latest = jobs[-1]
        is_running = any(each.is_active and each.started_at for each in jobs)
        is_given_up = latest.is_removed or latest.events.filter(code="cancel_requested").exists()
        is_waiting = latest.is_active and not latest.cancel_requested_at
        if latest.behaviour.can_go_on and not (is_running or is_given_up) and (is_waiting or with_ended):
            yield first, latest


def _replace(latest: Job) -> None:
    """A scheduler cannot be told of another job to wait for, so a new job takes the place of the one that it has."""
    if latest.is_active and not latest.attempt_number and not latest.cancel_requested_at:
        return  # The portal does its waiting.
    waiting = list(chains.members(latest).filter(state__in=ACTIVE))
    follow_ups.put_in_place_of(waiting, latest)
    with transaction.atomic():
        for job in waiting:
            lifecycle.record(job, "replaced")
            job.row().filter(cancel_requested_at=None).update(cancel_requested_at=timezone.now(), continuations=0)
            wakeups.hurry_jobs(job.row())
            wakeups.hurry_poll(job.registration)
