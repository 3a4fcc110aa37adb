from celery import shared_task

from common import leases
from common.background import wake
from workflows import following
from workflows.models import Run

AT_A_TIME = 2


@shared_task
def follow_runs(cluster_id: int) -> None:
    runs = Run.objects.filter(job__cluster=cluster_id).select_related("job__cluster", "job__registration__cluster")
    leases.work_through(runs, following.follow, AT_A_TIME)


@shared_task
def wake_due() -> None:
    leases.wake_for_due(Run.objects.all(), "job__cluster", lambda pk: wake(follow_runs.s(pk)), AT_A_TIME)
