"""`nodes=2:ppn=4+1:ppn=8` and `select=2:ncpus=4+1:ncpus=8`: groups of like nodes. The parsers raise ValueError."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from clusters.schedulers.pbs.values import bounded, format_size, match, parse_count, parse_size

COUNTS = ("ppn", "gpus", "mics", "ncpus", "ngpus", "mpiprocs", "ompthreads")


@dataclass(frozen=True)
class Group:
    count: int
    settings: Mapping[str, str | None]  # For each node. A property, such as `ib`, has no value.
    host: str = ""  # Torque's `nodes=node01` names one in place of a count.

    def number(self, name: str, default: int = 0) -> int:
        return parse_count(self.settings[name] or "") if name in self.settings else default

    def __str__(self) -> str:
        settings = (name if value is None else f"{name}={value}" for name, value in self.settings.items())
        return ":".join((self.host or str(self.count), *settings))


def parse_nodes(text: str, counts: Sequence[str]) -> list[Group]:
    """`counts` are the settings that may have a value."""
    groups = []
    for part in text.partition("#")[0].split("+"):
        first, *rest = match(r"[\w.-]+(?::[\w.-]+(?:=[0-9]+)?)*", part)[0].split(":")
        settings = {name: value or None for name, _, value in (word.partition("=") for word in rest)}
        if any(name not in counts for name, value in settings.items() if value):
            raise ValueError(text)
        groups.append(Group(parse_count(first, 1), settings) if first.isdigit() else Group(1, settings, first))
        bounded(groups[-1].number("ppn", 1), 1)
    return _checked(groups, COUNTS)


def parse_select(text: str, gpu_resource: str) -> list[Group]:
    groups = []
    for part in text.split("+"):
        words = part.split(":")
        count = parse_count(words.pop(0), 1) if words[0].isdigit() else 1
        settings = {found[1]: found[2] for found in (match(r"([A-Za-z][\w-]*)=(\S+)", word) for word in words)}
        if settings.keys() & {"ppn", "walltime", "nodes", "place"}:
            raise ValueError(text)
        parse_size(settings.get("mem", "0"))
        groups.append(Group(count, settings))
    return _checked(groups, (*COUNTS, gpu_resource))


def as_chunks(groups: Sequence[Group]) -> list[Group]:
    """What OpenPBS makes of Torque's spelling."""
    chunks = []
    for group in groups:
        settings: dict[str, str | None] = {"host": group.host} if group.host else {}
        settings |= {name: "True" for name, value in group.settings.items() if value is None}
        if group.settings.keys() & {"ppn", "ncpus", "cpp"}:
            ranks, threads = group.number("ppn", 1), group.number("ncpus", group.number("cpp", 1))
            settings |= {"ncpus": str(ranks * threads), "mpiprocs": str(ranks)}
        chunks.append(Group(group.count, settings))
    return _checked(chunks, COUNTS)


def join(groups: Sequence[Group]) -> str:
    return "+".join(map(str, groups))


def with_job_wide(groups: Sequence[Group], job_wide: Mapping[str, str], gpu_resource: str) -> list[Group]:
    """Moves resources of the whole job into the chunks, which share each amount evenly, rounded up."""
    chunks, added = sum(group.count for group in groups), dict(job_wide)
    for name, value in job_wide.items():
        with suppress(ValueError):
            if name in ("mem", "vmem") and chunks > 1:
                added[name] = format_size(parse_size(value) / chunks)
            elif name in ("ncpus", "mpiprocs", gpu_resource):
                added[name] = str(-(-parse_count(value) // chunks))
                if total(groups, name) == parse_count(value):
                    del added[name]
    return [Group(group.count, {**group.settings, **added}) for group in groups]


def total(groups: Sequence[Group], name: str, default: int = 0) -> int | None:
    """None unless some group asks for it."""
    if not any(name in group.settings for group in groups):
        return None
    return bounded(sum(group.count * group.number(name, default) for group in groups))


def _checked(groups: list[Group], counts: Sequence[str]) -> list[Group]:
    bounded(sum(group.count for group in groups))
    for name in counts:
        total(groups, name, 1)
    return groups
