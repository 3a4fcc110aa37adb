"""Functions that run in a gateway, whoever calls them.

The first argument has a `login`, which decides the gateway. Where that is this very process, as in embedded mode, a
verb is a plain call. Never call one inside a transaction: the gateway could not see its rows, or would wait for them.
"""

import socket
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Concatenate, Generic, NamedTuple, ParamSpec, Self, TypeVar

from django.utils import translation
from django.utils.translation import gettext_lazy as _

from accounts import audit
from common import outages
from common.database import give_back
from common.problems import Problem
from gateway import codec, routing, sockets
from gateway.wire import Gone, Kind, Wire

P = ParamSpec("P")
R = TypeVar("R")

SECONDS_FOR_A_RESTART = 10  # Callers wait so long for a gateway that has just gone. After that they fail at once.
SECONDS_BETWEEN_PINGS, SECONDS_FOR_A_PING = 5, 15
LONGEST_SILENCE = 1500  # Of a stream. It is more than the deadlines of a client and a cluster add up to.
MOST_IDLE_WIRES = 32
DOWN = _("The portal's gateway to the clusters is not answering. Jobs go on. Try again in a moment.")

VERBS: "dict[str, Verb | Conversation]" = {}
_idle: defaultdict[str, deque[Wire]] = defaultdict(deque)
_missed: dict[str, tuple[float, float]] = {}  # When a gateway was first found to be away, and when last.
_frozen: dict[str, threading.Lock] = {}  # Whoever has the lock asks whether it has thawed. The others fail at once.


class Down(Problem):
    """There was no answer. The verb may or may not have run."""

    def __init__(self) -> None:
        super().__init__("gateway_down", DOWN, 503)


@codec.crosses_by_fields
class Caller(NamedTuple):
    """For whom work is done in another process or thread."""

    language: str | None
    origin: audit.Origin | None

    @classmethod
    def current(cls) -> Self:
        return cls(translation.get_language(), audit.origin())

    @contextmanager
    def assumed(self) -> Iterator[None]:
        with translation.override(self.language), audit.coming_from(self.origin):
            yield


@dataclass(frozen=True)
class Call:
    address: str
    message: bytes

    @classmethod
    def of(cls, name: str, args: tuple[Any, ...], kwargs: dict[str, Any], address: str = "") -> Self:
        message = codec.dumps([name, Caller.current(), codec.dumps([list(args), kwargs])])
        return cls(address or routing.address_of(args[0].login), message)

    @contextmanager
    def opened(self) -> Iterator[Wire]:
        """On a wire of its own. Raises Down."""
        _fail_if_frozen(self.address)
        wire = _new_wire(self.address)
        try:
            wire.send(Kind.CALL, self.message, LONGEST_SILENCE)
            yield wire
        except Gone as error:
            raise Down from error
        finally:
            wire.close()

    def next_message(self, wire: Wire) -> tuple[Kind, bytes]:
        """A verb has deadlines of its own, so it is given its time as long as its gateway is not frozen."""
        while not wire.has_news(SECONDS_BETWEEN_PINGS):
            if self.address in _frozen or not answers(self.address):
                _frozen.setdefault(self.address, threading.Lock())
                outages.of_gateway(self.address).note_failure("it has left a ping unanswered.")
                raise Gone
        return wire.receive(SECONDS_FOR_A_PING)

    def result(self, *, waits: bool = True) -> Any:
        """Raises what the verb has raised, or Down."""
        _fail_if_frozen(self.address)
        wire = _idle_wire(self.address) or _new_wire(self.address, waits=waits)
        give_back()
        try:
            wire.send(Kind.CALL, self.message, LONGEST_SILENCE)
            answer = self.next_message(wire)
        except Gone as error:
            wire.close()
            raise Down from error
        if len(_idle[self.address]) < MOST_IDLE_WIRES:
            _idle[self.address].append(wire)
        else:
            wire.close()
        return outcome(*answer)


class Verb(Generic[P, R]):
    def __init__(self, function: Callable[P, R]) -> None:
        self.function, self.name = function, f"{function.__module__}.{function.__name__}"
        VERBS[self.name] = self

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._at(routing.address_of(args[0].login), args, kwargs, waits=True)  # type: ignore[attr-defined]

    def at(self, address: str, *args: P.args, **kwargs: P.kwargs) -> R:
        """In that gateway, and without waiting for it to start."""
        return self._at(address, args, kwargs, waits=False)

    def in_each(self, *args: P.args, **kwargs: P.kwargs) -> list[R]:
        """The results of those gateways that answer."""
        results = []
        for address in routing.addresses():
            with suppress(Down):
                results.append(self.at(address, *args, **kwargs))
        return results

    def _at(self, address: str, args: Any, kwargs: Any, *, waits: bool) -> R:
        if routing.is_own(address):
            return self.function(*args, **kwargs)
        result: R = Call.of(self.name, args, kwargs, address).result(waits=waits)
        return result


class Conversation(Generic[P]):
    """A verb that gets its caller's wire before its arguments, and exchanges bytes or text on it until it returns."""

    def __init__(self, function: Callable[Concatenate[Wire, P], object]) -> None:
        self.function, self.name = function, f"{function.__module__}.{function.__name__}"
        VERBS[self.name] = self

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Call:
        return Call.of(self.name, args, kwargs)


verb, conversation = Verb, Conversation


def outcome(kind: Kind, payload: bytes) -> Any:
    if kind == Kind.ERROR:
        raise codec.loads(payload) or Down()
    return codec.loads(payload)


def answers(address: str) -> bool:
    with suppress(Down, Gone), closing(_new_wire(address, waits=False)) as wire:
        wire.send(Kind.CALL, Call.of(_ping.name, (), {}, address).message, SECONDS_FOR_A_PING)
        return wire.receive(SECONDS_FOR_A_PING)[0] == Kind.RESULT
    return False


def stand_in() -> None:
    """For a command that must work on a site that is stopped: it does the work of the gateways that do not answer."""
    for address in routing.addresses():
        try:
            sockets.dial(address).close()
        except OSError:
            routing.own.add(address)


def dial(address: str, *, waits: bool = True) -> socket.socket:
    """Raises Down."""
    outage = outages.of_gateway(address)
    while True:
        try:
            sock = sockets.dial(address)
        except OSError as error:
            now = time.monotonic()
            first, last = _missed.get(address, (now, now))
            first = first if now - last < 6 * SECONDS_FOR_A_RESTART else now
            _missed[address] = first, now
            if not waits:
                raise Down from error
            if now - first > SECONDS_FOR_A_RESTART:
                outage.note_failure(f"{error.strerror or error}. Start `hpcportal gateway`.")
                raise Down from error
            give_back()
            time.sleep(0.1)
        else:
            _missed.pop(address, None)
            if address not in _frozen:  # The system takes a frozen one's connections for it.
                outage.note_success()
            return sock


@verb
def _ping() -> None:
    pass


def _fail_if_frozen(address: str) -> None:
    if asking := _frozen.get(address):
        if not asking.acquire(blocking=False):
            raise Down
        try:
            if not answers(address):
                raise Down
        finally:
            asking.release()
        _frozen.pop(address, None)
        outages.of_gateway(address).note_success()


def _new_wire(address: str, *, waits: bool = True) -> Wire:
    sock = dial(address, waits=waits)
    try:
        return Wire(sockets.secured(sock, is_server=False))
    except OSError as error:
        sock.close()
        outages.of_gateway(address).note_failure(f"{error}. Do all processes have the same `secret_key`?")
        raise Down from error


def _idle_wire(address: str) -> Wire | None:
    with suppress(IndexError):
        while (wire := _idle[address].pop()).has_news():  # Its gateway has been restarted.
            wire.close()
        return wire
    return None
