"""A new connection, and what its failure says of the cluster."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db.models import F
from django.utils import timezone, translation

import gateway
from clusters import signals
from clusters.models import Cluster, ClusterStatus
from clusters.problems import ClusterProblem
from clusters.schedulers.status import NoAnswer
from clusters.transport.errors import HostKeyMismatch, LoginRefused, TransportError, Unreachable
from clusters.transport.login import Authenticator
from clusters.transport.ssh import SSHConnection
from common.database import give_back

REST_AFTER_TIMEOUT = timedelta(seconds=10)
# These are one user's, or pass without any new login that could clear them.
NOT_NOTED = ("key_resting", "logins_paused", "gateway_down", "over_call_limit")

logger = logging.getLogger(__name__)


@contextmanager
def explained(cluster: Cluster) -> Iterator[None]:
    try:
        yield
    except TransportError as error:
        raise ClusterProblem(cluster, error.code, error.detail) from error
    except NoAnswer as silence:
        raise ClusterProblem(cluster, "scheduler_down", str(silence)) from silence
    except gateway.Down as silence:
        raise ClusterProblem(cluster, silence.code) from silence


def log_in(cluster: Cluster, authenticator: Authenticator) -> SSHConnection:
    """Only in a gateway. Keeps the cluster's status up to date."""
    status = ClusterStatus.objects.filter(cluster_id=cluster.pk)
    # Each try at a silent host costs ten seconds, and a page's thread.
    if status.filter(problem="timed_out", problem_at__gt=timezone.now() - REST_AFTER_TIMEOUT).exists():
        raise Unreachable("timed_out")
    give_back()
    try:
        connection = SSHConnection(cluster.endpoint, authenticator, cluster.command_prologue)
    except (Unreachable, HostKeyMismatch) as error:
        note_problem(ClusterProblem(cluster, error.code, error.detail), cluster)
        status.update(failed_connections=F("failed_connections") + 1)
        raise
    except LoginRefused:
        if cluster.pk:
            ClusterStatus.objects.get_or_create(cluster=cluster)
        status.update(failed_logins=F("failed_logins") + 1)
        raise
    status.exclude(problem="").update(**ClusterStatus.NO_PROBLEM)
    return connection


def note_problem(problem: ClusterProblem, cluster: Cluster) -> None:
    if cluster.pk is None or problem.code in NOT_NOTED:
        return
    ClusterStatus.objects.get_or_create(cluster=cluster)
    status, values = (
        ClusterStatus.objects.filter(cluster=cluster),
        {"problem": problem.code, "problem_detail": problem.detail},
    )
    is_news = status.exclude(**values).update(**values)
    status.update(problem_at=timezone.now())
    if is_news:
        with translation.override(None):
            logger.warning("%s", problem.message, extra={"cluster": cluster.name, "problem": problem.code})
    if is_news and problem.code == "host_key_changed":
        signals.host_key_changed.send(Cluster, cluster=cluster, problem=problem)
