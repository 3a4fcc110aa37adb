"""A conversation that is a plain stream of bytes, between the web server's event loop and a gateway's threads."""

import asyncio
import socket
import threading
from contextlib import suppress

from gateway import calls, reaching, routing, server, sockets
from gateway.wire import HEADER, Gone, Kind, Wire, frame

CHUNK = 2**18


def dial(call: calls.Call) -> socket.socket:
    """It may wait for a gateway that is restarting. Raises Down."""
    if not routing.is_own(call.address):
        return reaching.dial(call.address)
    ours, theirs = socket.socketpair()
    server.start_serving(theirs)
    return ours


async def begin(call: calls.Call, sock: socket.socket) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Raises OSError."""
    is_remote = sock.family != socket.AF_UNIX
    tls = {"ssl": sockets.tls(is_server=False), "server_hostname": sockets.TLS_NAME} if is_remote else {}
    reader, writer = await asyncio.open_connection(sock=sock, limit=CHUNK, **tls)  # type: ignore[arg-type]
    writer.write(frame(Kind.CALL, call.message))
    return reader, writer


async def next_message(reader: asyncio.StreamReader) -> tuple[Kind, bytes]:
    kind, size = HEADER.unpack(await reader.readexactly(HEADER.size))
    return kind, await reader.readexactly(size)


async def open_pipe(call: calls.Call) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Returns once the conversation has made its `Pipe`. Raises what it has raised before that, or Down."""
    try:
        reader, writer = await begin(call, await asyncio.to_thread(dial, call))
    except OSError as error:
        raise reaching.Down from error
    try:
        kind, payload = await next_message(reader)
        if kind != Kind.BYTES:
            calls.outcome(kind, payload)
    except BaseException as error:
        writer.close()
        if isinstance(error, OSError | EOFError):
            raise reaching.Down from error
        raise
    return reader, writer


class Pipe:
    """The gateway's end. One thread may send while another receives. Its conversation has to end by raising Gone."""

    def __init__(self, wire: Wire) -> None:
        wire.send(Kind.BYTES, b"")
        self._wire, self._turn = wire, threading.Lock()  # TLS takes one thread at a time.

    def receive(self, seconds: float) -> bytes:
        """Empty at its end, or after so long a silence."""
        with suppress(Gone):
            if self._wire.has_news(seconds):
                with self._turn:
                    return self._wire.receive_bare(CHUNK, seconds)
        return b""

    def send(self, data: bytes, seconds: float) -> None:
        """Raises BrokenPipeError."""
        try:
            with self._turn:
                self._wire.send_bare(data, seconds)
        except Gone as error:
            raise BrokenPipeError from error

    def close(self) -> None:
        self._wire.cut()
