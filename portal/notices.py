"""What every page says at its top."""

from typing import Any

from django.db.models import Q
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from clusters.models import Cluster, ClusterStatus
from clusters.problems import ClusterProblem


def notices(request: HttpRequest) -> dict[str, Any]:
    # Lazy, since most responses are fragments that never show them.
    wanted = Q(in_maintenance=True) | Q(allows_terminals=True)
    clusters = Cluster.objects.filter(wanted).only(
        "name", "title", "host", "in_maintenance", "maintenance_message", "allows_terminals"
    )
    return {
        "notices": SimpleLazyObject(lambda: _notices(request, list(clusters))),
        "has_terminals": SimpleLazyObject(lambda: any(cluster.allows_terminals for cluster in clusters)),
    }


def _notices(request: HttpRequest, clusters: list[Cluster]) -> list[ClusterProblem]:
    closed = [cluster for cluster in clusters if cluster.in_maintenance]
    problems = [ClusterProblem(cluster, "maintenance", cluster.maintenance_message) for cluster in closed]
    if request.user.is_staff:
        changed = ClusterStatus.objects.filter(problem="host_key_changed").select_related("cluster")
        problems += [ClusterProblem(status.cluster, status.problem, status.problem_detail) for status in changed]
    return problems
