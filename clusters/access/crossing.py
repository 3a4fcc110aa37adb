"""How connections, rows and errors pass between the gateway and its callers."""

import secrets
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from django.db import DEFAULT_DB_ALIAS

import gateway
from clusters.models import Cluster, Registration
from clusters.problems import ClusterProblem
from clusters.transport.connection import MAX_OUTPUT, TIMEOUT, Admission, Connection
from clusters.transport.errors import HostKeyMismatch, LoginRefused, TransportError, Unreachable
from clusters.transport.handshake import Endpoint
from clusters.transport.keys import Key
from clusters.transport.login import Credential
from clusters.transport.paths import RemotePath
from clusters.transport.prompts import Prompt, Question
from clusters.transport.sessions import DirectConnection
from clusters.transport.shell import Reply
from clusters.transport.terminal import Size
from common.database import give_back
from gateway import reaching
from gateway.calls import LONGEST_SILENCE, outcome
from gateway.wire import Kind, Wire

_by_handle: WeakValueDictionary[str, DirectConnection] = WeakValueDictionary()
_handles: WeakKeyDictionary[DirectConnection, str] = WeakKeyDictionary()


class RemoteConnection(Connection):
    """One that the gateway has. It arrives there as the connection itself. Its methods may raise `gateway.Down`."""

    def __init__(self, handle: str, admission: Admission) -> None:
        self.handle, self.admission = handle, admission

    @property
    def is_open(self) -> bool:
        with suppress(Unreachable):
            return _is_open(self)
        return False

    def close(self) -> None:
        with suppress(Unreachable, gateway.Down):
            _close(self)

    def run_all(self, scripts: Sequence[str], *, timeout: float = TIMEOUT, max_output: int = MAX_OUTPUT) -> list[Reply]:
        return _run_all(self, list(scripts), timeout, max_output)

    def ask_jump_host(self, command: str) -> bytes:
        return _ask_jump_host(self, command)

    def stream(
        self, script: str, data: Iterable[bytes] = (), *, timeout: float = TIMEOUT, is_lasting: bool = False
    ) -> Generator[bytes, None, Reply]:
        give_back()
        call = _stream(self, script, timeout, is_lasting)
        with call.opened() as wire:
            for chunk in filter(None, data):
                if wire.has_news():  # The script has ended early, and its message says why.
                    break
                wire.send(Kind.BYTES, chunk, LONGEST_SILENCE)
            else:
                wire.send(Kind.BYTES, b"", LONGEST_SILENCE)
            while (message := reaching.next_message(call.address, wire))[0] == Kind.BYTES:
                yield message[1]
        reply: Reply = outcome(*message)
        return reply


@gateway.verb
def _is_open(connection: Connection) -> bool:
    return connection.is_open


@gateway.verb
def _close(connection: Connection) -> None:
    connection.close()


@gateway.verb
def _run_all(connection: Connection, scripts: list[str], timeout: float, max_output: int) -> list[Reply]:
    return connection.run_all(scripts, timeout=timeout, max_output=max_output)


@gateway.verb
def _ask_jump_host(connection: Connection, command: str) -> bytes:
    return connection.ask_jump_host(command)


@gateway.conversation
def _stream(wire: Wire, connection: Connection, script: str, timeout: float, is_lasting: bool) -> Reply:
    """Each chunk waits for the next to take it, so a stalled stream holds no more than its SSH window."""

    def data() -> Iterator[bytes]:
        while chunk := wire.receive(LONGEST_SILENCE)[1]:
            yield chunk

    with closing(connection.stream(script, data(), timeout=timeout, is_lasting=is_lasting)) as output:
        while True:
            try:
                wire.send(Kind.BYTES, next(output), LONGEST_SILENCE)
            except StopIteration as end:
                reply: Reply = end.value
                return reply


def _hand_out(connection: DirectConnection) -> list[Any]:
    handle = _handles.setdefault(connection, secrets.token_hex(8))
    _by_handle[handle] = connection
    return [handle, connection.admission]


def _take_back(handle: str) -> DirectConnection:
    if connection := _by_handle.get(handle):
        return connection
    raise Unreachable("connection_lost")


def _registration(values: list[Any]) -> Registration:
    """From the database, so that a caller chooses neither the host nor the credential."""
    pk, cluster = values
    if registration := Registration.objects.select_related("cluster").filter(pk=pk).first():
        return registration
    raise ClusterProblem(Cluster(name=cluster), "not_registered")


def _cluster_values(cluster: Cluster) -> list[Any]:
    """Whole, since the set-up logs in to a cluster that is not saved yet."""
    return [getattr(cluster, field.attname) for field in Cluster._meta.concrete_fields]


gateway.crosses(DirectConnection, _hand_out, lambda values: RemoteConnection(*values))
gateway.crosses(RemoteConnection, lambda connection: connection.handle, _take_back)
gateway.crosses(Registration, lambda registration: [registration.pk, registration.cluster.name], _registration)
gateway.crosses(Cluster, _cluster_values, lambda values: Cluster.from_db(DEFAULT_DB_ALIAS, [], values))
gateway.crosses(ClusterProblem, lambda it: [it.cluster, it.code, it.detail], lambda values: ClusterProblem(*values))
gateway.crosses(RemotePath, str, RemotePath)
for error in (TransportError, Unreachable, HostKeyMismatch, LoginRefused):
    gateway.crosses(error, lambda it: [it.code, it.detail], lambda values, cls=error: cls(*values))  # type: ignore[misc]
for cls in (Admission, Credential, Endpoint, Key, Prompt, Question, Reply, Size):
    gateway.crosses_by_fields(cls)
