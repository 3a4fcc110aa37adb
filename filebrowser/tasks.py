from contextlib import suppress

from celery import shared_task
from django.conf import settings
from django.utils import timezone

from clusters import access
from clusters.problems import ClusterProblem
from common import leases
from filebrowser.changes import operations, running
from filebrowser.models import Operation, Transfer
from filebrowser.transfer import resumable

AT_A_TIME = 50


@shared_task
def run_operations(cluster_id: int) -> None:
    rows = Operation.objects.filter(registration__cluster=cluster_id).select_related("registration__cluster")
    leases.work_through(rows, running.take_turn, settings.CLUSTER_FILE_OPERATIONS)


@shared_task
def wake_due() -> None:
    cap = settings.CLUSTER_FILE_OPERATIONS
    leases.wake_for_due(Operation.objects.all(), "registration__cluster", operations.wake_workers, cap)


@shared_task
def discard_lapsed_transfers() -> None:
    """A draft that cannot be reached is tried again a week later, for as long as its registration lasts."""
    lapsed = Transfer.objects.filter(expires_at__lt=timezone.now())
    lapsed.exclude(is_complete=False, registration__is_active=True).delete()
    for transfer in lapsed.select_related("registration__cluster")[:AT_A_TIME]:
        if lapsed.filter(pk=transfer.pk).update(expires_at=timezone.now() + resumable.KEPT_FOR):
            with suppress(ClusterProblem):
                if access.can_connect(transfer.registration):
                    resumable.discard(transfer)
