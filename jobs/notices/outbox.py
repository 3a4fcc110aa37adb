"""Which notices are owed."""

from datetime import timedelta

from celery import current_app
from django.db.models import QuerySet
from django.utils import timezone

from clusters.models import Registration
from common.background import wake
from jobs.models import Job, Notice, Subscription
from jobs.states import ACTIVE, BADLY_ENDED

WAIT_FOR_A_DIAGNOSIS = timedelta(minutes=5)


def note(job: Job, *, has_started: bool) -> None:
    """Call it in the transaction that moves the job."""
    subscription = Subscription.objects.filter(user=job.user_id).exclude(address="").first()
    if subscription is None:
        return
    now, due = timezone.now(), {}
    if has_started and subscription.on_start:
        due[Notice.Occasion.START] = now
    if not job.is_active and (subscription.on_end or (subscription.on_failure and job.state in BADLY_ENDED)):
        due[Notice.Occasion.END] = now + WAIT_FOR_A_DIAGNOSIS if job.review_at else now
    notices = [Notice(job=job, occasion=occasion, next_action_at=at) for occasion, at in due.items()]
    Notice.objects.bulk_create(notices, ignore_conflicts=True)  # A job that is requeued starts again.
    if now in due.values():
        wake_sender()


def note_once(job: Job, occasion: Notice.Occasion) -> None:
    if Subscription.objects.filter(user=job.user_id).exclude(address="").exists():
        _notice, is_new = job.notices.get_or_create(occasion=occasion, defaults={"next_action_at": timezone.now()})
        if is_new:
            wake_sender()


def note_alerts(job: Job, codes: list[str]) -> None:
    """Each kind once for a job, to those who want to hear of failures."""
    if codes and Subscription.objects.filter(user=job.user_id, on_failure=True).exists():
        for code in codes:
            note_once(job, Notice.Occasion(code))


def ask_to_reconnect(registration: Registration) -> None:
    """Once, until its user has done so, however many of their jobs are waiting for it."""
    job = registration.jobs.filter(state__in=ACTIVE).order_by("created_at").first()
    if job and not reconnect_notices(registration).exists():
        note_once(job, Notice.Occasion.RECONNECT)


def reconnect_notices(registration: Registration) -> QuerySet[Notice]:
    return Notice.objects.filter(job__registration=registration, occasion=Notice.Occasion.RECONNECT)


def hurry(job: Job) -> None:
    if job.notices.filter(next_action_at__gt=timezone.now(), lease=None).update(next_action_at=timezone.now()):
        wake_sender()


def wake_sender() -> None:
    wake(current_app.signature("jobs.tasks.send_notices"))
