"""A request's nodes, CPUs, GPUs and memory as -l options, keeping what else the script's own statement says."""

from collections.abc import Iterator, Sequence

from clusters.schedulers.findings import Finding, gettext_noop, refuse
from clusters.schedulers.pbs import layout
from clusters.schedulers.pbs.dialects import TORQUE, Dialect
from clusters.schedulers.pbs.layout import Group
from clusters.schedulers.pbs.resources import Options, groups_of, job_wide_of, value_of
from clusters.schedulers.request import Request
from clusters.schedulers.script import Reading

MESSAGES = {
    "pbs_fixed_by_script": gettext_noop(
        "The script sets its resources with %(option)s, which the form cannot change. Edit that line instead."
    ),
    "pbs_split_process": gettext_noop(
        "Each node would get %(cpus)s CPUs, which is not a multiple of the %(cpus_per_task)s that each process takes."
    ),
}

SHAPE = frozenset({"nodes", "cpus", "cpus_per_task", "gpus"})

Changes = dict[str, str | None]  # By option. None removes the script's.


def changed_fields(request: Request, overridden: frozenset[str], reading: Reading) -> frozenset[str]:
    """A form that repeats the script's totals leaves its statement alone, however uneven its nodes are."""
    wanted, written = request.given(), reading.request.given()
    if written.keys() & SHAPE:
        nodes = None if "-l procs" in _by_name(reading) else 1  # Those may lie anywhere.
        written = {"nodes": nodes, "cpus": written.get("nodes", 1), "cpus_per_task": 1, "gpus": 0} | written
    fields = overridden & (SHAPE | {"memory_mb"})
    return frozenset(field for field in fields if field in wanted and wanted[field] != written.get(field))


def check(request: Request, overridden: frozenset[str], reading: Reading, dialect: Dialect) -> Iterator[Finding]:
    changed, script = changed_fields(request, overridden, reading), _by_name(reading)
    if changed and "-L" in script:
        yield refuse("pbs_fixed_by_script", script["-L"].line, option="-L")
    elif changed & SHAPE:
        nodes, cpus, threads = request.nodes or 1, _cpus(request), request.cpus_per_task or 1
        for field, total in (("cpus", cpus), ("gpus", request.gpus or 0)):
            if total % nodes:
                yield refuse("uneven_split", field=field, total=total, nodes=nodes)
        if dialect is not TORQUE and cpus % nodes == 0 and cpus // nodes % threads:
            yield refuse("pbs_split_process", field="cpus", cpus=cpus // nodes, cpus_per_task=threads)


def changes(request: Request, overridden: frozenset[str], reading: Reading, dialect: Dialect) -> Changes:
    changed, script = changed_fields(request, overridden, reading), _by_name(reading)
    if dialect is TORQUE:
        return _for_torque(request, changed, script, dialect)
    result = _for_openpbs(request, changed, script, dialect) if changed else {}
    if "-l place" in script and "-l select" not in script:  # qsub takes a place only beside a select.
        result = result or _as_select(script, dialect)
    return result | _place(request, changed, script) if result else {}


def chooses_threads(request: Request, overridden: frozenset[str], reading: Reading, dialect: Dialect) -> bool:
    """Whether OpenPBS would set OMP_NUM_THREADS from a select that is the portal's, not from the script's own words."""
    script = _by_name(reading)
    is_own = "-l ompthreads" in script or "ompthreads=" in value_of(script, "-l select")
    is_changed = bool(changed_fields(request, overridden, reading) & SHAPE)
    return dialect is not TORQUE and is_changed and not is_own and not _is_threaded(script, dialect)


def _as_select(script: Options, dialect: Dialect) -> Changes:
    """What the script asks for in the old spellings, or one CPU."""
    groups, job_wide = groups_of(script, dialect) or [Group(1, {})], job_wide_of(script, dialect)
    removed: Changes = {f"-l {name}": None for name in ("nodes", *job_wide)}
    if layout.total(groups, "ncpus"):  # As in the request, `ppn` outranks it.
        job_wide.pop("ncpus", None)
    groups = [Group(group.count, {"ncpus": "1", **group.settings}) for group in groups]
    return removed | {"-l select": layout.join(layout.with_job_wide(groups, job_wide, dialect.gpu_resource))}


def _place(request: Request, changed: frozenset[str], script: Options) -> Changes:
    """What a select cannot say: that its chunks are separate nodes, and the suffix of `nodes=2#excl`."""
    written = [word for word in value_of(script, "-l place").split(":") if word]
    are_nodes = (request.nodes or 1) > 1 and ("nodes" in changed or "-l nodes" in script)
    added = ["scatter"] if are_nodes and not {"free", "pack", "scatter", "vscatter"} & set(written) else []
    if "excl" in value_of(script, "-l nodes").split("#")[1:] and not {"excl", "exclhost", "shared"} & set(written):
        added.append("excl")
    return {"-l place": ":".join((*written, *added))} if added else {}


def _is_threaded(script: Options, dialect: Dialect) -> bool:
    """A script that asks for CPUs but not for ranks wants one process a node, with threads."""
    return "-l ncpus" in script or any("ncpus" in group.settings for group in groups_of(script, dialect))


def _by_name(reading: Reading) -> Options:
    return {option.name: option for option in reading.options}


def _cpus(request: Request) -> int:
    return request.cpus or request.nodes or 1


def _for_torque(request: Request, changed: frozenset[str], script: Options, dialect: Dialect) -> Changes:
    nodes, result = request.nodes or 1, Changes()
    if changed & SHAPE and "-l procs" in script and not request.nodes and not request.gpus:
        result["-l procs"] = str(_cpus(request))  # The script lets its CPUs lie anywhere.
    elif changed & SHAPE:
        settings = {"ppn": _cpus(request) // nodes, "gpus": (request.gpus or 0) // nodes}
        groups = _regrouped(groups_of(script, dialect), nodes, settings)
        result |= {"-l nodes": layout.join(groups), "-l procs": None, "-l ncpus": None}
    if changed & SHAPE:
        result["-l gpus"] = None
    if request.memory_mb and ("memory_mb" in changed or ("nodes" in changed and "-l mem" in script)):
        result["-l mem"] = f"{request.memory_mb * nodes}mb"  # Torque's is for the whole job.
    return result | ({"-l pmem": None} if "memory_mb" in changed else {})


def _for_openpbs(request: Request, changed: frozenset[str], script: Options, dialect: Dialect) -> Changes:
    """The result is always a select, beside which OpenPBS refuses every job-wide resource that a chunk can hold."""
    nodes, groups = request.nodes or 1, groups_of(script, dialect)
    job_wide = job_wide_of(script, dialect)
    settings: dict[str, str | int] = {**job_wide}
    if request.memory_mb and ("memory_mb" in changed or "mem" in job_wide):
        settings["mem"] = f"{request.memory_mb}mb"
    if changed & SHAPE or job_wide:
        settings |= {"ncpus": (cpus := _cpus(request) // nodes), dialect.gpu_resource: (request.gpus or 0) // nodes}
        is_threaded = _is_threaded(script, dialect)
        if not is_threaded or "cpus_per_task" in changed or any("mpiprocs" in group.settings for group in groups):
            settings["mpiprocs"] = cpus // (request.cpus_per_task or 1)
            # Without it, NCPUS is all of the chunk's. Only processes on other nodes need to be told otherwise.
            if "cpus_per_task" in changed or (nodes > 1 and not is_threaded):
                settings["ompthreads"] = request.cpus_per_task or 1
    select = layout.join(_regrouped(groups, nodes, settings))
    return {"-l select": select, "-l nodes": None} | {f"-l {name}": None for name in job_wide}


def _regrouped(groups: Sequence[Group], nodes: int, settings: dict[str, int] | dict[str, str | int]) -> list[Group]:
    """Each group keeps its properties while the number of nodes stands; otherwise all are like the first."""
    if sum(group.count for group in groups) != nodes:
        groups = [Group(nodes, groups[0].settings if groups else {})]
    added = {name: str(value) for name, value in settings.items()}
    regrouped = []
    for group in groups:
        merged = {name: value for name, value in {**group.settings, **added}.items() if settings.get(name) != 0}
        # Torque reads a GPU's mode, such as `exclusive_process`, only after `gpus=`.
        ordered = sorted(merged.items(), key=lambda setting: setting[1] is None)
        regrouped.append(Group(group.count, dict(ordered), group.host))
    return regrouped
