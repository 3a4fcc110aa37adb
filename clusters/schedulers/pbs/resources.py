"""What the -l options add up to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches

from clusters.schedulers.findings import Finding, gettext_noop, refuse, warn
from clusters.schedulers.pbs import layout, spellings
from clusters.schedulers.pbs.dialects import TORQUE, Dialect
from clusters.schedulers.pbs.layout import Group
from clusters.schedulers.pbs.values import bounded, parse_count, parse_size, parse_time
from clusters.schedulers.request import Request, is_ambiguous_time
from clusters.schedulers.script import Option

MESSAGES = {
    "pbs_no_effect": gettext_noop("Torque accepts %(option)s, but reserves nothing for it. Write %(spelling)s"),
    "pbs_outside_select": gettext_noop(
        "%(option)s cannot be asked for the whole job together with select. Put it inside: %(spelling)s"
    ),
    "pbs_size_in_bytes": gettext_noop("A size without a unit is in bytes. Add one, as in %(spelling)s"),
}

# Those of Torque 6.1, which keeps many only to hand them to Maui or Moab.
TORQUE_RESOURCES = re.compile(
    r"advres|arch|cpuclock|cpupercent|cput|ddisk|deadline|depend|dmem|epilogue|feature|file|flags|gattr|geometry|"
    r"gmetric|gpus|gres|host|hostlist|image|jgroup|jobflags|latency|loglevel|maxmem|mem|mics|minpreempttime|"
    r"minprocspeed|minwclimit|mpp\w+|naccesspolicy|nallocpolicy|ncpus|neednodes|nice|nodect|nodemask|nodes|nodeset|"
    r"opsys|os|other|partition|pcput|pmem|pref|procs|procs_bitmap|prologue|pvmem|qos|queuejob|reqattr|retrycc|"
    r"retrycount|rmtype|select|sid|signal|size|software|spriority|stagein|subnode|subnode_list|taskdistpolicy|"
    r"template|termsig|termtime|tid|tpn|trig|trl|var|vcores|vmem|walltime|wcrequeue"
)
OPENPBS_RESOURCES = re.compile(
    r"accelerator(_\w+)?|[ae]oe|arch|cpupercent|p?cput|file|hbmem|host|p?v?mem|mpiprocs|naccelerators|ncpus|ngpus|nice|"
    r"nodect|nodes|ompthreads|place|preempt_targets|select|site|software|vnode|vntype|(soft_|min_|max_)?walltime"
)
MISTAKES = ("ppn", "procs", "node", "ngpus", *spellings.MISTAKEN_RESOURCES)
TIMES = ("-l walltime", "-l min_walltime", "-l max_walltime", "-l cput", "-l pcput")
CHUNK_RESOURCES = ("ncpus", "mem", "vmem", "mpiprocs", "ompthreads", "host", "arch", "vnode")
TORQUE_CONFLICTS = (
    ("-l nodes", "-l ncpus"),
    *(("-L", f"-l {name}") for name in ("nodes", "ncpus", "procs", "mem", "pmem", "vmem", "pvmem")),
)

Options = Mapping[str, Option]


def is_built_in(name: str, dialect: Dialect) -> bool:
    pattern = TORQUE_RESOURCES if dialect is TORQUE else OPENPBS_RESOURCES
    return name == dialect.gpu_resource or bool(pattern.fullmatch(name))


def canonical(name: str, dialect: Dialect) -> str:
    """OpenPBS ignores the case of a resource's name."""
    return name.lower() if dialect is not TORQUE and is_built_in(name.lower(), dialect) else name


def unknown(options: Options, dialect: Dialect, extra_resources: Sequence[str]) -> Iterator[Finding]:
    """Sites define resources of their own, so only the scheduler can tell one of those from a mistake."""
    for name, option in options.items():
        resource = name.removeprefix("-l ")
        if resource == name or resource in extra_resources or is_built_in(resource, dialect):
            continue
        common = ("walltime", "select", "ncpus", "nodes", "mem")
        if resource in MISTAKES or get_close_matches(resource.lower(), common, 1, 0.87):
            spelling = spellings.for_unknown_resource(resource, option.value or "", options, dialect)
            yield warn("left_to_scheduler_near", option.line, option=name, scheduler=dialect.title, spelling=spelling)
        else:
            yield warn("left_to_scheduler", option.line, option=name, scheduler=dialect.title)


def validate(name: str, value: str, dialect: Dialect) -> None:
    """Raises ValueError."""
    if name in TIMES:
        parse_time(value, dialect.time_fields)
    elif name in spellings.SIZES:
        parse_size(value)
    elif name in ("-l ncpus", "-l procs", f"-l {dialect.gpu_resource}"):
        parse_count(value)
    elif name == "-l nodes" or (name == "-l select" and dialect is not TORQUE):
        groups_of({name: Option(name, value, 0)}, dialect)


def value_of(options: Options, name: str) -> str:
    return (options[name].value or "") if name in options else ""


def job_wide_of(options: Options, dialect: Dialect) -> dict[str, str]:
    """The resources asked for the whole job that a chunk can hold."""
    names = (*CHUNK_RESOURCES, dialect.gpu_resource)
    return {name: value_of(options, f"-l {name}") for name in names if f"-l {name}" in options}


def groups_of(options: Options, dialect: Dialect) -> list[Group]:
    if dialect is not TORQUE and "-l select" in options:
        return layout.parse_select(value_of(options, "-l select"), dialect.gpu_resource)
    if "-l nodes" not in options:
        return []
    if dialect is TORQUE:
        return layout.parse_nodes(value_of(options, "-l nodes"), ("ppn", "gpus", "mics"))
    return layout.as_chunks(layout.parse_nodes(value_of(options, "-l nodes"), ("ppn", "ncpus", "cpp")))


def sources(dialect: Dialect) -> dict[str, tuple[str, ...]]:
    """The options behind each field that `request_of` sets."""
    statements = ("-l nodes", "-L") if dialect is TORQUE else ("-l nodes", "-l select")
    return {
        "nodes": statements,
        "cpus": (*statements, "-l ncpus", "-l procs"),
        "cpus_per_task": statements,
        "gpus": (*statements, f"-l {dialect.gpu_resource}"),
        "memory_mb": ("-l mem", "-l pmem") if dialect is TORQUE else ("-l mem", "-l select"),
        "walltime_seconds": ("-l walltime", "-l max_walltime"),
    }


def request_of(options: Options, dialect: Dialect) -> Request:
    """From options that passed `validate`."""

    def job_wide(name: str) -> int | None:
        return int(value_of(options, f"-l {name}")) if f"-l {name}" in options else None

    groups = groups_of(options, dialect)
    nodes = sum(group.count for group in groups)
    gpus = layout.total(groups, dialect.gpu_resource)
    memory = parse_size(value_of(options, "-l mem") or "0") / (nodes or 1)
    if dialect is TORQUE:
        cpus = (
            layout.total(groups, "ppn", 1) or job_wide("procs") or job_wide("ncpus") or _of_tasks(options, "lprocs", 1)
        )
        gpus = _of_tasks(options, "gpus", 0) if gpus is None else gpus
        if (generic := job_wide("gpus")) is not None:  # Torque reserves nothing for these, but Moab does.
            gpus = max(gpus or 0, generic)
        widest = max((group.number("ppn", 1) for group in groups), default=job_wide("ncpus") or job_wide("procs") or 1)
        memory = memory or (memory_per_cpu(options, dialect) or 0) * widest
    else:
        cpus = layout.total(groups, "ncpus", 1) or job_wide("ncpus")
        gpus = job_wide(dialect.gpu_resource) if gpus is None else gpus
        memory = memory or max((parse_size(group.settings.get("mem") or "0") for group in groups), default=0)
    ranks = layout.total(groups, "mpiprocs", 1)
    # A job that shrinks to fit may get any time up to its most.
    walltime = value_of(options, "-l max_walltime") or value_of(options, "-l walltime")
    return Request(
        nodes=nodes or None,
        cpus=cpus or None,
        cpus_per_task=cpus // ranks if cpus and ranks and cpus > ranks and cpus % ranks == 0 else None,
        gpus=gpus,
        memory_mb=int(memory) or None,
        walltime_seconds=parse_time(walltime or "0") or None,
    )


def memory_per_cpu(options: Options, dialect: Dialect) -> float | None:
    if dialect is TORQUE and "-l pmem" in options and "-l mem" not in options:
        return parse_size(value_of(options, "-l pmem"))
    return None


def unbounded(options: Options) -> frozenset[str]:
    return frozenset({"cpus"} if "lprocs=all" in value_of(options, "-L") else ())


def _of_tasks(options: Options, name: str, default: int) -> int | None:
    """Torque 6 also has `-L tasks=4:lprocs=2:gpus=1`. Several add up, and come here with spaces between them."""
    parts = [dict(re.findall(r"(\w+)=([^:]*)", part)) for part in value_of(options, "-L").split()]
    with suppress(ValueError):
        amounts = (parse_count(part.get("tasks", "")) * parse_count(part.get(name, str(default))) for part in parts)
        return bounded(sum(amounts)) or None
    return None


def remarks(options: Options, dialect: Dialect) -> Iterator[Finding]:
    for pair in TORQUE_CONFLICTS if dialect is TORQUE else (("-l nodes", "-l select"),):
        if all(name in options for name in pair):
            first, second = sorted((options[name] for name in pair), key=lambda option: option.line)
            yield refuse("conflict", second.line, option=second.name, other=first.name)
    select = options.get("-l select")
    for name, option in options.items():
        value, resource = option.value or "", name.removeprefix("-l ")
        if dialect is TORQUE and resource in ("select", "gpus"):
            spelling = spellings.for_layout_resource(resource, value, options, dialect)
            yield warn("pbs_no_effect", option.line, option=name, spelling=spelling)
        elif dialect is not TORQUE and select and resource in (*CHUNK_RESOURCES, dialect.gpu_resource):
            chunks = layout.with_job_wide(
                groups_of(options, dialect), job_wide_of(options, dialect), dialect.gpu_resource
            )
            spelling = f"-l select={layout.join(chunks)}"
            yield refuse("pbs_outside_select", max(option.line, select.line), option=name, spelling=spelling)
        elif resource == "walltime" and is_ambiguous_time(value):
            yield warn("short_time", option.line, value=value, spelling=f"{name}={value}:00")
        elif name.startswith("-l ") and (found := re.search(r"\b(p?v?mem=[1-9][0-9]{0,5})(?!\w)", f"{name}={value}")):
            yield warn("pbs_size_in_bytes", option.line, spelling=f"{found[1]}mb")
