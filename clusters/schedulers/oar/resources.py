"""The value of -l: `{filter}/nodes=2/core=4+licence=1,walltime=1:30`."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from clusters.schedulers.oar.site import Site
from common.amounts import MAX_NUMBER

WALLTIME = re.compile(r"(?:^|,)\s*walltime\s*=\s*([0-9:]+)$")
GROUP = re.compile(r"(\++|,+|)\s*(?:\{(.+?)\}\s*)?([^,+{]*)")
LEVEL = re.compile(r"\s*(\w+)\s*=\s*([0-9]{1,9}|ALL|BESTHALF|BEST)\s*", re.ASCII)

# The usual levels that hold cores, besides nodes and GPUs. Any other may be a licence or the like.
HOLDING_CORES = frozenset(("cluster", "switch", "chassis", "cpu", "socket"))


@dataclass(frozen=True)
class Group:
    """A path down the hierarchy. Each count is for one of the level above."""

    levels: tuple[tuple[str, str], ...]
    filter: str = ""

    def total(self, names: Collection[str]) -> int:
        """0 if the group does not name this resource, or leaves the count to OAR."""
        product = 1
        for name, count in self.levels:
            product *= int(count) if count.isdecimal() else 0
            if name in names:
                return product
        return 0

    def unbounded(self, site: Site) -> set[str]:
        """The fields of a request for which it takes whatever is there: by ALL or BEST, or by stopping above cores."""
        names = {name for name, _ in self.levels}
        counted = {"nodes": site.node_names, "gpus": site.gpu_names, "cpus": site.core_names}
        fields = {field for field, own in counted.items() if names & own and not self.total(own)}
        if not names & site.core_names and names & (site.node_names | site.gpu_names | HOLDING_CORES):
            fields.add("cpus")
        return fields

    def most_cores(self, site: Site) -> int | None:
        """With the site's largest nodes, sockets or GPUs. None if nothing bounds them."""
        if "cpus" not in self.unbounded(site):
            return self.total(site.core_names)
        bounds = (
            self.total({name}) * site.cores_in.get("network_address" if name in site.node_names else name, 0)
            for name, _ in self.levels
        )
        return min(filter(None, bounds), default=None)

    def __str__(self) -> str:
        path = "".join(f"/{name}={count}" for name, count in self.levels)
        return f"{{{self.filter}}}{path}" if self.filter else path


@dataclass(frozen=True)
class Resources:
    groups: tuple[Group, ...] = ()
    walltime_seconds: int | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises ValueError."""
        seconds = None
        if found := WALLTIME.search(text):
            text, seconds = text[: found.start()].rstrip(", "), _seconds(found[1])
        groups = []
        while text and (found := GROUP.match(text)):
            path = found[3].strip().strip("/")
            if not path and not found[2]:
                raise ValueError(text)
            groups.append(Group(tuple(map(_level, path.split("/"))) if path else (), found[2] or ""))
            text = text[found.end() :]
        resources = cls(tuple(groups), seconds)
        if any(resources.total({name}) > MAX_NUMBER for name in resources.names):
            raise ValueError(text)
        return resources

    @property
    def names(self) -> set[str]:
        return {name for group in self.groups for name, _ in group.levels}

    def total(self, names: Collection[str]) -> int:
        return min(MAX_NUMBER + 1, sum(group.total(names) for group in self.groups))

    def __str__(self) -> str:
        walltime = f"walltime={format_time(self.walltime_seconds)}" if self.walltime_seconds else ""
        return ",".join(filter(None, ("+".join(map(str, self.groups)), walltime)))


def format_time(seconds: int) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def mistaken_names(site: Site) -> dict[str, str]:
    """Other schedulers' resources, each with its name here. The empty string for those that OAR does not count."""
    names = (
        dict.fromkeys(("node", "select"), site.node)
        | dict.fromkeys(("cores", "cpus", "ncpus", "ppn", "procs"), site.core)
        | dict.fromkeys(("gpus", "ngpus"), site.gpu)
        | dict.fromkeys(("mem", "memory", "pmem", "vmem", "time", "walltime"), "")
    )
    return {name: meant for name, meant in names.items() if name not in (site.node, site.core, site.gpu)}


def respell(text: str, site: Site) -> str:
    """What can be saved of a value that OAR refuses, in a form that it takes."""
    text, mistaken = text.lower(), mistaken_names(site)
    counts = re.findall(r"(?<!\w)([a-z_]+)\s*=\s*([1-9][0-9]{0,3})\b", text)
    levels = {mistaken.get(name, name): count for name, count in counts if mistaken.get(name, name)}
    path = "/".join(f"{name}={count}" for name, count in levels.items()) or f"{site.core}=1"
    time = re.search(r"time\s*=\s*(?:([0-9]{1,3})-)?([0-9]{1,4}(?::[0-9]{1,2}){0,2})\s*([smd]?)", text)
    if not time or not re.search("[1-9]", time[0]):
        return f"{path},walltime=2:00:00"
    clock = sum(int(part) * unit for part, unit in zip(time[2].split(":"), (3600, 60, 1), strict=False))
    seconds = int(time[1] or 0) * 86400 + clock * {"s": 1, "m": 60, "d": 86400}.get(time[3], 3600) // 3600
    return f"{path},walltime={format_time(max(seconds, 1))}"


def _level(text: str) -> tuple[str, str]:
    found = LEVEL.fullmatch(text)
    if not found or not found[2].strip("0"):
        raise ValueError(text)
    return found[1], found[2]


def _seconds(text: str) -> int:
    """Hours come first: `5` is five hours and `1:30` an hour and a half. OAR ignores a fourth field."""
    seconds = sum(int(part or 0) * unit for part, unit in zip(text.split(":"), (3600, 60, 1), strict=False))
    if not 0 < seconds <= MAX_NUMBER:
        raise ValueError(text)
    return seconds
