"""Files on this machine."""

import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from portal_client.transfers.remote import is_the_portals_own
from portal_client.transfers.tally import Tally

STRAY_BYTES = "[\udc80-\udcff]"
FORBIDDEN = {
    "win32": rf'(?i){STRAY_BYTES}|[\x00-\x1f<>:"\\|?*]|[. ]\Z|\A(?=(con|prn|aux|nul|com[0-9]|lpt[0-9]) *(\.|\Z)).',
    "darwin": STRAY_BYTES,
}


def local_name(name: bytes, system: str = sys.platform) -> str:
    """What this system forbids in a name is percent-encoded. On Windows, `..\\x` and `C:x` would lead elsewhere."""
    if system not in FORBIDDEN:
        return os.fsdecode(name)
    text = name.decode(errors="surrogateescape")
    return re.sub(FORBIDDEN[system], lambda found: f"%{ord(found[0]) & 0xFF:02X}", text)


@dataclass(frozen=True)
class Source:
    file: Path
    name: bytes  # Its path from the folder that it goes to.
    status: os.stat_result

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.status.st_mode)

    @property
    def size(self) -> int:
        return 0 if self.is_folder else self.status.st_size

    @property
    def mode(self) -> int:
        """Its owner has to be able to replace it on the next run."""
        return self.status.st_mode & 0o777 | (0o700 if self.is_folder else 0o600)

    @property
    def modified(self) -> str:
        """In seconds, without the rounding of a float."""
        seconds, fraction = divmod(min(max(self.status.st_mtime_ns, 0), 10**19 - 1), 10**9)
        return f"{seconds:010}.{fraction:09}"


def walk(file: Path, name: bytes, tally: Tally, is_ignored: Callable[[Path], bool] | None = None) -> Iterator[Source]:
    """The file, or the folder and then all in it. A link to a file counts as that file."""
    with tally.going_on():
        source = Source(file, name, file.stat())
        if not (source.is_folder or stat.S_ISREG(source.status.st_mode)):
            tally.leave_out(str(file), "not an ordinary file")
            return
        if name:
            yield source
        for child in sorted(file.iterdir()) if source.is_folder else ():
            if is_ignored and is_ignored(child):
                continue
            if child.is_symlink() and not child.is_file():
                tally.leave_out(str(child), "a link, and not to a file")
            elif not is_the_portals_own(os.fsencode(child.name)):
                yield from walk(child, (name and name + b"/") + os.fsencode(child.name), tally, is_ignored)
