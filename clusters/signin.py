"""A cluster's login and password become a portal user."""

from contextlib import suppress
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from accounts.background import wake
from accounts.models import User
from accounts.problems import Problem
from accounts.throttle import Visitor
from clusters import access, credentials, tasks, vault
from clusters.logins import Login, read_unix_user, try_login
from clusters.models import Cluster, Identity, Registration
from clusters.problems import ClusterProblem
from clusters.transport.login import Credential
from clusters.transport.ssh import SSHConnection

TIME_TO_REGISTER = timedelta(minutes=30)


def sign_in(cluster: Cluster, credential: Credential, visitor: Visitor) -> tuple[User, Login]:
    """Raises Problem."""
    login = try_login(cluster, credential, visitor)
    identity = _identity(cluster, login.unix_user.login)
    user = identity.user
    if not user.is_active:
        login.connection.close()
        raise Problem("disabled", _("An administrator has disabled your account on this portal."), 403)

    registered = Registration.objects.active().filter(user=user, login=identity.login)
    if registration := registered.filter(cluster=cluster).first():
        with suppress(ClusterProblem):  # Who they are is proven, whatever becomes of the key.
            credentials.reconnect(registration, login)
    else:
        key = access.pool_key(user.pk, cluster, identity.login)
        access.pool.put(key, login.connection, TIME_TO_REGISTER.total_seconds())
        if login.password:
            identity.hold_password(login.password, TIME_TO_REGISTER)
    if cluster.realm:
        for sibling in registered.filter(cluster__realm=cluster.realm).exclude(cluster=cluster):
            credentials.keep_password(sibling, login.password)
    wake(tasks.renew_keys.s(user.pk))
    return user, login


def can_reuse_sign_in(user: User, clusters: list[Cluster]) -> bool:
    identity = user.identities.first()
    return identity is not None and (
        identity.has_password or any(_open_connection(identity, cluster) for cluster in clusters)
    )


def reuse_sign_in(user: User, cluster: Cluster, visitor: Visitor) -> Login | None:
    """A login with the credentials that the user signed in with, unless the portal no longer has them."""
    identity, password = user.identities.first(), ""
    if identity is None:
        return None
    with suppress(vault.Unreadable):
        password = identity.password()
    if connection := _open_connection(identity, cluster):
        with access.explained(cluster):
            return Login(cluster, read_unix_user(connection, cluster), connection, password)
    return try_login(cluster, Credential(identity.login, password), visitor) if password else None


def _open_connection(identity: Identity, cluster: Cluster) -> SSHConnection | None:
    connection = access.pool.find(access.pool_key(identity.user_id, cluster, identity.login))
    return connection if isinstance(connection, SSHConnection) else None


def _identity(cluster: Cluster, login: str) -> Identity:
    realm, known = cluster.effective_realm, Identity.objects.filter(login=login).select_related("user")
    if identity := known.filter(realm=realm).first():
        return identity
    # A cluster that joins a realm brings its users along.
    if not known.filter(realm=cluster.own_realm).update(realm=realm):
        try:
            with transaction.atomic():
                user = User.objects.create_user(_free_name(f"{login}@{cluster.realm or cluster.name}"), is_local=False)
                Identity.objects.create(user=user, realm=realm, login=login)
        except IntegrityError:
            pass  # Another first sign-in got there first.
    return known.get(realm=realm)


def _free_name(wanted: str) -> str:
    name, number = wanted[:140], 1
    while User.objects.filter(username=name).exists():
        number += 1
        name = f"{wanted[:140]}-{number}"
    return name
