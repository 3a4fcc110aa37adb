"""Nodes, CPUs, GPUs and memory in Grid Engine's terms: slots of a parallel environment, and resources."""

from collections.abc import Iterator

from clusters.schedulers.findings import Finding, Level, gettext_noop, refuse
from clusters.schedulers.gridengine.site import Site
from clusters.schedulers.gridengine.values import job_name, parse_account
from clusters.schedulers.request import Request
from clusters.schedulers.script import Reading

MESSAGES = {
    "gridengine_not_set_up": gettext_noop(
        "This cluster is not set up for this request. An administrator can set the scheduler option %(option)s."
    ),
    "gridengine_more_nodes_than_cpus": gettext_noop(
        "%(nodes)s nodes need at least one CPU each, and this job has %(cpus)s. Ask for more CPUs or fewer nodes."
    ),
    "gridengine_chooses_nodes": gettext_noop(
        "The job gets its %(cpus)s CPUs, but the parallel environment %(environment)s decides on how many nodes."
    ),
    "gridengine_gpus_per_slot": gettext_noop(
        "This cluster gives GPUs per CPU, so %(gpus)s GPUs cannot go with %(cpus)s CPUs. Use a multiple of %(cpus)s."
    ),
    "gridengine_gpus_on_first_node": gettext_noop("This cluster reserves all of a job's GPUs on its first node."),
}


def check(request: Request, overridden: frozenset[str], reading: Reading, site: Site) -> Iterator[Finding]:
    nodes, cpus = request.nodes or 1, request.cpus or 1
    if overridden & {"nodes", "cpus"}:
        name = environment(request, reading, site)
        if cpus < nodes:
            yield refuse("gridengine_more_nodes_than_cpus", field="nodes", nodes=nodes, cpus=cpus)
        elif nodes > 1 and not name and site.fixed_pes and cpus % nodes:
            yield refuse("uneven_split", field="cpus", total=cpus, nodes=nodes)
        elif nodes > 1 and not name:
            yield refuse("gridengine_not_set_up", field="nodes", option="multi_node_pe")
        elif cpus > 1 and not name:
            yield refuse("gridengine_not_set_up", field="cpus", option="single_node_pe")
        elif nodes > 1 and name != _fixed_environment(request, site):
            values: dict[str, str | int] = {"cpus": cpus, "environment": name}
            yield Finding(Level.WARN, "gridengine_chooses_nodes", values=values, field="nodes")
    if "gpus" in overridden and request.gpus:
        yield from _check_gpus(request.gpus, nodes, cpus, site)
    if "memory_mb" in overridden and request.memory_mb and not site.memory_resource:
        yield refuse("gridengine_not_set_up", field="memory_mb", option="memory_resource")
    if "account" in overridden and request.account:
        yield from _check_account(request.account)


def _check_gpus(gpus: int, nodes: int, cpus: int, site: Site) -> Iterator[Finding]:
    if not site.gpu_resource:
        yield refuse("gridengine_not_set_up", field="gpus", option="gpu_resource")
    elif site.gpus_per == "slot" and gpus % cpus:
        yield refuse("gridengine_gpus_per_slot", field="gpus", gpus=gpus, cpus=cpus)
    elif site.gpus_per == "node" and gpus % nodes:
        yield refuse("uneven_split", field="gpus", total=gpus, nodes=nodes)
    elif site.gpus_per == "job" and nodes > 1:
        yield Finding(Level.WARN, "gridengine_gpus_on_first_node", field="gpus")


def _check_account(account: str) -> Iterator[Finding]:
    try:
        parse_account(account)
    except ValueError:
        spelling = job_name(account)
        yield refuse(
            "bad_value", field="account", scheduler="Grid Engine", option="-A", value=account, spelling=spelling
        )


def environment(request: Request, reading: Reading, site: Site) -> str:
    """The parallel environment, or the empty string if the job needs none or the site has none for it."""
    own = next(((option.value or "").partition(" ")[0] for option in reading.options if option.name == "pe"), "")
    if request.nodes and request.nodes > 1:
        spreading = own if own != site.single_node_pe else ""
        return _fixed_environment(request, site) or spreading or site.multi_node_pe
    if own and not (request.nodes and own == site.multi_node_pe):
        return own
    return site.single_node_pe or _fixed_environment(request, site) if (request.cpus or 1) > 1 or own else ""


def _fixed_environment(request: Request, site: Site) -> str:
    slots, remainder = divmod(request.cpus or 1, request.nodes or 1)
    return "" if remainder else site.fixed_pe(slots)


def gpu_amount(request: Request, site: Site) -> int:
    shares = {"slot": request.cpus, "node": request.nodes}.get(site.gpus_per)
    return (request.gpus or 0) // (shares or 1)


def memory_amount(request: Request, site: Site) -> str:
    """Rounded up, so that the slots of a node add up to no less than was asked."""
    kibibytes = (request.memory_mb or 0) * 1024
    if site.memory_per == "slot":
        kibibytes = -(-kibibytes * (request.nodes or 1) // (request.cpus or 1))
    return f"{kibibytes}K" if kibibytes % 1024 else f"{kibibytes // 1024}M"
