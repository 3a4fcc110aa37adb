"""What a job asks for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from clusters.transport.shell import printable

MAX_TASKS = 50_000
RANGE = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9})(?::([0-9]{1,9}))?)?")
HOURS = ("12", "24", "36", "48", "72", "96")


class TooManyTasks(ValueError):
    pass


@dataclass(frozen=True)
class Array:
    indices: tuple[int, ...]  # Ascending, without repeats.
    throttle: int | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads `0-4`, `1,3,5` or `1-9:2%2`. Raises ValueError."""
        spec, percent, throttle = text.partition("%")
        if percent and not re.fullmatch(r"[0-9]{1,9}", throttle):
            raise ValueError(text)
        ranges = [_parse_range(part) for part in spec.split(",")]
        if sum(map(len, ranges)) > MAX_TASKS:
            raise TooManyTasks(text)
        return cls(tuple(sorted(set().union(*ranges))), int(throttle or 0) or None)

    def ranges(self) -> Iterator[range]:
        """The indices as few evenly spaced runs."""
        indices, start = self.indices, 0
        while start < len(indices):
            end = min(start + 1, len(indices) - 1)
            step = indices[end] - indices[start] or 1
            while end + 1 < len(indices) and indices[end + 1] - indices[end] == step:
                end += 1
            if end == start + 1 and step > 1 and len(indices) > 2:
                end = start
            yield range(indices[start], indices[end] + 1, step)
            start = end + 1

    def __str__(self) -> str:
        spec = ",".join(map(_spelt, self.ranges()))
        return f"{spec}%{self.throttle}" if self.throttle else spec


def _spelt(run: range) -> str:
    if len(run) == 1 or (len(run) == 2 and run.step > 1):
        return ",".join(map(str, run))
    return f"{run[0]}-{run[-1]}" + (f":{run.step}" if run.step > 1 else "")


def _parse_range(text: str) -> range:
    found = RANGE.fullmatch(text)
    if not found:
        raise ValueError(text)
    indices = range(int(found[1]), int(found[2] or found[1]) + 1, int(found[3] or 1))
    if not indices:
        raise ValueError(text)
    return indices


@dataclass(frozen=True)
class Request:
    """None is "not set". `cpus` and `gpus` are totals over all nodes; `memory_mb` is per node, in MiB."""

    name: str | None = None
    queue: str | None = None
    account: str | None = None
    nodes: int | None = None
    cpus: int | None = None
    cpus_per_task: int | None = None
    gpus: int | None = None
    memory_mb: int | None = None
    walltime_seconds: int | None = None
    array: Array | None = None
    hold: bool | None = None

    @property
    def ranks(self) -> int:
        return (self.cpus or 1) // (self.cpus_per_task or 1)

    @classmethod
    def total(cls, parts: Sequence["Request"]) -> "Request":
        """Of a job with several parts. Its name, queue and account are the first one's."""
        return replace(
            parts[0],
            nodes=sum(part.nodes or 1 for part in parts),
            cpus=sum(part.cpus or part.nodes or 1 for part in parts),
            cpus_per_task=None,
            gpus=sum(part.gpus or 0 for part in parts) or None,
            memory_mb=max(part.memory_mb or 0 for part in parts) or None,
            walltime_seconds=max(part.walltime_seconds or 0 for part in parts) or None,
            array=next((part.array for part in parts if part.array), None),
        )

    def given(self) -> dict[str, Any]:
        return {field.name: value for field in fields(self) if (value := getattr(self, field.name)) is not None}

    def to_json(self) -> dict[str, Any]:
        given = self.given().items()
        return {name: printable(str(value)) if isinstance(value, str | Array) else value for name, value in given}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return replace(cls(**values), array=Array.parse(values["array"]) if "array" in values else None)


def is_ambiguous_time(text: str) -> bool:
    """Whether minutes and seconds were probably meant as hours and minutes: `1:30` was, `90:00` was not."""
    found = re.fullmatch(r"([0-9]{1,2}):([0-9]{1,2})", text)
    return found is not None and int(found[1]) > 0 and (int(found[1]) < 10 or int(found[2]) > 0 or found[1] in HOURS)
