"""The keys that hosts show. It is a gateway that asks, since no other process need be able to reach them."""

import socket
from contextlib import suppress
from dataclasses import replace

import gateway
from clusters.transport.errors import TransportError
from clusters.transport.handshake import Endpoint
from clusters.transport.login import Authenticator, Credential
from clusters.transport.ssh import scan_host_key
from gateway import routing


@gateway.verb
def shown_by(endpoint: Endpoint) -> str:
    return scan_host_key(endpoint)


@gateway.verb
def behind_jump_host(credential: Credential, endpoint: Endpoint) -> str:
    return scan_host_key(endpoint, Authenticator(credential, is_typed=True))


def first_unpinned(endpoint: Endpoint) -> str:
    """Or else a pinned one. Each node behind a round-robin name may have a key of its own."""
    return _first_unpinned.at(routing.addresses()[0], endpoint)


@gateway.verb
def _first_unpinned(endpoint: Endpoint) -> str:
    key, nodes = scan_host_key(endpoint), []
    with suppress(OSError):
        nodes = [
            str(found[4][0]) for found in socket.getaddrinfo(endpoint.host, endpoint.port, type=socket.SOCK_STREAM)
        ]
    for node in nodes if len(nodes) > 1 else ():
        if key in endpoint.host_keys:
            with suppress(TransportError):
                key = scan_host_key(replace(endpoint, host=node))
    return key
