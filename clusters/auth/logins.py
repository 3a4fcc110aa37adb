"""A login that a user has just typed, tried once on the cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from accounts import throttle
from clusters import access
from clusters.models import Cluster, Identity
from clusters.models.cluster import admits
from clusters.problems import ClusterProblem
from clusters.transport.connection import Connection
from clusters.transport.errors import LoginRefused, Unreachable
from clusters.transport.login import Credential
from clusters.transport.paths import RemotePath
from clusters.transport.shell import printable
from clusters.transport.ssh import SSHConnection

# The user's start-up files run first and can answer anything, so the answer never decides whose account this is.
WHO_AM_I = r"""printf '%s\0' "$(id -un)" "$(id -u)" "$HOME"; id -Gnz"""


@dataclass(frozen=True)
class UnixUser:
    login: str  # The one that sshd has authenticated.
    reported_name: str
    home: RemotePath
    groups: list[str]


@dataclass(frozen=True)
class Login:
    cluster: Cluster
    unix_user: UnixUser
    connection: SSHConnection
    password: str = field(repr=False)  # Empty if it would not be enough to log in again.


def try_login(cluster: Cluster, credential: Credential, visitor: throttle.Visitor) -> Login:
    """Gives a login under the cluster's own name for it, which sshd has accepted. Raises ClusterProblem or Throttled.

    A directory may take `Alice` and `alice@campus` for `alice`. So that she has one account, and the scheduler knows
    her name, she is logged in again as `alice`. A second factor cannot be repeated, so then she has to type that name.
    """
    login = _try_as_typed(cluster, credential, visitor)
    name = login.unix_user.reported_name
    if name == credential.login:
        return login
    login.connection.close()
    if bare_name(name) == bare_name(credential.login) and not used_second_factor(cluster, login.connection):
        login = _try_as_typed(cluster, replace(credential, login=name), visitor)
        if login.unix_user.reported_name == name:
            return login
        login.connection.close()
    raise ClusterProblem(cluster, "other_name", name)


def bare_name(login: str) -> str:
    """Without case or domain. Logins that share it may be one person's, which proves nothing."""
    return login.rpartition("\\")[2].partition("@")[0].casefold()


def _try_as_typed(cluster: Cluster, credential: Credential, visitor: throttle.Visitor) -> Login:
    if credential.login == "root":
        raise ClusterProblem(cluster, "root_refused")
    if cluster.is_local:
        raise ClusterProblem(cluster, "local_forbidden")
    with counted(cluster, credential.login, visitor):
        connection = access.log_in(cluster, credential)
    try:
        with access.explained(cluster):
            found = read_unix_user(connection, cluster, credential.login)
    except ClusterProblem:
        connection.close()
        raise
    return Login(cluster, found, connection, "" if used_second_factor(cluster, connection) else credential.password)


@contextmanager
def counted(cluster: Cluster, login: str, visitor: throttle.Visitor) -> Iterator[None]:
    """Around each use of a credential that someone has typed. Raises ClusterProblem or Throttled."""
    shown_as = login if Identity.objects.filter(realm=cluster.effective_realm, login=login).exists() else ""
    with (
        access.explained(cluster),
        throttle.attempt(cluster.account_of(login), visitor, cluster.first_host, shown_as=shown_as) as attempt,
    ):
        try:
            yield
        except LoginRefused:
            attempt.has_failed = True
            raise


def used_second_factor(cluster: Cluster, connection: SSHConnection) -> bool:
    """A push cannot be seen from here, so only the administrator can tell of it."""
    return connection.used_code or cluster.sends_push


def read_unix_user(connection: Connection, cluster: Cluster, login: str) -> UnixUser:
    try:
        # Not in the login shell: a user whose profile is broken can still prove who they are.
        name, uid, home, *groups = connection.send(WHO_AM_I, ()).stdout.rstrip(b"\0").split(b"\0")
    except (Unreachable, ValueError) as error:
        if isinstance(error, Unreachable) and (error.code == "timed_out" or not connection.is_open):
            raise
        raise ClusterProblem(cluster, "no_shell") from error
    if uid == b"0" and not cluster.is_local:
        raise ClusterProblem(cluster, "root_refused")
    found = UnixUser(login, printable(name), RemotePath.from_bytes(home), [printable(group) for group in groups])
    if not admits(cluster.groups, found.groups):
        raise ClusterProblem(cluster, "group_refused")
    return found
