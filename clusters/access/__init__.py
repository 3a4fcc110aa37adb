"""The one way to a cluster: `connect(registration)`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import gateway
from accounts.models import User
from clusters.access import connections, transfer_slots, ways
from clusters.access.connections import Owner, pool
from clusters.access.logging_in import explained, note_problem
from clusters.models import Cluster, Registration
from clusters.models.cluster import admits
from clusters.problems import ClusterProblem
from clusters.transport.connection import Connection

__all__ = ["Owner", "explained", "note_problem", "pool"]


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
        yield connections.open_for(registration)


@contextmanager
def connect_for_transfer(registration: Registration) -> Iterator[Connection]:
    with (
        explained(registration.cluster),
        transfer_slots.slot(registration.user_id),
        connect(registration) as connection,
    ):
        yield connection


def check_admitted(registration: Registration) -> None:
    if not registration.is_active:
        raise ClusterProblem(registration.cluster, "not_registered")
    if not admits(registration.cluster.groups, registration.groups):
        raise ClusterProblem(registration.cluster, "group_refused")


def can_connect(registration: Registration) -> bool:
    """Whether the portal needs nothing of its user. A gateway that does not answer may still have their connection."""
    try:
        return registration.is_active and (ways.of(registration).is_unattended or bool(find_open(registration)))
    except gateway.Down:
        return True


def find_open(registration: Registration) -> Connection | None:
    return connections.find(Owner.of(registration), registration.cluster)


def retire_connection(registration: Registration) -> None:
    """The next use logs in again. Transfers and terminals that are under way go on."""
    with suppress(gateway.Down):
        connections.retire(Owner.of(registration))


def disconnect(registration: Registration) -> None:
    with suppress(gateway.Down):  # If it lives, it closes what has been withdrawn by itself.
        connections.close(Owner.of(registration))
