"""Requests that sbatch would refuse, though each of their options is in order."""

import re
from collections.abc import Iterator

from clusters.schedulers.findings import Finding, gettext_noop, refuse, warn
from clusters.schedulers.request import Request
from clusters.schedulers.script import Option, Reading
from clusters.schedulers.slurm import flags
from clusters.schedulers.slurm.interpreting import SOURCES
from clusters.schedulers.slurm.options import BURST_BUFFER, LONG, example, nearest, slip_for
from clusters.schedulers.slurm.values import parse_gres
from clusters.schedulers.status import Overview

MESSAGES = {
    "slurm_more_nodes_than_ranks": gettext_noop(
        "%(nodes)s nodes need at least one process each, and this job has %(ranks)s. Ask for more CPUs or fewer nodes."
    ),
    "slurm_needs_option": gettext_noop("Slurm does not take %(option)s alone. Add an option such as %(spelling)s"),
    "slurm_too_old": gettext_noop(
        "This cluster has Slurm %(version)s, which does not take %(option)s. That needs %(since)s or later."
    ),
    "slurm_other_cluster": gettext_noop(
        "The portal could not follow a job on the Slurm cluster “%(name)s” from here. Remove --clusters, and choose "
        "that cluster in the portal."
    ),
}
GPUS = tuple(name for name in SOURCES["gpus"] if name != "gres")
TASKS = ("ntasks", "ntasks-per-node", "nodes")
# An option, and those of which it needs one.
NEEDS = {
    "gpus-per-task": (*TASKS, "gpus"),
    "gpus-per-socket": ("sockets-per-node", "extra-node-info"),
    "mem-per-gpu": GPUS,
    "ntasks-per-gpu": (*GPUS, *TASKS),
}
# An option, what its value has to hold, and the first release that takes that.
SINCE = (("nodes", "[,:]", "23.02"), ("tres-per-task", "", "23.02"))


def check(request: Request, overridden: frozenset[str], reading: Reading) -> list[Finding]:
    if "cpus" in overridden and request.nodes and request.ranks < request.nodes:
        return [refuse("slurm_more_nodes_than_ranks", field="nodes", nodes=request.nodes, ranks=request.ranks)]
    parts = zip(reading.parts or [reading], flags.of_parts(request, overridden, reading), strict=True)
    return [finding for part, sent in parts for finding in _lacking(part, sent)]


def _lacking(part: Reading, sent: flags.Flags) -> Iterator[Finding]:
    names = sent.keys() | ({"gpus"} if parse_gres(str(sent.get("gres", ""))) else set())
    for option in part.options:
        if option.name in sent and (wanted := NEEDS.get(option.name)) and names.isdisjoint(wanted):
            yield refuse("slurm_needs_option", option.line, option=f"--{option.name}", spelling=example(wanted[0]))


def check_for(overview: Overview, reading: Reading, cluster: str) -> Iterator[Finding]:
    for option in (option for part in reading.parts or [reading] for option in part.options):
        value = option.value or ""
        if option.name not in {*LONG, BURST_BUFFER} and option.name not in overview.known_options:
            yield _of_unknown(option)
        if option.name == "clusters" and value.lower() != (cluster or overview.name).lower():
            yield refuse("slurm_other_cluster", option.line, name=value)
        for name, pattern, since in SINCE:
            if option.name == name and re.search(pattern, value) and "" < overview.version < since:
                written = f"--{name}={value}"
                yield refuse("slurm_too_old", option.line, version=overview.version, option=written, since=since)


def _of_unknown(option: Option) -> Finding:
    """The help may be out of date or cut short, so only a well-known slip is refused."""
    values = {"option": f"--{option.name}", "scheduler": "Slurm"}
    if meant := slip_for(option.name):
        return refuse("unknown_option", option.line, field=None, spelling=example(meant), **values)
    if meant := nearest(option.name, 0.85):
        return warn("left_to_scheduler_near", option.line, spelling=example(meant), **values)
    return warn("left_to_scheduler", option.line, **values)
