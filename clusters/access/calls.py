"""Questions to a scheduler, within its cluster's limit for any one minute. All processes share the count."""

import math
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
SHARE_OF_ONE_USER, LEAST_OF_ONE_USER = 0.6, 30


class Need(Enum):
    """How much of the limit, and of a user's share of it, may be used up. So lesser needs leave room for greater."""

    SPARE = 0.2  # The answer would be good to have.
    ROUTINE = 0.4  # Nothing is known to have changed.
    NEWS = 0.7
    WAITING = 0.8  # Somebody is.
    PRESSING = 0.9  # An order such as a cancel depends on it, or everyone's news.
    FINISHING = 1.0  # What has been asked would be in vain without it.
    EMERGENCY = math.inf  # The last cancels before all access is revoked.


def ask(
    connection: Connection,
    registration: Registration,
    commands: Sequence[str],
    need: Need = Need.WAITING,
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
    own_limit = max(SHARE_OF_ONE_USER * limit, LEAST_OF_ONE_USER)
    if made["all"] <= need.value * limit and made["own"] <= need.value * own_limit:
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
