"""How the clusters, gateways and workers are doing. No cluster is asked."""

from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db.models import Count, Min, QuerySet
from django.utils import timezone

from clusters.models import Cluster, ClusterStatus
from clusters.problems import OF_THE_REGISTRATION, ClusterProblem
from gateway import reaching, routing
from jobs.models import Job, Watch
from jobs.states import ACTIVE, SCHEDULED, UNSENT


@dataclass(frozen=True)
class ClusterHealth:
    cluster: Cluster
    status: ClusterStatus
    problem: ClusterProblem | None
    active_jobs: dict[str, int]
    oldest_poll_at: datetime | None
    oldest_unsent_at: datetime | None
    blind_users: int  # Whose jobs cannot be followed until they sign in again.

    @property
    def poll_age_seconds(self) -> float:
        return (timezone.now() - self.oldest_poll_at).total_seconds() if self.oldest_poll_at else 0


def of_gateways() -> dict[str, bool]:
    """Whether each answers. Embedded mode has none apart."""
    return {} if settings.EMBEDDED else {address: reaching.answers(address) for address in routing.addresses()}


def of_clusters() -> list[ClusterHealth]:
    return [_of_cluster(cluster) for cluster in Cluster.objects.select_related("status")]


def _of_cluster(cluster: Cluster) -> ClusterHealth:
    status = getattr(cluster, "status", None) or ClusterStatus(cluster=cluster)
    jobs = Job.objects.filter(cluster=cluster, state__in=ACTIVE).order_by()
    watches = Watch.objects.filter(registration__in=jobs.filter(state__in=SCHEDULED).values("registration"))
    blind = watches.filter(problem__in=OF_THE_REGISTRATION)
    seeing = watches.exclude(pk__in=blind)
    source = status if status.problem else seeing.exclude(problem="").first()
    return ClusterHealth(
        cluster,
        status,
        ClusterProblem.noted_on(source, cluster),
        dict(jobs.values_list("state").annotate(Count("pk"))),
        _oldest_knowledge(seeing),
        jobs.filter(state__in=UNSENT).aggregate(at=Min("created_at"))["at"],
        blind.count(),
    )


def _oldest_knowledge(watches: QuerySet[Watch]) -> datetime | None:
    polled = watches.filter(is_surveyed=False).aggregate(at=Min("checked_at"))["at"]
    surveyed = [watch.known_at for watch in watches.filter(is_surveyed=True)[:1]]
    return min(filter(None, [polled, *surveyed]), default=None)
