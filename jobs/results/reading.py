"""A worker reads what is new of a job's runs, all in one round trip, and keeps it."""

import random
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from clusters import access, patterns
from clusters.problems import ClusterProblem
from jobs import chains, news, wakeups
from jobs.models import Job, Reader, Readout
from jobs.notices import outbox
from jobs.remote import results as remote
from jobs.results import keeping
from jobs.states import State
from jobs.use import alerts, samples

SECONDS_TO_ANSWER = 120
RUNS_JUDGED = 200
FRESH_FOR = timedelta(seconds=2)
SOON, LATER, SLOWEST = timedelta(seconds=0.2), timedelta(seconds=60), timedelta(minutes=5)
SETTLES_IN = timedelta(seconds=90)  # NFS can show a file's end, or a new file, a minute late.
GIVE_UP_AFTER = timedelta(days=7)


def hurry(jobs: Sequence[Job]) -> bool:
    """For someone who is looking at them. Returns whether their results are final."""
    now, readers = timezone.now(), Reader.objects.in_bulk([job.pk for job in jobs])
    unread = [job for job in jobs if not is_final(job, readers.get(job.pk))]
    for job in unread:
        reader = readers.get(job.pk)
        is_on_its_way = reader and reader.next_action_at and (reader.problem or reader.next_action_at <= now)
        is_fresh = reader and reader.read_at and job.is_active and now - reader.read_at < _fresh_for(job)
        if job.started_at and not (is_on_its_way or is_fresh):
            wakeups.hurry_reading(job)
    return not unread


def hurry_chains(*jobs: Job) -> bool:
    return hurry(list(chains.members(*jobs)))


def are_changing(jobs: Sequence[Job]) -> bool:
    """Whether a page that shows their results has to keep asking, since only a job's first ones are news."""
    readers = Reader.objects.in_bulk([job.pk for job in jobs])
    return any(job.results if job.is_active else not is_final(job, readers.get(job.pk)) for job in jobs)


def is_under_way(*jobs: Job) -> bool:
    return Reader.objects.filter(
        job__in=chains.members(*jobs), problem="", next_action_at__lte=timezone.now() + SOON
    ).exists()


def is_final(job: Job, reader: Reader | None) -> bool:
    if job.is_active:
        return False
    if not (job.started_at and job.behaviour.place(job)):
        return True
    return reader is not None and reader.has_read_the_end and reader.patterns == job.result_patterns


def read(reader: Reader) -> timedelta | None:
    """Returns how soon to come back, if at all."""
    job, now = reader.job, timezone.now()
    job.cluster = job.registration.cluster
    if reader.patterns != job.result_patterns:
        with transaction.atomic():
            job.readouts.update(cursors={}, is_settled=False)
            reader.row().update(patterns=job.result_patterns, has_read_the_end=False)
    try:
        bytes_left = _read_once(job)
    except ClusterProblem as problem:
        reader.row().update(problem=problem.code)
        return None if job.ended_at and now - job.ended_at > GIVE_UP_AFTER else _unhurried(job)
    if job.state == State.RUNNING:
        _alert(job)
    # Very many tasks that keep printing are never all read at once, and are no reason to hurry.
    if bytes_left > (remote.BYTES_READ if job.is_active else 0):
        reader.row().update(problem="", bytes_left=bytes_left)
        return max(SOON, (timezone.now() - now) / 2)  # A login node is for others too.
    reader.row().update(problem="", bytes_left=0, read_at=timezone.now(), has_read_the_end=not job.is_active)
    if job.state == State.RUNNING:
        return _unhurried(job) if job.behaviour.is_read_unasked else None
    return SETTLES_IN if job.ended_at and now - job.ended_at < SETTLES_IN else None


def _read_once(job: Job) -> int:
    """Returns how much is left. Raises ClusterProblem."""
    if not (job.started_at and (place := job.behaviour.place(job))):
        return 0
    if job.cluster.in_maintenance:
        raise ClusterProblem(job.cluster, "maintenance")
    started, long_ago = job.tasks.exclude(started_at=None), timezone.now() - SETTLES_IN
    if job.is_array:
        rows = list(started.exclude(readout__is_settled=True).values_list("index", "ended_at", "readout__cursors"))
        random.shuffle(rows)  # So that the budget does not always run out before the same ones.
        wanted = [remote.Wanted(index, ended_at, cursors or {}) for index, ended_at, cursors in rows]
    else:
        own = job.readouts.defer("series", "samples").first() or Readout()
        wanted = [] if own.is_settled else [remote.Wanted(None, job.ended_at, own.cursors)]
    if not wanted:
        return 0
    most = keeping.points_for(job)
    command = remote.read_command(
        place,
        wanted,
        list(started.values_list("index", flat=True)[:2]) if job.is_array else [None],
        (job.readouts.filter(task=None).values_list("cursors", flat=True).first() or {}) if job.is_array else None,
        [patterns.parse(text).keyword for text in job.result_patterns],
        most,
    )
    with access.connect(job.registration) as connection:
        reply = connection.run(command, timeout=SECONDS_TO_ANSWER)
    if (answer := remote.Answer() if reply.exit_code == remote.NO_FOLDER else remote.parse(reply)) is None:
        raise ClusterProblem(job.cluster, "connection_lost", reply.error[-500:])
    settled = {run.index for run in wanted if run.ended_at and run.ended_at <= long_ago}.difference(answer.unfinished)
    keeping.keep(job, answer.news, settled, {run.index: run.cursors for run in wanted})
    return answer.bytes_left


def _alert(job: Job) -> None:
    running = job.readouts.filter(task__state=State.RUNNING).order_by("task__index") if job.is_array else job.readouts
    found: dict[str, dict[str, Any]] = {}
    for index, cursors, rows in running.values_list("task__index", "cursors", "samples")[:RUNS_JUDGED]:
        cpus = alerts.cpus_on_its_node(job, cursors.get("use", {}).get("cpus", 0))
        for alert in alerts.find(samples.stored(rows), cpus, job.request):
            first = found.setdefault(alert["code"], alert | {"task": index, "count": 0})
            first["count"] += 1
    if job.behaviour.is_read_unasked and list(found.values()) != job.alerts:
        with transaction.atomic():
            if job.row().filter(state=State.RUNNING).update(alerts=list(found.values())):
                outbox.note_alerts(job, list(found))
                news.tell(job)


def _fresh_for(job: Job) -> timedelta:
    """An open page has a large array read less often."""
    return FRESH_FOR * (1 + sum((job.task_counts or {}).values()) / 1000)


def _unhurried(job: Job) -> timedelta:
    by_age = min(max((timezone.now() - (job.started_at or job.created_at)) / 10, LATER), SLOWEST)
    return max(by_age, wakeups.pause_between_readings(job.cluster_id))
