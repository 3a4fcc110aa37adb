"""The one function that changes a job's state."""

import logging
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone

from jobs import awaiting, chains, news, wakeups
from jobs.models import Dependency, Event, Job, Notice
from jobs.notices import outbox
from jobs.states import ACTIVE, ENDED, NEXT, SCHEDULED, UNSENT, State

logger = logging.getLogger(__name__)
FIRST_READING = timedelta(minutes=1)  # Unless somebody looks.
AT_THE_SAME_TIME = timedelta(seconds=5)


@transaction.atomic(savepoint=False)
def move(job: Job, state: State, *, cause: str = "", detail: str = "", **fields: Any) -> bool:
    """False if the table forbids it, or if someone else has moved the job first."""
    now, was_unsent = timezone.now(), job.state in UNSENT
    if cause == "by_user" and job.events.filter(code="all_revoked").exists():  # Which is who asked for the cancel.
        cause = "all_revoked"
    if state == State.CANCELLED and job.cancel_requested_at and job.events.filter(code="replaced").exists():
        cause = "replaced"
    fields |= {"state": state, "cause": cause, "detail": detail, "missing_since": None}
    if state in ENDED:
        fields["ended_at"] = fields.get("ended_at") or now
        fields |= _allocated(job, fields) | {"review_at": None if was_unsent or cause == "abandoned" else now}
    if state != State.RUNNING:
        fields["alerts"] = []
    if state in ENDED or (state not in UNSENT and not job.behaviour.has_terminal):
        fields["next_action_at"] = None
    unchanged = job.row().filter(state=job.state, attempt_number=job.attempt_number)
    if state not in NEXT.get(job.state, ()) or not unchanged.update(**fields):
        return False
    had_started = job.state == State.RUNNING
    for name, value in fields.items():
        setattr(job, name, value)

    if job.is_array and (was_unsent or state in ENDED):
        job.tasks.filter(state__in=ACTIVE).update(state=state)
        count_tasks(job)
    if state in ENDED and job.started_at and not had_started:  # It started and ended between two polls.
        record(job, State.RUNNING, job.started_at)
    record(job, state, job.started_at if state == State.RUNNING else job.ended_at)
    if job.started_at and job.behaviour.is_read_unasked and (state == State.RUNNING or job.review_at):
        pause = timedelta(0) if state in ENDED else max(FIRST_READING, wakeups.pause_between_readings(job.cluster_id))
        wakeups.hurry_reading(job, pause)
    if state == State.RUNNING and job.behaviour.has_session:
        job.sessions.filter(own_port=0).update(next_action_at=now)
    if had_started and job.behaviour.has_session:
        job.sessions.update(port=0, idle_ends_at=None)
    if had_started and state not in ENDED:  # Requeued.
        job.notices.filter(occasion__in=[Notice.Occasion.READY, Notice.Occasion.ENDING]).delete()
    if state == State.RUNNING or state in ENDED:
        outbox.note(job, has_started=not had_started and job.started_at is not None)
    logger.info("Job %s is %s.", job.pk, state, extra={"job": str(job.pk), "state": state, "cause": cause})
    if was_unsent and state not in UNSENT:
        transaction.on_commit(lambda: awaiting.tell_waiters(job))
    if was_unsent or state in ENDED:
        tell_dependants(job)
    return True


def record(job: Job, code: str, at: datetime | None = None) -> None:
    """`at` is by the cluster's clock, which must not put the event before an earlier one."""
    previous = job.events.last() if at else None
    Event.objects.create(job=job, code=code, at=max(at, previous.at) if at and previous else timezone.now())
    news.tell(job)


def count_tasks(job: Job) -> None:
    counts = dict(job.tasks.order_by().values_list("state").annotate(Count("pk")))
    job.task_counts = {state: counts[state] for state in State.values if state in counts}
    Job.objects.filter(pk=job.pk).update(task_counts=job.task_counts)


def pending_dependencies(job: Job) -> list[Dependency]:
    """One for each job that it still has to wait for, in the chains that it depends on. They are not saved."""
    return [
        Dependency(job=job, predecessor=other, must_complete=each.must_complete)
        for each in job.current_dependencies()
        for other in chains.standing(each.predecessor).pending
    ]


def failed_predecessor(job: Job) -> Job | None:
    """One that had to complete first, and now will not."""
    needed = (each.predecessor for each in job.current_dependencies() if each.must_complete)
    return next((other for other in needed if chains.standing(other).has_failed), None)


def _allocated(job: Job, fields: dict[str, Any]) -> dict[str, int]:
    spans = (
        job.tasks.values_list("started_at", "ended_at")
        if job.is_array
        else [(fields.get("started_at", job.started_at), None)]
    )
    seconds = sum(max(0, ((end or fields["ended_at"]) - start).total_seconds()) for start, end in spans if start)
    return {
        "core_seconds": round(seconds * job.request.get("cpus", 1)),
        "gpu_seconds": round(seconds * job.request.get("gpus", 0)),
    }


def tell_dependants(job: Job) -> None:
    dependencies, chain = chains.dependencies_on(job), chains.members(job).values("pk")
    waiting = [*dependencies.values_list("job").union(Job.objects.filter(workdir_of__in=chain).order_by().values("pk"))]
    if not waiting:
        return
    wakeups.hurry_jobs(Job.objects.filter(pk__in=[pk for (pk,) in waiting]))
    if job.ended_at and job.state != State.COMPLETED and chains.standing(job).has_failed:
        # The scheduler would leave these waiting for ever, or start them only for the wrapper to turn back.
        doomed = dependencies.filter(must_complete=True).values("job")
        if Job.objects.filter(pk__in=doomed, state__in=SCHEDULED).update(cancel_requested_at=timezone.now()):
            wakeups.hurry_poll(job.registration)
        # The scheduler may list a dependant as cancelled while this job is still ending.
        just_now = Q(state=State.CANCELLED, cause="", started_at=None, ended_at__gte=job.ended_at - AT_THE_SAME_TIME)
        Job.objects.filter(just_now, pk__in=doomed).update(cause="dependency_failed", detail=job.name)
        news.tell_user(job.user_id)
