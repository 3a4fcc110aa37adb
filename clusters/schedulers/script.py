"""The shapes that a script is read into: lines, then options, then what they mean."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from clusters.schedulers.findings import Finding
from clusters.schedulers.request import Request


class Line(NamedTuple):
    number: int
    text: str


@dataclass(frozen=True)
class Option:
    """One live option of a directive, under its canonical name."""

    name: str
    value: str | None
    line: int


@dataclass(frozen=True)
class Expansion:
    """Part of a path that only the running job knows, as a bash word. Written by an adapter, never by a user."""

    word: str


OutputPath = tuple[str | Expansion, ...]


def output_path(pattern: str, expansions: Mapping[str, str]) -> OutputPath:
    """Split a scheduler's file name pattern at its placeholders, given the bash word for each."""
    placeholders = "|".join(map(re.escape, sorted(expansions, key=len, reverse=True)))
    parts = re.split(f"({placeholders})", pattern)
    return tuple(Expansion(expansions[part]) if part in expansions else part for part in parts if part)


@dataclass(frozen=True)
class Reading:
    """What a script's options mean to its scheduler."""

    request: Request = field(default_factory=Request)  # Only what they really set.
    lines: Mapping[str, int] = field(default_factory=dict)  # Where each field of the request is set.
    options: Sequence[Option] = ()
    findings: Sequence[Finding] = ()
    memory_mb_per_cpu: float | None = None  # When memory grows with the CPUs, as with --mem-per-cpu.
    unbounded: frozenset[str] = frozenset()  # The fields for which it asks for all there is.
    at_most: Mapping[str, int] = field(default_factory=dict)  # What those and ranges can come to, where it is known.
    stdout: OutputPath | None = None  # Relative to `directory`. None is o.<id>.
    stderr: OutputPath | None = None  # None is e.<id>.
    joins_output: bool = False  # Errors go wherever the output goes.
    replaces_output: bool = False  # The files that it names start empty, unless the job is requeued or continued.
    truncates_output: bool = False  # Even then: it asks for that in so many words.
    overcommits: bool = False  # Its processes may share CPUs.
    qos: str = ""
    directory: str | None = None  # Where the script starts, relative to the job's folder.
    start: OutputPath | None = None  # `directory` with its placeholders, where the scheduler expands any in it.
    shell: str | None = None  # Named by a directive.
    # Of a job whose parts each have a request of their own. `request` then has their totals.
    parts: Sequence["Reading"] = ()
