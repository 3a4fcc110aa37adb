"""The database is the queue of record: a row says when it is next due, and who is working on it."""

from datetime import timedelta
from typing import Self
from uuid import UUID

from django.db import models
from django.utils import timezone

from clusters.models import Registration


class Leased(models.Model):
    next_action_at = models.DateTimeField(null=True, editable=False)
    lease = models.UUIDField(null=True, editable=False)
    leased_until = models.DateTimeField(null=True, editable=False)

    held_lease: UUID | None = None  # Set on the instance of the worker that has claimed the row.

    class Meta:
        abstract = True

    def row(self) -> models.QuerySet[Self]:
        """For updates. Matches nothing for a worker that has lost its lease."""
        rows = type(self)._default_manager.filter(pk=self.pk)
        return rows.filter(lease=self.held_lease) if self.held_lease else rows


class Watch(Leased):
    """The polling of one registration's jobs."""

    registration = models.OneToOneField(Registration, models.CASCADE, primary_key=True, related_name="watch")
    stirred_at = models.DateTimeField(default=timezone.now)  # The last action or change, from which polls slow down.
    checked_at = models.DateTimeField(null=True)
    problem = models.CharField(max_length=40, blank=True)
    problem_detail = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["next_action_at"], name="due_watches")]
        verbose_name_plural = "watches"

    def __str__(self) -> str:
        return str(self.registration)


class Worker(models.Model):
    """A process that runs the sweep, which shows that beat and the broker work too."""

    SILENT_AFTER = timedelta(seconds=30)

    name = models.CharField(max_length=300, primary_key=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

    @classmethod
    def alive(cls) -> models.QuerySet[Self]:
        return cls.objects.filter(seen_at__gt=timezone.now() - cls.SILENT_AFTER).order_by("name")
