"""Hand a staged job to its scheduler exactly once. jobs/remote/protocol.py has the cluster's side."""

from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from clusters import access
from clusters.access.calls import Need
from clusters.schedulers import submission
from clusters.schedulers.base import Feature
from clusters.schedulers.submission import Accepted, Refused, Unsure
from clusters.transport.connection import Connection
from jobs import lifecycle, wakeups
from jobs.models import Attempt, Dependency, Job
from jobs.planning.plan import plan_again
from jobs.polling import polls
from jobs.remote import logbook, protocol, wrapper
from jobs.remote.protocol import NotSent, Outcome, Voided
from jobs.states import SCHEDULED, State
from jobs.submitting.creation import take_turn

MAX_ATTEMPTS = 5
SECONDS_TO_SUBMIT = 150
LOOKS_BEFORE_VOIDING = 3
NOW, SOON, LATER = timedelta(0), timedelta(seconds=2), timedelta(seconds=60)
PATIENCE_FOR_A_FOLDER = 100  # Times sent.


def submit(job: Job) -> timedelta | None:
    attempt = job.attempts.filter(outcome=Attempt.Outcome.OPEN).first() if job.attempt_number else None
    if attempt:
        with access.connect(job.registration) as connection:
            outcome = (_withdraw if job.cancel_requested_at else _send_again)(connection, job, attempt)
        return _settle(job, attempt, outcome)
    if job.cancel_requested_at:
        lifecycle.move(job, State.CANCELLED, cause="by_user")
    # First, so that one which fails in between is either waited for or seen to have failed.
    pending = lifecycle.pending_dependencies(job)
    if not job.is_active or cancel_if_doomed(job):
        return None
    if blocker := next((each.predecessor for each in pending if not _can_name(job, each)), None):
        return wait_for(job, blocker)
    with access.connect(job.registration) as connection:
        if (attempt := _begin(job, pending)) is None:
            return NOW  # It has changed meanwhile.
        outcome = _send(connection, job, attempt)
    return _settle(job, attempt, outcome)


def cancel_if_doomed(job: Job) -> bool:
    if other := lifecycle.failed_predecessor(job):
        lifecycle.move(job, State.CANCELLED, cause="dependency_failed", detail=other.name)
    return other is not None


def wait_for(job: Job, predecessor: Job) -> timedelta:
    """The predecessor's next move makes the job due again."""
    job.row().filter(state=job.state).update(cause="waits_for_job", detail=predecessor.name)
    return LATER


def _can_name(job: Job, dependency: Dependency) -> bool:
    """Whether the scheduler can do the waiting, so that it goes on without the portal."""
    predecessor, feature = dependency.predecessor, Feature.AFTER if _needs_every_task(dependency) else Feature.AFTER_ANY
    # Other jobs leave no exit file, by which this one's wrapper could tell how they ended.
    is_listed = predecessor.state in SCHEDULED and not predecessor.missing_since and predecessor.behaviour.has_wrapper
    is_listed = is_listed and not predecessor.may_continue  # Its continuations have no ids yet.
    return is_listed and predecessor.registration_id == job.registration_id and feature in job.adapter.features


def _needs_every_task(dependency: Dependency) -> bool:
    """A scheduler cannot be told that a failed task has run again. The wrapper then judges alone."""
    return dependency.must_complete and not dependency.predecessor.tasks.filter(is_replaced=True).exists()


def _awaited(other: Job) -> wrapper.Awaited:
    replaced = list(other.tasks.filter(is_replaced=True).values_list("index", flat=True))
    return wrapper.Awaited(other.control_folder, other.tasks.count() - len(replaced) or 1, replaced)


def _begin(job: Job, pending: list[Dependency]) -> Attempt | None:
    adapter, script, number = job.adapter, job.script, job.attempt_number + 1
    spec, interpreter, text = plan_again(job)
    others = [(each.predecessor, _needs_every_task(each)) for each in pending]
    waits_for = [submission.Dependency(other.scheduler_id, other.is_array, must, other.token) for other, must in others]
    spec = replace(spec, dependencies=waits_for)
    payload = wrapper.Payload(
        [*job.behaviour.runner(job), *interpreter],
        job.directory / script.running_name,
        kept_script=job.directory / script.staged_name if job.in_place else None,
        options=job.options,
        setup=job.registration.job_setup,
        columns=job.sweep_columns,
        launchers=text.launchers,
        logbook=logbook.path_of(job.registration.stage_root, job.registration_id),
        is_continuation=job.is_continuation,
        is_retry=job.is_array and job.previous_id is not None and not job.is_continuation,
        must_have_completed=[_awaited(each.predecessor) for each in pending if each.must_complete],
    )
    with transaction.atomic():
        if job.current_dependencies():  # A retry that is created from here on finds that this job has been sent.
            take_turn(job.user)
            if {each.predecessor for each in lifecycle.pending_dependencies(job)} - {other for other, _ in others}:
                return None
        unchanged = job.row().filter(state=State.SUBMITTING, attempt_number=number - 1, cancel_requested_at=None)
        if not unchanged.update(attempt_number=number):
            return None
        job.attempt_number = number
        return job.attempts.create(
            number=number,
            wrapper=wrapper.render(spec, payload, adapter),
            command=adapter.submit_command(spec),
            waits_for=[other.token for other, _ in others],
            times_sent=1,
        )


def _send_again(connection: Connection, job: Job, attempt: Attempt) -> Outcome:
    Attempt.objects.filter(pk=attempt.pk).update(times_sent=F("times_sent") + 1)
    attempt.times_sent += 1
    return _send(connection, job, attempt)


def _send(connection: Connection, job: Job, attempt: Attempt) -> Outcome:
    command = protocol.submit_command(job.directory, job.token, attempt.number, attempt.wrapper, attempt.command)
    outcome = protocol.parse_submit(connection.run(command, timeout=SECONDS_TO_SUBMIT), job.adapter)
    if not isinstance(outcome, Unsure):
        return outcome
    return _look_for(connection, job, attempt, outcome) or _void(connection, job)


def _withdraw(connection: Connection, job: Job, attempt: Attempt) -> Outcome:
    outcome = _void(connection, job)
    if not isinstance(outcome, Unsure):
        return outcome
    # The folder is gone or full, so no copy can take the marker either. And no other attempt will follow.
    return _look_for(connection, job, attempt, outcome) or Voided()


def _look_for(connection: Connection, job: Job, attempt: Attempt, unsure: Unsure) -> Accepted | Unsure | None:
    """In the scheduler's queue. None once enough good answers have not had it."""
    row = Attempt.objects.filter(pk=attempt.pk)
    attempt.message = unsure.message or attempt.message
    row.update(message=attempt.message)
    records = polls.ask_scheduler(connection, job.registration, [job.ref], Need.PRESSING)
    if found := next((record for record in records if record.mark == job.ref.mark), None):
        return Accepted(found.job_id)
    row.update(empty_looks=F("empty_looks") + 1)
    return unsure if attempt.empty_looks + 1 < LOOKS_BEFORE_VOIDING else None


def _void(connection: Connection, job: Job) -> Outcome:
    return protocol.parse_void(connection.run(protocol.void_command(job.control_folder, job.attempt_number)))


def _settle(job: Job, attempt: Attempt, outcome: Outcome) -> timedelta | None:
    if isinstance(outcome, Accepted):
        _accept(job, attempt, outcome.job_id)
        return None
    if isinstance(outcome, Refused) and attempt.waits_for and attempt.number < MAX_ATTEMPTS:
        polls.poll(
            job.registration, need=Need.PRESSING
        )  # Some schedulers refuse to wait for a job that has just ended.
    with transaction.atomic():
        if not job.row().filter(state=State.SUBMITTING).select_for_update().exists():
            return None
        match outcome:
            case Refused(message):
                _close(attempt, Attempt.Outcome.REFUSED, message=message)
                if (
                    Job.objects.filter(pk__in=attempt.waits_for)
                    .exclude(state__in=SCHEDULED, missing_since=None)
                    .exists()
                ):
                    return NOW
                lifecycle.move(job, State.FAILED, cause="refused", detail=message[-2000:])
            case Voided():
                return _after_void(job, attempt)
            case NotSent(folder_is_there, message):
                return _after_not_sent(job, attempt, folder_is_there, message)
            case Unsure():
                job.row().update(cause="unclear", detail=attempt.message[-2000:])
                return SOON * min(max(attempt.times_sent, 1), 30)
    return None


@transaction.atomic
def _accept(job: Job, attempt: Attempt, job_id: str) -> None:
    state = State.HELD if job.request.get("hold") else State.QUEUED
    if lifecycle.move(job, state, scheduler_id=job_id, submitted_at=timezone.now()):
        _close(attempt, Attempt.Outcome.ACCEPTED)
        wakeups.hurry_poll(job.registration, at_once=False)


def _after_void(job: Job, attempt: Attempt) -> timedelta | None:
    _close(attempt, Attempt.Outcome.VOID, voided_at=timezone.now())
    wakeups.hurry_poll(job.registration)  # To cancel a copy that turns up late.
    if job.cancel_requested_at:
        lifecycle.move(job, State.CANCELLED, cause="by_user")
    elif attempt.number >= MAX_ATTEMPTS:
        lifecycle.move(job, State.FAILED, cause="never_accepted", detail=attempt.message[-2000:])
    else:
        lifecycle.record(job, "sent_again")
        return NOW
    return None


def _after_not_sent(job: Job, attempt: Attempt, folder_is_there: bool, message: str) -> timedelta | None:
    if folder_is_there or attempt.times_sent == 1:
        _close(attempt, Attempt.Outcome.REFUSED, message=message)
        said = message or "No such file or directory"
        lifecycle.move(job, State.FAILED, cause="staging_failed", detail=f"{job.directory.ref}\n{said[-2000:]}")
    elif attempt.times_sent > PATIENCE_FOR_A_FOLDER:
        lifecycle.move(job, State.UNKNOWN, cause="folder_gone")
    else:  # An earlier call may have gone through, and a network disk may come back.
        job.row().update(cause="folder_gone", detail="")
        return LATER
    return None


def _close(attempt: Attempt, outcome: Attempt.Outcome, **fields: object) -> None:
    Attempt.objects.filter(pk=attempt.pk).update(outcome=outcome, **fields)
