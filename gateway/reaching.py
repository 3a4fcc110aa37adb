"""Wires to a gateway, and what a caller does about one that is restarting, gone or frozen."""

import socket
import threading
import time
from collections import defaultdict, deque
from contextlib import closing, suppress

from django.utils.translation import gettext_lazy as _

from common import outages
from common.database import give_back
from common.problems import Problem
from gateway import routing, sockets
from gateway.wire import Gone, Kind, Wire

SECONDS_FOR_A_RESTART = 10  # Callers wait so long for a gateway that has just gone. After that they fail at once.
SECONDS_BETWEEN_PINGS, SECONDS_FOR_A_PING = 5, 15
MOST_IDLE_WIRES = 32
DOWN = _("The portal's gateway to the clusters is not answering. Jobs go on. Try again in a moment.")

_idle: defaultdict[str, deque[Wire]] = defaultdict(deque)
_missed: dict[str, tuple[float, float]] = {}  # When a gateway was first found to be away, and when last.
_frozen: dict[str, threading.Lock] = {}  # Whoever has the lock asks whether it has thawed. The others fail at once.


class Down(Problem):
    """There was no answer. The verb may or may not have run."""

    def __init__(self) -> None:
        super().__init__("gateway_down", DOWN, 503)


def wire_to(address: str, *, waits: bool = True, may_reuse: bool = False) -> Wire:
    """Raises Down."""
    _fail_if_frozen(address)
    return (may_reuse and _idle_wire(address)) or _new_wire(address, waits=waits)


def keep_for_reuse(address: str, wire: Wire) -> None:
    if len(_idle[address]) < MOST_IDLE_WIRES:
        _idle[address].append(wire)
    else:
        wire.close()


def next_message(address: str, wire: Wire) -> tuple[Kind, bytes]:
    """A verb has deadlines of its own, so it is given its time as long as its gateway is not frozen. Raises Gone."""
    while not wire.has_news(SECONDS_BETWEEN_PINGS):
        if address in _frozen or not answers(address):
            _frozen.setdefault(address, threading.Lock())
            outages.of_gateway(address).note_failure("it has left a ping unanswered.")
            raise Gone
    return wire.receive(SECONDS_FOR_A_PING)


def answers(address: str) -> bool:
    with suppress(Down, Gone), closing(_new_wire(address, waits=False)) as wire:
        wire.send(Kind.PING, b"", SECONDS_FOR_A_PING)
        return wire.receive(SECONDS_FOR_A_PING)[0] == Kind.PING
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
