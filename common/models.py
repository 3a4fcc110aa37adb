"""The database is the queue of record: a row says when it is next due, and who is working on it."""

from typing import Self
from uuid import UUID

from django.db import models


class Leased(models.Model):
    next_action_at = models.DateTimeField(null=True, editable=False)
    lease = models.UUIDField(null=True, editable=False)
    leased_until = models.DateTimeField(null=True, editable=False)

    owner_field = "registration"
    held_lease: UUID | None = None  # Set on the instance of the worker that has claimed the row.

    class Meta:
        abstract = True

    def row(self) -> models.QuerySet[Self]:
        """For updates. Matches nothing for a worker that has lost its lease."""
        rows = type(self)._default_manager.filter(pk=self.pk)
        return rows.filter(lease=self.held_lease) if self.held_lease else rows


def leased_index(name: str) -> models.Index:
    """For a table in which most rows are due some time. Each claim counts the few that are leased."""
    return models.Index(fields=["leased_until"], condition=models.Q(leased_until__isnull=False), name=name)
