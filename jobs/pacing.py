"""How soon a part of a page that is not pushed to asks again: every second around a change, and then less often."""

from datetime import datetime, timedelta

from django.utils import timezone

from jobs import wakeups
from jobs.models import Job, Run
from jobs.states import SCHEDULED

FASTEST_SECONDS, SLOWEST_SECONDS = 1, 10
SLOWEST_WHILE_IT_PRINTS = 5
QUIET_SECONDS_A_STEP = 60


def seconds_to_wait(job: Job, run: Run | None = None) -> int:
    run = run or job
    moments = [
        job.created_at,
        job.submitted_at,
        job.cancel_requested_at,
        run.started_at,
        run.ended_at,
        run.missing_since,
    ]
    return _after(max(moment for moment in moments if moment))


def note_viewer(*jobs: Job) -> None:
    """Their jobs are looked at as often as a page or a client would ask."""
    if scheduled := [job for job in jobs if job.state in SCHEDULED]:
        wakeups.note_viewer(scheduled[0].registration, timedelta(seconds=min(map(seconds_to_wait, scheduled))))


def _after(last_change: datetime) -> int:
    steps = int((timezone.now() - last_change).total_seconds()) // QUIET_SECONDS_A_STEP
    return min(FASTEST_SECONDS + 2 * max(steps, 0), SLOWEST_SECONDS)
