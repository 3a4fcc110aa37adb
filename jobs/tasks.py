import os
import socket
from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.utils import timezone

from common import leases
from common.background import wake
from jobs import sessions, wakeups
from jobs.models import Job, Notice, Reader, Session, Survey, Watch, Worker
from jobs.notices import outbox
from jobs.notices import sending as mail
from jobs.polling import schedule, surveys
from jobs.results import reading
from jobs.review import review
from jobs.statistics import tallies
from jobs.submitting import steps

MAIL_AT_A_TIME = READERS_AT_A_TIME = 2


@shared_task
def advance_jobs(cluster_id: int) -> None:
    jobs = Job.objects.filter(cluster=cluster_id).select_related(
        "registration__cluster", "registration__watch", "script"
    )
    leases.work_through(jobs, steps.advance, settings.CLUSTER_CONCURRENCY)


@shared_task
def poll_cluster(cluster_id: int) -> None:
    watches = Watch.objects.filter(registration__cluster=cluster_id).select_related("registration__cluster")
    leases.work_through(watches, _poll_and_review, settings.CLUSTER_CONCURRENCY)


@shared_task
def survey_cluster(cluster_id: int) -> None:
    leases.work_through(Survey.objects.filter(cluster=cluster_id).select_related("cluster"), surveys.run, 1)


@shared_task
def follow_sessions(cluster_id: int) -> None:
    rows = Session.objects.filter(job__cluster=cluster_id)
    rows = rows.select_related("job__registration__cluster", "job__registration__watch")
    leases.work_through(rows, sessions.follow, settings.CLUSTER_CONCURRENCY)


@shared_task
def read_results(cluster_id: int) -> None:
    readers = Reader.objects.filter(job__cluster=cluster_id).select_related("job__registration__cluster")
    leases.work_through(readers, reading.read, READERS_AT_A_TIME)


@shared_task
def send_notices() -> None:
    leases.work_through(Notice.objects.select_related("job__cluster", "job__registration"), mail.send, MAIL_AT_A_TIME)


@shared_task
def tally_ended_jobs() -> None:
    tallies.catch_up()


@shared_task
def wake_due() -> None:
    _sign_of_life()
    cap = settings.CLUSTER_CONCURRENCY
    leases.wake_for_due(Job.objects.all(), "cluster", wakeups.advance_jobs, cap)
    leases.wake_for_due(Watch.objects.all(), "registration__cluster", wakeups.poll_cluster, cap)
    leases.wake_for_due(Survey.objects.all(), "cluster", lambda pk: wake(survey_cluster.s(pk)), 1)
    leases.wake_for_due(Session.objects.all(), "job__cluster", lambda pk: wake(follow_sessions.s(pk)), cap)
    leases.wake_for_due(Reader.objects.all(), "job__cluster", wakeups.read_results, READERS_AT_A_TIME)
    if leases.due(Notice.objects.all()).exists():
        outbox.wake_sender()


def _poll_and_review(watch: Watch) -> timedelta | None:
    pauses = [schedule.follow(watch), review.review_when_due(watch.registration)]
    return min((pause for pause in pauses if pause is not None), default=None)


def _sign_of_life() -> None:
    name, now = f"{socket.gethostname()}:{os.getpid()}", timezone.now()
    if not Worker.objects.filter(name=name, seen_at__gt=now - Worker.SILENT_AFTER / 3).exists():
        Worker.objects.update_or_create(name=name, defaults={"seen_at": now})
        Worker.objects.exclude(pk__in=Worker.alive()).delete()
