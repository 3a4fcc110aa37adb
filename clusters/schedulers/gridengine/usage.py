"""What qacct has measured."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from clusters.schedulers.gridengine.accounting import RUNS_AGAIN
from clusters.schedulers.gridengine.site import Site
from clusters.schedulers.gridengine.status import PLAIN
from clusters.schedulers.gridengine.values import MEBIBYTE, MULTIPLIERS
from clusters.schedulers.reports import Usage
from clusters.schedulers.status import JobRef
from clusters.transport.shell import Reply, command

# One short line for each record. Every version prints maxvmem, and after the other fields.
ONE_LINE_EACH = """
BEGIN { split(ids, list, ","); for (n in list) wanted[list[n]] }
{ of[$1] = $2 }
$1 == "maxvmem" && of["jobnumber"] in wanted {
    print of["jobnumber"], of["taskid"], of["failed"], of["slots"], of["ru_wallclock"], of["cpu"], of["ru_maxrss"], $2
}"""
AMOUNT = r" ([0-9]{1,15}(?:\.[0-9]{1,9})?)([KMGT]?)[sB]?"
LINE = re.compile(rf"^([0-9]+) (?:([0-9]{{1,9}})|undefined) ([0-9]{{1,9}}) ([0-9]{{1,9}}){AMOUNT * 4}\n", re.MULTILINE)
ADDRESS_SPACE = ("h_vmem", "s_vmem", "virtual_free")


class Part(NamedTuple):
    """A parallel job may have a record for each node, besides its own."""

    slots: int
    seconds: float
    cpu_seconds: float
    largest_process_kb: float  # Son of Grid Engine scales it as if it were bytes: `100.000KB` is 100 MiB.
    virtual_bytes: float


def usage_command(login: str, jobs: Sequence[JobRef]) -> str:
    ids = sorted({job.job_id for job in jobs if job.job_id})
    ask = command("timeout", 30, "qacct", "-o", login, "-j", *(ids if len(ids) == 1 else ()))
    fold = command("awk", "-v", f"ids={','.join(ids)}", ONE_LINE_EACH)
    return f"set -o pipefail; {PLAIN}{ask} | {fold}" if ids else "true"


def parse_usage(reply: Reply, site: Site) -> dict[tuple[str, int | None], Usage]:
    runs = defaultdict(list)
    for job_id, task, failed, slots, *words in LINE.findall(reply.text if reply.ok else ""):
        if int(failed) not in RUNS_AGAIN:
            amounts = (float(number) * MULTIPLIERS[unit] for number, unit in zip(words[::2], words[1::2], strict=True))
            runs[job_id, int(task) if task else None].append(Part(int(slots), *amounts))
    return {
        key: Usage(
            round(max(part.seconds for part in parts)),
            sum(part.cpu_seconds for part in parts) or None,
            max(_memory(part, site) for part in parts) / MEBIBYTE or None,
        )
        for key, parts in runs.items()
    }


def _memory(part: Part, site: Site) -> float:
    """Address space, where that is what jobs ask for. The largest process stands for the job only if it is serial."""
    virtual = part.virtual_bytes if site.memory_resource in ADDRESS_SPACE else 0
    return max(virtual, part.largest_process_kb * 1024) if virtual or part.slots == 1 else 0
