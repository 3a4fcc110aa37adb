"""Ask a scheduler about all of one registration's jobs at once. An answer that cannot be trusted changes no job."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from clusters import access
from clusters.models import Registration
from clusters.problems import OF_THE_REGISTRATION, ClusterProblem
from clusters.schedulers.base import Scheduler
from clusters.schedulers.status import JobRef, Record
from clusters.transport.connection import Connection
from jobs import wakeups
from jobs.models import Attempt, Job, Watch
from jobs.notices import outbox
from jobs.polling import followed, shell_jobs
from jobs.polling.observations import Observation
from jobs.remote import exit_files
from jobs.states import SCHEDULED

FASTEST_SECONDS, SLOWEST_SECONDS = 1, 240
FASTEST_AFTER_A_CHANGE = 30
SLOWEST_WHEN_UNSETTLED = 30  # While a cluster is down, a cancel is under way, or a job is missing.
LATE_COPIES_SOUGHT_FOR = timedelta(minutes=10)


class Listed:
    """A scheduler's answer."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.by_id = _by_job(records)
        self.active_ids: defaultdict[str, set[str]] = defaultdict(set)  # By mark. Two of one are twins.
        for record in records:
            if record.mark and record.state.is_active:
                self.active_ids[record.mark].add(record.job_id)

    def agrees(self, job: followed.Followed, ref: JobRef) -> bool:
        return job.is_as(self.by_id.get(job.scheduler_id, ()), ref) and len(self.active_ids.get(ref.mark, ())) <= 1


def poll_when_due(watch: Watch) -> timedelta | None:
    """Polls slow down as long as nothing happens."""
    registration = watch.registration
    is_as_before = False
    with suppress(ClusterProblem):  # It is noted on the watch.
        is_as_before = poll(registration, watch)
    is_unsettled = False
    if not is_as_before:
        jobs = registration.jobs.filter(state__in=SCHEDULED).order_by()
        marks = set(jobs.values_list("missing_since", "cancel_requested_at").distinct())
        if not (marks or _late_copies(registration)):
            return None
        vars(watch).update(watch.row().values("changed_at", "acted_at", "problem").first() or {})
        if watch.problem in OF_THE_REGISTRATION:  # Its user's return makes it due at once.
            return timedelta(seconds=SLOWEST_SECONDS)
        is_unsettled = bool(watch.problem or marks - {(None, None)})
    quiet, idle = ((timezone.now() - moment).total_seconds() for moment in (watch.changed_at, watch.acted_at))
    # Somebody's job starts or ends every second at a large centre. Only a user's action is worth polls a second apart.
    seconds = max(quiet / 5, min(idle / 5, FASTEST_AFTER_A_CHANGE), FASTEST_SECONDS)
    seconds = min(seconds, SLOWEST_WHEN_UNSETTLED if is_unsettled else SLOWEST_SECONDS)
    return timedelta(seconds=seconds * random.uniform(0.85, 1))


def poll(registration: Registration, watch: Watch | None = None) -> bool:
    """Returns whether there are jobs, and all are plainly as they were. Raises ClusterProblem."""
    row = watch.row() if watch else Watch.objects.filter(registration=registration)
    # The jobs come first: one that is submitted after the scheduler has answered must not seem to be missing.
    plain, observations = followed.of(registration)
    late_copies = _late_copies(registration)
    changed = is_as_before = False
    try:
        if plain or observations or late_copies or _seeks_shell_jobs(registration):
            adapter = registration.cluster.adapter
            with access.connect(registration) as connection:
                plain_refs = [each.ref for each in plain]
                refs = [*plain_refs, *(each.job.ref for each in observations), *late_copies]
                listed = Listed(ask_scheduler(connection, adapter, registration.login, refs))
                pairs = zip(plain, plain_refs, strict=True)
                differing = [each for each, ref in pairs if not listed.agrees(each, ref)]
                is_as_before = bool(plain) and not differing
                observations += followed.observations_if_still(differing)
                if registration.cluster.lists_shell_jobs:
                    observations += _adopted(connection, registration, listed, refs)
                strays = _look(connection, adapter, registration.login, listed, observations, late_copies)
                if (observations or strays) and not row.exists():
                    return False  # This worker was frozen past its lease, and what it saw is stale.
                observations.sort(key=lambda each: each.job.created_at)  # A job's end explains those of its dependants.
                changed = any([observation.apply() for observation in observations])  # noqa: C419
                _cancel(connection, adapter, observations, strays)
    except ClusterProblem as problem:
        row.update(problem=problem.code, problem_detail=problem.detail)
        if problem.code == "sign_in_needed":
            outbox.ask_to_reconnect(registration)
        raise
    now = timezone.now()
    row.update(problem="", problem_detail="", checked_at=now, **({"changed_at": now} if changed else {}))
    if changed and not watch:  # There may be jobs to review, or new ones to follow.
        wakeups.hurry_poll(registration)
    return is_as_before and not observations


def _seeks_shell_jobs(registration: Registration) -> bool:
    cluster = registration.cluster
    return cluster.lists_shell_jobs and not cluster.in_maintenance and access.can_connect(registration)


def _adopted(
    connection: Connection, registration: Registration, listed: Listed, known: list[JobRef]
) -> list[Observation]:
    unknown = listed.by_id.keys() - {ref.job_id for ref in known}
    jobs = shell_jobs.adopt(connection, registration, {job_id: listed.by_id[job_id] for job_id in sorted(unknown)})
    return followed.observations_of([job.token for job in jobs])


def ask_scheduler(connection: Connection, adapter: Scheduler, login: str, jobs: Sequence[JobRef]) -> list[Record]:
    return adapter.parse_status(connection.run_all(adapter.status_commands(login, jobs)), jobs)


def _late_copies(registration: Registration) -> list[JobRef]:
    """Voided attempts. A copy of one cannot run, but should not stand in the queue either."""
    since = timezone.now() - LATE_COPIES_SOUGHT_FOR
    attempts = Attempt.objects.filter(voided_at__gt=since, job__registration=registration).order_by()
    rows = attempts.values_list("job", "number", "job__task_counts")
    return [JobRef(None, job_id.hex, number, task_counts is not None) for job_id, number, task_counts in rows]


def _look(
    connection: Connection,
    adapter: Scheduler,
    login: str,
    listed: Listed,
    observations: list[Observation],
    late_copies: list[JobRef],
) -> list[JobRef]:
    """Fills in the observations, and returns the copies that are in the queue but may not run."""
    by_id, active_ids = listed.by_id, listed.active_ids
    for observation in observations:
        job = observation.job
        observation.see(by_id[job.scheduler_id], has_twin=bool(active_ids[job.ref.mark] - {job.scheduler_id}))

    # Only what has ended badly or left the queue needs a second round trip.
    if doubtful := [observation for observation in observations if observation.is_doubtful]:
        missing = [observation.job.ref for observation in doubtful if observation.has_missing]
        reads = [each.job.behaviour.exit_files_command(each.job, each.doubts) for each in doubtful]
        accounting, *replies = connection.run_all(
            [adapter.accounting_command(login, missing) if missing else ":", *reads]
        )
        accounted = _by_job(adapter.parse_accounting(accounting, missing) if missing else ())
        for observation, reply in zip(doubtful, replies, strict=True):
            observation.learn(accounted[observation.job.scheduler_id], *exit_files.parse(reply))

    # A list that is empty by mistake looks just like a queue that has emptied. Ask in another way before giving up.
    if overdue := [observation for observation in doubtful if observation.is_overdue]:
        replies = connection.run_all([adapter.record_command(observation.job.ref) for observation in overdue])
        for observation, reply in zip(overdue, replies, strict=True):
            observation.is_on_record = observation.job.token in reply.text

    losers = [(each.job.ref, active_ids[each.job.ref.mark] - {each.runner}) for each in observations if each.runner]
    losers += [(ref, active_ids[ref.mark]) for ref in late_copies]
    return [replace(ref, job_id=job_id) for ref, ids in losers for job_id in ids]


def _by_job(records: Iterable[Record]) -> defaultdict[str, list[Record]]:
    grouped = defaultdict(list)
    for record in records:
        grouped[record.job_id].append(record)
    return grouped


def _cancel(connection: Connection, adapter: Scheduler, observations: list[Observation], strays: list[JobRef]) -> None:
    """Only what the scheduler has just listed as ours: by now, another job may have the id of one that is gone."""
    jobs = [each.job for each in observations if each.job.cancel_requested_at and each.job.is_active and each.is_listed]
    if not jobs and not strays:
        return
    Job.objects.filter(pk__in=[job.pk for job in jobs], cancel_sent_at=None).update(cancel_sent_at=timezone.now())
    replies = connection.run_all([adapter.cancel_command(ref) for ref in (*(job.ref for job in jobs), *strays)])
    taken = [job.pk for job, reply in zip(jobs, replies, strict=False) if reply.ok]
    Job.objects.filter(pk__in=taken).update(cancel_was_taken=True)
