"""The one way to a cluster: `connect(registration)`."""

import logging
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection as database
from django.db.models import F, Q
from django.utils import timezone, translation

from accounts.models import User
from clusters import signals
from clusters.access import refusals, transfer_slots
from clusters.models import Cluster, ClusterStatus, Registration, vault
from clusters.models.cluster import admits
from clusters.problems import ClusterProblem
from clusters.schedulers.status import NoAnswer
from clusters.transport.connection import Connection
from clusters.transport.errors import HostKeyMismatch, LoginRefused, TransportError, Unreachable
from clusters.transport.handshake import Endpoint
from clusters.transport.local import LocalConnection
from clusters.transport.login import Credential
from clusters.transport.pool import Pool
from clusters.transport.ssh import SSHConnection
from common.database import give_back

MAX_IDLE_SECONDS = 600
LOGIN_LEASE = timedelta(seconds=45)
REST_AFTER_TIMEOUT = timedelta(seconds=10)
COMMANDS, TRANSFERS, TERMINALS = PURPOSES = ("commands", "transfers", "terminals")

logger = logging.getLogger(__name__)
pool = Pool(settings.MAX_CONNECTIONS, MAX_IDLE_SECONDS, before_evicting=lambda: close_withdrawn())


class PoolKey(NamedTuple):
    """Holds the cluster's settings too, so that editing them leads to a new connection."""

    user_id: int
    cluster_id: int
    login: str
    endpoint: Endpoint
    prologue: str
    purpose: str = COMMANDS


def pool_key(user_id: int, cluster: Cluster, login: str) -> PoolKey:
    return PoolKey(user_id, cluster.pk, login, cluster.endpoint, cluster.command_prologue)


def find_registration(user: User, cluster: Cluster) -> Registration | None:
    return cluster.registrations.filter(user=user, is_active=True).first()


def registration_of(user: User, cluster: Cluster) -> Registration:
    registration = find_registration(user, cluster)
    if registration is None:
        raise ClusterProblem(cluster, "not_registered")
    return registration


@contextmanager
def connect(registration: Registration, *, to_leave: bool = False) -> Iterator[Connection]:
    """Raises ClusterProblem, for what goes wrong inside the block too. `to_leave` is for tending the portal's key."""
    if not to_leave:
        check_admitted(registration)
    with explained(registration.cluster):
        give_back()
        connection = pool.get(_key_of(registration), lambda: _log_in_with_stored_credential(registration))
        connection.before_waiting = give_back
        yield connection


@contextmanager
def connect_for_transfer(registration: Registration) -> Iterator[Connection]:
    with (
        explained(registration.cluster),
        transfer_slots.slot(registration.user_id),
        connect_separately(registration) as connection,
    ):
        yield connection


@contextmanager
def connect_separately(registration: Registration, purpose: str = TRANSFERS) -> Iterator[Connection]:
    """Another connection, since a command or a keystroke that shares one with a transfer waits behind its bytes."""
    check_admitted(registration)
    key = _key_of(registration)
    with explained(registration.cluster):
        try:
            connection = pool.get(key._replace(purpose=purpose), lambda: _log_in_with_stored_credential(registration))
        except ClusterProblem:  # After a one-time code, the first connection is the only way in.
            if not (first := pool.find(key)):
                raise
            connection = first
        connection.before_waiting = give_back
        give_back()
        yield connection


def check_admitted(registration: Registration) -> None:
    if not registration.is_active:
        raise ClusterProblem(registration.cluster, "not_registered")
    if not admits(registration.cluster.groups, registration.groups):
        raise ClusterProblem(registration.cluster, "group_refused")


def can_connect(registration: Registration) -> bool:
    has_credential = registration.has_key or registration.has_password or registration.cluster.is_local
    return registration.is_active and (has_credential or pool.find(_key_of(registration)) is not None)


def retire_connection(registration: Registration) -> None:
    """The next use logs in again. Transfers and terminals that are under way go on."""
    for purpose in PURPOSES:
        pool.retire(_key_of(registration)._replace(purpose=purpose))


def disconnect(registration: Registration) -> None:
    whose = (registration.user_id, registration.cluster_id, registration.login)
    pool.close(lambda key: isinstance(key, PoolKey) and key[:3] == whose)


@contextmanager
def explained(cluster: Cluster) -> Iterator[None]:
    try:
        yield
    except TransportError as error:
        raise ClusterProblem(cluster, error.code, error.detail) from error
    except NoAnswer as silence:
        raise ClusterProblem(cluster, "scheduler_down", str(silence)) from silence


def log_in(cluster: Cluster, credential: Credential) -> SSHConnection:
    """A new connection, outside the pool. Keeps the cluster's status up to date."""
    status = ClusterStatus.objects.filter(cluster_id=cluster.pk)
    # Each try at a silent host costs ten seconds, and a page's thread.
    if status.filter(problem="timed_out", problem_at__gt=timezone.now() - REST_AFTER_TIMEOUT).exists():
        raise Unreachable("timed_out")
    give_back()
    try:
        connection = SSHConnection(cluster.endpoint, credential, cluster.command_prologue)
    except (Unreachable, HostKeyMismatch) as error:
        # This is how a push that nobody approves ends. Trying again would send the phone another.
        if credential.password and "Authentication timeout" in error.detail:
            raise LoginRefused("login_unanswered") from error
        note_problem(ClusterProblem(cluster, error.code, error.detail), cluster)
        status.update(failed_connections=F("failed_connections") + 1)
        raise
    except LoginRefused:
        if cluster.pk:
            ClusterStatus.objects.get_or_create(cluster=cluster)
        status.update(failed_logins=F("failed_logins") + 1)
        raise
    status.exclude(problem="").update(**ClusterStatus.NO_PROBLEM)
    return connection


def note_problem(problem: ClusterProblem, cluster: Cluster) -> None:
    if cluster.pk is None or problem.code in ("key_resting", "logins_paused"):  # Those are one user's.
        return
    ClusterStatus.objects.get_or_create(cluster=cluster)
    status, values = (
        ClusterStatus.objects.filter(cluster=cluster),
        {"problem": problem.code, "problem_detail": problem.detail},
    )
    is_news = status.exclude(**values).update(**values)
    status.update(problem_at=timezone.now())
    if is_news:
        with translation.override(None):
            logger.warning("%s", problem.message, extra={"cluster": cluster.name, "problem": problem.code})
    if is_news and problem.code == "host_key_changed":
        signals.host_key_changed.send(Cluster, cluster=cluster, problem=problem)


def close_withdrawn() -> None:
    """Another process may have revoked a registration, disabled or deleted its user, or deleted its cluster."""
    held: set[Hashable] = set()
    pool.close(lambda key: bool(held.add(key)))  # type: ignore[func-returns-value]  # Lists them, and closes none.
    try:
        withdrawn = set(Registration.objects.filter(is_active=False).values_list("user", "cluster", "login"))
        users = set(User.objects.filter(is_active=True).values_list("pk", flat=True))
        clusters = set(Cluster.objects.values_list("pk", flat=True))
    except DatabaseError:
        return
    finally:
        database.close()
    gone = {
        key for key in held if isinstance(key, PoolKey) and not (key.user_id in users and key.cluster_id in clusters)
    }
    pool.close(lambda key: key in gone)
    pool.close(lambda key: isinstance(key, PoolKey) and key[:3] in withdrawn, spare_kept=True)


def _key_of(registration: Registration) -> PoolKey:
    return pool_key(registration.user_id, registration.cluster, registration.login)


def _log_in_with_stored_credential(registration: Registration) -> Connection:
    cluster = registration.cluster
    if cluster.is_local:
        if settings.LOCAL_HOME is None:
            raise ClusterProblem(cluster, "local_forbidden")
        return LocalConnection(settings.LOCAL_HOME, cluster.command_prologue)
    with _only_login(registration) as current:
        refusals.rest_in_maintenance(current)
        try:
            if current.has_key:
                with refusals.trying_key(current):
                    return log_in(cluster, Credential(current.login, private_key=current.private_key()))
            if current.has_password:
                with refusals.trying_password(current):
                    return log_in(cluster, Credential(current.login, current.password()))
        except (LoginRefused, vault.Unreadable):
            refusals.give_up(current)
    raise ClusterProblem(cluster, "sign_in_needed")


@contextmanager
def _only_login(registration: Registration) -> Iterator[Registration]:
    """Processes take turns, so that they do not all try a credential that has stopped working."""
    row = Registration.objects.filter(pk=registration.pk)
    while True:
        now = timezone.now()
        if row.filter(Q(logging_in_until=None) | Q(logging_in_until__lt=now)).update(
            logging_in_until=now + LOGIN_LEASE
        ):
            break
        if not row.exists():
            raise ClusterProblem(registration.cluster, "not_registered")
        give_back()
        time.sleep(0.1)
    try:
        yield row.get()
    finally:
        row.update(logging_in_until=None)
