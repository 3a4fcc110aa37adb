"""The life of a registration's credential: a key of the portal's own if possible, else a password for a while."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.throttle import Visitor
from clusters import access, authorized_keys, signals, vault
from clusters.logins import Account, Login, read_account, try_login
from clusters.models import Cluster, Identity, KeyStatus, Registration
from clusters.models.registration import NO_PASSWORD
from clusters.problems import ClusterProblem
from clusters.transport.connection import Connection
from clusters.transport.errors import LoginRefused, TransportError
from clusters.transport.keys import new_private_key, public_key_of
from clusters.transport.login import Credential
from clusters.transport.shell import Reply
from clusters.transport.ssh import SSHConnection

KEY_LIFETIME = timedelta(days=90)
PASSWORD_LIFETIME = timedelta(hours=12)
FIRST_OPENSSH_WITH_EXPIRY = (7, 7)

logger = logging.getLogger(__name__)


def register(user: User, login: Login, *, wants_key: bool) -> Registration:
    registration = _activate(user, login.cluster, login.account.login)
    if wants_key and registration.key_status == KeyStatus.UNPROVEN and not registration.wants_key:
        registration.key_status = KeyStatus.NONE  # Asked for anew, so worth one more try.
    registration.wants_key = wants_key or registration.has_key
    registration.save(update_fields=["wants_key", "key_status"])
    reconnect(registration, login)
    if not (settings.EMBEDDED or registration.has_key or registration.has_password):
        revoke(registration)
        raise ClusterProblem(login.cluster, "not_reusable")
    for identity in user.identities.all():
        identity.drop_password()
    return registration


def register_own_key(user: User, login: Login, private_key: str) -> Registration:
    """With a key that the user brought, and has just logged in with."""
    registration = _activate(user, login.cluster, login.account.login)
    _remove_installed_key(registration, login.connection)
    _store_key(registration, private_key, KeyStatus.WORKING)
    reconnect(registration, login)
    return registration


def register_for_key_service(user: User, cluster: Cluster, login: str) -> Registration:
    """Makes a key for the user to install by the site's own means. Nothing works until `try_key` succeeds."""
    registration = _activate(user, cluster, login)
    if not _can_reuse_key(registration):
        _store_key(registration, new_private_key(), KeyStatus.UNPROVEN)
    return registration


def reconnect(registration: Registration, login: Login) -> None:
    """Make the most of a login that the user has just made."""
    connection, cluster = login.connection, registration.cluster
    keep_seconds = PASSWORD_LIFETIME.total_seconds() if connection.used_code else 0
    access.pool.put(access.pool_key(registration.user_id, cluster, registration.login), connection, keep_seconds)
    with access.explained(cluster):
        _learn(registration, login.account, connection)
        if registration.wants_key and (cluster.keys_after_code or not connection.used_code):
            _install_key(registration, connection)
    keep_password(registration, login.password)


def keep_password(registration: Registration, password: str) -> None:
    if registration.has_key:
        registration.drop_password()
    elif password:
        registration.hold_password(password, PASSWORD_LIFETIME)
    signals.reconnected.send(Registration, registration=registration)


def test(registration: Registration) -> str | None:
    """Logs in afresh if it can. Returns the scheduler's version, or None if its commands were not found."""
    if registration.has_key or registration.has_password:
        access.retire_connection(registration)
    adapter = registration.cluster.adapter
    with access.connect(registration) as connection:
        _learn(registration, read_account(connection, registration.cluster), connection)
        return adapter.parse_version(connection.run(adapter.version_command()))


def try_key(registration: Registration, visitor: Visitor) -> None:
    try:
        credential = Credential(registration.login, private_key=registration.private_key())
    except vault.Unreadable as error:
        raise ClusterProblem(registration.cluster, "sign_in_needed") from error
    login = try_login(registration.cluster, credential, visitor)
    registration.key_status = KeyStatus.WORKING
    # The portal goes on tending a line of its own. If the user placed the key, it leaves authorized_keys alone.
    registration.wants_key = registration.key_expires_at is not None
    registration.save(update_fields=["key_status", "wants_key"])
    reconnect(registration, login)


def renew_key(registration: Registration) -> None:
    with suppress(ClusterProblem), access.connect(registration) as connection:
        _learn(registration, read_account(connection, registration.cluster), connection)  # They may have left a group.
        if isinstance(connection, SSHConnection):
            _install_key(registration, connection)


def match_terminal_setting(registration: Registration) -> None:
    """Rewrites the portal's line if terminals have been turned on or off since. Raises ClusterProblem."""
    is_stale = registration.key_permits_terminals != registration.cluster.allows_terminals
    if not (is_stale and registration.has_key and registration.key_expires_at):
        return
    with access.connect(registration) as connection:
        if isinstance(connection, SSHConnection) and authorized_keys.has(connection, registration.public_key):
            _write_line(registration, connection, registration.key_expires_at)
    access.retire_connection(registration)  # sshd reads a key's options only at login.


def revoke(registration: Registration) -> bool:
    """Returns False if the portal's line is still in authorized_keys."""
    is_clean = discard_credential(registration)
    registration.is_active = registration.wants_key = False
    registration.save(update_fields=["is_active", "wants_key"])
    audit.record("revoked", registration.user, cluster=registration.cluster.name, login=registration.login)
    return is_clean


def discard_credential(registration: Registration) -> bool:
    """Forgets it in any case. Returns False if the portal's line is still in authorized_keys."""
    is_clean = registration.key_expires_at is None
    if not is_clean:
        with suppress(ClusterProblem), access.connect(registration, to_leave=True) as connection:
            is_clean = _remove_installed_key(registration, connection)
    registration.key_status, registration.key_secret, registration.public_key = KeyStatus.NONE, "", ""
    registration.password_secret, registration.password_expires_at, registration.key_expires_at = "", None, None
    registration.save()
    access.disconnect(registration)
    return is_clean


def forget_expired_passwords() -> None:
    for model in (Identity, Registration):
        model._default_manager.filter(password_expires_at__lt=timezone.now()).update(**NO_PASSWORD)


def _activate(user: User, cluster: Cluster, login: str) -> Registration:
    for other in Registration.objects.active().filter(user=user, cluster=cluster).exclude(login=login):
        revoke(other)
    if not Registration.objects.active().filter(user=user, cluster=cluster).exists():
        audit.record("registered", user, cluster=cluster.name, login=login)
    active = {"is_active": True}
    return Registration.objects.update_or_create(user=user, cluster=cluster, login=login, defaults=active)[0]


def _learn(registration: Registration, account: Account, connection: Connection) -> None:
    registration.home, registration.groups = account.home, account.groups
    registration.save(update_fields=["home", "groups"])
    reply = connection.run(registration.cluster.adapter.accounts_command(registration.login))
    if reply.ok:
        registration.accounts = sorted(set(reply.text.split()))
        registration.save(update_fields=["accounts"])


def _store_key(registration: Registration, private_key: str, status: KeyStatus) -> None:
    registration.key_secret = vault.seal(registration, "key_secret", private_key)
    registration.public_key, registration.key_status = public_key_of(private_key), status
    registration.wants_key, registration.key_expires_at = False, None
    registration.save(update_fields=["key_secret", "public_key", "key_status", "wants_key", "key_expires_at"])


def _install_key(registration: Registration, connection: SSHConnection) -> None:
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


def _can_reuse_key(registration: Registration) -> bool:
    try:
        registration.private_key()
    except vault.Unreadable:
        return False
    return registration.key_status != KeyStatus.REFUSED  # It may have been withdrawn because it was stolen.


def _ensure_key_pair(registration: Registration, connection: Connection) -> None:
    if _can_reuse_key(registration):
        return
    _remove_installed_key(registration, connection)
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


def _remove_installed_key(registration: Registration, connection: Connection) -> bool:
    return registration.key_expires_at is None or authorized_keys.remove(connection, registration.public_key).ok
