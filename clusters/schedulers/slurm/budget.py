"""GrpTRESMins, as the controller counts it. Its figures are those that decide, and it needs no database for them."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from clusters.schedulers.allocations import ACCOUNT, QOS, USER, Allocations, Charge, Limit, Share
from clusters.schedulers.slurm import flags
from clusters.schedulers.slurm.values import parse_time
from clusters.schedulers.status import NoAnswer
from clusters.schedulers.submission import JobSpec
from clusters.transport.shell import Reply, assignments

TRES = {"cpu": "cpu", "gres/gpu": "gpu", "billing": "billing"}
UNITS = {"K": 1 / 1024, "M": 1, "G": 1024, "T": 1024**2, "P": 1024**3}
Record = dict[str, str]

# A large centre has thousands of associations, of a kilobyte each, so they are cut down there.
LOOK_UP = r"""
set -o pipefail
config=$(timeout 5 scontrol show config) || exit
grep -q '^AccountingStorageType .*slurmdbd' <<<"$config" || exit 0
grep -E '^(AccountingStorageEnforce|Priority(DecayHalfLife|Flags|UsageResetPeriod)) ' <<<"$config"
counters() {
    timeout 10 scontrol -o show assoc_mgr "$@" |
        sed -E 's/ (Account Limits|Comment)=.*//; s/ (Shares|Usage|GrpJobs|GrpSub|GrpWall|GrpTRES=|Max|Min)[^ ]*//g
            s/[^ ,=]+=N\(0\),?//g'
}
cluster=$(sed -n 's/^ClusterName *= //p' <<<"$config")
rows=$(timeout 10 sacctmgr -nP show user "$me" withcoord withassoc "cluster=$cluster" \
    format=defaultaccount,coordinators,account,partition,defaultqos,qos) || exit
sed 's/^/user|/' <<<"$rows"
timeout 10 sacctmgr -nP show qos format=name,flags,usagefactor | sed 's/^/qos|/' || exit
timeout 5 scontrol -a -o show partition && counters flags=assoc,qos "users=$me" || exit
coordinated=$(cut -d'|' -f2 <<<"${rows%%$'\n'*}")
[ -z "$coordinated" ] || counters flags=assoc "accounts=$coordinated"
"""


def allocations_command(login: str) -> str:
    return f"({assignments(me=login)}{LOOK_UP})"


def parse_allocations(reply: Reply, login: str) -> Allocations | None:
    if not reply.ok:
        raise NoAnswer(reply.error)
    settings = dict(re.findall(r"^(\w+) += (.*)", reply.text, re.MULTILINE))
    if not settings:
        return None
    rows, queues = _rows(reply.text, "user", 6), _records(reply.text, "PartitionName")
    default_account, coordinated = rows[0][:2] if rows else ("", "")
    shares = _shares(_records(reply.text, "ClusterName"))
    defaults = {(row[2], row[3]): row[4] or ("normal" if "," in row[5] else row[5]) for row in rows}
    usable = {name for row in rows for name in row[5].split(",")} | {queue.get("QoS") for queue in queues}
    enforced = set(settings.get("AccountingStorageEnforce", "").split(","))
    period, half_life = settings.get("PriorityUsageResetPeriod", "").lower(), None
    with suppress(ValueError):  # Zero.
        half_life = parse_time(settings.get("PriorityDecayHalfLife", ""))
    return Allocations(
        own=[
            replace(each, default_qos=defaults.get((each.account, each.queue), ""))
            for each in shares
            if each.login == login
        ],
        coordinated=[
            replace(whole, members=[each for each in shares if each.login and each.account == whole.account])
            for whole in shares
            if not whole.login and whole.account in coordinated.split(",")
        ],
        qos_limits=[
            limit
            for record in _records(reply.text, "QOS")
            if (name := _name(record["QOS"])) in usable
            for limit in _limits(record, QOS, name)
        ],
        default_account=default_account,
        is_enforced=bool(enforced & {"limits", "safe"}),
        holds_jobs="safe" in enforced,
        reset_period=period if period in ("daily", "weekly", "monthly", "quarterly", "yearly") else "",
        half_life_seconds=half_life,
        tariff=_tariff(queues, _rows(reply.text, "qos", 3), settings.get("PriorityFlags", "")),
    )


def charges(allocations: Allocations, spec: JobSpec) -> list[Charge]:
    request, tariff = spec.request, allocations.tariff
    account, queue = (request.account or allocations.default_account).lower(), (request.queue or "").split(",")[0]
    shares = {each.queue: each for each in allocations.own if each.account == account}
    share = shares.get(queue) or shares.get("")
    if not (share and request.walltime_seconds):
        return []
    qos = str(next(flags.of_parts(request, spec.overridden, spec.reading)).get("qos") or share.default_qos).lower()
    order = [tariff["queue_qos"].get(queue, ""), qos]
    minutes = math.ceil(request.walltime_seconds / 60) * tariff["factors"].get(qos, 1)
    amounts = {"cpu": request.cpus or 1, "gpu": request.gpus or 0, "billing": _billing(spec, queue, tariff)}
    limits = allocations.limits_of(share, *(reversed(order) if qos in tariff["outrank_queues"] else order))
    return [Charge(account, each, amounts[each.resource] * minutes) for each in limits if amounts[each.resource]]


def _billing(spec: JobSpec, queue: str, tariff: Mapping[str, Any]) -> int:
    request, nodes = spec.request, spec.request.nodes or 1
    amounts = {
        "cpu": request.cpus or 1,
        "mem": (request.memory_mb or 0) * nodes,
        "gres/gpu": request.gpus or 0,
        "node": nodes,
    }
    weights = tariff["weights"].get(queue) or {"cpu": 1}
    parts = [amount * weights.get(name, 0) for name, amount in amounts.items()]
    return int(max(parts) if tariff["bills_the_largest"] else sum(parts))


def _tariff(queues: Sequence[Record], qos: Sequence[list[str]], priority_flags: str) -> dict[str, Any]:
    return {
        "queue_qos": {each["PartitionName"]: each.get("QoS", "") for each in queues},
        "weights": {each["PartitionName"]: _weights(each.get("TRESBillingWeights", "")) for each in queues},
        "bills_the_largest": "MAX_TRES" in priority_flags.split(","),
        "outrank_queues": [name for name, its_flags, _ in qos if "OverPartQOS" in its_flags.split(",")],
        "factors": {name: float(factor) for name, _, factor in qos if re.fullmatch(r"[0-9]+\.[0-9]+", factor)},
    }


def _weights(text: str) -> dict[str, float]:
    """`Mem=0.25G` is a quarter for each GB."""
    found = re.findall(r"([^,=]+)=([0-9]*\.?[0-9]+)([KMGTP]?)", text.upper())
    return {name.lower(): float(weight) / UNITS.get(unit, 1) for name, weight, unit in found}


def _shares(records: Sequence[Record]) -> list[Share]:
    # A coordinator's own associations come twice.
    unique = {(each["Account"], _name(each.get("UserName", "")), each.get("Partition", "")): each for each in records}
    shares = []
    for (account, login, queue), record in sorted(unique.items()):
        limits, above, seen = list(_limits(record, USER, login) if login else ()), account, set()
        while above != "root" and above not in seen and (parent := unique.get((above, "", ""))):
            limits += _limits(parent, ACCOUNT, above)
            seen.add(above)
            above = _name(parent.get("ParentAccount", ""))
        used = {resource: spent for resource, (_, spent) in _counters(record, "GrpTRESMins").items()}
        shares.append(Share(account, login, queue, used, limits, hides_limits=above != "root"))
    return shares


def _limits(record: Record, holder: str, name: str) -> Iterator[Limit]:
    running = _counters(record, "GrpTRESRunMins")
    for resource, (limit, used) in _counters(record, "GrpTRESMins").items():
        if limit is not None:
            yield Limit(resource, holder, name, limit, used, running.get(resource, (None, 0))[1])


def _counters(record: Record, key: str) -> dict[str, tuple[int | None, int]]:
    """From `cpu=30(12),billing=N(12)`: a limit or none, and the count."""
    found = re.findall(r"([^,=]+)=(N|[0-9]{1,20})\(([0-9]{1,20})\)", record.get(key, ""))
    return {
        TRES[name]: (None if limit == "N" else int(limit), int(count)) for name, limit, count in found if name in TRES
    }


def _records(text: str, first: str) -> list[Record]:
    lines = re.findall(rf"^{first}=.*", text, re.MULTILINE)
    return [dict(re.findall(r"(?<!\S)(\w+)=(\S*)", line)[::-1]) for line in lines]


def _rows(text: str, mark: str, length: int) -> list[list[str]]:
    rows = (line.split("|") for line in re.findall(rf"^{mark}\|(.*)", text, re.MULTILINE))
    return [row for row in rows if len(row) == length]


def _name(text: str) -> str:
    """Without the id in `alice(1001)`."""
    return text.partition("(")[0]
