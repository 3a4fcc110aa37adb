"""What is in a folder, or below it. Names are cheap and a `stat` is not, so only the page that is shown gets one."""

import re
import stat
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import overload

from clusters import access
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import command, decode, printable, quote
from filebrowser.problems import checked

TYPES = {b"f": "file", b"d": "directory", b"l": "link"}
FOLDER = ord("d")
DIGITS = re.compile(rb"([0-9]+)")
LAST_SECOND = 253_402_200_000  # In the year 9999.
# What `find` prints for each, ahead of the name.
SORTS = {"name": "", "size": "%s", "modified": "%T@", "mode": "%m", "owner": "%u"}
SORT_CHOICES = [sign + column for column in SORTS for sign in ("", "-")]
MAX_FOUND, SECONDS_TO_SEARCH = 5000, 20
FACTS = r"%y%Y %s %T@ %m %u\0%p\0%l\0"
MAX_LISTING_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Query:
    sort: str = "name"
    filter: str = ""
    search: bool = False  # Whether the filter applies to all that is below the folder too.
    dotfiles: bool = True
    folders_only: bool = False


@dataclass(frozen=True)
class Entry:
    path: RemotePath
    label: str  # Its path from the folder that was listed.
    type: str
    opens_as: str  # For a link, the type of what it leads to.
    size: int
    modified: datetime
    mode: int
    owner: str
    target: str  # A link's.

    @property
    def ref(self) -> str:
        return self.path.ref

    @property
    def permissions(self) -> str:
        return stat.filemode(self.mode)[1:]


class Listing(Sequence[Entry]):
    """Folders first. Taking a slice asks the cluster, and leaves out what has gone since."""

    def __init__(self, registration: Registration, folder: RemotePath, query: Query) -> None:
        self._registration, self._folder = registration, folder
        is_search = query.search and bool(query.filter)
        enter = f"export LC_ALL=C; cd -P -- {quote(folder)} && : <. || exit\n"
        with access.connect(registration) as connection:
            found, disk = connection.run_all(
                [enter + _find(query, is_search), enter + "stat -fc '%a %S %b' ."], max_output=MAX_LISTING_BYTES
            )
        checked(disk, folder)  # find itself also fails when one file goes while it is listed.
        blocks, block_size, total = map(int, disk.stdout.split())
        self.free_bytes = blocks * block_size if total else None
        records = found.stdout.split(b"\0")[:-1]
        if not (records or is_search):
            checked(found, folder)
        self.is_cut_short = is_search and (len(records) > MAX_FOUND or found.exit_code == 124)
        self._records = _sorted(records[:MAX_FOUND] if is_search else records, query.sort)

    @property
    def names(self) -> list[bytes]:
        return _names(self._records)

    def __len__(self) -> int:
        return len(self._records)

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> list[Entry]: ...
    def __getitem__(self, index: int | slice) -> Entry | list[Entry]:
        if isinstance(index, slice):
            return describe(self._registration, self._folder, _names(self._records[index]))
        return describe(self._registration, self._folder, _names([self._records[index]]))[0]


def describe(registration: Registration, folder: RemotePath, names: Sequence[bytes]) -> list[Entry]:
    if not names:
        return []
    find = command("find", *(b"./" + name for name in names), "-maxdepth", 0, "-printf", FACTS)
    with access.connect(registration) as connection:
        fields = connection.run(f"export LC_ALL=C; cd -P -- {quote(folder)} && {find}").stdout.split(b"\0")
    return [_entry(folder, *fields[n : n + 3]) for n in range(0, len(fields) - 3, 3)]


def look_at(registration: Registration, path: RemotePath) -> Entry:
    """For a link, what it leads to."""
    with access.connect(registration) as connection:
        reply = connection.run("LC_ALL=C " + command("find", "-H", path, "-maxdepth", 0, "-printf", FACTS))
    facts, _path, target = checked(reply, path).stdout.split(b"\0")[:3]
    return replace(_entry(path, facts, b".", target), label=path.display_name)


def _entry(folder: RemotePath, facts: bytes, name: bytes, target: bytes) -> Entry:
    types, size, modified, mode, owner = facts.split(b" ", 4)
    return Entry(
        folder / decode(name),
        printable(name[2:]),
        TYPES.get(types[:1], "other"),
        TYPES.get(types[1:], "other"),
        int(size),
        datetime.fromtimestamp(min(max(float(modified), 0), LAST_SECOND), UTC),
        int(mode, 8),
        printable(owner),
        printable(target),
    )


def _find(query: Query, is_search: bool) -> str:
    record = SORTS[query.sort.lstrip("-")] + r"/%P\0"
    words = [".", "-mindepth", "1", *([] if is_search else ["-maxdepth", "1"])]
    if not query.dotfiles and not query.filter.startswith("."):
        words += ["-name", ".*", "-prune", "-o"]
    if query.folders_only:
        words += ["-xtype", "d"]
    if query.filter:
        words += _name_test(query.filter)
    words += ["(", "-type", "l", "-printf", f"%Y{record}", "-o", "-printf", f"%y{record}", ")"]
    if not is_search:
        return command("find", *words)
    search = command("timeout", SECONDS_TO_SEARCH, "nice", "find", *words)
    return f"{search} 2>/dev/null | head -c {MAX_FOUND * 1000}; exit ${{PIPESTATUS[0]/141/124}}"


def _name_test(text: str) -> list[str]:
    """Any part of the name, or with `*` all of it. find knows the case of ASCII only, so it gets each spelling."""
    pattern = re.sub(r"[][?\\]", r"\\\g<0>", text if "*" in text else f"*{text}*")
    spellings = dict.fromkeys(
        [pattern] if pattern.isascii() else [pattern, pattern.lower(), pattern.upper(), pattern.title()]
    )
    return ["(", *[word for spelling in spellings for word in ("-o", "-iname", spelling)][1:], ")"]


def _sorted(records: list[bytes], sort: str) -> list[bytes]:
    """A record is the type's letter, the value to sort by, a slash and the name."""
    # All keys in one go, which is several times faster than one at a time. With equal widths, digits sort as numbers.
    parts = DIGITS.split(b"\0".join([record[1:] for record in records]).lower())
    parts[1::2] = [digits.zfill(20) for digits in parts[1::2]]
    keys = b"".join(parts).split(b"\0")
    order = sorted(range(len(records)), key=keys.__getitem__, reverse=sort.startswith("-"))
    return sorted(map(records.__getitem__, order), key=lambda record: record[0] != FOLDER)


def _names(records: list[bytes]) -> list[bytes]:
    return [record.partition(b"/")[2] for record in records]
