import os
import socket

from celery import shared_task
from django.conf import settings
from django.db.models import Count
from django.utils import timezone

from jobs import leases, polling, sending, wakeups
from jobs.models import Job, Watch, Worker


@shared_task
def advance_jobs(cluster_id: int) -> None:
    jobs = Job.objects.filter(cluster=cluster_id).select_related("cluster", "registration__cluster")
    leases.work_through(jobs, sending.advance)


@shared_task
def poll_cluster(cluster_id: int) -> None:
    watches = Watch.objects.filter(registration__cluster=cluster_id).select_related("registration__cluster")
    leases.work_through(watches, polling.poll_when_due)


@shared_task
def sweep() -> None:
    _sign_of_life()
    for rows, cluster, wake in (
        (Job.objects.all(), "cluster", wakeups.advance_jobs),
        (Watch.objects.all(), "registration__cluster", wakeups.poll_cluster),
    ):
        for cluster_id, count in leases.due(rows).order_by().values_list(cluster).annotate(Count("pk")):
            for _ in range(min(count, settings.CLUSTER_CONCURRENCY)):
                wake(cluster_id)


def _sign_of_life() -> None:
    name, now = f"{socket.gethostname()}:{os.getpid()}", timezone.now()
    if not Worker.objects.filter(name=name, seen_at__gt=now - Worker.SILENT_AFTER / 3).exists():
        Worker.objects.update_or_create(name=name, defaults={"seen_at": now})
        Worker.objects.exclude(pk__in=Worker.alive()).delete()
