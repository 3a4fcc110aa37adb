"""Messages on a socket between two of the portal's processes: a kind, a length, and that many bytes."""

import select
import socket
import ssl
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum

HEADER = struct.Struct("!BI")
SECONDS_TO_HANG_UP = 5


class Kind(IntEnum):
    CALL = 0
    RESULT = 1
    ERROR = 2
    BYTES = 3  # These two pass between a conversation's call and its result.
    TEXT = 4
    PING = 5  # It is sent back.


class Gone(Exception):
    """The other side has hung up, or has been silent for too long."""


def frame(kind: Kind, payload: bytes) -> bytes:
    return HEADER.pack(kind, len(payload)) + payload


class Wire:
    """For one thread at a time. Its methods raise Gone."""

    def __init__(self, sock: socket.socket) -> None:
        self._socket, self._is_cut = sock, False

    def fileno(self) -> int:
        return self._socket.fileno()

    def has_news(self, seconds: float = 0, or_else: socket.socket | None = None) -> bool:
        """Whether a message or the end has arrived. The wait ends too when `or_else` can be read."""
        if isinstance(self._socket, ssl.SSLSocket) and self._socket.pending():
            return True
        watched = select.poll()
        for each in filter(None, (self._socket, or_else)):
            watched.register(each, select.POLLIN)
        return self.fileno() in dict(watched.poll(1000 * seconds))

    def send(self, kind: Kind, payload: bytes, seconds: float | None = None) -> None:
        self.send_bare(frame(kind, payload), seconds)

    def send_bare(self, data: bytes, seconds: float | None) -> None:
        with self._within(seconds):
            self._socket.sendall(data)

    def receive_bare(self, size: int, seconds: float) -> bytes:
        with self._within(seconds):
            return self._socket.recv(size)

    def cut(self) -> None:
        """For any thread. Nothing more is sent, and whoever waits for the wire is woken."""
        self._is_cut = True
        with suppress(OSError):
            socket.socket.shutdown(self._socket, socket.SHUT_RDWR)  # TLS's own would go on in plain text.

    def receive(self, seconds: float | None = None) -> tuple[Kind, bytes]:
        with self._within(seconds):
            kind, size = HEADER.unpack(self._read(HEADER.size))
            return Kind(kind), self._read(size)

    def hang_up(self) -> None:
        """Waits for the other side to close. Closing on unread bytes could take the last message from it."""
        with suppress(Gone):
            while not self._is_cut:
                self.receive(SECONDS_TO_HANG_UP)
        self.close()

    def close(self) -> None:
        self._socket.close()

    def _read(self, size: int) -> bytes:
        parts = []
        while size:
            if not (part := self._socket.recv(min(size, 2**20))):
                raise Gone
            parts.append(part)
            size -= len(part)
        return b"".join(parts)

    @contextmanager
    def _within(self, seconds: float | None) -> Iterator[None]:
        try:
            self._socket.settimeout(seconds)
            yield
        except OSError as error:
            raise Gone from error
