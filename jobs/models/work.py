"""What workers keep of their own work."""

from datetime import timedelta
from typing import Self

from django.db import models
from django.utils import timezone

from clusters.models import Registration
from clusters.models.cluster import NotesProblem
from common.models import Leased


class Watch(Leased, NotesProblem):
    """The polling of one registration's jobs."""

    OVERDUE_AFTER = timedelta(minutes=1)

    registration = models.OneToOneField(Registration, models.CASCADE, primary_key=True, related_name="watch")
    changed_at = models.DateTimeField(default=timezone.now)  # The last action or change, from which polls slow down.
    acted_at = models.DateTimeField(default=timezone.now)  # The last action alone.
    checked_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["next_action_at"], name="due_watches")]
        verbose_name_plural = "watches"

    def __str__(self) -> str:
        return str(self.registration)

    @property
    def is_overdue(self) -> bool:
        """Whether a poll that was due has been waiting, for a worker or for the cluster."""
        return self.next_action_at is not None and self.next_action_at < timezone.now() - self.OVERDUE_AFTER

    @property
    def is_behind(self) -> bool:
        is_stale = self.checked_at is None or self.checked_at < timezone.now() - self.OVERDUE_AFTER
        return bool(self.problem) or (self.is_overdue and is_stale)


class Worker(models.Model):
    """A process that runs `wake_due`, which shows that beat and the broker work too."""

    SILENT_AFTER = timedelta(seconds=30)

    name = models.CharField(max_length=300, primary_key=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

    @classmethod
    def alive(cls) -> models.QuerySet[Self]:
        return cls.objects.filter(seen_at__gt=timezone.now() - cls.SILENT_AFTER).order_by("name")
