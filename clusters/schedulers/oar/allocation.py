"""A merged request into -l and -p."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from clusters.schedulers.findings import Finding, gettext_noop, refuse, warn
from clusters.schedulers.oar.resources import Group, Resources
from clusters.schedulers.oar.site import Site
from clusters.schedulers.request import Request
from clusters.schedulers.submission import JobSpec

MESSAGES = {
    "oar_no_memory": gettext_noop(
        "This cluster cannot be asked for memory, so the %(memory_mb)s MiB are not reserved. "
        "Memory comes with the cores: ask for more of them, or for whole nodes."
    ),
    "oar_no_gpus": gettext_noop("This cluster has no GPUs to ask for."),
    "oar_cpus_per_gpu": gettext_noop(
        "OAR gives each GPU the same number of cores. With %(gpus)s GPUs, ask for a multiple of %(gpus)s CPUs."
    ),
}

SHAPE = frozenset(("nodes", "cpus", "gpus"))


def check(request: Request, overridden: frozenset[str], site: Site) -> Iterator[Finding]:
    if request.memory_mb and not site.memory:
        yield warn("oar_no_memory", memory_mb=request.memory_mb)
    if not overridden & SHAPE:
        return
    nodes, gpus = request.nodes or 1, request.gpus or 0
    cpus = (request.cpus or 0) if "cpus" in overridden else 0
    if gpus and not site.gpu:
        yield refuse("oar_no_gpus", field="gpus")
    elif gpus % nodes:
        yield refuse("uneven_split", field="gpus", total=gpus, nodes=nodes)
    elif cpus % nodes:
        yield refuse("uneven_split", field="cpus", total=cpus, nodes=nodes)
    elif gpus and cpus % gpus:
        yield refuse("oar_cpus_per_gpu", field="cpus", gpus=gpus)


def resource_flags(spec: JobSpec, site: Site) -> Iterator[str]:
    choices = [Resources.parse(value) for value in _values(spec, "resource")] or [Resources()]
    if spec.overridden & SHAPE:
        choices = [Resources(_reshaped(choices[0].groups, spec, site), spec.reading.request.walltime_seconds)]
    for choice in choices:
        own = choice.walltime_seconds or spec.reading.request.walltime_seconds
        walltime = spec.request.walltime_seconds if "walltime_seconds" in spec.overridden else own
        if value := str(Resources(choice.groups, walltime)):
            yield f"--resource={value}"


def property_flags(spec: JobSpec, site: Site) -> Iterator[str]:
    """oarsub keeps only its last -p, so the site's, the script's and the form's are joined."""
    conditions = _values(spec, "property")
    if spec.request.memory_mb and site.memory:
        conditions.append(f"{site.memory} >= {-(-spec.request.memory_mb // site.memory_unit_mb)}")
    if conditions:
        yield "--property=" + " AND ".join(f"({condition})" for condition in conditions)


def _values(spec: JobSpec, name: str) -> list[str]:
    return [option.value for option in spec.reading.options if option.name == name and option.value]


def _reshaped(script: Sequence[Group], spec: JobSpec, site: Site) -> tuple[Group, ...]:
    """The form's counts, with what else the script says: its filter, `switch=1`, and groups such as licences."""
    counted = site.node_names | site.core_names | site.gpu_names | {"cpu"}
    computing = [group for group in script if not group.levels or counted & dict(group.levels).keys()]
    model = computing[0] if computing else Group(())
    above = [level for level in takewhile(lambda level: level[0] not in counted, model.levels) if level[1] == "1"]
    whole_nodes = bool(model.levels) and model.levels[-1][0] in site.node_names
    groups = (
        Group((*above, *((name, str(count)) for name, count in path)), model.filter)
        for path in _paths(spec, site, whole_nodes)
    )
    return (*groups, *(group for group in script if group not in computing))


def _paths(spec: JobSpec, site: Site, whole_nodes: bool) -> list[list[tuple[str, int]]]:
    request = spec.request
    nodes, gpus, threads = request.nodes, request.gpus, request.cpus_per_task or 1
    if threads > 1 and not nodes and not gpus:  # A process's cores have to share a node.
        return [[(site.node, 1), (site.core, threads)]] * max(request.ranks, 1)
    # Nobody has said that the GPUs, or the one process, may lie on several nodes.
    if not nodes and (request.ranks == 1 if threads > 1 else (gpus or 0) > 1 and not spec.reading.request.gpus):
        nodes = 1
    path = [(site.node, nodes)] if nodes else []
    if gpus:
        path.append((site.gpu, gpus // (nodes or 1)))
    if "cpus" in spec.overridden or not (gpus or (nodes and whole_nodes)):
        path.append((site.core, max((request.cpus or 1) // (gpus or nodes or 1), 1)))
    return [path]
