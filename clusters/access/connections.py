"""The gateway's open connections: one for each user and cluster, whichever process asks for it."""

import secrets
from functools import partial
from typing import NamedTuple, Self
from weakref import WeakSet

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection as database

import gateway
from accounts.models import User
from clusters.access import crossing, ways  # noqa: F401
from clusters.models import Cluster, Registration
from clusters.problems import ClusterProblem
from clusters.transport.connection import Connection
from clusters.transport.errors import TransportError
from clusters.transport.pool import Pool
from clusters.transport.sessions import DirectConnection
from clusters.transport.ssh import SSHConnection
from common.database import give_back

MAX_IDLE_SECONDS = 600

pool = Pool(settings.MAX_CONNECTIONS, MAX_IDLE_SECONDS, before_evicting=lambda: close_withdrawn())
_awaiting_registration: WeakSet[DirectConnection] = WeakSet()


@gateway.crosses_by_fields
class Owner(NamedTuple):
    user_id: int
    cluster_id: int
    login: str

    @classmethod
    def of(cls, registration: Registration) -> Self:
        return cls(registration.user_id, registration.cluster_id, registration.login)


@gateway.verb
def open_for(registration: Registration) -> Connection:
    return direct(registration)


def direct(registration: Registration) -> DirectConnection:
    """For code that runs in the registration's gateway. Raises ClusterProblem or TransportError."""
    give_back()
    owner = Owner.of(registration)
    connection = _find(owner, registration.cluster) or pool.get(owner, partial(ways.log_in, registration))
    connection.before_waiting = give_back
    connection.log_in_again = partial(_log_in_again, registration) if ways.of(registration).is_unattended else None
    return connection


@gateway.verb
def find(owner: Owner, cluster: Cluster) -> Connection | None:
    return _find(owner, cluster)


@gateway.verb
def keep(owner: Owner, connection: Connection, idle_seconds: float = 0, *, is_registered: bool = True) -> None:
    """Makes a new login the owner's connection. `idle_seconds` spares one that could not be opened again."""
    assert isinstance(connection, DirectConnection)
    connection.is_irreplaceable = idle_seconds > 0
    (_awaiting_registration.discard if is_registered else _awaiting_registration.add)(connection)
    pool.put(owner, connection, idle_seconds)


def await_owner(connection: DirectConnection) -> None:
    """A new login is closed in the end, even if the process that asked for it never comes back."""
    pool.put(secrets.token_hex(), connection, MAX_IDLE_SECONDS)


@gateway.verb
def retire(owner: Owner) -> None:
    pool.retire(owner)


@gateway.verb
def close(owner: Owner) -> None:
    pool.close(lambda key: key == owner)


def close_withdrawn() -> None:
    """Another process may have revoked a registration, disabled or deleted its user, or deleted its cluster."""
    held = [key for key in pool.keys() if isinstance(key, Owner)]  # noqa: SIM118
    try:
        withdrawn = set(Registration.objects.filter(is_active=False).values_list("user", "cluster", "login"))
        users = set(User.objects.filter(is_active=True).values_list("pk", flat=True))
        clusters = set(Cluster.objects.values_list("pk", flat=True))
    except DatabaseError:
        return
    finally:
        database.close()
    gone = {key for key in held if not (key.user_id in users and key.cluster_id in clusters)}
    pool.close(lambda key: key in gone)
    pool.close(lambda key: key in withdrawn and pool.find(key) not in _awaiting_registration)


def _find(owner: Owner, cluster: Cluster) -> DirectConnection | None:
    """An edit of the cluster costs its users their connections only if it has moved or lost trust in a host."""
    connection = pool.find(owner)
    if isinstance(connection, SSHConnection) and not connection.leads_to(cluster.endpoint):
        pool.retire(owner)
        return None
    if connection:
        connection.use_prologue(cluster.command_prologue)
    return connection


def _log_in_again(registration: Registration) -> DirectConnection | None:
    try:
        return ways.log_in(registration)
    except (ClusterProblem, TransportError):
        return None
    finally:
        give_back()
