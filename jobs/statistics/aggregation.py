"""The database adds up a user's jobs, or the site's tallies. Only the groups are loaded."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Count, Max, Sum

from jobs.models import Tally
from jobs.states import ENDED, State
from jobs.statistics import tallies
from jobs.statistics.expressions import WAIT, interval_of
from jobs.statistics.figures import WAIT_ENDS, Amount, QueueUsage, Ranking, Report, Share, Waits, total_of
from jobs.statistics.selection import Selection

RANKED = 20
HOURS = (Sum("core_seconds"), Sum("gpu_seconds"))

Groups = Iterable[tuple[Any, ...]]


def report_on(selection: Selection) -> Report:
    if selection.user:
        return _report(selection, *_of_jobs(selection))
    tallies.catch_up()
    users, accounts = (
        _ranking(selection, Tally.By.USER, "user__username"),
        _ranking(selection, Tally.By.ACCOUNT, "name"),
    )
    return _report(selection, *_of_tallies(selection), users, accounts)


def _of_jobs(selection: Selection) -> tuple[Groups, Groups]:
    jobs, wait = selection.jobs(), WAIT
    amounts = jobs.values_list("cluster__name", "queue_name", interval_of("ended_at", selection.edges[1:-1]), "state")
    started = jobs.filter(started_at__isnull=False, submitted_at__isnull=False).alias(wait=wait)
    waits = started.values_list("cluster__name", "queue_name", interval_of("wait", WAIT_ENDS))
    return amounts.annotate(Count("pk"), *HOURS), waits.annotate(n=Count("*"), seconds=Sum(wait), longest=Max(wait))


def _of_tallies(selection: Selection) -> tuple[Groups, Groups]:
    rows = selection.tallies(Tally.By.QUEUE).filter(jobs__gt=0)
    amounts = rows.values_list("cluster__name", "name", interval_of("month", selection.months[1:]), "state")
    waits = rows.exclude(wait_bin=None).values_list("cluster__name", "name", "wait_bin")
    return amounts.annotate(Sum("jobs"), *HOURS), waits.annotate(Sum("jobs"), Sum("wait_seconds"), Max("longest_wait"))


def _report(
    selection: Selection, amounts: Groups, waited: Groups, users: Ranking | None = None, accounts: Ranking | None = None
) -> Report:
    queues: dict[tuple[str, str], QueueUsage] = {}
    outcomes, months = dict.fromkeys(ENDED, Amount()), selection.months
    for cluster, name, month, state, *sums in amounts:
        queue = queues.setdefault((cluster, name), QueueUsage(cluster, name, [Amount()] * len(months)))
        queue.by_month[month] += Amount(*sums)
        outcomes[State(state)] += Amount(*sums)

    waits = Waits()
    for cluster, name, *group in waited:
        if (cluster, name) in queues:  # Unless its first job ended between the two queries.
            queues[cluster, name].waits.add(*group)
            waits.add(*group)

    ordered = sorted(queues.values(), key=lambda queue: (-queue.total.core_seconds, queue.cluster, queue.name))
    return Report(months, ordered, waits, outcomes, users, accounts)


def _ranking(selection: Selection, by: Tally.By, key: str) -> Ranking:
    groups = selection.tallies(by).values_list(key).annotate(Sum("jobs"), *HOURS)
    shares = [Share(name, Amount(count, *seconds)) for name, count, *seconds in groups if count]
    shares.sort(key=lambda share: (-share.total.core_seconds, share.name))
    rest = shares[RANKED:]
    return Ranking(shares[:RANKED], total_of(share.total for share in rest) if rest else None)
