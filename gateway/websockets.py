"""A browser's WebSocket, joined to a conversation in a gateway.

Its opening request goes through Django like any other, to a view that checks it and calls `hand_over`. From then on the
web server's event loop passes the messages along, and no thread of the web process is involved.
"""

import asyncio
import socket
from contextlib import suppress
from dataclasses import dataclass

from asgiref.typing import ASGIReceiveCallable, ASGISendCallable
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from common.problems import Problem
from gateway import calls, streams
from gateway.wire import Kind, frame

HANDOVER = "hpcportal.handover"  # In the environment of a WebSocket's request.


@dataclass
class Handover:
    begun: tuple[calls.Call, socket.socket] | None = None


def hand_over(request: HttpRequest, call: calls.Call) -> HttpResponse:
    """Raises Problem. A browser sends cookies to any site's socket, so the origin is what stops a forgery."""
    if request.headers.get("Origin") != f"{request.scheme}://{request.get_host()}":
        raise Problem("foreign_origin", _("This socket opens only in the portal's own pages."), 403)
    handover: Handover | None = request.META.get(HANDOVER)
    if handover is None:
        raise Problem("not_a_websocket", _("This address takes only a WebSocket."), 400)
    handover.begun = call, streams.dial(call)
    return HttpResponse(status=204)


async def carry(handover: Handover, receive: ASGIReceiveCallable, send: ASGISendCallable) -> None:
    """Until either side ends."""
    assert handover.begun
    with suppress(OSError):
        await send({"type": "websocket.accept", "subprotocol": None, "headers": []})
        reader, writer = await streams.begin(*handover.begun)
        ways = [asyncio.create_task(_to_gateway(receive, writer)), asyncio.create_task(_to_browser(reader, send))]
        try:
            await asyncio.wait(ways, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for way in ways:
                way.cancel()
            writer.close()


async def _to_gateway(receive: ASGIReceiveCallable, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while (message := await receive())["type"] == "websocket.receive":
            text = message.get("text")
            writer.write(
                frame(Kind.BYTES, message["bytes"] or b"") if text is None else frame(Kind.TEXT, text.encode())
            )
            await writer.drain()


async def _to_browser(reader: asyncio.StreamReader, send: ASGISendCallable) -> None:
    with suppress(OSError, EOFError, RuntimeError):  # The last is uvicorn's, if the browser has just missed a ping.
        while True:
            kind, payload = await streams.next_message(reader)
            if kind == Kind.BYTES:
                await send({"type": "websocket.send", "bytes": payload, "text": None})
            elif kind == Kind.TEXT:
                await send({"type": "websocket.send", "bytes": None, "text": payload.decode()})
            else:
                return await send({"type": "websocket.close", "code": 1000, "reason": ""})
    return None
