"""A worker follows a run until its log has been read to the end, and none of its jobs is in the queue."""

from datetime import timedelta

from celery import current_app
from django.utils import timezone

from clusters import access
from clusters.problems import ClusterProblem
from clusters.transport.connection import Connection
from common.background import wake
from jobs.results.reading import GIVE_UP_AFTER, SETTLES_IN
from jobs.states import ACTIVE, State
from workflows import leftovers, reading
from workflows.models import Run

AT_ONCE, SOON, LATER, SLOWEST = (timedelta(seconds=seconds) for seconds in (0.2, 3, 30, 300))


def hurry(run: Run) -> None:
    Run.objects.filter(pk=run.pk).update(next_action_at=timezone.now())
    wake(current_app.signature("workflows.tasks.follow_runs", [run.job.cluster_id]))


def hurry_if_stale(run: Run) -> None:
    """For someone who is looking. However many there are, they add one reading in a few seconds."""
    now = timezone.now()
    is_on_its_way = run.next_action_at and (run.problem or run.next_action_at <= now)
    is_fresh = run.read_at and now - run.read_at < (SOON if run.job.is_active else LATER)
    if run.job.started_at and not (run.is_final or is_on_its_way or is_fresh):
        hurry(run)


def follow(run: Run) -> timedelta | None:
    """Returns how soon to come back, if at all. The job's start and its end make it due."""
    job, now = run.job, timezone.now()
    if not (job.scheduler_id and (job.started_at or job.ended_at)):
        run.row().update(has_read_the_end=not job.is_active)
        return None
    age = now - (job.ended_at or job.started_at or now)
    unhurried = min(max(age / 10, LATER), SLOWEST)
    try:
        if job.cluster.in_maintenance:
            raise ClusterProblem(job.cluster, "maintenance")
        with access.connect(job.registration) as connection:
            if reading.read_log(connection, run):
                return AT_ONCE
            reading.look_at_jobs(connection, run)
            left = 0 if job.is_active else _clear_up(connection, run)
    except ClusterProblem as problem:
        run.row().update(problem=problem.code)
        return None if job.ended_at and age > GIVE_UP_AFTER else unhurried
    run.row().update(problem="", read_at=now, has_read_the_end=not job.is_active, left_behind=left)
    if left and run.is_cancelled and age < GIVE_UP_AFTER:
        return SOON
    if job.is_active or left:
        return unhurried
    return SETTLES_IN if age < SETTLES_IN else None  # Also for a job whose submission was under way.


def _clear_up(connection: Connection, run: Run) -> int:
    """Returns how many of its jobs are still in the queue."""
    job = run.job
    found = leftovers.find(connection, job) if run.submits_jobs and job.state != State.COMPLETED else []
    if found and run.is_cancelled:
        leftovers.cancel(connection, job, found)
    gone = run.step_jobs.filter(state__in=ACTIVE).exclude(scheduler_id__in=[ref.job_id for ref in found])
    gone.update(state=State.CANCELLED if run.is_cancelled else State.UNKNOWN)
    return len(found)
