"""Which gateway a login belongs to, by a rule that every process can work out."""

import hashlib

from django.conf import settings

from common.logins import bare_name
from gateway.sockets import ON_THIS_MACHINE

own: set[str] = set()  # The gateways whose work this process does.


def addresses() -> list[str]:
    return [ON_THIS_MACHINE] if settings.EMBEDDED or not settings.GATEWAYS else settings.GATEWAYS


def address_of(login: str) -> str:
    """Rendezvous hashing: a gateway that is added or removed moves only its own share of the users."""
    name = bare_name(login)  # A login may be tried again under the cluster's spelling of it.
    return max(addresses(), key=lambda address: hashlib.sha256(f"{address} {name}".encode()).digest())


def is_own(address: str) -> bool:
    return settings.EMBEDDED or address in own
