"""The ways in which the portal logs in for a user who is not there to answer. The first that is available is used."""

from abc import ABC, abstractmethod
from datetime import datetime
from typing import ClassVar

from django.conf import settings
from django.utils import timezone

from accounts import audit
from clusters.access import authority, logging_in, refusals
from clusters.models import KeyStatus, Registration
from clusters.problems import ClusterProblem
from clusters.transport.errors import LoginRefused
from clusters.transport.local import LocalConnection
from clusters.transport.login import Authenticator, Credential
from clusters.transport.sessions import DirectConnection
from common import vault


class Way(ABC):
    code: ClassVar[str]  # As pages and the API name it.
    is_unattended = True

    def __init__(self, registration: Registration) -> None:
        self.registration, self.cluster = registration, registration.cluster

    @property
    @abstractmethod
    def is_available(self) -> bool: ...

    @property
    def until(self) -> datetime | None:
        """When it stops working, unless its user signs in before."""
        return None

    @abstractmethod
    def log_in(self) -> DirectConnection:
        """Raises LoginRefused if it is not to be tried again."""

    def forget(self) -> None:  # noqa: B027
        """After the cluster has refused it."""


class ThisMachine(Way):
    code = "local"

    @property
    def is_available(self) -> bool:
        return self.cluster.is_local

    def log_in(self) -> DirectConnection:
        if settings.LOCAL_HOME is None:
            raise ClusterProblem(self.cluster, "local_forbidden")
        return LocalConnection(settings.LOCAL_HOME, self.cluster.command_prologue)


class SignedCertificate(Way):
    """For each login the site's authority signs a new key, which is never stored."""

    code = "certificate"

    @property
    def is_available(self) -> bool:
        return self.registration.is_certified

    @property
    def until(self) -> datetime | None:
        return self.registration.certified_until

    def log_in(self) -> DirectConnection:
        with refusals.trying_key(self.registration):
            return logging_in.log_in(self.cluster, authority.authenticator(self.cluster, self.registration.login))

    def forget(self) -> None:
        self.registration.certified_until = None
        self.registration.save(update_fields=["certified_until"])


class StoredKey(Way):
    """The portal's own, or the user's, with their certificate if it has one."""

    code = "key"

    @property
    def is_available(self) -> bool:
        return self.registration.has_key

    @property
    def until(self) -> datetime | None:
        return self.registration.key_works_until

    def log_in(self) -> DirectConnection:
        with refusals.trying_key(self.registration):
            credential = Credential(self.registration.login, key=self.registration.key())
            return logging_in.log_in(self.cluster, Authenticator(credential))

    def forget(self) -> None:
        self.registration.key_status = KeyStatus.REFUSED
        self.registration.save(update_fields=["key_status"])


class HeldPassword(Way):
    code = "password"

    @property
    def is_available(self) -> bool:
        return self.registration.has_password

    @property
    def until(self) -> datetime | None:
        return self.registration.password_expires_at

    def log_in(self) -> DirectConnection:
        with refusals.trying_password(self.registration):
            credential = Credential(self.registration.login, self.registration.password())
            return logging_in.log_in(self.cluster, Authenticator(credential))


class HeldConnection(Way):
    """Nothing is stored. The connection that the user opened is kept, and only they can open another."""

    code = "connection"
    is_unattended = False
    is_available = True

    def log_in(self) -> DirectConnection:
        raise ClusterProblem(self.cluster, "sign_in_needed")


WAYS: list[type[Way]] = [ThisMachine, SignedCertificate, StoredKey, HeldPassword, HeldConnection]


def of(registration: Registration) -> Way:
    return next(way for cls in WAYS if (way := cls(registration)).is_available)


def log_in(registration: Registration) -> DirectConnection:
    """By what is stored now: whoever has waited for another's try must not repeat it. Raises ClusterProblem too."""
    current = Registration.objects.select_related("cluster").filter(pk=registration.pk).first()
    if current is None:
        raise ClusterProblem(registration.cluster, "not_registered")
    refusals.rest_in_maintenance(current)
    way = of(current)
    try:
        return way.log_in()
    except (LoginRefused, vault.Unreadable):
        _give_up(way)
    raise ClusterProblem(current.cluster, "sign_in_needed")


def _give_up(way: Way) -> None:
    """A second try would be a second failure against the portal's address. It waits for its user now."""
    registration, cluster = way.registration, way.cluster
    registration.refused_at = timezone.now()
    if cluster.in_maintenance:  # Logins may be shut for everyone, which says nothing of this credential.
        registration.save(update_fields=["refused_at"])
        raise ClusterProblem(cluster, "maintenance", cluster.maintenance_message)
    audit.record("credential_refused", registration.user, cluster=cluster.name, login=registration.login)
    way.forget()
    registration.doubtful_refusals = 0
    registration.save(update_fields=["refused_at", "doubtful_refusals"])
    registration.drop_password()
