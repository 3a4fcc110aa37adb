"""Which limit of a QOS would keep a job waiting. sbatch --test-only leaves them out, and promises a start."""

import re
from collections.abc import Iterator

from clusters.schedulers.slurm import flags
from clusters.schedulers.submission import JobSpec
from clusters.transport.shell import quote

# Prints the records of the partition's QOS and of the job's, which is the one it names or else its account's default.
LOOK_UP = r"""
config=$(timeout 3 scontrol show config) && grep -qE '^AccountingStorageEnforce .*(limits|safe)' <<<"$config" || exit
me=$(id -un) cluster=$(sed -n 's/^ClusterName *= //p' <<<"$config") qos=${qos:-$SBATCH_QOS}
[ "$qos" ] || qos=$(
    timeout 3 sacctmgr -nP show user "$me" withassoc "cluster=$cluster" format=defaultaccount,account,defaultqos,qos |
    account=$account awk -F'|' '$2 == (ENVIRON["account"] == "" ? $1 : ENVIRON["account"]) {
        print ($3 != "" ? $3 : $4 ~ /,/ ? "normal" : $4); exit
    }'
)
[ "$qos" ] && partition=$(timeout 3 scontrol -a -o show partition "$queue") || exit
echo "asks $asks user=$me"
timeout 3 scontrol -o show assoc_mgr flags=qos "users=$me" \
    "qos=$qos$(sed -n 's/.* QoS=\([^ /]*\) .*/,\1/p' <<<"$partition")"
"""
RESOURCES = {"cpu": "Cpu", "gres/gpu": "GRES", "mem": "Memory", "node": "Node"}  # As a reason spells them.
AMOUNT = r"([0-9]{1,18})(?:\(([0-9]{1,18})\))?"  # A limit, and how much of it is in use. `N` is no limit.


def limits_command(spec: JobSpec) -> str:
    request = spec.request
    if spec.reading.parts or not request.queue or "," in request.queue:
        return "true"
    own = next(flags.of_parts(request, spec.overridden, spec.reading))
    amounts = {
        "minutes": -(-(request.walltime_seconds or 0) // 60),
        "cpu": request.cpus,
        "gres/gpu": request.gpus,
        "mem": (request.memory_mb or 0) * (request.nodes or 1),
        "node": request.nodes or 1,
    }
    asks = " ".join(f"{name}={amount or 0}" for name, amount in amounts.items())
    values = {"qos": own.get("qos"), "account": request.account, "queue": request.queue, "asks": asks}
    settings = " ".join(f"{name}={quote(str(value or ''))}" for name, value in values.items())
    return f"({settings}{LOOK_UP}) 2>/dev/null"


def parse_limit(text: str) -> str:
    """The reason that squeue would give, or the empty string."""
    line = re.search(r"^asks (.*) user=(\S+)$", text, re.MULTILINE)
    if not line:
        return ""
    asks = {name: int(amount) for name, amount in re.findall(r"(\S+)=([0-9]{1,18})", line[1])}
    verdicts: dict[str, bool] = {}
    for record in re.findall("^QOS=.*", text, re.MULTILINE):
        for reason, is_over in _verdicts(record, asks, line[2]):
            # Where both QOS set a limit, a flag that is not shown here decides which counts.
            verdicts[reason] = verdicts.get(reason, True) and is_over
    broken = [reason for reason, is_over in verdicts.items() if is_over]
    return min(broken, key=lambda reason: "PerJob" not in reason, default="")


def _verdicts(record: str, asks: dict[str, int], user: str) -> Iterator[tuple[str, bool]]:
    found = re.search(rf" {re.escape(user)}\([0-9]+\)=\{{([^}}]*)", record.partition("User Limits=")[2])
    users_part = f" {found[1]}" if found else ""
    limits = [
        ("QOSMaxWallDurationPerJobLimit", record, "MaxWallPJ=", asks.get("minutes", 0)),
        ("QOSMaxJobsPerUserLimit", users_part, "MaxJobsPU=", 1),
        ("QOSGrpJobsLimit", record, "GrpJobs=", 1),
    ]
    for resource, word in RESOURCES.items():
        entry, amount = rf"(?:\S*,)?{resource}=", asks.get(resource, 0)
        limits += [
            (f"QOSMax{word}PerJobLimit", record, f"MaxTRESPJ={entry}", amount),
            (f"QOSMax{word}PerUserLimit", users_part, f"MaxTRESPU={entry}", amount),
            (f"QOSGrp{word}Limit", record, f"GrpTRES={entry}", amount),
        ]
    for reason, part, start, amount in limits:
        if amount and (limit := re.search(f" {start}{AMOUNT}", part)):
            yield reason, amount + int(limit[2] or 0) > int(limit[1])
