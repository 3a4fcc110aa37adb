"""Bring the site in line with what discovery has found."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from clusters.models import Application, Cluster, ClusterStatus, Queue
from clusters.models.cluster import admits
from clusters.schedulers.status import QueueInfo
from clusters.site.discovery import Discovery
from common.amounts import MAX_NUMBER

GENERAL_APPLICATION = "script"
CHANGED = gettext_lazy("%(row)s: “%(label)s” changed from %(old)s to %(new)s.")
KEPT = gettext_lazy("%(row)s: “%(label)s” is %(new)s on the scheduler; your %(old)s was kept.")
QUEUE_LIMITS = [field.name for field in Queue._meta.fields if field.name.startswith(("min_", "max_", "default_"))]


@transaction.atomic
def apply(cluster: Cluster, found: Discovery) -> list[str]:
    """Saves the cluster, and returns what changed. A value that an administrator has edited stays."""
    is_new = cluster.pk is None
    if is_new:
        cluster.stage_root, cluster.scheduler_options = found.stage_root, dict(found.overview.options)
    saved = Cluster.objects.filter(pk=cluster.pk).first() or cluster
    changes = [] if saved.command_prologue == cluster.command_prologue else [_("Changed the prologue for commands.")]
    status = ClusterStatus.objects.filter(cluster_id=cluster.pk).first() or ClusterStatus(cluster=cluster)
    changes += _update_options(cluster, status.discovered.get("options", {}), found.overview.options)
    cluster.save()
    before = status.discovered.get("queues", {})
    queues = {queue.name: _queue_values(queue) for queue in found.overview.queues}
    known = set(cluster.queues.values_list("name", flat=True))
    seen_by = status.discovered.get("seen_by", {})
    vanished = [
        name for name in before.keys() - queues.keys() if _would_be_seen(before[name], seen_by.get(name), found)
    ]
    vanished = sorted(vanished) if cluster.adapter.lists_all_queues else []
    changes += _update_queues(cluster, before, queues, vanished)
    # A queue that is gone is remembered, to open it again if it comes back. One that was left out is not.
    gone = {name: values for name, values in before.items() if name not in queues}
    gone |= {name: before[name] | {"is_open": False} for name in vanished}
    taken = before.keys() | set(cluster.queues.values_list("name", flat=True))
    status.discovered = {"queues": gone | {name: values for name, values in queues.items() if name in taken}}
    status.discovered["options"] = dict(found.overview.options)
    status.discovered["seen_by"] = seen_by | dict.fromkeys(queues, found.login)
    status.overview, status.overview_at = asdict(found.overview), timezone.now()
    status.save()

    added = list(cluster.queues.exclude(name__in=known))
    if added and not cluster.applications.exists():
        default = next((queue.name for queue in found.overview.queues if queue.is_default), None)
        default_queue = next((queue for queue in added if queue.name == default), None)
        Application.objects.create(cluster=cluster, name=GENERAL_APPLICATION, default_queue=default_queue)
        changes.append(_("Added the application “%s”, for any script in any queue.") % GENERAL_APPLICATION)
    for application in cluster.applications.filter(name=GENERAL_APPLICATION):
        application.queues.add(*added)
    return changes


def _would_be_seen(queue: Mapping[str, Any], seen_by: str | None, found: Discovery) -> bool:
    """Some sites show a user only the queues that the user may use, by group or by account."""
    return seen_by in (None, found.login) and admits(queue["groups"], found.groups)


def _queue_values(queue: QueueInfo) -> dict[str, Any]:
    # A time or a size of 0 limits nothing, and neither the admin nor the site file would take it back.
    limits = {
        name: value
        for name, value in queue.limits.items()
        if (1 if name.endswith(("_seconds", "_mb")) else 0) <= value <= MAX_NUMBER
    }
    return {name: limits.get(name) for name in QUEUE_LIMITS} | {
        "is_open": queue.is_open,
        "groups": ",".join(queue.groups),
    }


def _update_options(cluster: Cluster, before: Mapping[str, str], now: Mapping[str, str]) -> Iterator[str]:
    for name, new in now.items():
        current = cluster.scheduler_options.get(name)
        if new not in (current, before.get(name)):
            is_edited = current != before.get(name)
            cluster.scheduler_options[name] = current if is_edited else new
            yield (KEPT if is_edited else CHANGED) % {
                "row": cluster.name,
                "label": name,
                "old": current or "—",
                "new": new or "—",
            }


def _update_queues(cluster: Cluster, before: dict[str, Any], now: dict[str, Any], vanished: list[str]) -> Iterator[str]:
    queues = {queue.name: queue for queue in cluster.queues.all()}
    for name in vanished:
        if name in queues and queues[name].is_open and before[name]["is_open"]:
            cluster.queues.filter(name=name).update(is_open=False)
            yield _("The queue %s is gone from the scheduler, so it was closed.") % name
    for name, values in now.items():
        if name in queues:
            yield from _merge(queues[name], before.get(name), values)
        elif name not in before:  # Otherwise an administrator has deleted it.
            queue = Queue(cluster=cluster, name=name, **values)
            try:
                queue.full_clean()
            except ValidationError as error:
                yield _("Left out the queue %(name)s: %(why)s") % {"name": name, "why": " ".join(error.messages)}
            else:
                queue.save()
                yield _("Added the queue %s.") % name


def _merge(queue: Queue, before: dict[str, Any] | None, now: dict[str, Any]) -> Iterator[str]:
    for name, new in now.items():
        current = getattr(queue, name)
        if new == current or (before is not None and new == before.get(name)):
            continue
        if before is not None and current == before.get(name):
            setattr(queue, name, new)
            message = CHANGED
        else:
            message = KEPT
        label, old_text, new_text = _shown(queue, name, current, new)
        yield message % {"row": queue.name, "label": label, "old": old_text, "new": new_text}
    queue.save()


def _shown(row: Model, name: str, *values: Any) -> list[Any]:
    field = row._meta.get_field(name).formfield()  # type: ignore[union-attr]
    assert field
    words = [(_("yes") if value else _("no")) if isinstance(value, bool) else value for value in values]
    return [field.label, *("—" if word in (None, "") else field.prepare_value(word) for word in words)]
