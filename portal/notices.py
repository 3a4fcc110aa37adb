"""What every page says at its top."""

from typing import Any

from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from clusters.models import Cluster, ClusterStatus
from clusters.problems import ClusterProblem


def notices(request: HttpRequest) -> dict[str, Any]:
    # Lazy, since most responses are fragments that never show them.
    return {"notices": SimpleLazyObject(lambda: _notices(request))}


def _notices(request: HttpRequest) -> list[ClusterProblem]:
    closed = Cluster.objects.filter(in_maintenance=True)
    problems = [ClusterProblem(cluster, "maintenance", cluster.maintenance_message) for cluster in closed]
    if request.user.is_staff:
        changed = ClusterStatus.objects.filter(problem="host_key_changed").select_related("cluster")
        problems += [ClusterProblem(status.cluster, status.problem, status.problem_detail) for status in changed]
    return problems
