"""A program on a pseudo-terminal, whatever carries it."""

from typing import NamedTuple, Protocol

TERM = "xterm-256color"
CHUNK = 2**15


class Size(NamedTuple):
    columns: int
    rows: int


class Pty(Protocol):
    """One thread may read it while another writes."""

    @property
    def is_cut_off(self) -> bool:
        """Whether its connection has been lost, so that the end of its output says nothing of its program."""

    def read(self, timeout: float) -> bytes:
        """Empty at the end. Raises TimeoutError."""

    def write(self, data: bytes) -> int:
        """How much of it was taken without waiting, since a program may read nothing until its output is read."""

    def resize(self, size: Size) -> None: ...

    def close(self) -> None:
        """Hangs up."""
