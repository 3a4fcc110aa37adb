"""Jobs that a user has submitted without the portal. A poll finds them, and from then on follows them as its own."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import cast

from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from clusters.access import calls
from clusters.models import Registration
from clusters.presets import engines
from clusters.schedulers.reports import Description
from clusters.schedulers.request import MAX_TASKS, Array, Request
from clusters.schedulers.status import JobRef, Record
from clusters.transport.connection import Connection
from clusters.transport.shell import printable
from jobs import kinds, lifecycle, signals
from jobs.models import Job, Task
from jobs.states import ACTIVE, State

AT_A_TIME = 200


def adopt(connection: Connection, registration: Registration, unknown: Mapping[str, Sequence[Record]]) -> list[Job]:
    """`unknown` are the listed records, by job id, of jobs that the portal is not following."""
    theirs = [job_id for job_id, records in unknown.items() if any(r.mark == "" and r.state.is_active for r in records)]
    for _receiver, known in signals.adopting.send(Job, registration=registration) if theirs else ():
        theirs = [job_id for job_id in theirs if job_id not in cast("set[str]", known)]
    refs = [JobRef(job_id, "", 0, unknown[job_id][0].task_number is not None) for job_id in theirs[:AT_A_TIME]]
    if refs and (refs := _without_interactive(registration, refs)):
        return _adopt(connection, registration, refs, unknown)
    return []


def _without_interactive(registration: Registration, refs: list[JobRef]) -> list[JobRef]:
    """They have no mark either. While the id of one is yet to be printed, any of these may be it."""
    recent = Q(state__in=ACTIVE) | Q(ended_at__gt=timezone.now() - timedelta(hours=1))
    ids = {ref.job_id for ref in refs}
    unsent = registration.jobs.filter(kind__in=kinds.WITH_A_TERMINAL, state=State.SUBMITTING, attempt_number=1)
    if unsent.exists():
        return []
    own = Job.objects.filter(recent, user=registration.user_id, scheduler_id__in=ids, kind__in=kinds.WITH_A_TERMINAL)
    taken = set(own.filter(registration=registration).values_list("scheduler_id", flat=True))
    return [ref for ref in refs if ref.job_id not in taken]


def _adopt(
    connection: Connection, registration: Registration, refs: list[JobRef], unknown: Mapping[str, Sequence[Record]]
) -> list[Job]:
    adapter, theirs = registration.cluster.adapter, {ref.job_id for ref in refs}
    commands = adapter.describe_commands(registration.login, refs)
    jobs = []
    may_ask = commands and calls.allow(registration, commands, calls.Need.NEWS)  # Or else a later poll will.
    for description in adapter.parse_descriptions(connection.run_all(commands)) if may_ask else ():
        if description.job_id in theirs and not engines.run_of(description.name):  # Its run's page has it.
            with suppress(IntegrityError):  # Another poll has just done so.
                jobs.append(_create(registration, description, unknown[description.job_id]))
    return jobs


@transaction.atomic
def _create(registration: Registration, description: Description, records: Sequence[Record]) -> Job:
    numbers = sorted({record.task_number for record in records if record.task_number is not None})[:MAX_TASKS]
    name, submitted_at = " ".join(printable(description.name).split())[:200], description.submitted_at or timezone.now()
    request = Request(
        name,
        description.queue or None,
        description.account or None,
        cpus=description.cpus,
        gpus=description.gpus,
        memory_mb=description.memory_mb,
        walltime_seconds=description.walltime_seconds,
        array=Array(tuple(numbers)) if numbers else None,
    )
    job = Job.objects.create(
        user_id=registration.user_id,
        cluster=registration.cluster,
        registration=registration,
        kind=kinds.FROM_SHELL.code,
        name=name or description.job_id,
        # Ids come round again. No user's key has a tab.
        idempotency_key=f"\t{registration.pk} {description.job_id} {description.submitted_at or submitted_at.date()}",
        request=request.to_json(),
        queue_name=printable(description.queue)[:100],
        scheduler=registration.cluster.scheduler,
        in_place=True,
        directory=description.directory,
        stdout=description.stdout,
        stderr=description.stderr,
        scheduler_id=description.job_id,
        state=State.QUEUED,
        task_counts={State.QUEUED: len(numbers)} if numbers else None,
        created_at=min(submitted_at, timezone.now()),
        submitted_at=submitted_at,
    )
    Task.objects.bulk_create([Task(job=job, index=n, number=n, state=State.QUEUED) for n in numbers], batch_size=2000)
    lifecycle.record(job, "seen")
    return job
