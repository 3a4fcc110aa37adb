"""All that the scheduler says of a job. It forgets soon after the end, so the last of it is kept."""

import re
from collections.abc import Sequence

from django.utils import timezone

from clusters import access
from clusters.access import calls
from clusters.problems import ClusterProblem
from clusters.transport.shell import Reply, printable
from jobs.models import Job, SchedulerRecord

MAX_BYTES = 64 * 1024
SECONDS_FOR_ALL = 10  # Some accounting is slow, and must not hold up what else is asked.


def of(job: Job) -> SchedulerRecord | None:
    """Raises ClusterProblem, unless there is one to fall back on."""
    kept = SchedulerRecord.objects.filter(job=job)
    if job.scheduler_id and not kept.filter(is_final=True).exists():
        try:
            with access.connect(job.registration) as connection:
                keep([job], calls.ask(connection, job.registration, [ask_command([job])])[0])
        except ClusterProblem:
            if not kept.exists():
                raise
    return kept.first()


def ask_command(jobs: Sequence[Job]) -> str:
    asks = (
        f"((SECONDS >= {SECONDS_FOR_ALL})) || {{ {job.adapter.record_command(job.ref)}\n}} | head -c {MAX_BYTES}"
        for job in jobs
    )
    return "SECONDS=0\n" + "".join(f"{ask} | tr -d '\\0'; printf '\\0'\n" for ask in asks)


def keep(jobs: Sequence[Job], reply: Reply) -> None:
    for job, said in zip(jobs, reply.stdout.split(b"\0"), strict=False):
        text = printable(said).strip()
        if re.search(rf"(?<![0-9]){re.escape(job.scheduler_id)}(?![0-9])", text):  # Not just a table's heading.
            values = {"text": text, "taken_at": timezone.now(), "is_final": not job.is_active}
            SchedulerRecord.objects.update_or_create(job=job, defaults=values)
