"""Questions to a scheduler, within its cluster's limit for any one minute. All processes share the count."""

from collections.abc import Sequence
from datetime import timedelta
from enum import Enum

from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from clusters.models import Cluster, Registration, SchedulerCall
from clusters.problems import ClusterProblem
from clusters.transport.connection import TIMEOUT, Connection
from clusters.transport.shell import Reply

WINDOW = timedelta(seconds=61)  # A call is counted a moment before it is made.
REFUSAL = "over_call_limit"
SHARE_OF_ONE_USER, CALLS_OF_ANY_USER = 0.5, 20


class Need(Enum):
    """How much of the limit may be used up, so that the lesser needs leave room for the greater."""

    SPARE = 0.2  # The answer would be good to have.
    ROUTINE = 0.4  # Nothing is known to have changed.
    NEWS = 0.8
    URGENT = 1.0  # Somebody is waiting, or a question is half asked.


def ask(
    connection: Connection,
    registration: Registration,
    commands: Sequence[str],
    need: Need = Need.URGENT,
    timeout: float = TIMEOUT,
) -> list[Reply]:
    """Raises ClusterProblem."""
    if not allow(registration, commands, need):
        raise ClusterProblem(registration.cluster, REFUSAL)
    return connection.run_all(commands, timeout=timeout)


def allow(registration: Registration, commands: Sequence[str], need: Need) -> bool:
    """Counts the commands as run, if they may be."""
    cluster = registration.cluster
    if not (count := cluster.adapter.calls_in(commands)):
        return True
    # Written before it is read: of two that ask at once, at least one then sees the other.
    call = SchedulerCall.objects.create(cluster=cluster, asker=registration.user_id, count=count, at=timezone.now())
    made = _recent(cluster).aggregate(all=Sum("count"), own=Sum("count", filter=Q(asker=registration.user_id)))
    limit = cluster.max_calls_a_minute
    if made["all"] <= need.value * limit and made["own"] <= max(SHARE_OF_ONE_USER * limit, CALLS_OF_ANY_USER):
        return True
    call.delete()
    return False


def in_the_last_minute(cluster: Cluster) -> int:
    return sum(_recent(cluster).values_list("count", flat=True))


def times_asked_lately(registration: Registration) -> int:
    return _recent(registration.cluster).filter(asker=registration.user_id).count()


def forget_old() -> None:
    SchedulerCall.objects.filter(at__lt=timezone.now() - WINDOW).delete()


def _recent(cluster: Cluster) -> QuerySet[SchedulerCall]:
    return SchedulerCall.objects.filter(cluster=cluster, at__gte=timezone.now() - WINDOW)
