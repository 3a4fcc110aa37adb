"""A browser's WebSocket, joined to the program's. A desktop's program has none, and gets the bare bytes."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from websockets.client import ClientProtocol
from websockets.exceptions import WebSocketException
from websockets.frames import DATA_OPCODES, EXTERNAL_CLOSE_CODES, CloseCode, Frame, Opcode
from websockets.http11 import Response
from websockets.uri import WebSocketURI

from common.problems import Problem
from webapps.proxy import headers
from webapps.proxy.exchange import Exchange, no_answer

LARGE = 2**16


async def carry(exchange: Exchange, note_message: Callable[[], None], *, is_bare: bool) -> None:
    """Raises Problem if the program does not take it."""
    end = _Bare(exchange) if is_bare else _Framed(exchange)

    async def to_program() -> None:
        while (message := await exchange.receive())["type"] == "websocket.receive":
            data = message["bytes"] if message.get("text") is None else message["text"]
            note_message()
            await end.send(data)
        await end.close(message["code"])

    async def to_browser() -> None:
        async for data in end.messages():
            await exchange.send({"type": "websocket.send", "text" if isinstance(data, str) else "bytes": data})
            if len(data) > LARGE:
                await exchange.send({"type": "websocket.send"})  # Nothing, once the browser has taken that.
            del data

    await exchange.until_one_ends(end.accept())
    if not exchange.is_withdrawn.is_set():
        with suppress(OSError, RuntimeError, ValueError, WebSocketException):  # The second, if a ping was missed.
            await exchange.until_one_ends(to_program(), to_browser())
    with suppress(RuntimeError):
        code = CloseCode.POLICY_VIOLATION if exchange.is_withdrawn.is_set() else end.code
        await exchange.send({"type": "websocket.close", "code": code, "reason": end.reason})


class _Bare:
    code: int = CloseCode.GOING_AWAY
    reason = ""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange, self._stream = exchange, exchange.stream

    async def accept(self) -> None:
        await self._exchange.send({"type": "websocket.accept"})

    async def send(self, data: str | bytes) -> None:
        await self._stream.write(data.encode() if isinstance(data, str) else data)

    async def close(self, code: int) -> None:
        pass

    async def messages(self) -> AsyncIterator[str | bytes]:
        while data := await self._stream.read():
            yield data


class _Framed(_Bare):
    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange)
        uri = WebSocketURI(False, "localhost", 80, "/", "")
        self._program = ClientProtocol(uri, subprotocols=exchange.scope["subprotocols"] or None, max_size=None)
        self._events, self._turn = self._read(), asyncio.Lock()

    async def accept(self) -> None:
        request = self._program.connect()
        request.path = self._exchange.target.decode("latin-1")
        del request.headers["Host"]
        try:
            request.headers.update([(name.decode(), value.decode("latin-1")) for name, value in self._exchange.headers])
            self._program.send_request(request)
            await self._flush()
            response = await anext(self._events, None)
        except (OSError, ValueError, WebSocketException) as error:
            raise no_answer() from error
        if not isinstance(response, Response):
            raise no_answer()
        if self._program.handshake_exc:
            status = response.status_code if 400 <= response.status_code < 600 else 502
            raise Problem("socket_refused", no_answer().message, status)
        cookies = [
            (b"set-cookie", value.encode("latin-1", "replace")) for value in response.headers.get_all("Set-Cookie")
        ]
        accepted = {"subprotocol": self._program.subprotocol, "headers": headers.for_browser(cookies)}
        await self._exchange.send({"type": "websocket.accept", **accepted})

    async def send(self, data: str | bytes) -> None:
        if isinstance(data, str):
            self._program.send_text(data.encode())
        else:
            self._program.send_binary(data)
        await self._flush()

    async def close(self, code: int) -> None:
        self._program.send_close(code if _can_be_sent(code) else CloseCode.GOING_AWAY)
        await self._flush()

    async def messages(self) -> AsyncIterator[str | bytes]:
        message, is_text = bytearray(), False
        async for frame in self._events:
            assert isinstance(frame, Frame)
            if frame.opcode is Opcode.CLOSE and (close := self._program.close_rcvd):
                self.code = close.code if _can_be_sent(close.code) else CloseCode.NORMAL_CLOSURE
                self.reason = close.reason
                return
            if frame.opcode in DATA_OPCODES:
                is_text = is_text if frame.opcode is Opcode.CONT else frame.opcode is Opcode.TEXT
                message += frame.data
                if frame.fin:
                    data, message = message.decode() if is_text else bytes(message), bytearray()
                    yield data
                    data, frame.data = b"", b""  # Or a quiet socket would keep its last message.
            if not message:  # Of the next message, at most one read has come.
                self._exchange.share.release()

    async def _read(self) -> AsyncIterator[object]:
        while not self._program.parser_exc:
            data = await self._stream.read()
            if not self._exchange.share.hold(len(data)):
                self.code = CloseCode.MESSAGE_TOO_BIG
                return
            if data:
                self._program.receive_data(data)
            else:
                self._program.receive_eof()
            with suppress(BrokenPipeError):
                await self._flush()  # Such as the answer to a ping.
            for event in self._program.events_received():
                yield event
            if not data:
                return

    async def _flush(self) -> None:
        if data := b"".join(self._program.data_to_send()):
            async with self._turn:  # Or a pong could land in the middle of a long message.
                await self._stream.write(data)


def _can_be_sent(code: int) -> bool:
    return code in EXTERNAL_CLOSE_CODES or 3000 <= code < 5000
