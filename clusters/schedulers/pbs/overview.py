"""The server's queues and nodes."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from clusters.schedulers.pbs.dialects import TORQUE, Dialect
from clusters.schedulers.pbs.free_cpus import Node, cpus_per_node, free_cpus
from clusters.schedulers.pbs.listing import Attributes, blocks, number
from clusters.schedulers.pbs.values import parse_count, parse_size, parse_time
from clusters.schedulers.status import NoAnswer, NodeInfo, Overview, QueueInfo
from clusters.transport.shell import Reply

UNUSABLE_NODE = re.compile(r"down|offline|unknown|stale|unresolvable|maintenance", re.IGNORECASE)


def parse_version(reply: Reply, dialect: Dialect) -> str | None:
    label = "[Vv]ersion: " if dialect is TORQUE else "pbs_version = "
    found = re.search(rf"^{label}(\S+)", f"{reply.text}\n{reply.error}", re.MULTILINE)  # Torque 4 uses stderr.
    return found[1] if found and reply.ok else None


def overview_commands(dialect: Dialect) -> list[str]:
    if dialect is TORQUE:  # Its nodes do not say which GPUs are taken, unless it was built with NVIDIA's library.
        return ["qstat -Qf", "pbsnodes -a", "qstat -Bf", "qstat -t -f -1 | grep -a '^    exec_gpus = '"]
    return ["qstat -Qf", "pbsnodes -av", "qstat -Bf"]


def parse_overview(replies: Sequence[Reply], dialect: Dialect) -> Overview:
    queue_reply, node_reply, server_reply, *gpu_replies = replies
    queues = dict(blocks(queue_reply.stdout, "Queue: "))
    if not queue_reply.ok or not queues:
        raise NoAnswer(queue_reply.error)
    server = next((attributes for _, attributes in blocks(server_reply.stdout, "Server: ")), {})
    defaults = server.get("default_qsub_arguments", "")  # OpenPBS's qsub adds these, so they come first.
    if found := re.search(r"(?<!\S)-q ?([\w.-]+)", defaults):
        server["default_queue"] = found[1]
    if found := re.search(r"(?:-l ?|,)walltime=([0-9:]+)", defaults):
        queues = {name: queue | {"resources_default.walltime": found[1]} for name, queue in queues.items()}
    taken = {gpu for reply in gpu_replies for gpu in re.findall(r"([^\s+]+)-gpu/([0-9]+)", reply.text)}
    gpus_used = Counter(host for host, _ in taken)
    nodes = [
        (_torque_node(name, node, gpus_used[name]) if dialect is TORQUE else _openpbs_node(name, node, dialect), node)
        for name, node in blocks(node_reply.stdout, "")
        if "state" in node
    ]
    return Overview(
        [_queue(name, queue, server, nodes, dialect) for name, queue in queues.items()],
        [node for node, _ in nodes],
        options={"extra_resources": server["extra_resc"]} if "extra_resc" in server else {},
        max_array_tasks=number(server.get("max_job_array_size" if dialect is TORQUE else "max_array_size")),
    )


def _queue(name: str, queue: Attributes, server: Attributes, nodes: Sequence[Node], dialect: Dialect) -> QueueInfo:
    counts = {state: int(count) for state, count in re.findall(r"(\w+):([0-9]{1,9})", queue.get("state_count", ""))}
    groups = queue.get("acl_groups", "").split(",") if queue.get("acl_group_enable") == "True" else []
    return QueueInfo(
        name,
        is_open=queue.get("enabled") == "True" and queue.get("from_route_only") != "True",
        is_default=server.get("default_queue", "").partition("@")[0] == name,
        limits=_limits({key: value for key, value in server.items() if key.startswith("resources_")} | queue, dialect),
        groups=[group.lstrip("+") for group in groups if group and not group.startswith("-")],
        waiting=sum(counts.get(state, 0) for state in ("Queued", "Held", "Waiting")) if counts else None,
        running=counts.get("Running"),
        free_cpus=free_cpus(name, queue, nodes, dialect),
        cpus_per_node=cpus_per_node(name, queue, nodes, dialect),
    )


def _limits(queue: Attributes, dialect: Dialect) -> dict[str, int]:
    resources: Mapping[str, tuple[str, Callable[[str], float]]] = {
        "walltime": ("walltime_seconds", parse_time),
        "ncpus": ("cpus", parse_count),
        "procct": ("cpus", parse_count),
        "nodect": ("nodes", parse_count),
        dialect.gpu_resource.lower(): ("gpus", parse_count),
        "mem": ("memory_mb", parse_size),
    }
    limits = {}
    for resource, (field, parse) in resources.items():
        for bound in ("min", "max", "default"):
            with suppress(ValueError):
                limits[f"{bound}_{field}"] = int(parse(queue.get(f"resources_{bound}.{resource}", "")))
    everyone = re.search(r"u:PBS_GENERIC=([0-9]+)", queue.get("max_queued", ""))
    limits["max_jobs_per_user"] = number(everyone[1] if everyone else queue.get("max_user_queuable")) or 0
    limits.pop("min_memory_mb", None)  # It is for the whole job, so it says nothing of one node.
    return {
        limit: value
        for limit, value in limits.items()
        if (value > 0 or limit == "max_gpus") and (not limit.startswith("default_") or "walltime" in limit)
    }


def _torque_node(name: str, node: Attributes, gpus_used: int) -> NodeInfo:
    # `0-3,6/12.server,4/13.server`, or one CPU at a time before version 5.
    slots = re.findall(r"(?:^|,) ?([0-9]{1,9})(?:-([0-9]{1,9}))?(?=[,/])", node.get("jobs", ""))
    allocated = len(re.findall(r"gpu_state=(?:Exclusive|Shared)", node.get("gpu_status", "")))
    return NodeInfo(
        name,
        is_up=not UNUSABLE_NODE.search(node["state"]),
        cpus=number(node.get("np")) or 0,
        cpus_used=sum(len(range(int(first), int(last or first) + 1)) for first, last in slots),
        gpus=number(node.get("gpus")) or 0,
        gpus_used=max(gpus_used, allocated),
    )


def _openpbs_node(name: str, node: Attributes, dialect: Dialect) -> NodeInfo:
    cpus, cpus_used, gpus, gpus_used = (
        number(node.get(f"resources_{kind}.{resource}")) or 0
        for resource in ("ncpus", dialect.gpu_resource.lower())
        for kind in ("available", "assigned")
    )
    return NodeInfo(name, not UNUSABLE_NODE.search(node["state"]), cpus, cpus_used, gpus, gpus_used)
