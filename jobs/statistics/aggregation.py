"""The database adds up the jobs, in two queries, or four for the whole site. Only their groups are loaded."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, F, Max, QuerySet, Sum
from django.db.models.expressions import Combinable

from jobs.models import Job
from jobs.states import ENDED, State
from jobs.statistics.expressions import Account, Seconds, interval_of
from jobs.statistics.figures import WAIT_ENDS, Amount, QueueUsage, Ranking, Report, Share, Waits, total_of
from jobs.statistics.selection import Selection

RANKED = 20
QUEUE = (F("cluster__name"), F("queue_name"))


def report_on(selection: Selection) -> Report:
    jobs, months = selection.jobs(), [edge.date() for edge in selection.edges[:-1]]
    queues: dict[tuple[str, str], QueueUsage] = {}
    outcomes = dict.fromkeys(ENDED, Amount())
    month_index = interval_of("ended_at", selection.edges[1:-1])
    for (cluster, name, month, state), amount in _amounts(jobs, *QUEUE, month_index, F("state")):
        queue = queues.setdefault((cluster, name), QueueUsage(cluster, name, [Amount()] * len(months)))
        queue.by_month[month] += amount
        outcomes[State(state)] += amount

    waits = Waits()
    for cluster, name, *group in _waits(jobs):
        if (cluster, name) in queues:  # Unless its first job ended between the two queries.
            queues[cluster, name].waits.add(*group)
            waits.add(*group)

    return Report(
        months,
        sorted(queues.values(), key=lambda queue: (-queue.total.core_seconds, queue.cluster, queue.name)),
        waits,
        outcomes,
        users=None if selection.user else _ranking(jobs, F("user__username")),
        accounts=None if selection.user else _ranking(jobs, Account("request")),
    )


def _amounts(jobs: QuerySet[Job], *keys: Combinable) -> Iterator[tuple[list[Any], Amount]]:
    groups = jobs.values_list(*keys).annotate(n=Count("*"), cores=Sum("core_seconds"), gpus=Sum("gpu_seconds"))
    for *key, count, cores, gpus in groups:
        yield key, Amount(count, cores, gpus)


def _waits(jobs: QuerySet[Job]) -> list[tuple[Any, ...]]:
    wait = Seconds("started_at", "submitted_at")
    started = jobs.filter(started_at__isnull=False, submitted_at__isnull=False).alias(wait=wait)
    groups = started.values_list(*QUEUE, interval_of("wait", WAIT_ENDS))
    return list(groups.annotate(n=Count("*"), seconds=Sum(wait), longest=Max(wait)))


def _ranking(jobs: QuerySet[Job], key: Combinable) -> Ranking:
    shares = [Share(name, amount) for (name,), amount in _amounts(jobs, key)]
    shares.sort(key=lambda share: (-share.total.core_seconds, share.name))
    rest = shares[RANKED:]
    return Ranking(shares[:RANKED], total_of(share.total for share in rest) if rest else None)
