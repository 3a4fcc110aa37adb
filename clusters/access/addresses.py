"""The addresses that the portal's keys are bound to.

What a cluster reports is believed for that user's own line only, since a user's start-up files can say anything.
"""

import re
import socket
from contextlib import suppress
from datetime import timedelta
from ipaddress import ip_address
from itertools import chain

from django.utils import timezone

import gateway
from clusters.models import Cluster, PortalHost, Registration
from clusters.models.cluster import networks_in
from clusters.transport.connection import Connection
from gateway import routing

ASK = "printenv SSH_CONNECTION"  # The same in every shell.
ANSWER = re.compile(rb"^([0-9a-fA-F.:]+)(?:%\S+)? \d+ \S+ \d+$", re.MULTILINE)
KEPT_FOR = timedelta(days=30)
MOST_KEPT = 8


@gateway.verb
def of_this_machine(cluster: Cluster) -> list[str]:
    """Those that the system would use to reach the cluster. Connecting a datagram socket sends nothing."""
    found = set()
    with suppress(OSError, UnicodeError):
        for family, kind, _, _, target in socket.getaddrinfo(cluster.first_host, 22, type=socket.SOCK_DGRAM):
            with suppress(OSError), socket.socket(family, kind) as probe:
                probe.connect(target)
                found.add(probe.getsockname()[0].partition("%")[0])
    return sorted(found)


@gateway.verb
def announce(cluster: Cluster, *, has_used_a_key: bool = False) -> list[str]:
    """Tells the other gateways of this one's machine, so that the lines which they write admit it too."""
    own, now = of_this_machine.function(cluster), timezone.now()
    news = {"has_used_a_key": True} if has_used_a_key else {}
    for address in own:
        if not cluster.portal_hosts.filter(address=address, seen_at__gt=now - timedelta(days=1), **news).exists():
            PortalHost.objects.update_or_create(cluster=cluster, address=address, defaults={"seen_at": now, **news})
    return own


@gateway.verb
def announce_for(registration: Registration, *, has_used_a_key: bool = False) -> list[str]:
    return announce.function(registration.cluster, has_used_a_key=has_used_a_key)


def of_the_site(cluster: Cluster) -> str:
    """What all of a cluster's lines depend on. When it changes, they are written again."""
    return " ".join(["from", *networks_in(cluster.portal_addresses), "and", *_machines(cluster)])


def learn(registration: Registration, connection: Connection) -> list[str]:
    """Returns what the line is to admit, and leaves what was seen on the registration, unsaved."""
    cluster, today = registration.cluster, timezone.now().date()
    own = set(announce.at(routing.address_of(connection.login), cluster))
    at_login_node = _client_in(connection.send(ASK, ()).stdout)
    # A jump host reads the same line where it shares the homes, and sees another address than the login node does.
    at_first_host = _client_in(connection.ask_jump_host(ASK)) if cluster.jump_host else at_login_node
    seen = dict.fromkeys(at_login_node | (at_first_host or own), today.isoformat())
    # Earlier ones stay for a while: a portal may have several ways out.
    recent = {each: day for each, day in registration.key_addresses.items() if day >= (today - KEPT_FOR).isoformat()}
    newest_first = sorted((recent | seen).items(), key=lambda item: (item[0] in seen, item[1]), reverse=True)
    registration.key_addresses = dict(newest_first[:MOST_KEPT])
    # Behind NAT the machines' own addresses mean nothing to the cluster, or mean other machines.
    machines = _machines(cluster) if at_first_host <= own else []
    return sorted({*registration.key_addresses, *machines, *networks_in(cluster.portal_addresses)})


def learn_to_show(registration: Registration, connection: Connection) -> None:
    """For a line that its user is to install. Any of their connections to the cluster will do."""
    registration.shown_addresses = learn(Registration(cluster=registration.cluster), connection)
    registration.save(update_fields=["shown_addresses"])


def to_show(registration: Registration) -> list[str]:
    """Until the cluster has said what it sees, the machines' own addresses are the best guess."""
    cluster = registration.cluster
    known = registration.shown_addresses or _machines(cluster) or chain(*of_this_machine.in_each(cluster))
    return sorted({*known, *networks_in(cluster.portal_addresses)})


def surely_admit_this_machine(registration: Registration) -> bool:
    if not registration.key_addresses:
        return True
    own = set(announce_for(registration)) & set(registration.key_bound_for.split())
    return registration.cluster.portal_hosts.filter(address__in=own, has_used_a_key=True).exists()


def _machines(cluster: Cluster) -> list[str]:
    return sorted(cluster.portal_hosts.filter(seen_at__gt=timezone.now() - KEPT_FOR).values_list("address", flat=True))


def _client_in(output: bytes) -> set[str]:
    with suppress(ValueError):
        return {str(ip_address(address.decode())) for address in ANSWER.findall(output)[-1:]}
    return set()
