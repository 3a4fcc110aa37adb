"""The quotas on a folder's file system: Linux's own and NFS's, Lustre's, GPFS's and BeeGFS's."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from clusters.transport import scripts
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply, printable

HOLDERS = ("user", "group", "project")
KB = 1024
SPACE = re.compile(r"\s([0-9]+)\s+[0-9]+\s+([0-9]+)\s+\S+\s+(/.*)")
# Used, soft limit, hard limit and grace, for blocks and then files. A star marks what is over its limit, and Lustre
# puts brackets round a figure while one of its servers is away.
AMOUNTS = r"\s\[?([0-9]+)\]?\*?\s+([0-9]+)\s+([0-9]+)\s+\S+"
GPFS_COLUMNS = ("blockUsage", "blockQuota", "blockLimit", "filesUsage", "filesQuota", "filesLimit")


@dataclass(frozen=True)
class Quota:
    holder: str
    unit: str  # `bytes` or `files`.
    used: int
    limit: int  # The soft one, if there are two. It may be passed for some days.
    hard_limit: int | None

    @property
    def left(self) -> int:
        return max(0, self.limit - self.used)


@dataclass(frozen=True)
class Disk:
    purposes: Sequence[str]  # `home`, `stage`, or both.
    path: str
    mount: str | None = None  # None if the file system did not answer.
    file_system_bytes: int | None = None
    file_system_free_bytes: int | None = None  # For all of its users together.
    quotas: Sequence[Quota] = ()

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return replace(cls(**values), quotas=[Quota(**each) for each in values["quotas"]])


def command(folder: RemotePath) -> str:
    return scripts.filled("budgets", "disks", folder=folder)


def parse(reply: Reply, purpose: str, folder: RemotePath) -> Disk:
    head, *parts = re.split(r"^== (\w+) (\S+)$", reply.text, flags=re.MULTILINE)
    space = SPACE.search(head)
    if not (reply.ok and space):
        return Disk([purpose], folder.display)
    fileset = head.partition("\nfileset ")[2].strip()
    quotas = [
        Quota(holder, unit, used * scale, (soft or hard) * scale, hard * scale or None)
        for holder, program, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        for row in _rows(program, text, fileset)
        for unit, scale, (used, soft, hard) in (
            ("bytes", 1 if program == "beegfs-ctl" else KB, row[:3]),
            ("files", 1, row[3:]),
        )
        if soft or hard
    ]
    return Disk([purpose], folder.display, printable(space[3]), int(space[1]) * KB, int(space[2]) * KB, quotas)


def _rows(program: str, text: str, fileset: str) -> Iterator[list[int]]:
    """Used, soft limit and hard limit, for space and then for files. A limit of 0 is none."""
    if program == "mmlsquota":
        yield from _gpfs_rows(text, fileset)
    elif program == "beegfs-ctl":
        pattern = r"^[^,\n]*,[0-9]+" + r",([0-9]+),([0-9]+|unlimited)" * 2 + "$"
        for found in re.findall(pattern, text, re.MULTILINE)[:1]:  # Of the default storage pool.
            size, most_size, count, most_count = (int(each.replace("unlimited", "0")) for each in found)
            yield [size, 0, most_size, count, 0, most_count]
    else:
        yield from ([*map(int, found)] for found in re.findall(rf"{AMOUNTS}\s*{AMOUNTS} *$", text, re.MULTILINE))


def _gpfs_rows(text: str, fileset: str) -> Iterator[list[int]]:
    """Where quotas are kept for each fileset, there is a row for each."""
    lines = [line.split(":") for line in text.splitlines() if line.startswith("mmlsquota:")]
    for line in lines[1:]:
        row = dict(zip(lines[0], line, strict=False))
        values = [row.get(column, "") for column in GPFS_COLUMNS]
        if row.get("filesetname", "") in ("", fileset) and all(map(str.isdecimal, values)):
            yield [*map(int, values)]
