"""When a job goes on in a new one, those that depend on it have to wait for that one too."""

from collections.abc import Iterable, Iterator

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from common.problems import Problem
from jobs import chains, lifecycle, wakeups
from jobs.models import Job
from jobs.models.job import RETRY
from jobs.review import follow_ups
from jobs.states import ACTIVE


def go_on(job: Job, kind: str, changes: follow_ups.Changes, *, with_ended: bool) -> Job:
    """A dependant that still waits always follows. `with_ended` runs the others again too. Raises Problem."""
    if with_ended and not follow_ups.has_followed(job, kind, changes):
        refuse_if_running(behind(job, with_ended=True))
    follow_up, renewed = follow_ups.follow(job, kind, changes), {chains.first_id(job)}
    for dependant in behind(job, with_ended=with_ended):
        awaited = {chains.first_id(each.predecessor) for each in dependant.first.current_dependencies()}
        if awaited.isdisjoint(renewed) or follow_ups.needed_first(dependant, RETRY):
            continue
        try:
            if dependant.created_at < follow_up.created_at and not is_running(dependant):
                renew(dependant)
        except Problem as problem:
            message = _("It has been submitted again, but %(name)s could not follow it: %(why)s")
            raise Problem("dependant_left", message % {"name": dependant, "why": problem.message}, 409) from problem
        renewed.add(chains.first_id(dependant))
    return follow_up


def is_running(job: Job) -> bool:
    """Or any other of its chain."""
    return chains.members(job).filter(state__in=ACTIVE, started_at__isnull=False).exists()


def refuse_if_running(dependants: Iterable[Job]) -> None:
    if running := next(filter(is_running, dependants), None):
        message = _(
            "%s depends on it and is running, so it cannot be run again afterwards. Wait for its end, or cancel it."
        )
        raise Problem("dependant_runs", message % running.name, 409)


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
        latest = chains.latest(first)
        is_given_up = latest.is_removed or (
            not follow_by_default(latest) and latest.events.filter(code="cancel_requested").exists()
        )
        is_waiting = latest.is_active and not latest.cancel_requested_at and not is_running(latest)
        if latest.behaviour.can_go_on and not is_given_up and (is_waiting or with_ended):
            yield first, latest


def renew(latest: Job, changes: follow_ups.Changes | None = None) -> None:
    """A scheduler cannot be told of another job to wait for, so a new job takes the place of the one that it has."""
    if latest.is_active and not latest.attempt_number and not latest.cancel_requested_at:
        return  # The portal does its waiting.
    waiting = list(chains.members(latest).filter(state__in=ACTIVE))
    follow_ups.put_in_place_of(waiting, latest, changes or follow_ups.Changes())
    with transaction.atomic():
        for job in waiting:
            lifecycle.record(job, "replaced")
            job.row().filter(cancel_requested_at=None).update(cancel_requested_at=timezone.now(), continuations=0)
            wakeups.hurry_jobs(job.row())
            wakeups.hurry_poll(job.registration)
