"""The bytes of one file: a short excerpt at once, or any length as a stream."""

import codecs
import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace

from clusters import access
from clusters.models import Registration
from clusters.transport.connection import Connection
from clusters.transport.errors import Unreachable
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply, assignments
from filebrowser.problems import FileProblem, checked
from filebrowser.remote import bash

ALL = 2**62
CONTINUATION = re.compile(rb"\A[\x80-\xbf]{0,3}")
RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")


@dataclass(frozen=True)
class Span:
    start: int = 0
    count: int = ALL
    if_version: str = ""  # If the file has another version by now, all of it is wanted instead.

    @classmethod
    def from_header(cls, header: str, if_range: str = "") -> "Span | None":
        """None for what HTTP says to ignore, and for several ranges at once."""
        found = RANGE.fullmatch(header.strip())
        if not found or not (found[1] or found[2]):
            return None
        version = if_range.strip('"')
        if not found[1]:
            return cls(-int(found[2]) or ALL, ALL, version)
        start, last = int(found[1]), int(found[2] or ALL)
        return cls(start, last - start + 1, version) if last >= start else None


@dataclass(frozen=True)
class Source:
    """A file, and optionally bash that may change `$path`, for one whose name only the cluster knows."""

    path: RemotePath
    locate: str = ""

    def command(self, span: Span) -> str:
        values = assignments(path=self.path, start=span.start, count=span.count, if_version=span.if_version)
        return values + self.locate + bash("read")


@dataclass(frozen=True)
class Part:
    """Which bytes of a file follow."""

    path: RemotePath
    size: int
    start: int
    count: int
    version: str

    @classmethod
    def parse(cls, header: bytes) -> "Part":
        size, start, count, version, path = header.split(b" ", 4)
        return cls(RemotePath.from_bytes(path), int(size), int(start), int(count), version.decode())


@dataclass(frozen=True)
class Excerpt:
    part: Part
    data: bytes

    @classmethod
    def parse(cls, reply: Reply, source: Source) -> "Excerpt":
        header, _, data = checked(reply, source.path).stdout.partition(b"\0")
        return cls(Part.parse(header), data)

    @property
    def is_binary(self) -> bool:
        return b"\0" in self.data

    def from_a_whole_character(self) -> "Excerpt":
        part, cut = self.part, len(CONTINUATION.findall(self.data)[0]) if self.part.start else 0
        return Excerpt(replace(part, start=part.start + cut, count=part.count - cut), self.data[cut:])

    def text(self) -> tuple[str, int]:
        """The text, and the offset at which to go on: before a character that the excerpt cuts in two."""
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        text = decoder.decode(self.data)
        return text, self.part.start + len(self.data) - len(decoder.getstate()[0])


def read_excerpt(connection: Connection, source: Source, span: Span) -> Excerpt:
    return Excerpt.parse(connection.run(source.command(span), max_output=span.count), source)


class Download(Iterator[bytes]):
    """Raises its Problem on creation, while there is still time for an error page. Close it."""

    def __init__(self, registration: Registration, source: Source, span: Span) -> None:
        with ExitStack() as stack:
            connection = stack.enter_context(access.connect_for_transfer(registration))
            self._chunks = connection.stream(source.command(span), is_lasting=True)
            stack.callback(self._chunks.close)
            header, _, self._first = read_until_nul(self._chunks, source.path).partition(b"\0")
            self.part = Part.parse(header)
            self._left = self.part.count
            self.close = stack.pop_all().close

    def __next__(self) -> bytes:
        chunk, self._first = self._first or next(self._chunks, b""), b""
        self._left -= len(chunk)
        if chunk:
            return chunk
        if self._left:  # The file shrank. Only a broken connection tells the client that its copy is short.
            raise Unreachable("connection_lost")
        raise StopIteration


def read_until_nul(chunks: Generator[bytes, None, Reply], path: RemotePath) -> bytes:
    received = b""
    try:
        while b"\0" not in received:
            received += next(chunks)
    except StopIteration as end:
        raise FileProblem(path, end.value.error) from None
    return received
