"""A login that a cluster has accepted becomes a portal user."""

from contextlib import suppress
from datetime import timedelta

from celery import current_app
from django.utils.translation import gettext as _

from accounts.models import User
from accounts.visitors import Visitor
from clusters import access, signals
from clusters.access import authority, connections
from clusters.auth import credentials, installed_keys, joining, realms
from clusters.auth.dialogues import Turn
from clusters.auth.logins import Login, read_unix_user, try_certificate, try_login
from clusters.models import Cluster, Identity, Registration
from clusters.problems import ClusterProblem
from clusters.transport.connection import Connection
from clusters.transport.login import Credential
from common import vault
from common.background import wake
from common.problems import Problem

TIME_TO_REGISTER = timedelta(minutes=30)


def sign_in(cluster: Cluster, credential: Credential, visitor: Visitor, turn: Turn | None = None) -> User:
    """Raises Problem or Asked, as does each function here that takes a turn."""
    identity, login = _prove(cluster, credential, visitor, turn)
    user = identity.user
    registration = user.registrations.filter(cluster=cluster, login=identity.login).first()
    with suppress(ClusterProblem), access.explained(cluster):  # Who they are is proven, whatever becomes of the key.
        if registration and registration.is_active:
            credentials.reconnect(registration, login)
        elif cluster.certificate_authority and not access.find_registration(user, cluster):
            credentials.register(user, login, wants_key=False)  # There is nothing to choose.
        else:
            owner = access.Owner(user.pk, cluster.pk, identity.login)
            connections.keep(owner, login.connection, TIME_TO_REGISTER.total_seconds(), is_registered=False)
            if login.password:
                identity.hold_password(login.password, TIME_TO_REGISTER)
            if registration:
                installed_keys.remove_leftovers(registration, login.connection)
    _refresh_other_clusters(user, login)
    return user


def sign_in_and_register(
    cluster: Cluster, credential: Credential, visitor: Visitor, turn: Turn | None = None, *, wants_key: bool
) -> Registration:
    identity, login = _prove(cluster, credential, visitor, turn)
    registration = credentials.register(identity.user, login, wants_key=wants_key)
    _refresh_other_clusters(identity.user, login)
    return registration


def vouch_for(user: User, cluster: Cluster, login: str) -> None:
    """For a login that the site's single sign-on has named. With an authority, that is enough. Raises Problem."""
    registration = access.find_registration(user, cluster)
    if not cluster.certificate_authority or (registration and registration.login != login):
        return
    with access.explained(cluster):
        if registration and registration.is_certified:
            with access.connect(registration, to_leave=True) as connection:
                proof = Login(cluster, read_unix_user(connection, cluster, login), connection)
        else:
            proof = try_certificate(Credential(login), cluster)
    name = proof.unix_user.reported_name
    if name != login or not authority.may_sign(cluster, login, proof.unix_user.uid):
        proof.connection.close()
        raise ClusterProblem(cluster, "other_name" if name != login else "system_account", name)
    credentials.register(user, proof, wants_key=False, is_certified=True)


def _prove(cluster: Cluster, credential: Credential, visitor: Visitor, turn: Turn | None) -> tuple[Identity, Login]:
    login = try_login(cluster, credential, visitor, turn)
    identity = realms.identity_of(cluster, login.unix_user.login)
    if not identity.user.is_active:
        login.connection.close()
        raise Problem("disabled", _("An administrator has disabled your account on this portal."), 403)
    return identity, login


def _refresh_other_clusters(user: User, login: Login) -> None:
    if realm := login.cluster.realm:
        siblings = Registration.objects.active().filter(user=user, login=login.unix_user.login, cluster__realm=realm)
        for sibling in siblings.exclude(cluster=login.cluster):
            credentials.keep_password(sibling, login.password)
            if sibling.has_password:
                signals.reconnected.send(Registration, registration=sibling)
    wake(current_app.signature("clusters.tasks.renew_keys", [user.pk]))


def join_login(
    user: User, cluster: Cluster, credential: Credential, visitor: Visitor, turn: Turn | None = None
) -> None:
    """Once the login is proven, it leads to this user's account, with all that its own held."""
    login = try_login(cluster, credential, visitor, turn)
    try:
        other = realms.identity_of(cluster, login.unix_user.login, new_owner=user).user
        if other != user:
            joining.join(user, other)
    except Problem:
        login.connection.close()
        raise
    if registration := Registration.objects.active().filter(user=user, cluster=cluster, login=login.unix_user.login):
        with suppress(ClusterProblem):
            credentials.reconnect(registration.get(), login)
    else:
        login.connection.close()


def can_reuse_sign_in(user: User, clusters: list[Cluster]) -> bool:
    return any(
        identity.has_password or any(_open_connection(identity, cluster) for cluster in clusters)
        for identity in user.identities.all()
    )


def reuse_sign_in(user: User, cluster: Cluster, visitor: Visitor, turn: Turn | None = None) -> Login | None:
    """A login with the credentials that the user signed in with, unless the portal no longer has them."""
    identities = [each for each in user.identities.all() if each.has_password or _open_connection(each, cluster)]
    identity = max(identities, key=lambda each: each.realm == cluster.effective_realm, default=None)
    if identity is None:
        return None
    password = ""
    with suppress(vault.Unreadable):
        password = identity.password()
    if connection := _open_connection(identity, cluster):
        password = password if connection.admission.by_password else ""  # It may be from another cluster.
        with access.explained(cluster):
            return Login(
                cluster, read_unix_user(connection, cluster, identity.login), connection, password, is_new=False
            )
    return try_login(cluster, Credential(identity.login, password), visitor, turn) if password else None


def _open_connection(identity: Identity, cluster: Cluster) -> Connection | None:
    return connections.find(access.Owner(identity.user_id, cluster.pk, identity.login), cluster)
