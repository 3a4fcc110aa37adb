"""What is around every page: the centre's name and logo, its notices, and the side bar's choices."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.functional import SimpleLazyObject

from clusters.models import Application, Cluster, ClusterStatus
from clusters.problems import ClusterProblem
from portal.models import Centre

LOGO_HEADERS = {
    "Cache-Control": "max-age=31536000, public, immutable",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox",  # For an SVG.
}


def frame(request: HttpRequest) -> dict[str, Any]:
    # Lazy, since most responses are fragments that show none of it.
    clusters: Any = SimpleLazyObject(
        lambda: list(Cluster.objects.filter(Q(in_maintenance=True) | Q(allows_terminals=True)))
    )
    return {
        "centre": SimpleLazyObject(Centre.current),
        "notices": SimpleLazyObject(lambda: _notices(request, clusters)),
        "has_web_applications": SimpleLazyObject(Application.objects.web().exists),
        "has_terminals": SimpleLazyObject(lambda: any(cluster.allows_terminals for cluster in clusters)),
    }


@login_not_required
def logo(request: HttpRequest, digest: str) -> HttpResponse:
    centre = get_object_or_404(Centre, logo_digest=digest)
    return HttpResponse(bytes(centre.logo), centre.logo_type, headers=LOGO_HEADERS)


def _notices(request: HttpRequest, clusters: list[Cluster]) -> list[ClusterProblem | None]:
    closed = [ClusterProblem(each, "maintenance", each.maintenance_message) for each in clusters if each.in_maintenance]
    changed = ClusterStatus.objects.filter(problem="host_key_changed").select_related("cluster")
    return [
        *closed,
        *(ClusterProblem.noted_on(each, each.cluster) for each in (changed if request.user.is_staff else ())),
    ]
