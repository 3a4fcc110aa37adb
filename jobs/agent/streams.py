"""Many connections to a program, on one link between the portal and the agent. Both ends use this module.

A stream may have only WINDOW bytes on their way, so one that is not read holds up no other, and takes no more memory.
"""

import asyncio
import struct
from typing import Callable, Dict

FRAME = struct.Struct("!IBI")  # The stream's number, the kind, and the length of what follows.
OPEN, DATA, CLOSE, CREDIT, PING, IN_USE = range(6)
CHUNK, WINDOW = 2**18, 2**21
SECONDS_OF_SILENCE = 60


class Stream:
    def __init__(self, link: "Link", number: int) -> None:
        self._link, self._number = link, number
        self._unread, self._taken, self._credit = bytearray(), 0, WINDOW
        self._has_news, self._has_room = asyncio.Event(), asyncio.Event()
        self._is_closed = self._is_cut_off = False

    async def read(self) -> bytes:
        """Empty at its end. Raises ConnectionResetError if the link was lost before that."""
        while not (self._unread or self._is_closed):
            self._has_news.clear()
            await self._has_news.wait()
        if self._is_cut_off and not self._unread:
            raise ConnectionResetError
        data, self._unread = bytes(self._unread), bytearray()
        self._taken += len(data)
        if self._taken >= WINDOW // 4 and not self._is_closed:
            self._link.send(self._number, CREDIT, self._taken.to_bytes(4, "big"))
            self._taken = 0
        return data

    async def write(self, data: bytes) -> None:
        """Raises OSError."""
        while data:
            while not (self._credit or self._is_closed):
                self._has_room.clear()
                await self._has_room.wait()
            if self._is_closed:
                raise BrokenPipeError
            size = min(len(data), self._credit, CHUNK)
            self._credit -= size
            self._link.send(self._number, DATA, data[:size])
            data = data[size:]
            await self._link.drain()

    def close(self) -> None:
        if not self._is_closed:
            self._link.send(self._number, CLOSE)
            self.end()

    def end(self, is_cut_off: bool = False) -> None:
        self._link.streams.pop(self._number, None)
        self._is_closed, self._is_cut_off = True, is_cut_off
        self._has_news.set()
        self._has_room.set()

    def take(self, kind: int, payload: bytes) -> None:
        if kind == DATA:
            self._unread += payload
            self._has_news.set()
        elif kind == CREDIT:
            self._credit += int.from_bytes(payload, "big")
            self._has_room.set()
        else:
            self.end()
        if max(len(self._unread), self._credit) > WINDOW:
            raise ConnectionAbortedError


class Link:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.streams: Dict[int, Stream] = {}
        self.is_open = True
        self._reader, self._writer, self._draining, self._last_number = reader, writer, asyncio.Lock(), 0
        self._was_heard = True

    def open(self) -> Stream:
        """Nobody waits for the other end. If the program is not there, the stream just ends."""
        self._last_number += 1
        self.send(self._last_number, OPEN)
        return self.accept(self._last_number)

    def accept(self, number: int) -> Stream:
        stream = self.streams[number] = Stream(self, number)
        if not self.is_open:
            stream.end(is_cut_off=True)
        return stream

    def send(self, number: int, kind: int, payload: bytes = b"") -> None:
        if self.is_open and not self._writer.transport.is_closing():
            self._writer.write(FRAME.pack(number, kind, len(payload)) + payload)

    async def drain(self) -> None:
        async with self._draining:
            await self._writer.drain()

    def close(self) -> None:
        self.is_open = False
        self._writer.transport.abort()
        for stream in list(self.streams.values()):
            stream.end(is_cut_off=True)

    async def run(self, hear: Callable[[int, int], None] = lambda number, kind: None) -> None:
        """Until the link is lost. `hear` is told of each frame."""
        heartbeat = asyncio.ensure_future(self._beat())
        try:
            while self.is_open:
                number, kind, size = FRAME.unpack(await self._reader.readexactly(FRAME.size))
                if size > CHUNK:
                    break
                payload, self._was_heard = await self._reader.readexactly(size), True
                if number in self.streams:
                    self.streams[number].take(kind, payload)
                hear(number, kind)
        except (OSError, EOFError):
            pass
        finally:
            heartbeat.cancel()
            self.close()

    async def _beat(self) -> None:
        while self._was_heard:
            self._was_heard = False
            for _ in range(3):
                await asyncio.sleep(SECONDS_OF_SILENCE / 6)
                self.send(0, PING)
        self.close()
