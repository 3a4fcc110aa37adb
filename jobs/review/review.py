"""After a job's end: diagnose it, note what it used, continue it if that was asked for, and let its e-mail go."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import timedelta

from django.utils import timezone

from clusters import access
from clusters.access import calls
from clusters.models import Registration
from clusters.problems import ClusterProblem
from clusters.schedulers.reports import Usage
from clusters.transport.shell import Reply, command, printable
from common.problems import Problem
from jobs import news, output
from jobs.diagnosis.rules import Symptoms, diagnose
from jobs.kinds.base import NOTHING
from jobs.models import Job, Task
from jobs.notices import outbox
from jobs.remote import measurements
from jobs.review import follow_ups, records, usage
from jobs.states import BADLY_ENDED

JOBS_AT_A_TIME = 25
SECONDS_TO_ANSWER = 90
TASKS_DIAGNOSED = 20
TRY_AGAIN_IN, GIVE_UP_AFTER = timedelta(seconds=60), timedelta(days=7)


def review_when_due(registration: Registration) -> timedelta | None:
    """Returns how soon there is more to review, if there is."""
    waiting = (
        registration.jobs.filter(review_at__isnull=False).order_by("review_at").values_list("review_at", flat=True)
    )
    if registration.cluster.in_maintenance or not waiting.exists():
        return None
    with suppress(ClusterProblem):
        _review(registration)
    first = waiting.first()
    return max(first - timezone.now(), timedelta(0)) if first else None


def _review(registration: Registration) -> None:
    """In one round trip. Raises ClusterProblem."""
    now = timezone.now()
    jobs = list(
        registration.jobs.filter(review_at__lte=now).order_by("review_at").select_related("cluster")[:JOBS_AT_A_TIME]
    )
    if not jobs:
        return
    due = Job.objects.filter(pk__in=[job.pk for job in jobs])
    due.update(review_at=now + TRY_AGAIN_IN)
    due.filter(ended_at__lt=now - GIVE_UP_AFTER).update(review_at=None)
    adapter, failures = registration.cluster.adapter, [(job, run) for job in jobs for run in _failed_runs(job)]
    commands = [job.behaviour.measurements_command(job) for job in jobs]
    commands += [output.last_errors_command(*each) for each in failures]
    scripts = [job.directory / job.script.running_name for job in jobs if job.in_place and job.behaviour.has_wrapper]
    commands.append(command("rm", "-f", "--", *scripts) if scripts else NOTHING)
    with access.connect(registration) as connection:
        usage_command = adapter.usage_command(registration.login, [job.ref for job in jobs])
        need = calls.Need.NEWS if any(map(_needs_accounting, jobs)) else calls.Need.SPARE
        may_ask = calls.allow(registration, [usage_command], need)
        recorded = [job for job in jobs if _may_ask_for_record(registration, job)]
        commands = [usage_command if may_ask else NOTHING, records.ask_command(recorded), *commands]
        accounting, said, *replies, _tidied = connection.run_all(commands, timeout=SECONDS_TO_ANSWER)
    records.keep(recorded, said)
    for (job, task), errors in zip(failures, replies[len(jobs) :], strict=True):
        _diagnose(job, task, errors)
    accounted = adapter.parse_usage(accounting)
    for job, notes in zip(jobs, replies, strict=False):
        own = {number: used for (job_id, number), used in accounted.items() if job_id == job.scheduler_id}
        _finish(job, own if may_ask else None, notes)


def _needs_accounting(job: Job) -> bool:
    """Of a job that has ended well under its wrapper's eyes, the scheduler has little to add."""
    return job.started_at is not None and (job.state in BADLY_ENDED or _is_partly_unseen(job))


def _may_ask_for_record(registration: Registration, job: Job) -> bool:
    """It takes a call for each job, so a thousand failures must leave room for news."""
    need = calls.Need.ROUTINE if job.state in BADLY_ENDED else calls.Need.SPARE
    return calls.allow(registration, [records.ask_command([job])], need)


def _failed_runs(job: Job) -> Sequence[Task | None]:
    if job.is_array:
        return list(job.tasks.filter(state__in=BADLY_ENDED)[:TASKS_DIAGNOSED])
    has_errors = job.behaviour.has_output and job.cause not in ("never_started", "abandoned")
    return [None] if job.state in BADLY_ENDED and has_errors else []


def _diagnose(job: Job, task: Task | None, errors: Reply) -> None:
    run = task or job
    found = diagnose(
        Symptoms(run.state, run.exit_code, task.reason if task else job.detail, output.last_errors(errors))
    )
    if found is None:
        return
    stored = asdict(replace(found, evidence=printable(found.evidence)))
    if task:
        Task.objects.filter(pk=task.pk).update(diagnosis=stored)
    if job.diagnosis is None and job.state in BADLY_ENDED and run.state == job.state:
        job.diagnosis = stored | {"task": task.index if task else None}


def _finish(job: Job, accounted: dict[int | None, Usage] | None, notes: Reply) -> None:
    """`accounted` is None if the limit on calls has kept the scheduler from being asked."""
    lag, again_in = timedelta(seconds=job.adapter.accounting_lag_seconds), None
    if accounted is None and job.ended_at and _needs_accounting(job):
        again_in = max(TRY_AGAIN_IN, timezone.now() - job.ended_at)
    elif lag and job.started_at and accounted == {} and job.usage is None:
        again_in = lag
    measured = dict(_believable(job, measurements.parse(notes)))
    job.row().update(
        diagnosis=job.diagnosis, usage=usage.summarise(accounted or {}, measured) if job.started_at else {}
    )
    try:
        follow_ups.continue_unattended(job)
    except Problem:
        again_in = TRY_AGAIN_IN
    job.row().exclude(review_at=None).update(review_at=again_in and timezone.now() + again_in)
    outbox.hurry(job)
    news.tell(job)


def _believable(job: Job, measured: dict[int | None, Usage]) -> Iterator[tuple[int | None, Usage]]:
    is_blind = measured and _is_partly_unseen(job)
    return ((index, Usage(used.elapsed_seconds) if is_blind else used) for index, used in measured.items())


def _is_partly_unseen(job: Job) -> bool:
    """The wrapper sees only its own descendants, which leaves out other nodes and what `srun` starts."""
    is_spread = job.request.get("nodes", 1) > 1 or (("," in job.nodes or "[" in job.nodes) and not job.is_array)
    return not job.behaviour.has_wrapper or is_spread or b"srun" in bytes(job.script.content)
