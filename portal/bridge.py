"""Django's WSGI application behind an ASGI server, which is what can carry WebSockets.

The libraries that do this keep a whole body in memory or on disk, or go on sending to a client that has left. Here
bodies stream in both directions, and each side waits for the other.
"""

import asyncio
import io
import logging
import sys
from collections.abc import Awaitable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any, TypeVar
from urllib.parse import unquote_to_bytes
from wsgiref.util import FileWrapper

from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpResponse

from clusters.transport.errors import TransportError
from common.problems import Problem
from gateway import websockets
from webapps.proxy.passage import Passage

CHUNK = 2**18
# A client that has vanished would otherwise hold a thread and an SSH channel for ever.
SECONDS_TO_SEND, SECONDS_TO_RECEIVE = 60, 600

T = TypeVar("T")
logger = logging.getLogger(__name__)


class Bridge:
    def __init__(self, django: WSGIHandler, threads: int) -> None:
        self._django, self._threads = django, ThreadPoolExecutor(threads, "web")  # Each is started when first needed.

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        exchange, is_socket = _Exchange(scope, receive, send), scope["type"] == "websocket"
        if is_socket:
            await receive()
            exchange.environ[websockets.HANDOVER] = handover = websockets.Handover()
        whole = await exchange.loop.run_in_executor(self._threads, exchange.answer, self._django)
        if exchange.passage and (refusal := await exchange.passage.carry(scope, receive, send)):
            whole = exchange.replace_with(refusal)
        if is_socket and handover.begun:
            await websockets.carry(handover, receive, send)
        elif whole is not None:
            with suppress(OSError):
                await exchange.respond(whole, is_last=True)


class _Exchange(io.RawIOBase):
    """One request. Django reads its body from this, and only `respond` runs in the event loop."""

    def __init__(self, scope: Any, receive: Any, send: Any) -> None:
        self.loop, self._receive, self._send = asyncio.get_running_loop(), receive, send
        self._is_socket = scope["type"] == "websocket"
        self._unread, self._has_more = memoryview(b""), not self._is_socket
        self._start: dict[str, Any] | None = None
        self._end_of_client: asyncio.Task[None] | None = None
        self.environ = _environ(scope)
        self.passage: Passage | None = None

    def answer(self, django: WSGIHandler) -> bytes | None:
        """Returns a body that is whole, and sends one that streams."""
        environ = self.environ | {"wsgi.input": io.BufferedReader(self)}
        response: Any = django(environ, self._start_response)  # type: ignore[arg-type]
        with closing(response):
            if isinstance(response, Passage):
                self.passage = response
                return None
            if isinstance(response, HttpResponse):
                return response.content
            if not self._is_socket and environ["REQUEST_METHOD"] != "HEAD" and not self._stream(response):
                return None
        return b""

    def replace_with(self, response: HttpResponse) -> bytes:
        self._start_response(str(response.status_code), list(response.items()))
        return response.content

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._unread and self._has_more:
            message = self._wait_for(self._receive(), SECONDS_TO_SEND)
            if message["type"] != "http.request":
                raise ConnectionResetError
            self._unread, self._has_more = memoryview(message["body"]), message["more_body"]
        size = min(len(buffer), len(self._unread))
        buffer[:size], self._unread = self._unread[:size], self._unread[size:]
        return size

    async def respond(self, body: bytes, *, is_last: bool = False) -> None:
        kind = "websocket.http.response" if self._is_socket else "http.response"
        if self._start:
            start, self._start = self._start, None
            await self._send({"type": f"{kind}.start", **start})
        if not (is_last or self._end_of_client):
            self._end_of_client = asyncio.create_task(self._await_end_of_client())
        await self._send({"type": f"{kind}.body", "body": body, "more_body": not is_last})

    def _start_response(self, status: str, headers: list[tuple[str, str]]) -> None:
        encoded = [(name.encode("latin-1"), value.strip().encode("latin-1")) for name, value in headers]
        self._start = {"status": int(status[:3]), "headers": encoded}

    def _stream(self, chunks: Iterable[bytes]) -> bool:
        """Returns whether all was sent. If not, the server breaks the connection, which is what tells the client."""
        try:
            for chunk in chunks:
                self._wait_for(self.respond(chunk), SECONDS_TO_RECEIVE)
                if self._end_of_client and self._end_of_client.done():
                    return False
        except (Problem, TransportError, TimeoutError) as error:
            logger.warning("The answer to %s was cut short: %r", self.environ["PATH_INFO"], error)
            return False
        return True

    async def _await_end_of_client(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass

    def _wait_for(self, work: Awaitable[T], seconds: float) -> T:
        async def in_time() -> T:
            async with asyncio.timeout(seconds):
                return await work

        return asyncio.run_coroutine_threadsafe(in_time(), self.loop).result()


# CPython maps a thread's frames in 16 KB chunks, and a template whose loop straddles the end of one maps and unmaps the
# next thousands of times. A large frame gets a chunk of twice its size, in which all of a request's then fit.
_Exchange.answer.__code__ = _Exchange.answer.__code__.replace(co_stacksize=2**14)


def _environ(scope: Any) -> dict[str, Any]:
    environ = {
        "REQUEST_METHOD": scope.get("method", "GET"),
        "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "REMOTE_ADDR": (scope["client"] or [""])[0],
        "wsgi.url_scheme": "https" if scope["scheme"] in ("https", "wss") else "http",
        "wsgi.errors": sys.stderr,
        "wsgi.file_wrapper": lambda file, size: FileWrapper(file, CHUNK),
    }
    for name, value in scope["headers"]:
        if b"_" in name:  # X_Forwarded_For would pass for the proxy's own header.
            continue
        key = name.decode("latin-1").upper().replace("-", "_")
        key = key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{key}"
        earlier = f"{environ[key]}{'; ' if key == 'HTTP_COOKIE' else ','}" if key in environ else ""
        environ[key] = earlier + value.decode("latin-1")
    return environ
