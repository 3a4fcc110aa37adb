"""Slurm's partitions and nodes."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from clusters.schedulers.slurm.status import PLAIN
from clusters.schedulers.slurm.values import parse_count, parse_time
from clusters.schedulers.status import NoAnswer, NodeInfo, Overview, QueueInfo
from clusters.transport.shell import Reply, command

LIMITS = {
    "MaxTime": ("max_walltime_seconds", parse_time),
    "DefaultTime": ("default_walltime_seconds", parse_time),
    "MinNodes": ("min_nodes", parse_count),
    "MaxNodes": ("max_nodes", parse_count),
    "TotalCPUs": ("max_cpus", parse_count),
    "MaxMemPerNode": ("max_memory_mb", parse_count),
}
UNUSABLE_NODE = re.compile(r"\b(DOWN|DRAIN|FAIL|MAINT|FUTURE|UNKNOWN|INVAL)")
SILENT_NODE = re.compile(r"NOT_RESPONDING|\*")
SLEEPING_NODE = re.compile("POWER|[~#%]")  # Off to save energy, and started for a job that needs it.
LIFTED_BY = {
    "PartitionTimeLimit": "max_walltime_seconds",
    "PartitionMaxNodes": "max_nodes",
    "PartitionMinNodes": "min_nodes",
}


def version_command() -> str:
    return "hash sbatch && sinfo --version"


def parse_version(reply: Reply) -> str | None:
    found = re.search(r"^slurm\S* (\S+)", reply.text, re.MULTILINE)
    return found[1] if found else None


def overview_commands() -> list[str]:
    return [
        "scontrol -a -o show partition",
        "scontrol -a -o show node",
        f"{PLAIN}squeue -h -a -r -t PD,R -o '%P|%t'",
        f"{PLAIN}sinfo -h -a -N -O 'NodeList:|,GresUsed:'",
        "scontrol show config; salloc --help; timeout 5 sacctmgr -nP show qos format=name,flags",
    ]


def parse_overview(replies: Sequence[Reply]) -> Overview:
    partitions, nodes, jobs, busy, *configuration = replies
    if not partitions.ok:
        raise NoAnswer(partitions.error)
    counts = Counter(
        (queue, state)
        for queues, _, state in (line.partition("|") for line in jobs.text.split())
        for queue in queues.split(",")
    )
    gres_used = dict(re.findall(r"^(\S+)\|(\S*)", busy.text, re.MULTILINE))
    hosts, text = _records(nodes, "NodeName"), "".join(reply.text for reply in configuration)
    settings = dict(re.findall(r"^(\w+) += (.*)", text, re.MULTILINE))
    array_size = _number(settings.get("MaxArraySize", ""))
    return Overview(
        [_queue(record, counts, hosts) for record in _records(partitions, "PartitionName")],
        [_node(record, gres_used.get(record["NodeName"], "")) for record in hosts],
        name=settings.get("ClusterName", ""),
        version=settings.get("SLURM_VERSION", ""),
        known_options=re.findall(r"^ +(?:-\w, )?--([\w.-]+)", text, re.MULTILINE),
        max_array_index=array_size - 1 if array_size else None,
        max_array_tasks=_number(settings.get("SchedulerParameters", "").partition("max_array_tasks=")[2]) or None,
        routes_jobs=any(settings.get(f"{kind}Plugins", "(null)") != "(null)" for kind in ("JobSubmit", "CliFilter")),
        exemptions={
            qos: lifted
            for qos, flags in re.findall(r"^([^|=\s]+)\|(\S+)$", text, re.MULTILINE)
            if (lifted := [LIFTED_BY[flag] for flag in flags.split(",") if flag in LIFTED_BY])
        },
    )


def _records(reply: Reply, key: str) -> list[dict[str, str]]:
    # Backwards, so that free text later in the line, such as a node's Reason, cannot replace a real field.
    records = (dict(re.findall(r"(?<!\S)(\w+)=(\S*)", line)[::-1]) for line in reply.text.split("\n"))
    return [record for record in records if record.get(key)]


def _queue(record: dict[str, str], counts: Counter[tuple[str, str]], hosts: Sequence[dict[str, str]]) -> QueueInfo:
    name, groups = record["PartitionName"], record.get("AllowGroups", "ALL")
    limits = {}
    for key, (limit, parse) in LIMITS.items():
        with suppress(ValueError):  # UNLIMITED, NONE or 0.
            limits[limit] = parse(record.get(key, ""))
    members = [host for host in hosts if name in host.get("Partitions", "").split(",")]
    largest = max(map(_usable_cpus, members), default=0)
    limits["max_gpus"] = _number(record.get("TRES", "").partition("gres/gpu=")[2])
    return QueueInfo(
        name,
        is_open=record.get("State") in ("UP", "DOWN"),  # A partition that is DOWN still queues jobs.
        is_default=record.get("Default") == "YES",
        limits={limit: value for limit, value in limits.items() if value},
        groups=[] if groups == "ALL" else groups.split(","),
        waiting=counts[name, "PD"],
        running=counts[name, "R"],
        free_cpus=_free_cpus(record, members) if hosts else None,  # A site may keep its nodes private.
        cpus_per_node=min(largest, _number(record.get("MaxCPUsPerNode", "")) or largest) or None,
        capacity=_capacity(members),
    )


def _free_cpus(partition: dict[str, str], hosts: Sequence[dict[str, str]]) -> int | None:
    cap, free = _number(partition.get("MaxCPUsPerNode", "")), 0
    for host in (host for host in hosts if _is_up(host) and "RESERVED" not in host.get("State", "")):
        used = _number(host.get("CPUAlloc", ""))
        idle = max(0, _usable_cpus(host) - used)
        if cap and idle and used + idle > cap:
            if used and "," in host["Partitions"]:
                return None  # The node does not say whose cap its busy CPUs count against.
            idle = max(0, cap - used)
        free += idle
    return free


def _capacity(hosts: Sequence[dict[str, str]]) -> dict[str, int]:
    amounts = {
        "nodes": len(hosts),
        "cpus": sum(map(_usable_cpus, hosts)),
        "gpus": sum(_gpus(host.get("Gres", "")) for host in hosts),
        "memory_mb": max((_number(host.get("RealMemory", "")) for host in hosts), default=0),
    }
    is_fixed = not any("DYNAMIC" in host.get("State", "") for host in hosts)  # Or more may be on their way.
    return {name: amount for name, amount in amounts.items() if amount > 1 and is_fixed}


def _usable_cpus(host: dict[str, str]) -> int:
    return _number(host.get("CPUEfctv") or host.get("CPUTot", ""))  # Less those kept for the system.


def _is_up(host: dict[str, str]) -> bool:
    state = host.get("State", "")
    return not UNUSABLE_NODE.search(state) and bool(SLEEPING_NODE.search(state) or not SILENT_NODE.search(state))


def _node(record: dict[str, str], gres_used: str) -> NodeInfo:
    return NodeInfo(
        record["NodeName"],
        is_up=_is_up(record),
        cpus=_number(record.get("CPUTot", "")),
        cpus_used=_number(record.get("CPUAlloc", "")),
        gpus=_gpus(record.get("Gres", "")),
        gpus_used=_gpus(gres_used),
    )


def _gpus(gres: str) -> int:
    """From a list such as `gpu:a100:2(IDX:0-1),gpu:(null):1`."""
    return sum(map(int, re.findall(r"(?:^|,)gpu:(?:[^:,]*:)??([0-9]{1,9})(?![\w:])", gres)))


def _number(text: str) -> int:
    found = re.match("[0-9]{1,9}", text)
    return int(found[0]) if found else 0


def whole_queue_command() -> str:
    return "squeue"


def accounts_command(login: str) -> str:
    ask = command("timeout", 10, "sacctmgr", "-nP", "show", "assoc", f"user={login}", "format=account")
    return ask + ' ${SLURM_CLUSTERS:+"cluster=$SLURM_CLUSTERS"}'
