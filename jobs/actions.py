"""What a user can do to jobs. Pages and the API call these."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import chain

from django.db import connection as database
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit
from accounts.models import User
from accounts.problems import Problem
from clusters import access
from clusters.models import Registration
from clusters.problems import ClusterProblem
from jobs import lifecycle, polling, wakeups
from jobs.models import Job
from jobs.states import ACTIVE, SCHEDULED, State


@transaction.atomic
def cancel(job: Job) -> None:
    """Recorded at once, and carried out by a worker, even if the cluster is down for now."""
    if job.row().filter(state__in=ACTIVE, cancel_requested_at=None).update(cancel_requested_at=timezone.now()):
        lifecycle.record(job, "cancel_requested")
        audit.record("cancelled", job=str(job.pk), name=job.name)
    job.refresh_from_db()
    if job.state == State.STAGING:
        lifecycle.move(job, State.CANCELLED, cause="by_user")
    if job.is_active:
        wakeups.hurry_jobs(job.row())
        wakeups.hurry_poll(job.registration)


def hold(job: Job) -> None:
    _refresh(job)
    if job.can_hold:
        _tell_scheduler(job, job.adapter.hold_command(job.ref), "hold_requested")
    elif job.state != State.HELD:
        raise Problem("cannot_hold", _("Only a job that waits in a scheduler's queue can be held."), 409)


def release(job: Job) -> None:
    _refresh(job)
    if job.can_release:
        _tell_scheduler(job, job.adapter.release_command(job.ref), "release_requested")
    elif job.state not in SCHEDULED:
        raise Problem("cannot_release", _("Only a held job can be released."), 409)


def reload(user: User) -> list[ClusterProblem]:
    """Asks each scheduler that has a job of this user's, and returns the problems of those that did not answer."""
    wakeups.hurry_jobs(user.jobs.exclude(cause=""))
    waited_on = user.jobs.filter(state__in=SCHEDULED).values("registration")
    registrations = list(Registration.objects.filter(pk__in=waited_on).select_related("cluster"))
    with ThreadPoolExecutor() as threads:  # Side by side, so that a stalled cluster keeps no other waiting.
        others = threads.map(_poll_in_a_thread, registrations[1:])
        return [problem for problem in chain(map(_poll, registrations[:1]), others) if problem]


def _poll(registration: Registration) -> ClusterProblem | None:
    try:
        polling.poll(registration)
    except ClusterProblem as problem:
        return problem
    return None


def _poll_in_a_thread(registration: Registration) -> ClusterProblem | None:
    with closing(database):
        return _poll(registration)


def _refresh(job: Job) -> None:
    """So that the command goes neither to a job that has started, nor to another that has its id by now."""
    if job.state in SCHEDULED:
        polling.poll(job.registration)
    job.refresh_from_db()
    if job.missing_since:
        raise Problem("gone", _("The scheduler no longer lists this job."), 409)


def _tell_scheduler(job: Job, command: str, event: str) -> None:
    with access.connect(job.registration) as connection:
        reply = connection.run(command)
    if not reply.ok:
        raise Problem("refused", _("The scheduler refused: %s") % (reply.error or reply.text.strip())[-500:], 409)
    lifecycle.record(job, event)
    polling.poll(job.registration)
    wakeups.hurry_poll(job.registration)
    job.refresh_from_db()
