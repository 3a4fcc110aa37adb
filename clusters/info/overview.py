"""A cluster's queues and nodes as its scheduler sees them, from a cache that all users share."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from clusters import access
from clusters.access import calls
from clusters.models import Cluster, ClusterStatus, Registration
from clusters.problems import ClusterProblem
from clusters.schedulers.status import Overview
from clusters.transport.connection import Connection

FRESH_FOR = timedelta(seconds=30)
TRUSTED_FOR, LEFT_ALONE_FOR = timedelta(hours=1), timedelta(minutes=10)


def ask(connection: Connection, cluster: Cluster) -> Overview:
    """For setting a cluster up, which its limit on calls does not count."""
    adapter = cluster.adapter
    return adapter.parse_overview(connection.run_all(adapter.overview_commands()))


def current_status(registration: Registration) -> ClusterStatus:
    """Asks the cluster as this user, unless somebody has just done so."""
    cluster, now = registration.cluster, timezone.now()
    ClusterStatus.objects.get_or_create(cluster=cluster)
    row = ClusterStatus.objects.filter(cluster=cluster)
    is_stale = Q(asked_at=None) | Q(asked_at__lt=now - FRESH_FOR)
    is_untrusted = Q(overview_at=None) | Q(overview_at__lt=now - TRUSTED_FOR)
    if access.can_connect(registration) and row.filter(is_stale).update(asked_at=now):
        try:
            with access.connect(registration) as connection:
                need = calls.Need.WAITING if row.filter(is_untrusted).exists() else calls.Need.ROUTINE
                replies = calls.ask(connection, registration, cluster.adapter.overview_commands(), need)
                overview = asdict(cluster.adapter.parse_overview(replies))
            row.update(overview=overview, overview_at=timezone.now(), **ClusterStatus.NO_PROBLEM)
        except ClusterProblem as problem:
            if problem.is_of_the_cluster:
                access.note_problem(problem, cluster)
    return row.get()


def known(cluster: Cluster, registration: Registration | None = None, max_age: timedelta = TRUSTED_FOR) -> Overview:
    """What a job is planned by. These facts seldom change, and a cluster that is down must not hold up every form."""
    status, now = ClusterStatus.objects.filter(cluster=cluster).first(), timezone.now()
    is_good = status and status.overview_at and now - status.overview_at < max_age and "version" in status.overview
    has_just_failed = status and status.asked_at and status.problem and now - status.asked_at < LEFT_ALONE_FOR
    if registration and not (is_good or has_just_failed or cluster.is_local or cluster.in_maintenance):
        status = current_status(registration)
    return Overview.from_json(status.overview if status else {})


def queue_loads(registration: Registration) -> dict[str, dict[str, Any]]:
    """For each of the site's queues, as much as its scheduler has told."""
    told = {queue["name"]: queue for queue in current_status(registration).overview.get("queues", ())}
    return {
        name: {"name": name} | {key: told.get(name, {}).get(key) for key in ("free_cpus", "waiting", "running")}
        for name in registration.cluster.queues.values_list("name", flat=True)
    }
