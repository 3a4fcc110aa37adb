"""An open page, as the gateway sees it: the wire that its WebSocket is joined to."""

import socket
import time
from contextlib import suppress

from gateway.wire import Gone, Kind, Wire

SECONDS_BETWEEN_HEARTBEATS = 10
SECONDS_TO_TAKE = 30
HEARTBEAT = "{}"  # A page's script cannot see a ping.
MAX_TEXT = 1000


class Viewer:
    """Only `wake` is for other threads. The rest raises Gone."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._bell, self._rope = socket.socketpair()
        for end in (self._bell, self._rope):
            end.setblocking(False)
        self._beat_at = time.monotonic()

    def close(self) -> None:
        self._bell.close()
        self._rope.close()

    def wake(self) -> None:
        with suppress(OSError):
            self._rope.send(b".")

    def send(self, message: str | bytes) -> None:
        kind, payload = (Kind.TEXT, message.encode()) if isinstance(message, str) else (Kind.BYTES, message)
        self._wire.send(kind, payload, SECONDS_TO_TAKE)

    def receive(self, seconds: float) -> str | bytes:
        """Empty if nothing has come. Returns sooner when woken."""
        has_news = self._wire.has_news(seconds, or_else=self._bell)
        with suppress(BlockingIOError):
            self._bell.recv(4096)
        if time.monotonic() - self._beat_at > SECONDS_BETWEEN_HEARTBEATS:
            self._beat_at = time.monotonic()
            self.send(HEARTBEAT)
        kind, payload = self._wire.receive(SECONDS_TO_TAKE) if has_news else (Kind.BYTES, b"")
        if kind == Kind.TEXT and len(payload) > MAX_TEXT:
            raise Gone
        return payload.decode() if kind == Kind.TEXT else payload
