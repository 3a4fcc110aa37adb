"""What the wrapper has measured of its script, from the exit files."""

import re
from collections.abc import Iterable

from clusters.schedulers.reports import Usage
from clusters.transport.paths import RemotePath
from clusters.transport.shell import Reply, command, quote
from jobs.remote.exit_files import file_name

NOTE = re.compile(r"^exit(?:\.([0-9]+))?:(.*)$", re.MULTILINE)
STAMP = re.compile(r"(started|signal|exit) ([0-9]{1,11}) ")
MEMORY = re.compile(r"memory [0-9]+ ([0-9]{1,15})")
CPU_TIME = re.compile(r"(?:^| )([0-9]{1,12})m([0-9]{1,2})[.,]([0-9]{3})s")  # As `times` prints it, in any locale.


def read_command(control: RemotePath, indices: Iterable[int | None]) -> str:
    names = command("/dev/null", *map(file_name, indices))
    return f"cd {quote(control)} && LC_ALL=C grep -aHsE '^(started |signal |exit |memory |[0-9]+m)' {names}"


def parse(reply: Reply) -> dict[int | None, Usage]:
    lines: dict[int | None, list[str]] = {}
    for index, line in NOTE.findall(reply.text):
        lines.setdefault(int(index) if index else None, []).append(line)
    return {index: _usage(own) for index, own in lines.items()}


def _usage(lines: list[str]) -> Usage:
    stamps = [int(found[2]) for found in map(STAMP.match, lines) if found]
    cpu_times = [60 * int(m) + float(f"{s}.{ms}") for line in lines for m, s, ms in CPU_TIME.findall(line)]
    peaks = [int(found[1]) / 1024 for found in map(MEMORY.match, lines) if found]
    return Usage(
        stamps[-1] - stamps[0] if len(stamps) > 1 else None,
        sum(cpu_times) if cpu_times else None,
        max(peaks, default=None),
    )
