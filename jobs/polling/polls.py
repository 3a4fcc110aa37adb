"""Ask a scheduler about all of one registration's jobs at once. An answer that cannot be trusted changes no job."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import takewhile, zip_longest

from django.db.models import QuerySet
from django.utils import timezone

from clusters import access
from clusters.access import calls
from clusters.access.calls import Need
from clusters.models import Registration
from clusters.problems import ClusterProblem
from clusters.schedulers.base import Scheduler
from clusters.schedulers.status import JobRef, Record, State
from clusters.transport.connection import Connection
from jobs import news, wakeups
from jobs.models import Attempt, Job, Watch
from jobs.notices import outbox
from jobs.polling import followed, shell_jobs
from jobs.polling.observations import Observation
from jobs.remote import exit_files, logbook
from jobs.remote.logbook import Logbook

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

    def has_running(self, runs: Collection[tuple[str, int | None]]) -> bool:
        records = (each for job_id in {job_id for job_id, _task in runs} for each in self.by_id.get(job_id, ()))
        return any(each.state is State.RUNNING and (each.job_id, each.task_number) in runs for each in records)


def poll(registration: Registration, watch: Watch | None = None, need: Need = Need.WAITING) -> None:
    """Raises ClusterProblem."""
    row, began = watch.row() if watch else Watch.objects.filter(registration=registration), timezone.now()
    # The jobs come first: one that is submitted after the scheduler has answered must not seem to be missing.
    plain, observations = followed.of(registration)
    copies, changed, seen = late_copies(registration), False, {}
    try:
        if plain or observations or copies or seeks_shell_jobs(registration):
            with access.connect(registration) as connection:
                plain_refs = [each.ref for each in plain]
                refs = [*plain_refs, *(each.job.ref for each in observations), *copies]
                listed, noted = _ask(connection, registration, refs, need)
                pairs = zip(plain, plain_refs, strict=True)
                observations += followed.observations_if_still(
                    [job for job, ref in pairs if not listed.agrees(job, ref)]
                )
                if registration.cluster.lists_shell_jobs:
                    observations += _adopted(connection, registration, listed, refs)
                strays = _look(connection, registration, listed, observations, copies, need)
                if (observations or strays) and not row.exists():
                    return  # This worker was frozen past its lease, and what it saw is stale.
                observations.sort(key=lambda each: each.job.created_at)  # A job's end explains those of its dependants.
                changed = any([observation.apply() for observation in observations])  # noqa: C419
                _cancel(connection, registration.cluster.adapter, observations, strays)
                seen = {"last_line": noted.last_line, "is_ending": listed.has_running(noted.ended)}
    except ClusterProblem as problem:
        if problem.code != calls.REFUSAL:
            note_problem(registration, row, problem)
        raise
    seen |= {"checked_at": began} | ({"changed_at": timezone.now()} if changed else {})
    if not row.filter(problem="").update(**seen) and row.update(problem="", problem_detail="", **seen):
        news.tell_user(registration.user_id)
    if (changed or seen.get("is_ending")) and not watch:  # There may be jobs to review, or new ones to follow.
        Watch.objects.update_or_create(registration=registration, defaults={"next_action_at": timezone.now()})
        wakeups.poll_cluster(registration.cluster_id)


def note_problem(registration: Registration, row: QuerySet[Watch], problem: ClusterProblem) -> None:
    values = {"problem": problem.code, "problem_detail": problem.detail}
    if row.exclude(**values).update(**values):
        news.tell_user(registration.user_id)
    if problem.code == "sign_in_needed":
        outbox.ask_to_reconnect(registration)


def read_logbook(registration: Registration) -> str:
    return logbook.read_command(logbook.path_of(registration.stage_root, registration.pk))


def _ask(
    connection: Connection, registration: Registration, jobs: Sequence[JobRef], need: Need
) -> tuple[Listed, Logbook]:
    """The logbook comes first, so that what it gains meanwhile is news."""
    adapter = registration.cluster.adapter
    commands = [read_logbook(registration), *adapter.status_commands(registration.login, jobs)]
    noted, *replies = calls.ask(connection, registration, commands, need)
    return Listed(adapter.parse_status(replies, jobs)), logbook.parse(noted.text)


def seeks_shell_jobs(registration: Registration) -> bool:
    cluster = registration.cluster
    return cluster.lists_shell_jobs and not cluster.in_maintenance and access.can_connect(registration)


def _adopted(
    connection: Connection, registration: Registration, listed: Listed, known: list[JobRef]
) -> list[Observation]:
    unknown = listed.by_id.keys() - {ref.job_id for ref in known}
    jobs = shell_jobs.adopt(connection, registration, {job_id: listed.by_id[job_id] for job_id in sorted(unknown)})
    return followed.observations_of([job.token for job in jobs])


def ask_scheduler(
    connection: Connection, registration: Registration, jobs: Sequence[JobRef], need: Need = Need.WAITING
) -> list[Record]:
    adapter = registration.cluster.adapter
    return adapter.parse_status(
        calls.ask(connection, registration, adapter.status_commands(registration.login, jobs), need), jobs
    )


def late_copies(registration: Registration) -> list[JobRef]:
    """Voided attempts. A copy of one cannot run, but should not stand in the queue either."""
    since = timezone.now() - LATE_COPIES_SOUGHT_FOR
    attempts = Attempt.objects.filter(voided_at__gt=since, job__registration=registration).order_by()
    rows = attempts.values_list("job", "number", "job__task_counts")
    return [JobRef(None, job_id.hex, number, task_counts is not None) for job_id, number, task_counts in rows]


def _look(
    connection: Connection,
    registration: Registration,
    listed: Listed,
    observations: list[Observation],
    copies: list[JobRef],
    need: Need,
) -> list[JobRef]:
    """Fills in the observations, and returns the copies that are in the queue but may not run."""
    adapter, login = registration.cluster.adapter, registration.login
    by_id, active_ids = listed.by_id, listed.active_ids
    for observation in observations:
        job = observation.job
        observation.see(by_id[job.scheduler_id], has_twin=bool(active_ids[job.ref.mark] - {job.scheduler_id}))

    # Only what has ended badly or left the queue needs a second round trip.
    if doubtful := [observation for observation in observations if observation.is_doubtful]:
        missing = [observation.job.ref for observation in doubtful if observation.has_missing]
        reads = [each.job.behaviour.exit_files_command(each.job, each.doubts) for each in doubtful]
        ask = adapter.accounting_command(login, missing) if missing else ":"
        if not calls.allow(registration, [ask], need if need is Need.EMERGENCY else Need.FINISHING):
            raise ClusterProblem(registration.cluster, calls.REFUSAL)
        accounting, *replies = connection.run_all([ask, *reads])
        accounted = _by_job(adapter.parse_accounting(accounting, missing) if missing else ())
        for observation, reply in zip(doubtful, replies, strict=True):
            observation.learn(accounted[observation.job.scheduler_id], *exit_files.parse(reply))

    # A list that is empty by mistake looks just like a queue that has emptied. Ask in another way before giving up.
    if overdue := [observation for observation in doubtful if observation.is_overdue]:
        asks = (adapter.record_command(observation.job.ref) for observation in overdue)
        replies = connection.run_all(list(takewhile(lambda ask: calls.allow(registration, [ask], Need.NEWS), asks)))
        for observation, reply in zip_longest(overdue, replies):  # Those past the limit wait for their turn.
            observation.is_on_record = reply is None or observation.job.token in reply.text

    losers = [(each.job.ref, active_ids[each.job.ref.mark] - {each.runner}) for each in observations if each.runner]
    losers += [(ref, active_ids[ref.mark]) for ref in copies]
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
