from typing import Any

from django.db.models.signals import post_delete, post_save, pre_delete
from django.dispatch import receiver

from accounts import audit
from clusters.models import Registration
from clusters.signals import joining, reconnected
from colleagues.files import grants
from colleagues.models import Membership, Share, Subject
from jobs import kinds
from jobs.models import Job


@receiver(pre_delete, sender=Share)
def note_what_it_showed(instance: Share, origin: Any, **kwargs: Any) -> None:
    if issubclass(getattr(origin, "model", type(origin)), Share | Subject):  # Not if its registration goes too.
        grants.note_leftovers(instance)


@receiver(post_save, sender=Job)
def mind_the_folder(instance: Job, created: bool, **kwargs: Any) -> None:
    """It may be about to run in a folder that a grant has opened."""
    if created and instance.in_place:
        grants.hurry(instance.registration_id)


@receiver(post_delete, sender=Share)
def note_end(instance: Share, **kwargs: Any) -> None:
    """Here, since a share also ends when what it shows is deleted."""
    audit.record("unshared", share=str(instance.pk), to=instance.name)
    grants.hurry(instance.registration_id)


@receiver(reconnected)
def catch_up(registration: Registration, **kwargs: Any) -> None:
    Membership.objects.filter(registration=registration).delete()
    grants.hurry(registration.pk)


@receiver(joining)
def keep_shares_of_copies(kept: Registration, absorbed: Registration, **kwargs: Any) -> None:
    """Both have followed the login's jobs from a shell, and `jobs` is about to drop the second's copies."""
    for share in absorbed.shares.filter(job__kind=kinds.FROM_SHELL.code).select_related("job"):
        assert share.job
        key = " " + share.job.idempotency_key.partition(" ")[2]
        twin = kept.jobs.filter(kind=kinds.FROM_SHELL.code, idempotency_key__endswith=key).first()
        if twin and not twin.shares.filter(is_for_a_group=share.is_for_a_group, name=share.name).exists():
            Share.objects.filter(pk=share.pk).update(job=twin)
