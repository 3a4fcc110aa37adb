"""A request and a script's options, as the flags of sbatch and salloc."""

import re
from collections.abc import Iterator, Mapping, Sequence

from clusters.schedulers.request import Request
from clusters.schedulers.script import Reading
from clusters.schedulers.slurm.file_names import LATE_ADDITIONS
from clusters.schedulers.slurm.interpreting import SOURCES
from clusters.schedulers.slurm.options import BURST_BUFFER, LONG
from clusters.schedulers.slurm.values import format_time, gpu_type, gpus_in, parse_gpus
from clusters.schedulers.submission import JobSpec

Flags = dict[str, str | int | None]

SBATCH_ONLY = (
    "batch", "error", "export", "export-file", "get-user-env", "ignore-pbs", "input", "no-requeue", "open-mode",
    "output", "propagate", "requeue",
)  # fmt: skip
OF_EVERY_PART = frozenset({"name", "account", "walltime_seconds", "hold"})


def for_sbatch(spec: JobSpec) -> list[str]:
    first, *others = of_parts(spec.request, spec.overridden, spec.reading)
    first |= _dependencies(first, spec) | _narrowed(first, spec)
    if first.get("input") and spec.reading.directory:  # Slurm opens it before the wrapper has gone there.
        first["input"] = str(spec.directory / spec.reading.directory / str(first["input"]))
    folder: Flags = {"chdir": str(spec.directory)}
    first |= {"parsable": None, **folder, "open-mode": "append", **_outputs(first, spec)}
    return list(_words([first, *(flags | folder for flags in others)], spec.reading))


def for_salloc(spec: JobSpec) -> list[str]:
    parts = of_parts(spec.request, spec.overridden, spec.reading)
    kept = [{name: value for name, value in flags.items() if name not in SBATCH_ONLY} for flags in parts]
    return list(_words(kept, spec.reading))


def of_parts(request: Request, overridden: frozenset[str], reading: Reading) -> Iterator[Flags]:
    """The options that the portal knows, for the job or for each part of it."""
    for number, part in enumerate(reading.parts or [reading]):
        own: Flags = {option.name: option.value for option in part.options if option.name in LONG}
        own.pop("clusters", None)  # It has been checked to be this one.
        shared = OF_EVERY_PART if part.request.queue else OF_EVERY_PART | {"queue"}
        yield _with_request(own, request, overridden & shared if number else overridden)


def _words(parts: Sequence[Flags], reading: Reading) -> Iterator[str]:
    for number, (flags, part) in enumerate(zip(parts, reading.parts or [reading], strict=True)):
        if number:
            yield ":"
        foreign = [(each.name, each.value) for each in part.options if each.name not in {*LONG, BURST_BUFFER}]
        for name, value in (*foreign, *flags.items()):
            yield f"--{name}" if value is None else f"--{name}={value}"


def _with_request(script: Flags, request: Request, overridden: frozenset[str]) -> Flags:
    wanted: Mapping[str, Flags] = {
        "name": {"job-name": request.name},
        "queue": {"partition": request.queue},
        "account": {"account": request.account},
        "nodes": {"nodes": request.nodes},
        "cpus": _cpus(request),
        "gpus": _gpus(script, request),
        "memory_mb": {"mem": f"{request.memory_mb}M"},
        "walltime_seconds": {"time": format_time(request.walltime_seconds or 0)},
        "array": {"array": str(request.array)},
        "hold": {"hold": None} if request.hold else {},
    }
    replaced = {name for field in overridden & wanted.keys() for name in SOURCES[field]}
    flags = {name: value for name, value in script.items() if name not in replaced}
    for field in sorted(overridden & wanted.keys()):
        flags |= wanted[field]
    return flags


def _cpus(request: Request) -> Flags:
    flags: Flags = {"ntasks": request.ranks, "cpus-per-task": request.cpus_per_task or 1}
    if request.nodes and request.nodes > 1 and request.ranks % request.nodes == 0:
        flags["ntasks-per-node"] = request.ranks // request.nodes
    return flags


def _gpus(script: Flags, request: Request) -> Flags:
    resources = str(script.get("gres", "")).split(",")
    gres = [resource for resource in resources if resource and gpus_in(resource) is None]
    asked = [gpus for resource in resources if (gpus := gpus_in(resource))]
    asked += [str(script[name]) for name in SOURCES["gpus"] if name in script and name != "gres"]
    kind = next((f"{word}:" for word in map(gpu_type, asked) if word), "")
    nodes = request.nodes or (1 if request.ranks == 1 else None)
    flags: Flags = {}
    if request.gpus and request.gpus == request.ranks * parse_gpus(str(script.get("gpus-per-task", 0))):
        flags["gpus-per-task"] = script["gpus-per-task"]  # It also binds each rank to its own GPUs.
    elif request.gpus and nodes and request.gpus % nodes == 0:
        gres.append(f"gpu:{kind}{request.gpus // nodes}")  # Works on every site; --gpus needs select/cons_tres.
    elif request.gpus:
        flags["gpus"] = f"{kind}{request.gpus}"
    return flags | ({"gres": ",".join(gres)} if gres else {})


def _narrowed(flags: Flags, spec: JobSpec) -> Flags:
    """A range of nodes counts as its least against the limits, so Slurm must not grant more than they allow."""
    found, request = re.fullmatch("([0-9]+)-([0-9]+)", str(flags.get("nodes"))), spec.request
    if not found or spec.reading.parts:
        return {}
    least = int(found[1])
    grows = {"nodes": True, "cpus": "ntasks" not in flags, "gpus": "gpus" not in flags}
    asked = {name: getattr(request, name) for name in spec.most if grows.get(name)}
    most = min([int(found[2]), *(spec.most[name] * least // amount for name, amount in asked.items() if amount)])
    return {"nodes": f"{least}-{max(least, most)}"}


def _dependencies(script: Flags, spec: JobSpec) -> Flags:
    ours = [f"{'afterok' if job.must_complete else 'afterany'}:{job.job_id}" for job in spec.dependencies]
    if not ours:
        return {}
    theirs = [str(script["dependency"])] if script.get("dependency") else []
    return {"dependency": ",".join(ours + theirs), "kill-on-invalid-dep": "yes"}


def _outputs(script: Flags, spec: JobSpec) -> Flags:
    """Slurm writes its own notices, such as the time limit, to the error file. So it is told the real one.

    It fails the job if that file's folder is missing, and only the wrapper creates folders.
    """
    if "\\" in str(spec.directory):  # A backslash turns Slurm's patterns off.
        return {"output": "/dev/null", "error": "/dev/null"}
    job_id = "%A.%a" if spec.request.array else "%j"
    stdout = str(script.get("output") or f"o.{job_id}")
    stderr = str(script.get("error") or script.get("output") or f"e.{job_id}")
    folder, log = (str(path).replace("%", "%%") for path in (spec.directory, spec.log))

    def can_open(pattern: str) -> bool:
        name = pattern.replace("%x", spec.request.name or "")
        return not (spec.reading.directory or re.search(r"[/\\]", name) or LATE_ADDITIONS.search(pattern))

    return {
        name: f"{folder}/{pattern}" if can_open(pattern) else log
        for name, pattern in (("output", stdout), ("error", stderr))
    }
