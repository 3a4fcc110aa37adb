"""A stored credential that a cluster refuses must neither get the portal banned nor hold up other users."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db.models import F, Q
from django.utils import timezone

from accounts import throttle
from clusters.access import addresses
from clusters.models import Cluster, ClusterStatus, Registration
from clusters.problems import ClusterProblem
from clusters.transport.errors import LoginRefused
from common.database import give_back

# So many in a row may mean that the homes or the directory are down, not that everyone has withdrawn a key.
MANY = 3
FIRST_REST, MOST_RESTS = timedelta(minutes=2), 8  # Each is twice the last: more than eight hours in all.
# sshd 9.8 adds 5 s of penalty for a refusal, and enforces it from 15 s. fail2ban's default filter ignores refused keys.
PAUSE, RECENT = timedelta(seconds=6), timedelta(seconds=30)
REST_IN_MAINTENANCE = timedelta(minutes=10)


@contextmanager
def trying_key(registration: Registration) -> Iterator[None]:
    """Unless the key is surely at fault, or a maintenance spares it, a refused key rests and is tried again."""
    cluster, rests = registration.cluster, registration.doubtful_refusals
    row, status = Registration.objects.filter(pk=registration.pk), ClusterStatus.objects.filter(cluster=cluster)
    if rests and registration.refused_at and timezone.now() < registration.refused_at + FIRST_REST * 2 ** (rests - 1):
        raise ClusterProblem(cluster, "key_resting")
    _keep_pace(cluster)
    try:
        yield
    except LoginRefused as refusal:
        status.update(keys_refused_in_a_row=F("keys_refused_in_a_row") + 1, next_key_at=timezone.now() + PAUSE)
        is_one_of_many = status.filter(keys_refused_in_a_row__gt=MANY).exists()
        is_at_fault = not is_one_of_many and addresses.surely_admit_this_machine(registration)
        if is_at_fault or rests >= MOST_RESTS or cluster.in_maintenance:
            raise
        row.update(refused_at=timezone.now(), doubtful_refusals=rests + 1)
        raise ClusterProblem(cluster, "key_resting") from refusal
    if rests:
        row.update(doubtful_refusals=0)
    note_working_key(registration)


def note_working_key(registration: Registration) -> None:
    status = ClusterStatus.objects.filter(cluster=registration.cluster_id, next_key_at__isnull=False)
    status.update(keys_refused_in_a_row=0, next_key_at=None)
    addresses.announce_for(registration, has_used_a_key=bool(registration.key_addresses))


@contextmanager
def trying_password(registration: Registration) -> Iterator[None]:
    """A refused password counts towards a ban whoever sent it, so it shares the cap of the typed ones."""
    cluster = registration.cluster
    account = cluster.account_of(registration.login)
    visitor = throttle.Visitor.owner_of(account)
    try:
        with throttle.attempt(account, visitor, cluster.first_host, shown_as=registration.login) as attempt:
            try:
                yield
            except LoginRefused:
                attempt.has_failed = True
                raise
    except throttle.Throttled as wait:
        raise ClusterProblem(cluster, "logins_paused") from wait


def rest_in_maintenance(registration: Registration) -> None:
    cluster, refused_at = registration.cluster, registration.refused_at
    if cluster.in_maintenance and refused_at and timezone.now() < refused_at + REST_IN_MAINTENANCE:
        raise ClusterProblem(cluster, "maintenance", cluster.maintenance_message)


def _keep_pace(cluster: Cluster) -> None:
    """Just after several refusals, keys are tried one at a time, with a pause after each that is refused."""
    now = timezone.now()
    if not settings.SIGNIN_CLUSTER_CAP or cluster.registrations.filter(refused_at__gt=now - RECENT).count() < MANY:
        return
    ClusterStatus.objects.get_or_create(cluster=cluster)
    status, deadline = ClusterStatus.objects.filter(cluster=cluster), now + PAUSE + timedelta(seconds=1)
    while not status.filter(Q(next_key_at=None) | Q(next_key_at__lte=now)).update(next_key_at=now + PAUSE):
        if now > deadline:
            raise ClusterProblem(cluster, "logins_paused")
        give_back()
        time.sleep(0.1)
        now = timezone.now()
