"""Grid Engine's queues and nodes."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from fnmatch import fnmatchcase

from clusters.schedulers.gridengine import defaults
from clusters.schedulers.gridengine.listing import elements, field, jobs_of, named, task_ranges
from clusters.schedulers.gridengine.site import Site, with_environments, with_resources
from clusters.schedulers.gridengine.status import PLAIN
from clusters.schedulers.gridengine.values import parse_number, split_list, whole
from clusters.schedulers.status import NoAnswer, NodeInfo, Overview, QueueInfo
from clusters.transport.shell import Reply

Settings = dict[str, str]
INSTANCE = re.compile(r"<queue name='([^']*)'>(.*?)</queue>", re.DOTALL)
UNUSABLE_INSTANCE = re.compile("[udEco]")  # Unheard of, disabled, in error, misconfigured, orphaned.


def version_command() -> str:
    return "hash qsub qconf && qstat -help | head -n 1"


def parse_version(reply: Reply) -> str | None:
    found = re.search(r"^(?:[SUAO]?GE|OGS/GE|OCS|GCS) ([0-9]\S*)", reply.text, re.MULTILINE)
    return found[1] if found else None


def overview_commands() -> list[str]:
    commands = [
        "qconf -sq '*'",
        "qstat -g c -xml",
        "qhost -xml -q -F",
        "qstat -xml -u '*' -s a -r",
        "qconf -sc",
        'for name in $(qconf -spl); do qconf -sp "$name"; done',
        'qconf -su "$(qconf -sul | paste -sd ,)"',
        "qconf -sconf",
        defaults.COMMAND,
    ]
    return [PLAIN + text for text in commands]


def whole_queue_command() -> str:
    return "qstat -u '*'"


def parse_overview(replies: Sequence[Reply], site: Site) -> Overview:
    definitions, summary, hosts, listing, complexes, environments, access, configuration, request_file = replies
    queues = _settings(definitions, "qname")
    if not definitions.ok or not queues:
        raise NoAnswer(definitions.error)
    jobs: list[str] = []
    with suppress(NoAnswer):
        jobs = jobs_of(listing)

    site = with_resources(site, complexes.text)
    if environments.ok:
        rules = {name: pe.get("allocation_rule", "") for name, pe in _settings(environments, "pe_name").items()}
        offered = Counter(name for queue in queues.values() for name in _values(queue.get("pe_list", "")))
        site = with_environments(site, rules, offered)

    usual = defaults.parse(request_file.text, site)
    if usual.request.walltime_seconds:
        site = replace(site, max_time_is_default="no")
    cell = dict(re.findall(r"^(\w+) +(\S+)", configuration.text, re.MULTILINE))

    host_parts = re.findall(r"<host name='([^']*)'>(.*?)</host>", hosts.text, re.DOTALL)
    gpus_used = _gpus_used(jobs, site)
    nodes = [(_node(name, text, gpus_used[name], site), text) for name, text in host_parts if name != "global"]
    summaries = {field(text, "name"): text for text in elements(summary.text, "cluster_queue_summary")}
    free = _free_cpus(nodes)
    counts, lists = _counts(jobs, list(queues)), _settings(access, "name")
    return Overview(
        [
            QueueInfo(
                name,
                is_open=_is_open(queue, summaries.get(name, "")),
                is_default=name == usual.request.queue,
                limits=_limits(queue, summaries.get(name, ""), [n for n, text in nodes if f"name='{name}'>" in text])
                | _default_time(queue, usual.request.walltime_seconds),
                groups=_groups(queue, lists),
                waiting=counts[name, "waiting"],
                running=counts[name, "running"],
                free_cpus=free.get(name),
                cpus_per_node=_cpus_per_node(name, nodes),
            )
            for name, queue in sorted(queues.items(), key=lambda item: _count(item[1].get("seq_no", "")))
        ],
        [node for node, _ in nodes],
        asdict(site),
        max_array_tasks=_count(cell.get("max_aj_tasks", "")) or None,
        routes_jobs=cell.get("jsv_url", "none").lower() != "none" or any(each.name == "jsv" for each in usual.options),
    )


def _settings(reply: Reply, key: str) -> dict[str, Settings]:
    """qconf's objects, by the setting that each starts with."""
    objects: dict[str, Settings] = {}
    current: Settings = {}
    for name, value in re.findall(r"^(\w+) +(.*)", re.sub(r"\\\n *", "", reply.text), re.MULTILINE):
        if name == key:
            current = objects.setdefault(value.strip(), {})
        current[name] = value.strip()
    return objects


def _values(setting: str) -> list[str]:
    """All that a setting holds, for any host: `smp,[@big=mpi smp]` gives smp and mpi."""
    words = split_list(re.sub(r"\[[^][=]*=|\]", " ", setting))
    return [word for word in dict.fromkeys(words) if word != "NONE"]


def _amount(text: str) -> float:
    try:
        return parse_number(text)
    except ValueError:
        return 0


def _count(text: str) -> int:
    return whole(_amount(text)) or 0


def _is_open(queue: Settings, summary: str) -> bool:
    takes_batch_jobs = "BATCH" in queue.get("qtype", "BATCH") or bool(_values(queue.get("pe_list", "")))
    is_in_service = not summary or _count(field(summary, "manual_intervention")) < _count(field(summary, "total"))
    return takes_batch_jobs and is_in_service


def _limits(queue: Settings, summary: str, nodes: Sequence[NodeInfo]) -> dict[str, int]:
    """A queue's memory limits are per slot, so they set no limit on a node."""
    times = [max(map(_amount, _values(queue.get(name, ""))), default=0) for name in ("h_rt", "s_rt")]
    limits = {
        "max_walltime_seconds": whole(times[0]) or whole(times[1]),
        "max_cpus": _count(field(summary, "total")),
        "max_nodes": len(nodes),
        "max_gpus": sum(node.gpus for node in nodes),
    }
    return {name: value for name, value in limits.items() if value}


def _default_time(queue: Settings, usual: int | None) -> dict[str, int]:
    """Without a time of its own, a job has the limit of whichever host it lands on."""
    times = {_amount(text) for text in _values(queue.get("h_rt", ""))}
    if usual:  # A queue that is too short for it takes no such job.
        return {"default_walltime_seconds": usual} if usual <= max(times, default=usual) else {}
    shortest = whole(min(times)) if len(times) > 1 else None
    return {"default_walltime_seconds": shortest} if shortest else {}


def _cpus_per_node(name: str, nodes: Sequence[tuple[NodeInfo, str]]) -> int | None:
    sizes = (
        min(node.cpus, _count(named(body, "queuevalue").get("slots", "")))
        for node, text in nodes
        for queue, body in INSTANCE.findall(text)
        if queue == name
    )
    return max(sizes, default=0) or None


def _groups(queue: Settings, lists: Mapping[str, Settings]) -> list[str]:
    """Empty if the access lists also name single users or differ by host, which groups cannot express."""
    names = split_list(queue.get("user_lists", ""))
    entries = [entry for name in names for entry in _values(lists.get(name, {}).get("entries", "?"))]
    return sorted({entry[1:] for entry in entries}) if all(entry.startswith("@") for entry in entries) else []


def _counts(jobs: Sequence[str], queues: Sequence[str]) -> Counter[tuple[str, str]]:
    """A waiting job counts for each queue that it may run in."""
    counts: Counter[tuple[str, str]] = Counter()
    for job in jobs:
        tasks = sum(map(len, task_ranges(job))) or 1
        if instance := field(job, "queue_name"):
            counts[instance.partition("@")[0], "running"] += tasks
            continue
        patterns = [text.partition("@")[0] or "*" for text in elements(job, "hard_req_queue")] or ["*"]
        for queue in queues:
            counts[queue, "waiting"] += tasks * any(fnmatchcase(queue, pattern) for pattern in patterns)
    return counts


def _free_cpus(nodes: Sequence[tuple[NodeInfo, str]]) -> Counter[str]:
    """`qstat -g c` has a figure for this, but it ignores what other queues have taken of the same node."""
    free: Counter[str] = Counter()
    for node, text in nodes:
        for name, body in INSTANCE.findall(text):
            instance = named(body, "queuevalue")
            slots, used, reserved = (_count(instance.get(key, "")) for key in ("slots", "slots_used", "slots_resv"))
            takes_jobs = not instance.get("state_string")  # Every letter, even an alarm's, keeps new jobs out.
            free[name] += min(node.free_cpus, max(0, slots - used - reserved)) if takes_jobs else 0
    return free


def _gpus_used(jobs: Sequence[str], site: Site) -> Counter[str]:
    """qhost shows only what is left of a resource, so what is in use comes from the jobs."""
    used: Counter[str] = Counter()
    for job in jobs:
        asked = _count(named(job, "hard_request").get(site.gpu_resource, ""))
        slots = _count(field(job, "slots")) if site.gpus_per == "slot" else 1
        used[field(job, "queue_name").partition("@")[2]] += asked * slots
    return used


def _node(name: str, text: str, gpus_used: int, site: Site) -> NodeInfo:
    facts, left = named(text, "hostvalue"), named(text, "resourcevalue")
    instances = [named(queue, "queuevalue") for queue in elements(text, "queue")]
    used = sum(_count(queue.get("slots_used", "")) for queue in instances)
    offered = [_count(queue.get("slots", "")) for queue in instances]
    if "slots" in left:
        cpus = _count(left["slots"]) + used
    else:  # Queues usually overlap, each offering the whole node.
        cpus = max([*offered, used, min(sum(offered), _count(facts.get("num_proc", "")))])
    gpus_used = gpus_used if site.gpu_resource in left else 0
    is_disabled = bool(instances) and all(UNUSABLE_INSTANCE.search(q.get("state_string", "")) for q in instances)
    return NodeInfo(
        name,
        is_up=facts.get("load_avg", facts.get("np_load_avg")) != "-" and not is_disabled,
        cpus=cpus,
        cpus_used=used,
        gpus=_count(left.get(site.gpu_resource, "")) + gpus_used,
        gpus_used=gpus_used,
    )
