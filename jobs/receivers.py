from typing import Any

from django.db.models.signals import post_save, pre_delete
from django.dispatch import receiver
from django.utils import timezone

from accounts.models import User
from accounts.signals import user_disabled
from clusters.models import Cluster, Registration
from clusters.signals import joining, reconnected
from jobs import kinds, lifecycle, wakeups
from jobs.models import Reader, Survey
from jobs.notices import outbox
from jobs.states import UNSENT, State
from jobs.statistics import tallies


@receiver(reconnected)
def catch_up(registration: Registration, **kwargs: Any) -> None:
    outbox.reconnect_notices(registration).delete()
    wakeups.hurry_jobs(registration.jobs.all())
    wakeups.hurry_poll(registration)
    Reader.objects.filter(job__registration=registration).exclude(problem="").update(next_action_at=timezone.now())


@receiver(joining)
def drop_copies(kept: Registration, absorbed: Registration, **kwargs: Any) -> None:
    """Both registrations have followed the login's jobs from a shell."""
    keys = kept.jobs.filter(kind=kinds.FROM_SHELL.code).values_list("idempotency_key", flat=True)
    known = {key.partition(" ")[2] for key in keys}
    for job in absorbed.jobs.filter(kind=kinds.FROM_SHELL.code):
        if job.idempotency_key.partition(" ")[2] in known:
            tallies.take_back(job.row())
            job.delete()


@receiver(pre_delete, sender=Registration)
def forget_usage(instance: Registration, **kwargs: Any) -> None:
    tallies.take_back(instance.jobs.all())


@receiver(post_save, sender=Cluster)
def try_waiting_jobs(instance: Cluster, **kwargs: Any) -> None:
    """The edit may have ended a maintenance, or pinned a new host key."""
    wakeups.hurry_jobs(instance.jobs.exclude(cause=""))


@receiver(post_save, sender=Cluster)
def survey_again(instance: Cluster, **kwargs: Any) -> None:
    Survey.objects.update_or_create(cluster=instance, defaults={"next_action_at": timezone.now()})


@receiver(user_disabled)
def cancel_unsent_jobs(user: User, **kwargs: Any) -> None:
    """Those that a scheduler may have are left to the cluster's own administrators."""
    for job in user.jobs.filter(state__in=UNSENT, attempt_number=0):
        lifecycle.move(job, State.CANCELLED, cause="user_disabled")
