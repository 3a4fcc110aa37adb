from pathlib import PurePosixPath
from typing import Self
from urllib.parse import quote, unquote_to_bytes

from clusters.transport.shell import decode, encode, printable


class RemotePath(PurePosixPath):
    """A path on a cluster. Paths are bytes: `ref` carries them whole, and `display` is for people."""

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(decode(data))

    @classmethod
    def from_ref(cls, ref: str) -> Self:
        return cls.from_bytes(unquote_to_bytes(ref))

    @classmethod
    def from_text(cls, text: str) -> Self:
        """A `ref`, or a path as it was typed. Only a `ref` starts with an encoded slash."""
        return cls.from_ref(text) if text.upper().startswith("%2F") else cls(text)

    @property
    def ref(self) -> str:
        return quote(encode(str(self)), safe="")

    @property
    def display(self) -> str:
        return printable(str(self))

    @property
    def display_name(self) -> str:
        return printable(self.name)

    @property
    def as_typed(self) -> str:
        """For a text field that `from_text` will read: the `ref` only if nothing else survives there."""
        text = str(self)
        return text if text.isprintable() and text == text.strip() else self.ref

    def under(self, home: Self) -> Self:
        """The absolute path: `~` and relative paths start from `home`."""
        return home.joinpath(*self.parts[1:]) if self.parts[:1] == ("~",) else home / self
