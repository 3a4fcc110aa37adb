"""An interactive job is submitted by its terminal, which then says now and then that it is still there.

It does so by putting off the job's next action. Once that has passed, its gateway attaches a new terminal.
"""

from collections.abc import Collection, Iterator
from copy import copy
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from clusters import access
from clusters.models import Registration
from clusters.problems import ClusterProblem
from gateway import routing
from jobs import kinds, lifecycle, wakeups
from jobs.kinds.interactive import PATIENCE
from jobs.models import Job
from jobs.planning.plan import plan_again
from jobs.states import ACTIVE, State

LATE, TIME_TO_SPEAK_UP = timedelta(seconds=10), timedelta(seconds=20)
LAST_EVENTS = ("shell_ended", "all_revoked", "unattended", "terminal_lost")


def deadline() -> datetime:
    return timezone.now() + PATIENCE


@transaction.atomic
def begin(job: Job) -> str | None:
    """The scheduler's command, for the first to ask. Nobody else gets it, so the job is submitted once."""
    command = job.adapter.interactive_command(plan_again(job)[0])
    if not job.row().filter(state=State.SUBMITTING, attempt_number=0).update(attempt_number=1):
        return None
    job.attempt_number = 1
    job.attempts.create(number=1, command=command)
    return command


@transaction.atomic
def accept(job: Job, scheduler_id: str) -> Job:
    """Returns a copy, so that a failure leaves the job fit to try again with."""
    accepted = copy(job)
    lifecycle.move(accepted, State.QUEUED, scheduler_id=scheduler_id, submitted_at=timezone.now())
    accepted.scheduler_id = scheduler_id
    wakeups.hurry_poll(job.registration)
    return accepted


def attend(ids: Collection[UUID]) -> set[UUID]:
    """Returns those that have been cancelled. Hanging up ends a shell that would ignore its scheduler's SIGTERM."""
    jobs = Job.objects.filter(pk__in=ids)
    jobs.filter(_is_due_by(deadline() - PATIENCE / 3), state__in=ACTIVE).update(next_action_at=deadline())
    return set(jobs.filter(cancel_requested_at__isnull=False).values_list("pk", flat=True))


def let_go(job: Job) -> None:
    job.row().update(next_action_at=None)


def can_attach(job: Job) -> bool:
    return bool(job.scheduler_id) and _with_a_shell().filter(pk=job.pk).exists()


def claim_unattended() -> Iterator[Job]:
    """Those of this gateway whose terminal has fallen silent. Each is this caller's until the deadline."""
    registrations = Registration.objects.active().filter(cluster__allows_terminals=True)
    is_silent = _is_due_by(timezone.now())
    jobs = _with_a_shell().filter(is_silent, registration__in=registrations)
    for job in jobs.select_related("cluster", "registration__cluster", "registration__user"):
        can_take = routing.is_own(routing.address_of(job.registration.login)) and access.can_connect(job.registration)
        if can_take and job.row().filter(is_silent).update(next_action_at=deadline()):
            yield job


def _with_a_shell() -> QuerySet[Job]:
    begun = Job.objects.filter(kind__in=kinds.WITH_A_TERMINAL, state__in=ACTIVE, attempt_number=1)
    return begun.exclude(events__code__in=LAST_EVENTS)


def _is_due_by(moment: datetime) -> Q:
    return Q(next_action_at=None) | Q(next_action_at__lt=moment)


def note_exit(job: Job, printed: str, at: datetime | None = None, *, was_killed: bool = False) -> None:
    """The scheduler's command has ended by itself, just now unless `at` is given."""
    job.refresh_from_db()
    if job.state == State.SUBMITTING:
        lifecycle.move(job, State.FAILED, cause="refused", detail=printed[-2000:])
    elif job.is_active:
        if was_killed:
            lifecycle.record(job, "shell_killed", at)
        lifecycle.record(job, "shell_ended", at)
        # Ctrl-C can leave it in the queue.
        job.row().filter(state__in=[State.QUEUED, State.HELD]).update(cancel_requested_at=timezone.now())
        wakeups.hurry_poll(job.registration)


def note_failure(job: Job, problem: ClusterProblem) -> None:
    """Its terminal could not be opened."""
    lifecycle.move(job, State.FAILED, cause=problem.code, detail=problem.detail)


def abandon(job: Job, cause: str) -> None:
    """Hanging up usually frees the allocation, but not on every scheduler, so it is cancelled as well."""
    job.refresh_from_db()
    if job.state == State.SUBMITTING:
        lifecycle.move(job, State.CANCELLED, cause="by_user" if job.cancel_requested_at else cause)
    elif job.row().filter(state__in=ACTIVE, cancel_requested_at=None).update(cancel_requested_at=timezone.now()):
        lifecycle.record(job, cause)
        wakeups.hurry_poll(job.registration)


def give_up(job: Job) -> timedelta | None:
    """For a worker that finds the job due."""
    if job.next_action_at and timezone.now() - job.next_action_at > LATE:  # The terminal may have been shut out too.
        return TIME_TO_SPEAK_UP
    if not (job.attempt_number and job.cluster.allows_terminals):
        abandon(job, "unattended")
    return None
