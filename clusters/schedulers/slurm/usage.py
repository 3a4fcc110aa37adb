"""What sacct has measured."""

import re
from collections.abc import Sequence

from clusters.schedulers.reports import Usage
from clusters.schedulers.slurm.status import PLAIN, STATES, sacct
from clusters.schedulers.status import JobRef, State
from clusters.transport.shell import Reply, command

FIELDS = "JobID,State,Start,Elapsed,TotalCPU,MaxRSS,AveRSS,NTasks,NNodes"
# One line for each job or task, however many its steps. A job's own row has the times, and only steps have memory.
# MaxRSS is that of one rank, so a node's share of all the ranks counts where it is more.
FOLD_STEPS = """
function kb(size) { return size * 1024 ^ (index("KMGTP", substr(size, length(size))) - 1) }
function flush() { if (job) printf "%s|%.0f\\n", job, peak }
!index($1, ".") { flush(); job = $1 "|" $2 "|" $3 "|" $4 "|" $5; peak = 0; next }
kb($6) > peak { peak = kb($6) }
$9 > 0 && kb($7) * $8 / $9 > peak { peak = kb($7) * $8 / $9 }
END { flush() }"""
DURATION = r"((?:[0-9]{1,6}-)?(?:[0-9]{1,6}:){1,2}[0-9]{2}(?:\.[0-9]{1,6})?)"
LINE = re.compile(
    rf"^([0-9]+)(?:\+[0-9]+|_([0-9]{{1,9}}))?\|(\w+)[^|\n]*\|[0-9][^|\n]*\|{DURATION}\|{DURATION}\|([0-9]{{1,15}})\n",
    re.MULTILINE,
)


def usage_command(login: str, jobs: Sequence[JobRef]) -> str:
    ids = ",".join(job.job_id for job in jobs if job.job_id)
    ask = sacct("-nP", "-u", login, "-o", FIELDS, "-j", ids)
    return f"set -o pipefail; {PLAIN}{ask} | LC_ALL=C {command('awk', '-F|', FOLD_STEPS)}" if ids else "true"


def parse_usage(reply: Reply) -> dict[tuple[str, int | None], Usage]:
    """A site that gathers nothing reports zeros. CPU time counts in milliseconds, so a true zero does not occur."""
    used: dict[tuple[str, int | None], Usage] = {}
    for job_id, task, word, elapsed, cpu, kilobytes in LINE.findall(reply.text if reply.ok else ""):
        key = job_id, int(task) if task else None
        if not STATES.get(word, State.RUNNING).is_active:
            so_far = used.get(key, Usage())  # The earlier parts of a heterogeneous job.
            used[key] = Usage(
                max(int(_seconds(elapsed)), so_far.elapsed_seconds or 0),
                _seconds(cpu) + (so_far.cpu_seconds or 0) or None,
                max(int(kilobytes) / 1024, so_far.peak_memory_mb or 0) or None,
            )
    return used


def _seconds(text: str) -> float:
    """From `[[days-]hours:]minutes:seconds`."""
    fields = reversed(re.split("[-:]", text))
    return sum(float(field) * unit for field, unit in zip(fields, (1, 60, 3600, 86400), strict=False))
