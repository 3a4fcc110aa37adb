"""The key that the portal makes for a registration, and puts into authorized_keys itself."""

import logging
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from django.utils import timezone

import gateway
from clusters import access
from clusters.access import addresses, refusals
from clusters.access.logging_in import log_in
from clusters.auth import authorized_keys
from clusters.models import KeyStatus, Registration
from clusters.transport.connection import Connection
from clusters.transport.errors import LoginRefused, TransportError
from clusters.transport.keys import Key, new_private_key, public_key_of
from clusters.transport.login import Authenticator, Credential
from common import vault

logger = logging.getLogger(__name__)
KEY_LIFETIME = timedelta(days=90)
FIRST_OPENSSH_WITH_EXPIRY = (7, 7)


def match_terminal_setting(registration: Registration) -> None:
    """Rewrites the portal's line if terminals have been turned on or off since. Raises ClusterProblem."""
    is_stale = registration.key_permits_terminals != registration.cluster.allows_terminals
    if is_stale and registration.has_key and registration.has_line:
        update_line(registration)


def update_line(registration: Registration) -> None:
    """Brings a working key's line up to date with the cluster's settings. Raises ClusterProblem."""
    with access.connect(registration, to_leave=True) as connection:
        if not registration.cluster.is_local:
            rewrite_line(registration, connection)
    access.retire_connection(registration)  # sshd reads a key's options only at login.


def rewrite_line(registration: Registration, connection: Connection) -> None:
    """Never adds a line, and leaves alone one that the user has worded."""
    key, cluster, expires_at = registration.public_key, registration.cluster, registration.key_expires_at
    is_ours = (
        authorized_keys.has(connection, key)
        if registration.has_line
        else authorized_keys.has_as_shown(connection, registration)
    )
    was_bound = bool(registration.key_addresses)
    if not is_ours:
        _note_line(registration)
    elif _write_line(registration, connection, expires_at) and not was_bound and _is_refused(registration):
        # The address had to be guessed. The line must go on working, so that it can be bound to the right one.
        logger.warning("The key of %s cannot be bound. Give the cluster the addresses of the portal.", registration)
        line = authorized_keys.line_for(key, cluster, _expiry(connection, expires_at))
        if authorized_keys.install(connection, key, line).ok:
            registration.key_addresses = {}
            _note_line(registration)


def install_key(registration: Registration, connection: Connection) -> None:
    """Adds or renews the portal's line. If the key does not work in the end, its status says so."""
    if not registration.cluster.allows_keys or registration.key_status == KeyStatus.UNPROVEN:
        return
    if (registration.has_key and not registration.key_expires_at) or registration.key_status == KeyStatus.NEEDS_CODE:
        return
    if registration.has_key and not authorized_keys.has(connection, registration.public_key):
        _set_key(registration, KeyStatus.REFUSED)
    _ensure_key_pair(registration, connection)
    if not connection.admission.takes_keys:
        _set_key(registration, KeyStatus.UNPROVEN, installed=False)
    elif _write_line(registration, connection, timezone.now() + KEY_LIFETIME):
        if registration.has_key:
            _set_key(registration, KeyStatus.WORKING)
        else:
            _prove_key(registration, connection)
            registration.refresh_from_db()


def _write_line(registration: Registration, connection: Connection, expires_at: datetime | None) -> bool:
    key, cluster, earlier = registration.public_key, registration.cluster, registration.key_addresses
    addresses.announce_for(registration)
    site = addresses.of_the_site(cluster)  # First, so that a machine which appears meanwhile is not taken as done.
    sources = addresses.learn(registration, connection)
    line = authorized_keys.line_for(key, cluster, _expiry(connection, expires_at), sources)
    reply = authorized_keys.install(connection, key, line) if sources else None
    if not (reply and reply.ok):
        registration.key_addresses = earlier
        logger.warning("The key of %s could not be installed: %s", registration, reply.error if reply else "no address")
        return False
    _note_line(registration, site)
    return True


def _expiry(connection: Connection, expires_at: datetime | None) -> datetime | None:
    return expires_at if connection.admission.openssh_version >= FIRST_OPENSSH_WITH_EXPIRY else None


def _note_line(registration: Registration, site: str = "") -> None:
    cluster = registration.cluster
    registration.key_permits_terminals, registration.doubtful_refusals = cluster.allows_terminals, 0
    registration.key_bound_for = site or addresses.of_the_site(cluster)
    registration.save(update_fields=["key_permits_terminals", "doubtful_refusals", "key_bound_for", "key_addresses"])


def can_reuse_key(registration: Registration) -> bool:
    try:
        registration.private_key()
    except vault.Unreadable:
        return False
    # One that is refused may have been withdrawn because it was stolen.
    return registration.key_status != KeyStatus.REFUSED and not registration.key_certificate


def _ensure_key_pair(registration: Registration, connection: Connection) -> None:
    if not can_reuse_key(registration):
        remove_installed_key(registration, connection)
        _replace_key(registration, registration.cluster.key_types[0])


def _replace_key(registration: Registration, key_type: str) -> None:
    key = new_private_key(key_type)
    values = {"key_status": KeyStatus.NONE, "key_is_portals": True, "key_certificate": ""}
    values |= {"key_secret": vault.seal(registration, "key_secret", key), "public_key": public_key_of(key)}
    # Of two sign-ins at once, one key must win, or the other's line would stay in the file for good.
    Registration.objects.filter(pk=registration.pk, key_secret=registration.key_secret).update(**values)
    registration.refresh_from_db(fields=list(values))


@gateway.verb
def _is_refused(registration: Registration, more_keys: Iterable[Key] = ()) -> bool:
    """Raises TransportError if the cluster does not say."""
    try:
        credential = Credential(registration.login, key=registration.key())
        log_in(registration.cluster, Authenticator(credential, more_keys=more_keys)).close()
    except (LoginRefused, vault.Unreadable):
        return True
    refusals.note_working_key(registration)
    return False


@gateway.verb
def _prove_key(registration: Registration, connection: Connection) -> None:
    """Keys of other types are tried in the same login, since each that fails counts against the portal's address."""
    first = {name: getattr(registration, name) for name in ("key_secret", "public_key")}
    try:
        is_refused = _is_refused.function(registration, _other_keys(registration, connection))
    except TransportError:
        _set_key(registration, KeyStatus.REFUSED)
        return
    if is_refused:
        authorized_keys.remove(connection, registration.public_key)
        vars(registration).update(first)  # The likeliest to suit a key service.
        registration.save(update_fields=list(first))
    _set_key(registration, KeyStatus.UNPROVEN if is_refused else KeyStatus.WORKING, installed=not is_refused)


def _other_keys(registration: Registration, connection: Connection) -> Iterator[Key]:
    """Each takes the place of the one before, in the registration and in authorized_keys."""
    for key_type in [each for each in registration.cluster.key_types if not registration.public_key.startswith(each)]:
        remove_installed_key(registration, connection)
        _replace_key(registration, key_type)
        if _write_line(registration, connection, timezone.now() + KEY_LIFETIME):
            yield registration.key()


def _set_key(registration: Registration, status: KeyStatus, *, installed: bool = True) -> None:
    registration.key_status = status
    registration.key_expires_at = timezone.now() + KEY_LIFETIME if installed else None
    registration.key_addresses = registration.key_addresses if installed else {}
    registration.save(update_fields=["key_status", "key_expires_at", "key_addresses"])


def remove_installed_key(registration: Registration, connection: Connection | None) -> bool:
    """Before a key is destroyed. A line that cannot be taken out now is taken out at its user's next sign-in."""
    if registration.has_line and registration.public_key:
        registration.leftover_keys = [*{*registration.leftover_keys, registration.public_key}]
        registration.save(update_fields=["leftover_keys"])
    if connection:
        remove_leftovers(registration, connection)
    return not registration.leftover_keys


def remove_leftovers(registration: Registration, connection: Connection) -> None:
    if keys := registration.leftover_keys:
        registration.leftover_keys = [key for key in keys if not authorized_keys.remove(connection, key).ok]
        registration.save(update_fields=["leftover_keys"])
