"""A WebSocket on the request's own thread and socket, which gunicorn lends. wsproto speaks the protocol."""

import selectors
import socket
import ssl
import time
from contextlib import suppress
from typing import Self

from django.http import HttpRequest
from django.utils.translation import gettext as _
from wsproto import ConnectionType, WSConnection, events
from wsproto.utilities import ProtocolError

from common.problems import Problem

SECONDS_BETWEEN_PINGS = 10
SECONDS_OF_SILENCE = 30  # As from a laptop that was shut.
SECONDS_TO_CLOSE = 2
HEARTBEAT = "{}"  # A page's script cannot see a ping.
MAX_TEXT = 1000


class Closed(Exception):
    pass


class WebSocket:
    """Only `wake` is for other threads."""

    def __init__(self, request: HttpRequest) -> None:
        """Raises Problem. A browser sends cookies to any site's socket, so the origin is what stops a forgery."""
        if request.headers.get("Origin") != f"{request.scheme}://{request.get_host()}":
            raise Problem("foreign_origin", _("A terminal opens only in the portal's own pages."), 403)
        self._protocol = WSConnection(ConnectionType.SERVER)
        headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in request.headers.items()]
        try:
            self._protocol.initiate_upgrade_connection(headers, request.path)
            self._socket: socket.socket = request.META["gunicorn.socket"]
        except (ProtocolError, KeyError) as error:
            raise Problem("not_a_websocket", _("This address takes only a WebSocket."), 400) from error
        self._text = ""

    def __enter__(self) -> Self:
        self._bell, self._rope = socket.socketpair()
        self._rope.setblocking(False)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.settimeout(SECONDS_OF_SILENCE)
        self._selector = selectors.PollSelector()
        for each in (self._socket, self._bell):
            self._selector.register(each, selectors.EVENT_READ)
        self._heard_at = self._pinged_at = time.monotonic()
        with suppress(Closed):
            self._send(events.AcceptConnection())
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> bool:
        with suppress(Closed, OSError):
            self._send(events.CloseConnection(1000))
            # Closing on unread bytes would reset the connection, and the page could lose the last that it was sent.
            deadline = time.monotonic() + SECONDS_TO_CLOSE
            self._socket.settimeout(SECONDS_TO_CLOSE)
            while kind is None and time.monotonic() < deadline:
                self.receive(SECONDS_TO_CLOSE)
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # So that the view's own response goes nowhere.
        self._bell.close()
        self._rope.close()
        return kind is Closed

    def wake(self) -> None:
        with suppress(OSError):
            self._rope.send(b".")

    def send(self, message: str | bytes) -> None:
        self._send(events.TextMessage(message) if isinstance(message, str) else events.BytesMessage(bytearray(message)))

    def receive(self, seconds: float) -> list[str | bytes]:
        """Whole texts, and bytes as they come. Returns sooner when woken. Raises Closed."""
        ready = [key.fileobj for key, _mask in self._selector.select(seconds)]
        if self._bell in ready:
            self._bell.recv(4096)
        now = time.monotonic()
        if self._socket in ready:
            self._heard_at = now
            self._protocol.receive_data(self._read())
        if now - self._heard_at > SECONDS_OF_SILENCE:
            raise Closed
        if now - self._pinged_at > SECONDS_BETWEEN_PINGS:
            self._pinged_at = now
            self._send(events.Ping())
            self.send(HEARTBEAT)
        return [message for event in self._protocol.events() if (message := self._handle(event))]

    def _handle(self, event: events.Event) -> str | bytes | None:
        match event:
            case events.BytesMessage():
                return bytes(event.data)
            case events.TextMessage() if len(self._text) + len(event.data) <= MAX_TEXT:
                text = self._text + event.data
                self._text = "" if event.message_finished else text
                return text if event.message_finished else None
            case events.TextMessage() | events.CloseConnection():
                raise Closed
            case events.Ping():
                self._send(event.response())
        return None

    def _read(self) -> bytes:
        try:
            data = self._socket.recv(2**16)
            while isinstance(self._socket, ssl.SSLSocket) and self._socket.pending():  # The selector cannot see these.
                data += self._socket.recv(2**16)
        except OSError as error:
            raise Closed from error
        if not data:
            raise Closed
        return data

    def _send(self, event: events.Event) -> None:
        try:
            self._socket.sendall(self._protocol.send(event))
        except (OSError, ProtocolError) as error:
            raise Closed from error
