"""A request that would have been enough for a user's earlier runs of the same script."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from django.db.models import Q

from clusters.models import Registration
from clusters.models.queues import tightest
from clusters.transport.paths import RemotePath
from jobs.planning.plan import Plan
from jobs.planning.submission import Submission
from jobs.states import State

JOBS_SEARCHED, RUNS_USED = 300, 10
LONG_ENOUGH_SECONDS = 10  # Below this, starting up is most of a job.
MARGIN = 1.5
STEPS = {"walltime_seconds": 900, "memory_mb": 512}
MEASURES = {"walltime_seconds": "elapsed_seconds", "memory_mb": "peak_memory_mb", "cpus": "busy_cpus"}


@dataclass(frozen=True)
class Suggestion:
    runs: int
    request: Mapping[str, int]  # Only what is far from the present one.


def enough(resource: str, used: float) -> int:
    if resource == "cpus":
        return max(1, math.ceil(used - 0.1))
    return STEPS[resource] * math.ceil(MARGIN * max(used, 1) / STEPS[resource])


def suggest(submission: Submission, plan: Plan, registration: Registration) -> Suggestion | None:
    """The same script has the same text or file name, or is the same application's own.

    The runs of a workflow engine share a script, whatever their workflows, so they say nothing of one another.
    """
    application = submission.application
    if application.workflow_engine or not (submission.kind.can_go_on and plan.script.content):
        return None
    is_same = Q(script__content=plan.script.content) if application.takes_a_script else Q(application=application)
    if submission.script_name:
        is_same |= Q(script__name=RemotePath(submission.script_name))
    recent = registration.user.jobs.values("pk")[:JOBS_SEARCHED]
    # One that was continued, or went on from another, has done only a part of the work.
    whole = registration.jobs.filter(is_same, pk__in=recent, state=State.COMPLETED, previous=None)
    runs = [each for each in whole.values_list("usage", flat=True)[:RUNS_USED] if each and "elapsed_seconds" in each]
    if not runs or max(each["elapsed_seconds"][0] for each in runs) < LONG_ENOUGH_SECONDS:
        return None
    request = {}
    for resource, measure in MEASURES.items():
        if (used := max((each[measure][0] for each in runs if measure in each), default=None)) is None:
            continue
        least, most = tightest(resource, application, *filter(None, [plan.queue]))
        amount, asked = min(max(enough(resource, used), least or 0), most or math.inf), getattr(plan.request, resource)
        is_too_little = resource != "cpus" and asked and asked < min(1.1 * used, amount)
        if (asked is None and resource != "cpus") or is_too_little or amount <= (asked or 0) / 2:
            request[resource] = int(amount)
    return Suggestion(len(runs), request) if request else None
