"""What workers keep of their own work."""

from datetime import datetime, timedelta
from typing import Self

from django.db import models
from django.utils import timezone

from clusters.models import Cluster, Registration
from clusters.models.cluster import NotesProblem
from common.models import Leased, leased_index


class Watch(Leased, NotesProblem):
    """The polling of one registration's jobs."""

    OVERDUE_AFTER, STALE_AFTER = timedelta(minutes=1), timedelta(minutes=6)

    registration = models.OneToOneField(Registration, models.CASCADE, primary_key=True, related_name="watch")
    changed_at = models.DateTimeField(default=timezone.now)  # The last action or change, from which looks slow down.
    acted_at = models.DateTimeField(default=timezone.now)  # The last action alone.
    checked_at = models.DateTimeField(null=True)  # When the last good poll began.
    news_at = models.DateTimeField(null=True)  # The last sign that a poll would find something.
    viewed_at = models.DateTimeField(null=True)  # By a page or a client that follows its jobs.
    last_line = models.CharField(max_length=80, blank=True)  # Of its logbook.
    is_ending = models.BooleanField(default=False)  # Its logbook has an end that the scheduler has yet to confirm.
    is_surveyed = models.BooleanField(default=False)  # Surveys see all its jobs, so it needs no looks of its own.

    class Meta:
        indexes = [models.Index(fields=["next_action_at"], name="due_watches"), leased_index("leased_watches")]
        verbose_name_plural = "watches"

    def __str__(self) -> str:
        return str(self.registration)

    @property
    def has_news(self) -> bool:
        return self.news_at is not None and (self.checked_at is None or self.news_at > self.checked_at)

    @property
    def known_at(self) -> datetime | None:
        """When its jobs were last seen to be as they are stored."""
        survey = getattr(self.registration.cluster, "survey", None) if self.is_surveyed else None
        return max(filter(None, [self.checked_at, survey and survey.listed_at]), default=None)

    @property
    def is_overdue(self) -> bool:
        """Whether a poll that was due has been waiting, for a worker or for the cluster."""
        return self.next_action_at is not None and self.next_action_at < timezone.now() - self.OVERDUE_AFTER

    @property
    def is_behind(self) -> bool:
        is_stale = self.checked_at is None or self.checked_at < timezone.now() - self.OVERDUE_AFTER
        is_held_back = self.has_news and self.news_at and self.news_at < timezone.now() - self.OVERDUE_AFTER
        is_forgotten = not self.is_surveyed and self.checked_at and self.checked_at < timezone.now() - self.STALE_AFTER
        return bool(self.problem or is_held_back or is_forgotten) or (self.is_overdue and is_stale)


class Survey(Leased):
    """The listing of a cluster's whole queue, which tells whose jobs are worth a poll."""

    owner_field = "cluster"

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="survey")
    listed_at = models.DateTimeField(null=True)
    times_blind = models.PositiveSmallIntegerField(default=0)  # In a row, that it has shown no other user's job.

    def __str__(self) -> str:
        return str(self.cluster)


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
