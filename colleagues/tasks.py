from celery import shared_task
from django.conf import settings

from colleagues import shares
from colleagues.files import grants
from colleagues.help import mail
from colleagues.models import HelpRequest, Keeper
from common import leases


@shared_task
def take_back(cluster_id: int) -> None:
    keepers = Keeper.objects.filter(registration__cluster=cluster_id).select_related("registration__cluster")
    leases.work_through(keepers, grants.take_back, settings.CLUSTER_CONCURRENCY)


@shared_task
def mail_requests() -> None:
    leases.work_through(HelpRequest.objects.all(), mail.send, 1)


@shared_task
def wake_due() -> None:
    shares.end_those_of_removed_jobs()
    leases.wake_for_due(Keeper.objects.all(), "registration__cluster", grants.wake_keepers, 1)
    if leases.due(HelpRequest.objects.all()).exists():
        mail.wake_sender()
