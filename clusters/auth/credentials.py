"""The life of a registration's credential.

The portal prefers certificates from the site's authority, then a key of its own, then a password for a while. Without
any of them it keeps the connection that the user has opened.
"""

import logging
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.throttle import Visitor
from clusters import access, signals
from clusters.access import addresses, authority, calls, connections, refusals, ways
from clusters.auth.dialogues import Turn
from clusters.auth.installed_keys import (
    KEY_LIFETIME,
    can_reuse_key,
    install_key,
    remove_installed_key,
    remove_leftovers,
    rewrite_line,
)
from clusters.auth.logins import Login, UnixUser, read_unix_user, try_certificate, try_login
from clusters.models import Cluster, Identity, KeyStatus, Registration
from clusters.models.registration import NO_PASSWORD
from clusters.problems import ClusterProblem
from clusters.transport.connection import Connection
from clusters.transport.keys import Key, new_private_key, public_key_of
from clusters.transport.login import Credential
from common import vault
from common.problems import Problem

# How long a connection that only its user could open again may go unused. Following a job uses it.
HELD_CONNECTION_IDLE = timedelta(hours=12)
PASSWORD_LIFETIME = timedelta(hours=12)
NO_KEY = {
    "key_status": KeyStatus.NONE,
    "key_secret": "",
    "public_key": "",
    "key_certificate": "",
    "key_expires_at": None,
    "key_is_portals": False,
    "key_bound_for": "",
    "doubtful_refusals": 0,
}

logger = logging.getLogger(__name__)


def register(user: User, login: Login, *, wants_key: bool, is_certified: bool = False) -> Registration:
    registration = _prepare(user, login.cluster, login.unix_user.login)
    wants_key = wants_key and login.cluster.allows_keys
    if wants_key and registration.key_status == KeyStatus.UNPROVEN and not registration.wants_key:
        registration.key_status = KeyStatus.NONE  # Asked for anew, so worth one more try.
    registration.wants_key = wants_key or (registration.has_key and registration.wants_key)
    registration.save(update_fields=["wants_key", "key_status"])
    reconnect(registration, login, is_certified=is_certified)
    _activate(registration)
    for identity in user.identities.all():
        identity.drop_password()
    return registration


def register_own_key(user: User, login: Login) -> Registration:
    """With a key that the user brought, and has just logged in with."""
    assert login.key
    registration = _prepare(user, login.cluster, login.unix_user.login)
    with access.explained(login.cluster):
        remove_installed_key(registration, login.connection)
    _store_key(registration, login.key, _status_after(login))
    reconnect(registration, login)
    _activate(registration)
    return registration


def register_for_key_service(user: User, cluster: Cluster, login: str) -> Registration:
    """Makes a key for the user to install by the site's own means. Nothing changes until `try_key` succeeds."""
    if not cluster.allows_keys:
        raise ClusterProblem(cluster, "keys_forbidden")
    registration = _prepare(user, cluster, login)
    if not can_reuse_key(registration):
        remove_installed_key(registration, None)
        _store_key(registration, Key(new_private_key(cluster.key_types[0])), KeyStatus.UNPROVEN, is_portals=True)
    for known in {login, *user.identities.values_list("login", flat=True)}:
        with suppress(ClusterProblem), access.explained(cluster):
            if connection := connections.find(access.Owner(user.pk, cluster.pk, known), cluster):
                addresses.learn_to_show(registration, connection)
    for earlier in registration.awaiting_keys():
        discard_credential(earlier)
    if not Registration.objects.active().filter(user=user, cluster=cluster, home__isnull=False).exists():
        _activate(registration)  # No other login has ever worked.
    return registration


def reconnect(registration: Registration, login: Login, *, is_certified: bool = False) -> None:
    """Make the most of a login that the user has just made. It `is_certified` if the authority has signed for it."""
    connection, cluster = login.connection, registration.cluster
    with access.explained(cluster):
        try:
            _learn(registration, login.unix_user, connection)
            remove_leftovers(registration, connection)
            if _may_certify(registration, login, is_certified=is_certified):
                if login.is_new or not registration.is_certified:
                    _certify(registration, connection)
            else:
                _tend_key(registration, connection)
        finally:  # Last, since another sign-in that replaces it in the pool gets it closed.
            can_log_in_again = login.password or registration.has_key or registration.is_certified
            idle_seconds = 0 if can_log_in_again else HELD_CONNECTION_IDLE.total_seconds()
            connections.keep(
                access.Owner.of(registration), connection, idle_seconds, is_registered=registration.is_active
            )
    registration.takes_password = connection.admission.by_password
    registration.save(update_fields=["takes_password"])
    keep_password(registration, login.password)
    signals.reconnected.send(Registration, registration=registration)


def _may_certify(registration: Registration, login: Login, *, is_certified: bool) -> bool:
    cluster = registration.cluster
    if not (cluster.certificate_authority and authority.may_sign(cluster, registration.login, login.unix_user.uid)):
        return False
    if not (is_certified or registration.is_certified):
        try:
            try_certificate(Credential(registration.login), cluster).connection.close()
        except Problem as problem:
            logger.warning("A certificate does not work for %s: %s", registration, problem.code)
            return False
    return True


def _certify(registration: Registration, connection: Connection) -> None:
    """Whatever was stored or installed before is of no more use."""
    remove_installed_key(registration, connection)
    values = NO_KEY | {"key_addresses": {}, "certified_until": timezone.now() + KEY_LIFETIME}
    vars(registration).update(values)
    registration.save(update_fields=list(values))


def _tend_key(registration: Registration, connection: Connection) -> None:
    if registration.wants_key and (registration.cluster.keys_after_code or not connection.admission.used_code):
        install_key(registration, connection)
    if registration.has_key and not registration.key_expires_at:
        rewrite_line(registration, connection)
    if registration.public_key and not registration.has_key:
        addresses.learn_to_show(registration, connection)


def keep_password(registration: Registration, password: str) -> None:
    """Only where it is needed, and is enough."""
    is_enough = registration.takes_password and not registration.cluster.sends_push
    if registration.has_key or registration.is_certified or not is_enough:
        registration.drop_password()
    elif password:
        registration.hold_password(password, PASSWORD_LIFETIME)


def test(registration: Registration) -> str | None:
    """Logs in afresh if it can. Returns the scheduler's version, or None if its commands were not found."""
    if ways.of(registration).is_unattended:
        access.retire_connection(registration)
    adapter = registration.cluster.adapter
    with access.connect(registration) as connection:
        _learn(registration, read_unix_user(connection, registration.cluster, registration.login), connection)
        return adapter.parse_version(connection.run(adapter.version_command()))


def try_key(registration: Registration, visitor: Visitor, turn: Turn | None = None) -> None:
    if registration.key_is_forbidden:
        raise ClusterProblem(registration.cluster, "keys_forbidden")
    try:
        credential = Credential(registration.login, key=registration.key())
    except vault.Unreadable as error:
        raise ClusterProblem(registration.cluster, "sign_in_needed") from error
    login = try_login(registration.cluster, credential, visitor, turn)
    registration.key_status = _status_after(login)
    # The portal goes on renewing a line of its own. One that the user placed has no expiry.
    registration.wants_key = registration.key_expires_at is not None
    registration.save(update_fields=["key_status", "wants_key"])
    with access.explained(registration.cluster):
        refusals.note_working_key(registration)
    reconnect(registration, login)
    _activate(registration)


def renew_key(registration: Registration) -> None:
    with suppress(ClusterProblem), access.connect(registration) as connection:
        # They may have left a group.
        _learn(registration, read_unix_user(connection, registration.cluster, registration.login), connection)
        if not registration.cluster.is_local:
            install_key(registration, connection)


def withdraw_key(registration: Registration) -> None:
    """Raises ClusterProblem, and then keeps the key to take its line out with later."""
    with access.connect(registration, to_leave=True):
        discard_credential(registration)


def revoke(registration: Registration) -> bool:
    """Returns False if the portal's line is still in authorized_keys."""
    for awaiting in registration.awaiting_keys():
        discard_credential(awaiting)
    return _deactivate(registration)


def _deactivate(registration: Registration) -> bool:
    is_clean = discard_credential(registration)
    registration.is_active = registration.wants_key = False
    registration.save(update_fields=["is_active", "wants_key"])
    audit.record("revoked", registration.user, cluster=registration.cluster.name, login=registration.login)
    return is_clean


def discard_credential(registration: Registration) -> bool:
    """Forgets it in any case. Returns False if the portal's line is still in authorized_keys."""
    remove_installed_key(registration, None)
    if registration.leftover_keys:
        Registration.objects.filter(pk=registration.pk).update(doubtful_refusals=0)  # Its last chance.
        with suppress(ClusterProblem), access.connect(registration, to_leave=True) as connection:
            remove_leftovers(registration, connection)
    vars(registration).update(NO_PASSWORD | NO_KEY, key_addresses={}, certified_until=None)
    registration.save(update_fields=[*NO_PASSWORD, *NO_KEY, "key_addresses", "certified_until"])
    access.disconnect(registration)
    return not registration.leftover_keys


def forget_expired_passwords() -> None:
    for model in (Identity, Registration):
        model._default_manager.filter(password_expires_at__lt=timezone.now()).update(**NO_PASSWORD)


def _prepare(user: User, cluster: Cluster, login: str) -> Registration:
    """While another login is registered, this one stays inactive: it may never work."""
    with transaction.atomic():
        registration = Registration.objects.get_or_create(
            user=user, cluster=cluster, login=login, defaults={"is_active": False}
        )[0]
        if not Registration.objects.active().filter(user=user, cluster=cluster).exists():
            _activate(registration)
    return registration


def _activate(registration: Registration) -> None:
    if registration.is_active:
        return
    user, cluster = registration.user, registration.cluster
    for other in Registration.objects.active().filter(user=user, cluster=cluster).exclude(pk=registration.pk):
        _deactivate(other)
    registration.is_active = True
    registration.save(update_fields=["is_active"])
    audit.record("registered", user, cluster=cluster.name, login=registration.login)
    signals.reconnected.send(Registration, registration=registration)


def _learn(registration: Registration, unix_user: UnixUser, connection: Connection) -> None:
    registration.home, registration.groups = unix_user.home, unix_user.groups
    registration.save(update_fields=["home", "groups"])
    command = registration.cluster.adapter.accounts_command(registration.login)
    if calls.allow(registration, [command], calls.Need.WAITING) and (reply := connection.run(command)).ok:
        registration.accounts = sorted(set(reply.text.split()))
        registration.save(update_fields=["accounts"])


def _status_after(login: Login) -> KeyStatus:
    return KeyStatus.NEEDS_CODE if login.connection.admission.used_code else KeyStatus.WORKING


def _store_key(registration: Registration, key: Key, status: KeyStatus, *, is_portals: bool = False) -> None:
    vars(registration).update(NO_KEY, key_addresses={}, wants_key=False, key_is_portals=is_portals)
    registration.key_secret = vault.seal(registration, "key_secret", key.private)
    registration.public_key, registration.key_certificate = public_key_of(key.private), key.certificate
    registration.key_status = status
    registration.save(update_fields=[*NO_KEY, "key_addresses", "wants_key"])
