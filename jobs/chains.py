"""A job and those that go on from it are one chain. Each index of an array counts as it last ran."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Coalesce

from jobs.models import Dependency, Job, Task
from jobs.states import ACTIVE, State

MOST_TELLING_FIRST = (
    State.RUNNING, State.QUEUED, State.HELD, State.SUBMITTING, State.STAGING,
    State.FAILED, State.TIMEOUT, State.CANCELLED, State.UNKNOWN, State.COMPLETED,
)  # fmt: skip
AT_A_TIME = 5000


@dataclass(frozen=True)
class Standing:
    pending: Sequence[Job]  # Those that have not ended, or are about to be continued.
    has_failed: bool  # So that it cannot complete, unless its user steps in.


def first_id(job: Job) -> UUID:
    return job.origin_id or job.pk


def members(*jobs: Job) -> QuerySet[Job]:
    """Of their chains, oldest first."""
    ids = {first_id(job) for job in jobs}
    return Job.objects.filter(Q(pk__in=ids) | Q(origin__in=ids)).order_by("created_at")


def latest(job: Job) -> Job:
    found = members(job).last()
    return found if found and found != job else job


def rows(*jobs: Job) -> QuerySet[Task]:
    return Task.objects.filter(job__in=members(*jobs).values("pk"), is_replaced=False)


def dependencies_on(*jobs: Job) -> QuerySet[Dependency]:
    return Dependency.objects.filter(predecessor__in=members(*jobs).values("pk"))


def task_counts(jobs: Iterable[Job]) -> dict[UUID, dict[str, int]]:
    """By the id of each chain's first job, and by state."""
    grouped = rows(*jobs).order_by().values_list(Coalesce("job__origin", "job"), "state").annotate(Count("pk"))
    counts: defaultdict[UUID, Counter[str]] = defaultdict(Counter)
    for first, state, count in grouped:
        counts[first][state] = count
    return {first: {state: own[state] for state in State.values if own[state]} for first, own in counts.items()}


def state_of(counts: Mapping[str, int]) -> State:
    return next(state for state in MOST_TELLING_FIRST if state in counts)


def standing(job: Job) -> Standing:
    known = {each.pk: each for each in members(job)}
    if job.is_array:
        ends = set(rows(job).order_by().values_list("job", "state", "exit_code").distinct())
        if any(pk not in known for pk, _state, _code in ends):  # One has joined between the two queries.
            return standing(job)
    else:
        ends = {(each.pk, each.state, each.exit_code) for each in list(known.values())[-1:]}
    current = {pk for pk, _state, _code in ends}
    continuing = {pk for pk in current if known[pk].may_continue}
    return Standing(
        [each for pk, each in known.items() if pk in current and (each.is_active or pk in continuing)],
        any(
            not (pk in continuing and known[pk].options.is_unfinished(state, code))
            for pk, state, code in ends
            if state not in (State.COMPLETED, *ACTIVE)
        ),
    )


def extend(job: Job) -> None:
    """Call it in the transaction that creates the job, once that has its tasks."""
    own = {task.index: task for task in job.tasks.only("index")}
    replaced = [task for task in rows(job).exclude(job=job).only("index", "results") if task.index in own]
    if job.previous and job.is_continuation:  # Until it gives newer ones.
        job.row().update(results=job.previous.results)
        for task in replaced:
            own[task.index].results = task.results
        Task.objects.bulk_update([own[task.index] for task in replaced if task.results], ["results"], batch_size=500)
    earlier = [task.pk for task in replaced]
    for start in range(0, len(earlier), AT_A_TIME):
        Task.objects.filter(pk__in=earlier[start : start + AT_A_TIME]).update(is_replaced=True)
    fold(job)


def fold(job: Job) -> None:
    """A chain is listed as the last of its jobs that its user has not removed."""
    if shown := members(job).filter(is_removed=False).last():
        members(job).exclude(pk=shown.pk).update(is_folded=True)
        shown.row().update(is_folded=False)
