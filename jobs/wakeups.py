"""Make work due now, and wake a worker for it. The sweep does the same for whatever a lost message leaves."""

from celery import current_app
from django.db.models import QuerySet
from django.utils import timezone

from accounts.background import wake
from clusters.models import Registration
from jobs.models import Job, Watch
from jobs.states import UNSENT


def advance_jobs(cluster_id: int) -> None:
    wake(current_app.signature("jobs.tasks.advance_jobs", [cluster_id]))


def poll_cluster(cluster_id: int) -> None:
    wake(current_app.signature("jobs.tasks.poll_cluster", [cluster_id]))


def hurry_jobs(jobs: QuerySet[Job]) -> None:
    unsent = jobs.filter(state__in=UNSENT)
    if unsent.update(next_action_at=timezone.now()):
        for cluster_id in set(unsent.values_list("cluster", flat=True)):
            advance_jobs(cluster_id)


def hurry_poll(registration: Registration) -> None:
    now = timezone.now()
    Watch.objects.update_or_create(registration=registration, defaults={"next_action_at": now, "stirred_at": now})
    poll_cluster(registration.cluster_id)
