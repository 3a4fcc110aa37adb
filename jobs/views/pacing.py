"""How soon an open page asks again: every second around a change, and less often the longer nothing happens."""

from datetime import datetime, timedelta

from django.http import HttpRequest
from django.utils import timezone

from common.queries import whole_number
from jobs.models import Job, Run, Watch

FASTEST_SECONDS, SLOWEST_SECONDS = 1, 10
SLOWEST_WHILE_IT_PRINTS = 5
SECONDS_SHOWN = 28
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


def fresh_for(job: Job) -> timedelta:
    """How old a poll may be before this job's open page asks for another."""
    seconds = seconds_to_wait(job)
    return timedelta(seconds=seconds if seconds == FASTEST_SECONDS else 3 * seconds)


def _after(last_change: datetime) -> int:
    steps = int((timezone.now() - last_change).total_seconds()) // QUIET_SECONDS_A_STEP
    return min(FASTEST_SECONDS + 2 * max(steps, 0), SLOWEST_SECONDS)


def stamp() -> int:
    """A part of a page sends this back as `X-Shown` when it asks again."""
    return int(timezone.now().timestamp())


def is_up_to_date(request: HttpRequest) -> bool:
    """Whether a part that was shown a moment ago can stay: no poll or action has changed any of the user's jobs."""
    shown = whole_number(request.headers.get("X-Shown"))
    if shown is None or not 0 <= stamp() - shown < SECONDS_SHOWN:
        return False
    lately = timezone.now() - timedelta(seconds=2 * SECONDS_SHOWN)  # A diagnosis follows its change.
    watches = Watch.objects.filter(registration__user=request.user.pk)
    return not watches.exclude(changed_at__lt=lately, problem="").exists()
