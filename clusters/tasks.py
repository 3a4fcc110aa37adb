import logging
from contextlib import suppress
from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.core.mail import send_mail
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from accounts.models import User
from clusters import credentials, installed_keys
from clusters.models import Cluster, KeyStatus, Registration
from clusters.problems import ClusterProblem

KEYS_AT_A_TIME = 50

logger = logging.getLogger(__name__)


@shared_task
def renew_keys(user_id: int) -> None:
    """After a sign-in, on the user's other clusters too."""
    due = timezone.now() + installed_keys.KEY_LIFETIME - timedelta(days=1)
    keys = Registration.objects.active().filter(user_id=user_id, key_status=KeyStatus.WORKING, key_expires_at__lt=due)
    for registration in keys:
        credentials.renew_key(registration)


@shared_task
def revoke_disabled() -> None:
    for registration in Registration.objects.active().filter(user__is_active=False):
        credentials.revoke(registration)


@shared_task
def withdraw_terminals() -> None:
    """From the keys on clusters that have turned them off. After a problem, the rest wait for the next time."""
    keys = Registration.objects.active().filter(key_status=KeyStatus.WORKING, key_expires_at__gt=timezone.now())
    stale = keys.filter(key_permits_terminals=True, cluster__allows_terminals=False, cluster__in_maintenance=False)
    with suppress(ClusterProblem):
        for registration in stale.order_by("?")[:KEYS_AT_A_TIME]:
            installed_keys.match_terminal_setting(registration)


@shared_task
def report_host_key(cluster_id: int, fingerprint: str) -> None:
    cluster = Cluster.objects.get(pk=cluster_id)
    problem = ClusterProblem(cluster, "host_key_changed", fingerprint)
    for user in User.objects.filter(is_superuser=True, is_active=True).exclude(email=""):
        with translation.override(user.language or settings.LANGUAGE_CODE):
            subject, body = _("The host key of %s has changed") % cluster.name, problem.message
        try:
            send_mail(subject, body, None, [user.email])
        except OSError as error:  # The admin's pages say it too.
            logger.warning("The alert to %s was not sent: %s", user, error)
