"""Which nodes a queue may use, how large they are, and how many of their CPUs are idle."""

import re
from collections import Counter
from collections.abc import Sequence

from clusters.schedulers.pbs.dialects import TORQUE, Dialect
from clusters.schedulers.pbs.listing import Attributes
from clusters.schedulers.status import NodeInfo

Node = tuple[NodeInfo, Attributes]

TAKEN = re.compile(r"exclusive|busy|reserve|provisioning")  # However few of its CPUs are in use.
AMOUNT = re.compile(r"[0-9.]+([kmgtp]?[bw])?", re.IGNORECASE)


def free_cpus(name: str, queue: Attributes, nodes: Sequence[Node], dialect: Dialect) -> int | None:
    if not nodes or queue.get("queue_type", "").lower() != "execution":
        return None  # A routing queue's nodes depend on where it sends the job.
    usable = _torque_nodes(queue, nodes) if dialect is TORQUE else _openpbs_nodes(name, queue, nodes)
    return None if usable is None else sum(info.free_cpus for info, node in usable if not TAKEN.search(node["state"]))


def cpus_per_node(name: str, queue: Attributes, nodes: Sequence[Node], dialect: Dialect) -> int | None:
    """Of every node that a job might reach: it can ask for other properties than its queue's defaults."""
    if dialect is not TORQUE and queue.get("queue_type", "").lower() == "execution":
        ties = {key: value for key, value in queue.items() if key in ("partition", "default_chunk.qlist")}
        nodes = _openpbs_nodes(name, ties, nodes)
    hosts: Counter[str] = Counter()
    for info, node in nodes:  # A chunk can span the vnodes of one host.
        hosts[node.get("resources_available.host", info.name)] += info.cpus
    return max(hosts.values(), default=0) or None


def _torque_nodes(queue: Attributes, nodes: Sequence[Node]) -> Sequence[Node] | None:
    if "acl_hosts" in queue and queue.get("acl_host_enable") != "True":
        return None  # Maui takes these for the queue's nodes, and pbs_sched ignores them.
    properties = [frozenset(node.get("properties", "").split(",")) for _, node in nodes]
    if needed := queue.get("resources_default.neednodes"):
        return [node for node, has in zip(nodes, properties, strict=True) if has >= set(needed.split(":"))] or None
    # Only managers are shown `neednodes`, so its absence proves nothing unless the nodes are all alike.
    return nodes if len(set(properties)) == 1 else None


def _openpbs_nodes(name: str, queue: Attributes, nodes: Sequence[Node]) -> Sequence[Node]:
    """A queue with nodes of its own uses no others. Sites also tie them by a label, such as `default_chunk.Qlist`."""
    owner = name if any(node.get("queue") == name for _, node in nodes) else None
    labels = {
        key.replace("default_chunk.", "resources_available."): value
        for key, value in queue.items()
        if key.startswith("default_chunk.") and not AMOUNT.fullmatch(value)
    }
    return [
        (info, node)
        for info, node in nodes
        if node.get("queue") == owner
        and node.get("partition") == queue.get("partition")
        and all(value in node.get(key, "False").split(",") for key, value in labels.items())  # Unset counts as false.
    ]
