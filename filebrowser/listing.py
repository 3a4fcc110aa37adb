"""What is in a folder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import overload

from clusters.transport.connection import Connection
from clusters.transport.paths import RemotePath
from clusters.transport.shell import decode, quote
from filebrowser.problems import checked

TYPES = {b"f": "file", b"d": "directory", b"l": "link"}
DIGITS = re.compile(rb"[0-9]+")
LAST_SECOND = 253_402_200_000  # In the year 9999.


@dataclass(frozen=True)
class Entry:
    path: RemotePath
    type: str
    opens_as: str  # For a link, the type of what it leads to.
    size: int
    modified: datetime


class Listing(Sequence[Entry]):
    """Folders first, then in natural order. Only the entries that are asked for are parsed."""

    def __init__(self, folder: RemotePath, records: list[bytes]) -> None:
        self._folder = folder
        self._records = sorted(records, key=_order)

    def __len__(self) -> int:
        return len(self._records)

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> list[Entry]: ...
    def __getitem__(self, index: int | slice) -> Entry | list[Entry]:
        if isinstance(index, slice):
            return [self._entry(record) for record in self._records[index]]
        return self._entry(self._records[index])

    def _entry(self, record: bytes) -> Entry:
        facts, _, name = record.partition(b"/")
        types, size, modified = facts.split()
        return Entry(
            self._folder / decode(name),
            TYPES.get(types[:1], "other"),
            TYPES.get(types[1:], "other"),
            int(size),
            datetime.fromtimestamp(min(max(float(modified), 0), LAST_SECOND), UTC),
        )


def list_folder(connection: Connection, folder: RemotePath, *, dotfiles: bool = True) -> Listing:
    hide = "" if dotfiles else "! -name '.*'"
    find = rf"find . -mindepth 1 -maxdepth 1 {hide} -printf '%y%Y %s %T@/%f\0'"
    reply = connection.run(f"export LC_ALL=C; cd -P -- {quote(folder)} && {find}")
    if not reply.stdout:  # find also fails when one file goes while it is listed.
        checked(reply, folder)
    return Listing(folder, reply.stdout.split(b"\0")[:-1])


def _order(record: bytes) -> tuple[bool, bytes, bytes]:
    name = record.partition(b"/")[2]
    return record[1:2] != b"d", DIGITS.sub(lambda digits: digits[0].zfill(20), name.lower()), name
