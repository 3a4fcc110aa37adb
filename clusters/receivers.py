from typing import Any

from django.db.models.signals import m2m_changed, post_save, pre_delete, pre_save
from django.dispatch import receiver

from accounts import audit, journal
from accounts.models import AuditEntry, User
from accounts.signals import user_disabled
from clusters import tasks
from clusters.auth import realms
from clusters.models import Application, Cluster, Identity, KeyStatus, Parameter, Queue
from clusters.models.registration import NO_PASSWORD
from clusters.problems import ClusterProblem
from clusters.signals import host_key_changed
from clusters.site import narrowing
from common.background import wake

SiteRow = Cluster | Queue | Application | Parameter


@receiver(user_disabled)
def revoke_access(user: User, **kwargs: Any) -> None:
    user.identities.update(**NO_PASSWORD)
    wake(tasks.revoke_disabled.s())


@receiver(host_key_changed)
def alert_superusers(cluster: Cluster, problem: ClusterProblem, **kwargs: Any) -> None:
    audit.record("host_key_changed", cluster=cluster.name, fingerprint=problem.detail)
    wake(tasks.report_host_key.s(cluster.pk, problem.detail))


@receiver(pre_save, sender=Cluster)
def follow_edit(instance: Cluster, update_fields: frozenset[str] | None, **kwargs: Any) -> None:
    before = Cluster.objects.filter(pk=instance.pk).first()
    if before is None:
        return

    def changes(name: str) -> bool:
        return getattr(before, name) != getattr(instance, name) and name in (update_fields or [name])

    if narrowed := {name: value for name, value in narrowing.between(before, instance).items() if changes(name)}:
        journal.note(AuditEntry(action="cluster_narrowed", values={"cluster": instance.pk, "narrowed": narrowed}))
    if changes("realm") and before.realm:
        realms.leave(instance, before.realm)
    if changes("sends_push") and instance.sends_push:
        instance.registrations.update(**NO_PASSWORD)
    if any(map(changes, ("host", "port", "jump_host", "jump_port"))):  # Another machine has vouched for those logins.
        instance.registrations.update(certified_until=None)
    if changes("portal_addresses"):  # Keys that were refused may work now.
        instance.registrations.filter(key_status=KeyStatus.UNPROVEN, wants_key=True).update(key_status=KeyStatus.NONE)


@receiver(pre_delete, sender=Cluster)
def forget_logins(instance: Cluster, **kwargs: Any) -> None:
    Identity.objects.filter(realm=instance.own_realm).delete()


def record_edit(sender: type[SiteRow], instance: SiteRow, **kwargs: Any) -> None:
    for before in sender.objects.filter(pk=instance.pk).values():
        # A prologue may hold a licence key, so the trail names the fields and leaves out their values.
        if changed := [name for name, value in before.items() if getattr(instance, name) != value]:
            _record(instance, "changed", fields=changed)


def record_addition(instance: SiteRow, created: bool, **kwargs: Any) -> None:
    if created:
        _record(instance, "added")


def record_deletion(instance: SiteRow, **kwargs: Any) -> None:
    _record(instance, "deleted")


@receiver(m2m_changed, sender=Application.queues.through)
def record_choice_of_queues(instance: SiteRow, action: str, pk_set: set[int] | None, **kwargs: Any) -> None:
    if action.startswith("post_") and pk_set:
        _record(instance, "changed", fields=["queues"])


def _record(row: SiteRow, change: str, **values: Any) -> None:
    cluster = (
        row if isinstance(row, Cluster) else row.application.cluster if isinstance(row, Parameter) else row.cluster
    )
    audit.record(
        "site_changed", cluster=cluster.name, kind=row._meta.model_name, name=row.name, change=change, **values
    )


for model in (Cluster, Queue, Application, Parameter):
    pre_save.connect(record_edit, model)
    post_save.connect(record_addition, model)
    pre_delete.connect(record_deletion, model)
