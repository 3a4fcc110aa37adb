"""Reads what GNU tar writes. `tarfile` takes longer over a small file than the cluster takes to send it."""

from collections.abc import Iterator
from typing import NamedTuple

BLOCK = 512
LONG_NAME, LONG_TARGET = b"L", b"K"
FILE, FOLDER, LINK = b"0", b"5", b"2"


class Member(NamedTuple):
    name: bytes
    kind: bytes
    mode: int
    size: int
    modified: int


class TarStream:
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._chunk, self._position = memoryview(b""), 0

    def members(self) -> Iterator[Member]:
        """Take each one's `content` before the next. Raises EOFError if the stream is cut off."""
        long_name = b""
        while (header := self._take(BLOCK))[0]:
            kind, size = header[156:157], _number(header[124:136])
            if kind in (LONG_NAME, LONG_TARGET):
                text = self._take(size + -size % BLOCK)
                long_name = text if kind == LONG_NAME else long_name
                continue
            name = (long_name or header[:100]).partition(b"\0")[0]
            long_name = b""
            yield Member(name, kind, _number(header[100:108]), size, _number(header[136:148]))
            self._take(-size % BLOCK)

    def content(self, size: int) -> Iterator[memoryview]:
        while size:
            if self._position == len(self._chunk):
                self._chunk, self._position = memoryview(next(self._chunks, b"")), 0
                if not self._chunk:
                    raise EOFError
            part = self._chunk[self._position : self._position + size]
            self._position, size = self._position + len(part), size - len(part)
            yield part

    def _take(self, size: int) -> bytes:
        return b"".join(self.content(size))


def _number(field: bytes) -> int:
    """Octal, or binary for what does not fit in that."""
    if field[0] & 0x80:
        return int.from_bytes(field[1:], signed=True)
    return int(field.rstrip(b"\0 ") or b"0", 8)
