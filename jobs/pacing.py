"""How soon an open page asks again: every second around a change, and less often the longer nothing happens."""

from datetime import datetime

from django.utils import timezone

from jobs.models import Job, Run

FASTEST_SECONDS, SLOWEST_SECONDS = 1, 10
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


def _after(last_change: datetime) -> int:
    steps = int((timezone.now() - last_change).total_seconds()) // QUIET_SECONDS_A_STEP
    return min(FASTEST_SECONDS + 2 * max(steps, 0), SLOWEST_SECONDS)
