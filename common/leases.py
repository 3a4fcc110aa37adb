"""Take due rows one at a time. A lease runs out soon after its worker dies, and is renewed while it lives."""

import logging
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TypeVar

from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from common.models import Leased

LEASE = timedelta(seconds=20)
AFTER_A_CRASH = timedelta(seconds=15)
FREE = {"lease": None, "leased_until": None}

Row = TypeVar("Row", bound=Leased)
logger = logging.getLogger(__name__)


def due(rows: QuerySet[Row]) -> QuerySet[Row]:
    now = timezone.now()
    return rows.filter(Q(leased_until=None) | Q(leased_until__lt=now), next_action_at__lte=now)


def wake_for_due(rows: QuerySet[Row], cluster_field: str, wake: Callable[[int], None], cap: int) -> None:
    """No more workers than there are places left: the others would only race for them."""
    now = timezone.now()
    grouped = rows.filter(next_action_at__lte=now).order_by().values_list(cluster_field)
    for cluster_id, count, leased in grouped.annotate(Count("pk"), busy=Count("pk", filter=Q(leased_until__gte=now))):
        for _ in range(min(count, cap) - leased):
            wake(cluster_id)


def work_through(rows: QuerySet[Row], step: Callable[[Row], timedelta | None], cap: int) -> None:
    """`rows` are one cluster's. `step` returns how soon the row is due again, or None for never."""
    while row := _claim(rows, cap):
        try:
            with _renewed(row):
                delay = step(row)
        except Exception:
            logger.exception("Working on %s failed, and will be tried again.", row.pk)
            delay = AFTER_A_CRASH
        # Whoever made the row due again meanwhile has news that this step did not see.
        unchanged = row.row().filter(next_action_at=row.next_action_at)
        if not unchanged.update(next_action_at=None if delay is None else timezone.now() + delay, **FREE):
            row.row().update(**FREE)


def _claim(rows: QuerySet[Row], cap: int) -> Row | None:
    owner = rows.model.owner_field
    leased = rows.filter(next_action_at__isnull=False, leased_until__gte=timezone.now()).order_by()
    holders = leased.values_list(owner, flat=True)
    # The cap keeps a stalled cluster from taking every thread, and a restart from flooding sshd.
    while len(owners := list(holders.all())) < cap:
        waiting = due(rows).order_by("next_action_at")
        if len(owners) == cap - 1 and len(set(owners)) == 1:  # One user's long copies must not stop everyone's jobs.
            waiting = waiting.exclude(**{owner: owners[0]})
        pk = waiting.values_list("pk", flat=True).first()
        if pk is None:
            break
        lease, row = uuid.uuid4(), rows.model._default_manager.filter(pk=pk)
        if due(row).update(lease=lease, leased_until=timezone.now() + LEASE):
            owners = list(holders.all())
            if len(owners) < cap or (len(owners) == cap and len(set(owners)) >= min(cap, 2)):
                claimed = rows.get(pk=pk)
                claimed.held_lease = lease
                return claimed
            row.filter(lease=lease).update(**FREE)  # Others took the last places at the same moment.
    return None


@contextmanager
def _renewed(row: Leased) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE.total_seconds() / 4):
            with suppress(DatabaseError):
                row.row().update(leased_until=timezone.now() + LEASE)
            connection.close()

    threading.Thread(target=renew, name="lease", daemon=True).start()
    try:
        yield
    finally:
        done.set()
