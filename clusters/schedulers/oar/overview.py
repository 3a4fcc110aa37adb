"""OAR's nodes, and its queues as far as a user can see them: only the administrator may list those."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from clusters.schedulers.oar.queries import Entry, entries, text_of
from clusters.schedulers.oar.resources import HOLDING_CORES
from clusters.schedulers.oar.site import Site
from clusters.schedulers.oar.status import ENDED, WAITING
from clusters.schedulers.status import NoAnswer, NodeInfo, Overview, QueueInfo
from clusters.transport.shell import Reply, command

LATEST_OF_EACH_QUEUE = (
    "job_id IN (SELECT MAX(job_id) FROM jobs WHERE job_id > (SELECT MAX(job_id) FROM jobs) - 100000 "
    "GROUP BY queue_name)"
)


def version_command() -> str:
    return "hash oarsub && oarstat -V"


def parse_version(reply: Reply) -> str | None:
    found = re.search(r"^OAR version ?: *(\S+)", reply.text, re.MULTILINE)
    return found[1] if found else None


def supports(version: str) -> bool:
    """OAR 3 is another program, with other options and replies."""
    return version.startswith("2.")


def overview_commands() -> list[str]:
    return ["oarnodes -J", "oarstat -J", command("oarstat", "-J", "--sql", LATEST_OF_EACH_QUEUE)]


def whole_queue_command() -> str:
    return "oarstat"


def parse_overview(replies: Sequence[Reply], site: Site) -> Overview:
    resources, unfinished, latest = (list(entries(reply).values()) for reply in replies)
    if not resources:
        raise NoAnswer(replies[0].error)
    by_node = defaultdict(list)
    for resource in resources:
        if (name := text_of(resource, "network_address")) and text_of(resource, "type") in ("default", ""):
            by_node[name].append(resource)
    properties = {key for node in by_node.values() for resource in node for key in resource if text_of(resource, key)}
    options = {
        "core_resource": site.core if site.core in properties else "core" if "core" in properties else "resource_id",
        "gpu_resource": next((name for name in (site.gpu, "gpu", "gpudevice") if name in properties), ""),
        "memory_property": next((name for name in (site.memory, "memnode") if name in properties), ""),
    }
    if any(text_of(resource, options["gpu_resource"]) in ("YES", "NO") for resource in resources):
        options["gpu_resource"] = ""  # A label for -p, not something to count.
    nodes = [_node(name, by_node[name], options["core_resource"], options["gpu_resource"]) for name in sorted(by_node)]
    computing = [resource for node in by_node.values() for resource in node]
    options["cores_in"] = _cores_in(computing, options["core_resource"], options["gpu_resource"])
    largest = max((node.cpus for node in nodes), default=0) or None
    queues = [replace(queue, cpus_per_node=largest) for queue in _queues(unfinished, latest)]
    # Admission rules tie queues to nodes, and users cannot read them. So only these two cases are certain.
    if len(nodes) == 1 or len(queues) == 1:
        free = sum(_free_cpus(node, options["core_resource"]) for node in by_node.values())
        queues = [replace(queue, free_cpus=free) for queue in queues]
    return Overview(queues, nodes, options)


def _cores_in(resources: list[Entry], core: str, gpu: str) -> str:
    sizes = []
    for level in ("network_address", *sorted(HOLDING_CORES), gpu):
        cores = defaultdict(set)
        for resource in resources:
            if name := text_of(resource, level):
                cores[name].add((text_of(resource, "network_address"), text_of(resource, core)))
        if cores:
            sizes.append(f"{level}={max(map(len, cores.values()))}")
    return ",".join(sizes)


def _queues(unfinished: list[Entry], latest: list[Entry]) -> list[QueueInfo]:
    counts = Counter(
        (text_of(job, "queue"), text_of(job, "state") in WAITING) for job in unfinished if job.get("state") not in ENDED
    )
    names = {"default", *(text_of(job, "queue") for job in (*unfinished, *latest))} - {"", "admin"}
    return [
        QueueInfo(name, is_default=name == "default", waiting=counts[name, True], running=counts[name, False])
        for name in sorted(names)
    ]


def _node(name: str, resources: list[Entry], core: str, gpu: str) -> NodeInfo:
    busy = [resource for resource in resources if resource.get("jobs")]
    is_up = any(map(_is_up, resources))
    return NodeInfo(name, is_up, _count(resources, core), _count(busy, core), _count(resources, gpu), _count(busy, gpu))


def _is_up(resource: Entry) -> bool:
    return resource.get("state") == "Alive" and resource.get("drain") != "YES"


def _free_cpus(resources: list[Entry], core: str) -> int:
    """Each resource has its own state, and a core may be several: one for each thread."""
    taken = [resource for resource in resources if resource.get("jobs") or not _is_up(resource)]
    return _count(resources, core) - _count(taken, core)


def _count(resources: list[Entry], key: str) -> int:
    return len({text_of(resource, key) for resource in resources} - {""})
