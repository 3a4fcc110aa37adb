"""A login that a user has just typed, tried once on the cluster."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

import gateway
from accounts import throttle
from accounts.models import SignInAttempt
from clusters import access
from clusters.access import authority, connections
from clusters.access.logging_in import log_in
from clusters.auth import dialogues
from clusters.auth.dialogues import Dialogue, Turn
from clusters.models import Cluster, Identity
from clusters.models.cluster import admits
from clusters.problems import ClusterProblem
from clusters.transport.connection import Connection
from clusters.transport.errors import LoginRefused, TransportError, Unreachable
from clusters.transport.keys import Key
from clusters.transport.login import Ask, Authenticator, Credential
from clusters.transport.paths import RemotePath
from clusters.transport.shell import printable
from common.logins import bare_name
from common.problems import Problem

# The user's start-up files run first and can answer anything, so the answer never decides whose account this is.
WHO_AM_I = r"""printf '%s\0' "$(id -un)" "$(id -u)" "$HOME"; id -Gnz"""


@gateway.crosses_by_fields
@dataclass(frozen=True)
class UnixUser:
    login: str  # The one that sshd has authenticated.
    reported_name: str
    uid: int
    home: RemotePath
    groups: list[str]


@gateway.crosses_by_fields
@dataclass(frozen=True)
class Login:
    cluster: Cluster
    unix_user: UnixUser
    connection: Connection
    password: str = field(default="", repr=False)  # Empty if it would not be enough to log in again.
    key: Key | None = None  # The one that the cluster has accepted.
    is_new: bool = True  # Not a connection that was open already, which proves nothing afresh.

    @property
    def used_second_factor(self) -> bool:
        """A push cannot be seen from here, so only the administrator can tell of it."""
        return self.connection.admission.used_code or self.cluster.sends_push


def try_login(cluster: Cluster, credential: Credential, visitor: throttle.Visitor, turn: Turn | None = None) -> Login:
    """Gives a login under the cluster's own name for it, which sshd has accepted. Raises ClusterProblem or Throttled.

    With a `turn`, what the credential does not answer is raised as Asked. Call again then, with the next turn.
    """
    with access.explained(cluster):
        return replace(_take_turn(credential, cluster, visitor, turn), cluster=cluster)


@gateway.verb
def try_certificate(credential: Credential, cluster: Cluster) -> Login:
    """With one from the cluster's authority. Only for a login that has been proven in another way."""
    # These failures have caps of their own, or an authority that is set up wrongly would keep typed logins out.
    account, host = f"{cluster.account_of(credential.login)} certificate", f"{cluster.first_host} certificates"
    authenticator = authority.authenticator(cluster, credential.login)
    attempt = throttle.attempt(account, throttle.Visitor.owner_of(account), host, shown_as=credential.login)
    try:
        return _try(cluster, authenticator, _noting_failure(cluster, attempt))
    except ClusterProblem as problem:
        if problem.code == "key_refused":
            raise ClusterProblem(cluster, "certificate_refused") from problem
        raise


@gateway.verb
def _take_turn(credential: Credential, cluster: Cluster, visitor: throttle.Visitor, turn: Turn | None) -> Login:
    work = partial(_try_by_its_own_name, cluster, credential, visitor)
    if turn is None:
        return work(None)
    subject = dialogues.Subject(cluster.pk, cluster.endpoint, credential.login)
    dialogue: Dialogue[Login] = (
        dialogues.find(turn, subject)
        if turn.ticket
        else dialogues.begin(turn, subject, visitor.network, credential, work)
    )
    return dialogue.take(turn)


def _try_by_its_own_name(cluster: Cluster, credential: Credential, visitor: throttle.Visitor, ask: Ask | None) -> Login:
    """A directory may take `Alice` and `alice@campus` for `alice`.

    So that she has one account, and the scheduler knows her name, she is logged in again as `alice`. A second factor
    cannot be repeated, so then she has to type that name.
    """
    login = _try(
        cluster, Authenticator(credential, is_typed=True, ask=ask), counted(cluster, credential.login, visitor)
    )
    name = login.unix_user.reported_name
    if name == credential.login:
        return login
    login.connection.close()
    if bare_name(name) == bare_name(credential.login) and not login.used_second_factor:
        again = Authenticator(Credential(name, login.password, key=login.key), is_typed=True)
        login = _try(cluster, again, counted(cluster, name, visitor))
        if login.unix_user.reported_name == name:
            return login
        login.connection.close()
    raise ClusterProblem(cluster, "other_name", name)


def _try(cluster: Cluster, authenticator: Authenticator, counting: AbstractContextManager[None]) -> Login:
    if authenticator.login == "root":
        raise ClusterProblem(cluster, "root_refused")
    if cluster.is_local:
        raise ClusterProblem(cluster, "local_forbidden")
    with counting:
        connection = log_in(cluster, authenticator)
    try:
        with access.explained(cluster):
            found = read_unix_user(connection, cluster, authenticator.login)
    except ClusterProblem:
        connection.close()
        raise
    connections.await_owner(connection)
    return Login(
        cluster, found, connection, "" if cluster.sends_push else authenticator.password, authenticator.accepted_key
    )


def counted(cluster: Cluster, login: str, visitor: throttle.Visitor) -> AbstractContextManager[None]:
    """Around each use of a credential that someone has typed. Raises ClusterProblem or Throttled."""
    shown_as = login if Identity.objects.filter(realm=cluster.effective_realm, login=login).exists() else ""
    attempt = throttle.attempt(cluster.account_of(login), visitor, cluster.first_host, shown_as=shown_as)
    return _noting_failure(cluster, attempt)


@contextmanager
def _noting_failure(cluster: Cluster, attempt: AbstractContextManager[SignInAttempt]) -> Iterator[None]:
    with access.explained(cluster), attempt as row:
        try:
            yield
        except Exception as error:  # sshd counts a login that is broken off for any reason.
            row.has_failed = isinstance(error, LoginRefused) or not isinstance(error, TransportError | Problem)
            raise


def read_unix_user(connection: Connection, cluster: Cluster, login: str) -> UnixUser:
    try:
        # Not in the login shell: a user whose profile is broken can still prove who they are.
        name, number, home, *groups = connection.send(WHO_AM_I, ()).stdout.rstrip(b"\0").split(b"\0")
        uid = int(number)
    except Unreachable as error:
        if "Password change required" in error.detail:  # sshd has taken the password, but will run only `passwd`.
            raise ClusterProblem(cluster, "password_expired") from error
        if error.code == "timed_out" or not connection.is_open:
            raise
        raise ClusterProblem(cluster, "no_shell") from error
    except ValueError as error:
        raise ClusterProblem(cluster, "no_shell") from error
    if uid == 0 and not cluster.is_local:
        raise ClusterProblem(cluster, "root_refused")
    found = UnixUser(login, printable(name), uid, RemotePath.from_bytes(home), [printable(each) for each in groups])
    if not admits(cluster.groups, found.groups):
        raise ClusterProblem(cluster, "group_refused")
    return found
