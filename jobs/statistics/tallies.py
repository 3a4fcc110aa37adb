"""Each ended job is added once to its month's sums, so that the site's report need not read a million jobs."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from clusters.models import Cluster
from jobs.models import Job, Tally
from jobs.states import ENDED
from jobs.statistics.expressions import WAIT, Account
from jobs.statistics.figures import WAIT_ENDS

AT_A_TIME = 2000  # Short transactions, since SQLite has one writer.
COLUMNS = ("pk", "ended_at", "user", "queue_name", "state", "core_seconds", "gpu_seconds", "account", "wait")
KEY = ("month", "by", "name", "user_id", "state", "wait_bin")


def catch_up() -> None:
    waiting = Job.objects.filter(is_tallied=False, ended_at__isnull=False, state__in=ENDED)
    for cluster_id in Cluster.objects.values_list("pk", flat=True):
        while waiting.filter(cluster=cluster_id).exists():
            _count(cluster_id, waiting.order_by("ended_at"), 1)


def take_back(jobs: QuerySet[Job]) -> None:
    """Before they are deleted. The longest wait stays."""
    while first := jobs.filter(is_tallied=True).only("cluster").first():
        _count(first.cluster_id, jobs.filter(is_tallied=True), -1)


@transaction.atomic
def _count(cluster_id: int, jobs: QuerySet[Job], sign: int) -> None:
    Cluster.objects.select_for_update(no_key=True).filter(pk=cluster_id).exists()  # One process at a time.
    with_keys = jobs.filter(cluster=cluster_id).annotate(account=Account("request"), wait=WAIT)
    rows = list(with_keys.values_list(*COLUMNS, named=True)[:AT_A_TIME])
    keyed = [(key, job) for job in rows for key in _keys(job)]
    tallies = _stored(cluster_id, [key for key, _job in keyed])
    touched = {}
    for key, job in keyed:
        if key not in touched:
            touched[key] = tallies.get(key) or Tally(cluster_id=cluster_id, **dict(zip(KEY, key, strict=True)))
        tally, wait = touched[key], int(job.wait or 0)
        tally.jobs += sign
        tally.core_seconds += sign * job.core_seconds
        tally.gpu_seconds += sign * job.gpu_seconds
        tally.wait_seconds += sign * wait
        tally.longest_wait = max(tally.longest_wait, wait)
    sums = ["jobs", "core_seconds", "gpu_seconds", "wait_seconds", "longest_wait"]
    Tally.objects.bulk_create(touched.values(), update_conflicts=True, unique_fields=["pk"], update_fields=sums)
    Job.objects.filter(pk__in=[job.pk for job in rows]).update(is_tallied=sign > 0)


def _keys(job: Any) -> Iterator[tuple[Any, ...]]:
    month = timezone.localdate(job.ended_at, timezone.get_default_timezone()).replace(day=1)
    wait_bin = None if job.wait is None else bisect_right(WAIT_ENDS, job.wait)
    yield month, Tally.By.QUEUE, job.queue_name, None, job.state, wait_bin
    yield month, Tally.By.USER, "", job.user, "", None
    yield month, Tally.By.ACCOUNT, job.account, None, "", None


def _stored(cluster_id: int, keys: Sequence[tuple[Any, ...]]) -> dict[tuple[Any, ...], Tally]:
    months, users = {key[0] for key in keys}, {key[3] for key in keys} - {None}
    rows = Tally.objects.filter(Q(user=None) | Q(user__in=users), cluster=cluster_id, month__in=months)
    return {attrgetter(*KEY)(tally): tally for tally in rows}
