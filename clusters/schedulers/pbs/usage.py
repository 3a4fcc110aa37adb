"""`resources_used`, for as long as the server keeps a job that has ended."""

from collections.abc import Sequence
from contextlib import suppress

from clusters.schedulers.pbs.dialects import TORQUE, Dialect
from clusters.schedulers.pbs.listing import Attributes, blocks, number, trim_command
from clusters.schedulers.pbs.records import ENDED, JOB_ID
from clusters.schedulers.pbs.status import PLAIN, full_id
from clusters.schedulers.pbs.values import parse_size, parse_time
from clusters.schedulers.reports import Usage
from clusters.schedulers.status import JobRef
from clusters.transport.shell import Reply, command

TRIM = trim_command("job_state|exec_host|resources_used.(walltime|cput|mem)")


def usage_command(jobs: Sequence[JobRef], dialect: Dialect) -> str:
    ids = [full_id(job.job_id, job.is_array) for job in jobs if job.job_id]
    history = () if dialect is TORQUE else ("-x",)
    return f"{PLAIN}{command('timeout', 20, 'qstat', *history, '-t', '-f', *ids)} | {TRIM}" if ids else "true"


def parse_usage(reply: Reply) -> dict[tuple[str, int | None], Usage]:
    """One forgotten job fails qstat, which prints the others all the same."""
    used = {}
    for name, job in blocks(b"".join(reply.stdout.rpartition(b"\n\n")[:2]), "Job Id: "):
        found = JOB_ID.fullmatch(name)
        if found and found[2] != "[]" and job.get("job_state") in ENDED and "exec_host" in job:
            with suppress(KeyError, ValueError):
                used[found[1], number(found[3])] = _usage(job)
    return used


def _usage(job: Attributes) -> Usage:
    """CPU time is in whole seconds, so zero is true of a job whose memory shows that it was looked at."""
    memory, cpu = parse_size(job.get("resources_used.mem", "0")), parse_time(job["resources_used.cput"])
    nodes = {slot.partition("/")[0] for slot in job["exec_host"].split("+")}
    return Usage(
        parse_time(job["resources_used.walltime"]), cpu if cpu or memory else None, memory / len(nodes) or None
    )
