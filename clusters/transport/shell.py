"""What bash is told, and what it answers. `quote` is the only way that a value enters a command."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

Word = str | bytes | int | PurePosixPath

PLAIN_WORD = re.compile(rb"[A-Za-z0-9_./:,+@%=-]+")
NEEDS_ESCAPE = re.compile(rb"[^ -~]|['\\]")
READABLE_ESCAPES = {b"\n": rb"\n", b"\t": rb"\t", b"'": rb"\'", b"\\": rb"\\"}


@dataclass(frozen=True)
class Reply:
    exit_code: int
    stdout: bytes = b""  # File names and some schedulers' records are not UTF-8.
    stderr: bytes = b""

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    @property
    def text(self) -> str:
        return printable(self.stdout)

    @property
    def error(self) -> str:
        return printable(self.stderr).strip()


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def decode(data: bytes) -> str:
    """Text that `encode` turns back into the same bytes. Not fit to show or store: see `printable`."""
    return data.decode("utf-8", "surrogateescape")


def printable(value: str | bytes) -> str:
    """Text that any page and any database accepts."""
    data = encode(value) if isinstance(value, str) else value
    return data.decode("utf-8", "replace").replace("\0", "\ufffd")


def quote(word: Word) -> str:
    """One bash word, on one line and in ASCII, so that neither a locale nor a directive reader can misread it."""
    data = word if isinstance(word, bytes) else encode(str(int(word) if isinstance(word, bool) else word))
    if b"\0" in data:
        raise ValueError("A command cannot hold a NUL byte.")
    if PLAIN_WORD.fullmatch(data):
        return data.decode()
    escaped = NEEDS_ESCAPE.sub(lambda found: READABLE_ESCAPES.get(found[0], rb"\%03o" % found[0][0]), data)
    return f"'{data.decode()}'" if escaped == data else f"$'{escaped.decode()}'"


def command(*words: Word) -> str:
    return " ".join(map(quote, words))


def assignments(**values: Word | Sequence[Word]) -> str:
    """Lines that set shell variables and arrays, to put before a fixed script that reads them."""
    return "".join(
        f"{name}={quote(value)}\n" if isinstance(value, Word) else f"{name}=({command(*value)})\n"
        for name, value in values.items()
    )
