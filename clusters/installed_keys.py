"""The key that the portal makes for a registration, and puts into authorized_keys itself."""

import logging
from datetime import datetime, timedelta

from django.utils import timezone

from clusters import access, authorized_keys, vault
from clusters.models import KeyStatus, Registration
from clusters.transport.connection import Connection
from clusters.transport.errors import LoginRefused, TransportError
from clusters.transport.keys import new_private_key, public_key_of
from clusters.transport.login import Credential
from clusters.transport.shell import Reply
from clusters.transport.ssh import SSHConnection

logger = logging.getLogger(__name__)
KEY_LIFETIME = timedelta(days=90)
FIRST_OPENSSH_WITH_EXPIRY = (7, 7)


def match_terminal_setting(registration: Registration) -> None:
    """Rewrites the portal's line if terminals have been turned on or off since. Raises ClusterProblem."""
    is_stale = registration.key_permits_terminals != registration.cluster.allows_terminals
    if not (is_stale and registration.has_key and registration.key_expires_at):
        return
    with access.connect(registration) as connection:
        if isinstance(connection, SSHConnection) and authorized_keys.has(connection, registration.public_key):
            _write_line(registration, connection, registration.key_expires_at)
    access.retire_connection(registration)  # sshd reads a key's options only at login.


def install_key(registration: Registration, connection: SSHConnection) -> None:
    """Adds or renews the portal's line. If the key does not work in the end, its status says so."""
    if registration.key_status == KeyStatus.UNPROVEN or (registration.has_key and not registration.key_expires_at):
        return
    if registration.has_key and not authorized_keys.has(connection, registration.public_key):
        _set_key(registration, KeyStatus.REFUSED)
    _ensure_key_pair(registration, connection)
    if not connection.takes_keys:
        _set_key(registration, KeyStatus.UNPROVEN, installed=False)
        return
    reply = _write_line(registration, connection, timezone.now() + KEY_LIFETIME)
    if not reply.ok:
        logger.warning("The key of %s could not be installed: %s", registration, reply.error)
    elif registration.has_key:
        _set_key(registration, KeyStatus.WORKING)
    else:
        _prove_key(registration, connection)


def _write_line(registration: Registration, connection: SSHConnection, expires_at: datetime) -> Reply:
    cluster, can_expire = registration.cluster, connection.openssh_version >= FIRST_OPENSSH_WITH_EXPIRY
    line = authorized_keys.line_for(registration.public_key, cluster, expires_at if can_expire else None)
    reply = authorized_keys.install(connection, registration.public_key, line)
    if reply.ok:
        registration.key_permits_terminals = cluster.allows_terminals
        registration.save(update_fields=["key_permits_terminals"])
    return reply


def can_reuse_key(registration: Registration) -> bool:
    try:
        registration.private_key()
    except vault.Unreadable:
        return False
    return registration.key_status != KeyStatus.REFUSED  # It may have been withdrawn because it was stolen.


def _ensure_key_pair(registration: Registration, connection: Connection) -> None:
    if can_reuse_key(registration):
        return
    remove_installed_key(registration, connection)
    key = new_private_key()
    # Of two sign-ins at once, one key must win, or the other's line would stay in the file for good.
    Registration.objects.filter(pk=registration.pk, key_secret=registration.key_secret).update(
        key_secret=vault.seal(registration, "key_secret", key), public_key=public_key_of(key), key_status=KeyStatus.NONE
    )
    registration.refresh_from_db(fields=["key_secret", "public_key", "key_status"])


def _prove_key(registration: Registration, connection: Connection) -> None:
    try:
        access.log_in(
            registration.cluster, Credential(registration.login, private_key=registration.private_key())
        ).close()
    except LoginRefused:
        authorized_keys.remove(connection, registration.public_key)
        _set_key(registration, KeyStatus.UNPROVEN, installed=False)
    except TransportError:
        _set_key(registration, KeyStatus.REFUSED)
    else:
        _set_key(registration, KeyStatus.WORKING)


def _set_key(registration: Registration, status: KeyStatus, *, installed: bool = True) -> None:
    registration.key_status = status
    registration.key_expires_at = timezone.now() + KEY_LIFETIME if installed else None
    registration.save(update_fields=["key_status", "key_expires_at"])


def remove_installed_key(registration: Registration, connection: Connection) -> bool:
    return registration.key_expires_at is None or authorized_keys.remove(connection, registration.public_key).ok
