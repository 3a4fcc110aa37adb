"""Nodes, CPUs, GPUs and memory in Grid Engine's terms: slots of a parallel environment, and resources."""

from collections.abc import Iterator, Mapping

from clusters.schedulers.findings import Finding, Level, gettext_noop, refuse
from clusters.schedulers.gridengine.environment import is_renumbered
from clusters.schedulers.gridengine.site import Site
from clusters.schedulers.gridengine.values import job_name, parse_account, slot_ranges
from clusters.schedulers.request import Request
from clusters.schedulers.script import Reading
from common.amounts import MAX_NUMBER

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
    "gridengine_throttle_alone": gettext_noop("-tc limits the tasks of an array. Add -t 1-10, or remove it."),
    "gridengine_array_across_nodes": gettext_noop(
        "On Grid Engine, an array whose tasks may use several nodes must be one range that starts at 1 or above."
    ),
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
    if not request.array:
        yield from (refuse("gridengine_throttle_alone", each.line) for each in reading.options if each.name == "tc")
    elif is_renumbered(request.array) and _may_spread(request, overridden, reading, site):
        # `qrsh -inherit`, which starts processes on the other nodes, needs Grid Engine's own number in SGE_TASK_ID.
        yield refuse("gridengine_array_across_nodes", field="array")


def _may_spread(request: Request, overridden: frozenset[str], reading: Reading, site: Site) -> bool:
    if overridden & {"nodes", "cpus"}:
        return site.nodes_of(environment(request, reading, site), request.cpus or 1) != 1
    own = _own(reading)
    return bool(own) and site.nodes_of(own.partition(" ")[0], max(high for _, high in slot_ranges(own))) != 1


def _own(reading: Reading) -> str:
    return next((option.value or "" for option in reading.options if option.name == "pe"), "")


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
    own = _own(reading).partition(" ")[0]
    # Asked with more slots than any environment gives a node, only those that never spread say one.
    if request.nodes and request.nodes > 1:
        spreading = own if site.nodes_of(own, MAX_NUMBER) != 1 else ""
        return _fixed_environment(request, site) or spreading or site.multi_node_pe
    if own and (not request.nodes or site.nodes_of(own, MAX_NUMBER) == 1):
        return own
    return site.single_node_pe or _fixed_environment(request, site) if (request.cpus or 1) > 1 or own else ""


def _fixed_environment(request: Request, site: Site) -> str:
    slots, remainder = divmod(request.cpus or 1, request.nodes or 1)
    return "" if remainder else site.fixed_pe(slots)


def slots_within(text: str, most: Mapping[str, int], each: Mapping[str, float]) -> str:
    """The slots of `smp 2-64`, less those with which the job would be over a limit. `each` is what one slot takes."""
    ranges = slot_ranges(text)
    ceilings = (int(most[field] // amount) for field, amount in each.items() if field in most and amount)
    ceiling = max(min(ceilings, default=MAX_NUMBER), min(ranges)[0])
    if all(high <= ceiling for _, high in ranges):
        return text.partition(" ")[2]
    kept = ((low, min(high, ceiling)) for low, high in ranges if low <= ceiling)
    return ",".join(f"{low}-{high}" if low < high else str(low) for low, high in kept)


def gpu_amount(request: Request, site: Site) -> int:
    shares = {"slot": request.cpus, "node": request.nodes}.get(site.gpus_per)
    return (request.gpus or 0) // (shares or 1)


def memory_amount(request: Request, site: Site) -> str:
    """Rounded up, so that the slots of a node add up to no less than was asked."""
    kibibytes = (request.memory_mb or 0) * 1024
    if site.memory_per == "slot":
        kibibytes = -(-kibibytes * (request.nodes or 1) // (request.cpus or 1))
    return f"{kibibytes}K" if kibibytes % 1024 else f"{kibibytes // 1024}M"
