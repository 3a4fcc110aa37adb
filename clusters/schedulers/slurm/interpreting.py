"""Options into a request, as sbatch adds them up."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from clusters.schedulers.findings import Finding, refuse, repair, warn
from clusters.schedulers.request import MAX_TASKS, Array, Request, TooManyTasks, is_ambiguous_time
from clusters.schedulers.script import Option, Reading
from clusters.schedulers.slurm import values
from clusters.schedulers.slurm.file_names import output_path
from clusters.schedulers.slurm.options import LONG, NEXT_PART, example

PARSERS: dict[str, Callable[[str], Any]] = {
    "array": lambda text: Array.parse(re.sub(r"[][]|,$", "", text)),
    "dependency": values.parse_dependency,
    "exclusive": values.one_of("", "exclusive", "allocation", "oversubscribe", "user", "mcs", "topo"),
    "mail-type": values.parse_mail_events,
    "open-mode": values.one_of("append", "truncate", "a", "t"),
    "cpus-per-gpu": values.parse_count,
    "cpus-per-task": values.parse_count,
    "gpus": values.parse_gpus,
    "gpus-per-node": values.parse_gpus,
    "gpus-per-socket": values.parse_gpus,
    "gpus-per-task": values.parse_gpus,
    "gres": values.parse_gres,
    "mem": values.parse_memory,
    "mem-per-cpu": values.parse_memory,
    "mem-per-gpu": values.parse_memory,
    "mincpus": values.parse_count,
    "nodes": values.parse_nodes,
    "ntasks": values.parse_count,
    "ntasks-per-gpu": values.parse_count,
    "ntasks-per-node": values.parse_count,
    "time": values.parse_time,
}
# The options behind each field of a request.
SOURCES = {
    "name": ("job-name",),
    "queue": ("partition",),
    "account": ("account",),
    "nodes": ("nodes",),
    "cpus": ("ntasks", "ntasks-per-node", "ntasks-per-gpu", "cpus-per-task", "cpus-per-gpu", "mincpus"),
    "cpus_per_task": ("cpus-per-task", "cpus-per-gpu", "mincpus"),
    "gpus": ("gpus", "gpus-per-node", "gpus-per-task", "gpus-per-socket", "gres"),
    "memory_mb": ("mem", "mem-per-cpu", "mem-per-gpu"),
    "walltime_seconds": ("time",),
    "array": ("array",),
    "hold": ("hold",),
}
EXCLUSIVE = (SOURCES["memory_mb"], ("cpus-per-task", "cpus-per-gpu"))
UNBOUNDED = {"time": "walltime_seconds", "mem": "memory_mb"}  # When they are 0.
DROPPED = ("wait", "quiet")
UNUSABLE = ("test-only", "wrap", "help", "usage", "version")
TEXTS = ("job-name", "partition", "account", "output", "error", "chdir", "mail-user", "comment", "qos")


def interpret(options: Sequence[Option]) -> Reading:
    parts: list[list[Option]] = [[]]
    for option in options:
        if option.name == NEXT_PART:
            parts.append([each for each in options if each.line == 0])  # The site's are for every part.
        else:
            parts[-1].append(option)
    readings = [_of_one_part(part) for part in parts]
    return _of_all(readings) if len(readings) > 1 else readings[0]


def _of_all(parts: Sequence[Reading]) -> Reading:
    """A heterogeneous job. Its script runs in the first part, whose name and files count."""
    return replace(
        parts[0],
        request=Request.total([part.request for part in parts]),
        lines={field: line for part in reversed(parts) for field, line in part.lines.items()},
        findings=[finding for part in parts for finding in part.findings],
        memory_mb_per_cpu=None,
        parts=parts,
    )


def _of_one_part(options: Sequence[Option]) -> Reading:
    findings: list[Finding] = []
    last: dict[str, Option] = {}
    parsed: dict[str, Any] = {}
    for option in (option for option in options if option.name in LONG):
        try:
            parsed[option.name] = PARSERS.get(option.name, str)(option.value or "")
        except ValueError as error:
            findings.append(_bad_value(option, error))
        else:
            last[option.name] = option
            for name in _displaced_by(option, last):
                del last[name], parsed[name]
    findings += _remarks(last)
    request, open_mode = _request(parsed), parsed.get("open-mode", "").lower()[:1]
    foreign = [option for option in options if option.name not in LONG]  # These may be meant to repeat.
    return Reading(
        request=request,
        lines={field: max(last[name].line for name in SOURCES[field] if name in last) for field in request.given()},
        options=[option for name, option in last.items() if name not in DROPPED] + foreign,
        findings=findings,
        memory_mb_per_cpu=parsed.get("mem-per-cpu"),
        unbounded=frozenset(field for name, field in UNBOUNDED.items() if name in parsed and not parsed[name]),
        replaces_output=open_mode != "a",
        truncates_output=open_mode == "t",
        at_most=_most_nodes(last),
        overcommits="overcommit" in parsed,
        qos=parsed.get("qos", ""),
        stdout=output_path(parsed.get("output")),
        stderr=output_path(parsed.get("error")),
        joins_output=bool(parsed.get("output")) and not parsed.get("error"),
        directory=parsed.get("chdir") or None,
    )


def _displaced_by(option: Option, last: Mapping[str, Option]) -> list[str]:
    """The site's options, on line 0, give way: the user can neither see nor remove them."""
    rivals = [name for names in EXCLUSIVE if option.name in names for name in names if name in last]
    return [name for name in rivals if last[name].line == 0 and option.line]


def _request(parsed: Mapping[str, Any]) -> Request:
    tasks, tasks_per_node = parsed.get("ntasks"), parsed.get("ntasks-per-node")
    nodes = parsed.get("nodes") or (-(-tasks // tasks_per_node) if tasks and tasks_per_node else 1)
    if tasks and tasks < nodes:  # sbatch warns, and gives each task a node.
        nodes = tasks

    gpus = parsed.get("gpus")
    if gpus is None and (per_node := parsed.get("gpus-per-node", parsed.get("gres"))) is not None:
        gpus = per_node * nodes
    tasks = tasks or (tasks_per_node or 0) * nodes or parsed.get("ntasks-per-gpu", 0) * (gpus or 0)
    if "gpus-per-task" in parsed and gpus is None:
        gpus = parsed["gpus-per-task"] * (tasks or nodes)

    cpus = (tasks or nodes) * parsed["cpus-per-task"] if "cpus-per-task" in parsed else tasks
    cpus = max(cpus, parsed.get("cpus-per-gpu", 0) * (gpus or 0), parsed.get("mincpus", 0) * nodes)
    ranks = tasks or nodes
    memory = (
        parsed.get("mem")
        or parsed.get("mem-per-cpu", 0) * -(-(cpus or 1) // nodes)
        or parsed.get("mem-per-gpu", 0) * -(-(gpus or 0) // nodes)
    )
    return Request(
        name=parsed.get("job-name") or None,
        queue=parsed.get("partition") or None,
        account=parsed.get("account") or None,
        nodes=nodes if "nodes" in parsed else None,
        cpus=cpus or None,
        cpus_per_task=parsed.get("cpus-per-task") or (cpus // ranks if cpus > ranks and cpus % ranks == 0 else None),
        gpus=gpus,
        memory_mb=memory or None,
        walltime_seconds=parsed.get("time"),
        array=parsed.get("array"),
        hold="hold" in parsed or None,
    )


def _most_nodes(last: Mapping[str, Option]) -> dict[str, int]:
    if "nodes" in last:
        return {"nodes": max(map(int, re.findall("[0-9]+", last["nodes"].value or "")))}
    return {"nodes": 1} if "ntasks-per-node" in last and "ntasks" not in last else {}


def _bad_value(option: Option, error: ValueError) -> Finding:
    if isinstance(error, TooManyTasks):
        return refuse("too_many_tasks", option.line, limit=MAX_TASKS)
    name, value = option.name, option.value or ""
    spelling = example(name)
    found = re.fullmatch(r"([0-9]{1,6}(?:[.,][0-9]{1,6})?) ?([a-z])[a-z]*", value.lower())
    amount, unit = (float(found[1].replace(",", ".")), found[2]) if found else (0, "?")
    if name == "time" and (seconds := {"m": 60, "h": 3600, "d": 86400}.get(unit)):
        spelling = f"--time={values.format_time(round(amount * seconds))}"
    elif name.startswith("mem") and (megabytes := values.MEGABYTES.get(unit.upper())):
        spelling = f"--{name}={round(amount * megabytes)}M"
    return refuse("bad_value", option.line, scheduler="Slurm", option=f"--{name}", value=value, spelling=spelling)


def _remarks(last: Mapping[str, Option]) -> Iterator[Finding]:
    for names in EXCLUSIVE:
        both = sorted((last[name] for name in names if name in last), key=lambda option: option.line)
        if len(both) > 1:
            yield refuse("conflict", both[1].line, option=f"--{both[1].name}", other=f"--{both[0].name}")
    for name, option in last.items():
        value = option.value or ""
        if name in DROPPED:
            yield repair("option_dropped", option.line, option=f"--{name}")
        elif name in UNUSABLE:
            yield refuse("option_unusable", option.line, option=f"--{name}")
        elif name in TEXTS and re.search(r"\$[\w{(]|^~", value):
            yield warn("variable_not_expanded", option.line, value=value)
        elif name == "time" and is_ambiguous_time(value):
            yield warn("short_time", option.line, value=value, spelling=f"--time={value}:00")
