"""Make work due now, and wake a worker for it. `tasks.wake_due` does the same for whatever a lost message leaves."""

from datetime import timedelta

from celery import current_app
from django.core.cache import cache
from django.db.models import QuerySet
from django.utils import timezone

from clusters.models import Registration
from common.background import wake
from jobs import kinds
from jobs.models import Job, Reader, Watch
from jobs.states import UNSENT, State

FRESH_FOR = timedelta(seconds=30)
READINGS_A_SECOND = 2  # Of one cluster's running jobs, while nobody looks at them.


def advance_jobs(cluster_id: int) -> None:
    wake(current_app.signature("jobs.tasks.advance_jobs", [cluster_id]))


def poll_cluster(cluster_id: int) -> None:
    wake(current_app.signature("jobs.tasks.poll_cluster", [cluster_id]))


def read_results(cluster_id: int) -> None:
    wake(current_app.signature("jobs.tasks.read_results", [cluster_id]))


def hurry_reading(job: Job, within: timedelta = timedelta(0)) -> None:
    due = [Reader(job_id=job.pk, next_action_at=timezone.now() + within)]
    Reader.objects.bulk_create(due, update_conflicts=True, unique_fields=["job"], update_fields=["next_action_at"])
    if not within:
        read_results(job.cluster_id)


def hurry_jobs(jobs: QuerySet[Job]) -> None:
    unsent = jobs.filter(state__in=UNSENT, kind__in=kinds.SENT_BY_A_WORKER)
    if unsent.update(next_action_at=timezone.now()):
        for cluster_id in set(unsent.values_list("cluster", flat=True)):
            advance_jobs(cluster_id)


def hurry_poll(registration: Registration, *, at_once: bool = True) -> None:
    """After an action. Unless `at_once`, it waits for the next beat, so that a burst of submissions shares polls."""
    values = dict.fromkeys(["next_action_at", "changed_at", "acted_at", "news_at"], timezone.now())
    if not Watch.objects.filter(registration=registration).update(**values):
        Watch.objects.get_or_create(registration=registration, defaults=values)
    if at_once:
        poll_cluster(registration.cluster_id)


def poll_if_stale(registration: Registration) -> None:
    """For jobs from a shell, of which nothing else tells."""
    now = timezone.now()
    values = {"next_action_at": now, "news_at": now}
    watch, is_new = Watch.objects.get_or_create(registration=registration, defaults=values)
    is_stale = watch.checked_at is None or now - watch.checked_at > FRESH_FOR
    if is_new or (is_stale and not (watch.problem and watch.next_action_at) and watch.row().update(**values)):
        poll_cluster(registration.cluster_id)


def note_logbook(registration: Registration, last_line: str) -> None:
    now, watch = timezone.now(), Watch.objects.filter(registration=registration).exclude(last_line=last_line)
    if last_line and watch.update(last_line=last_line, next_action_at=now, changed_at=now, news_at=now):
        poll_cluster(registration.cluster_id)


def note_viewer(registration: Registration, within: timedelta = timedelta(0)) -> None:
    """A page or a client follows its jobs, so the next look at them comes within that time."""
    now = timezone.now()
    watch: Watch | None = getattr(registration, "watch", None)
    if watch is None:
        Watch.objects.get_or_create(registration=registration, defaults={"next_action_at": now, "viewed_at": now})
        return
    is_on_its_way = watch.next_action_at and (watch.problem or watch.next_action_at <= now + within)
    if not is_on_its_way:
        watch.row().update(next_action_at=now + within, viewed_at=now)
        if not within:
            poll_cluster(registration.cluster_id)


def pause_between_readings(cluster_id: int) -> timedelta:
    """The least for a job that nobody looks at. It matters only with hundreds of them."""
    running = Job.objects.filter(registration__cluster=cluster_id, state=State.RUNNING)
    return timedelta(seconds=(cache.get_or_set(f"running-{cluster_id}", running.count, 60) or 0) / READINGS_A_SECOND)
