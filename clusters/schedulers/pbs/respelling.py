"""An author's own value, put into a form that the scheduler takes."""

import re
from collections.abc import Sequence
from contextlib import suppress

from clusters.schedulers.pbs import layout, values
from clusters.schedulers.pbs.dialects import TORQUE, Dialect
from clusters.schedulers.pbs.layout import Group
from clusters.schedulers.request import Array

CPUS = ("ppn", "ncpus", "ncpu", "cpus", "cpu", "cores", "procs")
GPUS = ("gpus", "gpu", "ngpus", "ngpu")
NODES = ("nodes", "node", "select")
SIZES = ("mem", "pmem", "vmem", "pvmem")
AMOUNT = r"([0-9]{1,6}(?:\.[0-9]{1,6})?) ?([a-z])[a-z]*"
# The colons of a time and of `place=scatter:excl` separate nothing.
SEPARATOR = re.compile(r"[:,;](?![0-9]|excl(?:host)?\b|shared\b)")


def size(text: str) -> str | None:
    with suppress(ValueError):
        values.parse_size(text)
        return text
    found = re.fullmatch(AMOUNT, text.lower())
    if found and (kilobytes := {"k": 1, "m": 1024, "g": 1024**2, "t": 1024**3}.get(found[2])):
        return values.format_size(float(found[1]) * kilobytes / 1024)
    return None


def time(text: str) -> str | None:
    if found := re.fullmatch(r"([0-9]{1,4})[-:]([0-9]{1,2})((?::[0-9]{2}){2})", text):
        return f"{int(found[1]) * 24 + int(found[2])}{found[3]}"
    found = re.fullmatch(AMOUNT, text.lower())
    if found and (seconds := {"s": 1, "m": 60, "h": 3600, "d": 86400}.get(found[2])):
        return values.format_time(round(float(found[1]) * seconds))
    return text if re.fullmatch(r"[0-9]{1,6}(?::[0-9]{1,2}){0,2}", text) else None


def count(text: str) -> str | None:
    found = re.match(r"\s*0*([1-9][0-9]{0,3})(?![0-9])", text)
    return found[1] if found else None


def array(text: str, dialect: Dialect) -> str | None:
    with suppress(ValueError):
        meant = Array.parse(text)
        first, *others = meant.ranges()
        if dialect is TORQUE:
            indices = f"{first[0]}-{first[-1]}" if first.step == 1 and not others else ",".join(map(str, meant.indices))
        else:
            step = meant.indices[1] - meant.indices[0] if len(meant.indices) > 1 else 1
            indices = f"{meant.indices[0]}-{meant.indices[-1]}" + (f":{step}" if step > 1 else "")
        indices += f"%{meant.throttle}" if meant.throttle else ""
        if len(indices) <= 80 and values.parse_array(indices, dialect) == meant:
            return indices
    return None


def statement(text: str, dialect: Dialect) -> str | None:
    """The value of either scheduler's `nodes` or `select`, as this one's -l. None if it cannot be saved."""
    job_wide: dict[str, str] = {}
    with suppress(ValueError):
        groups = [_group(part, dialect, job_wide) for part in text.partition("#")[0].split("+") if part.strip()]
        if dialect is TORQUE:
            groups = _without_sizes(groups, job_wide)
            layout.parse_nodes(value := layout.join(groups), ("ppn", "gpus", "mics"))
        else:
            layout.parse_select(value := layout.join(groups), dialect.gpu_resource)
        rest = "".join(f",{name}={amount}" for name, amount in job_wide.items())
        return f"-l {'nodes' if dialect is TORQUE else 'select'}={value}{rest}"
    return None


def _group(text: str, dialect: Dialect, job_wide: dict[str, str]) -> Group:
    nodes, host, is_torque = 1, "", dialect is TORQUE
    settings: dict[str, str | None] = {}
    for position, word in enumerate(SEPARATOR.split(text)):
        written, equals, value = (part.strip() for part in word.partition("="))
        name = written.lower()
        if name in NODES or (not position and not equals and not name[:1].isalpha()):
            nodes = int(count(value or name) or 1)
        elif name in CPUS:
            settings["ppn" if is_torque else "ncpus"] = count(value) or "1"
            if name == "ppn" and not is_torque:
                settings.setdefault("mpiprocs", settings["ncpus"])
        elif name in (*GPUS, dialect.gpu_resource):
            if value != "0":
                settings[dialect.gpu_resource] = count(value) or "1"
        elif name in (*SIZES, "memory"):
            settings[name.removesuffix("ory")] = size(value) or "4gb"
        elif name in ("walltime", "time"):
            job_wide["walltime"] = time(value) or "01:30:00"
        elif name == "host" or (not position and not equals):
            host = value or written
        elif is_torque:  # It has nothing like a chunk's other resources.
            if name and (not equals or name == "mics"):
                settings[written] = value or None
        elif name == "place":
            job_wide[name] = value or "free"
        elif name:
            settings[written] = (count(value) or "1") if name in layout.COUNTS else value or "True"
    if is_torque:
        return Group(nodes, settings, host if nodes == 1 else "")
    return Group(nodes, settings | ({"host": host} if host else {}))


def _without_sizes(groups: Sequence[Group], job_wide: dict[str, str]) -> list[Group]:
    """Torque takes them only for the whole job, or for each process."""
    for name in SIZES:
        if sized := [(group.count, amount) for group in groups if (amount := group.settings.get(name))]:
            total = values.format_size(sum(nodes * values.parse_size(amount) for nodes, amount in sized))
            job_wide[name] = sized[0][1] if name.startswith("p") else total
            values.parse_size(job_wide[name])
    return [
        Group(group.count, {name: value for name, value in group.settings.items() if name not in SIZES}, group.host)
        for group in groups
    ]
