"""Make work due now, and wake a worker for it. `tasks.wake_due` does the same for whatever a lost message leaves."""

from datetime import timedelta

from celery import current_app
from django.db.models import QuerySet
from django.utils import timezone

from clusters.models import Registration
from common.background import wake
from jobs import kinds
from jobs.models import Job, Reader, Watch
from jobs.states import UNSENT

FRESH_FOR = timedelta(seconds=30)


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


def hurry_poll(registration: Registration, *, unless_down: bool = False, at_once: bool = True) -> None:
    """Unless `at_once`, it is left to the next beat, so that a burst of submissions shares its polls."""
    now = timezone.now()
    watch, values = (
        Watch.objects.filter(registration=registration),
        {"next_action_at": now, "changed_at": now, "acted_at": now},
    )
    if not (watch.filter(problem="") if unless_down else watch).update(**values):
        Watch.objects.get_or_create(registration=registration, defaults=values)
    if at_once:
        poll_cluster(registration.cluster_id)


def poll_if_stale(registration: Registration, fresh_for: timedelta = FRESH_FOR) -> bool:
    """For an open page. However many there are, they add one poll in `fresh_for`."""
    now = timezone.now()
    watch: Watch | None = getattr(registration, "watch", None)
    if watch is None:
        Watch.objects.get_or_create(registration=registration, defaults={"next_action_at": now})
    else:
        is_fresh = watch.checked_at is not None and watch.checked_at > now - fresh_for
        is_on_its_way = watch.next_action_at is not None and (watch.problem or watch.next_action_at <= now)
        if is_fresh or is_on_its_way:
            return False
        watch.row().update(next_action_at=now)
    poll_cluster(registration.cluster_id)
    return True
