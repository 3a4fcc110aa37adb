import logging
from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.core.mail import send_mail
from django.db.models import Q
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from accounts.models import User
from clusters.access import addresses
from clusters.auth import credentials, installed_keys
from clusters.models import Cluster, KeyStatus, Registration
from clusters.problems import ClusterProblem

KEYS_AT_A_TIME = 50
LAST_HOUR = timedelta(hours=1)  # A key's line is taken out while it still works: an old sshd would never expire it.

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
def tend_keys() -> None:
    """Brings the portal's lines in authorized_keys in line with each cluster's settings, some at a time."""
    for cluster in Cluster.objects.filter(is_local=False, in_maintenance=False).exclude(host_keys=""):
        keys = cluster.registrations.filter(is_active=True, key_status=KeyStatus.WORKING)
        keys = keys.exclude(key_expires_at__lte=timezone.now()).filter(doubtful_refusals=0)
        if not (cluster.allows_keys or keys.exists()):
            continue
        addresses.announce.in_each(cluster)
        unwanted_until = timezone.now() + (LAST_HOUR if cluster.allows_keys else installed_keys.KEY_LIFETIME)
        has_changed = ~Q(key_bound_for=addresses.of_the_site(cluster))
        if not cluster.allows_terminals:
            has_changed |= Q(key_permits_terminals=True)
        has_line = Q(key_expires_at__isnull=False) | ~Q(key_addresses={})
        # Any other key is looked at once, in case its user has added the portal's line for it.
        is_stale = Q(key_expires_at__lte=unwanted_until) | (has_line & has_changed) | Q(key_bound_for="")
        if not cluster.allows_keys:
            is_stale |= Q(key_is_portals=True)
        for registration in keys.filter(is_stale).order_by("?")[:KEYS_AT_A_TIME]:
            try:
                expires_at = registration.key_expires_at
                if registration.key_is_forbidden or (expires_at and expires_at <= unwanted_until):
                    credentials.withdraw_key(registration)
                else:
                    installed_keys.update_line(registration)
            except ClusterProblem as problem:
                if problem.is_of_the_cluster and problem.code != "key_resting":
                    break  # The rest wait for the next time.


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
