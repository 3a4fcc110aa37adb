from functools import cached_property

from django.db import models

from budgets.disks import Disk
from clusters.models import Registration
from clusters.models.cluster import NotesProblem
from clusters.problems import ClusterProblem
from clusters.schedulers.allocations import Allocations


class Budget(NotesProblem):
    """What a cluster last told one user. It is shown to nobody else."""

    registration = models.OneToOneField(Registration, models.CASCADE, primary_key=True, related_name="budget")
    asked_at = models.DateTimeField(null=True)
    checked_at = models.DateTimeField(null=True)  # When it last answered in full.
    told_allocations = models.JSONField(null=True)  # None if it keeps no count.
    told_disks = models.JSONField(default=list)

    def __str__(self) -> str:
        return str(self.registration)

    @cached_property
    def allocations(self) -> Allocations | None:
        return Allocations.from_json(self.told_allocations) if self.told_allocations else None

    @cached_property
    def disks(self) -> list[Disk]:
        return [Disk.from_json(each) for each in self.told_disks]

    @property
    def is_being_read(self) -> bool:
        """For the first time, by another request."""
        return not (self.checked_at or self.problem)

    @property
    def failure(self) -> ClusterProblem | None:
        return ClusterProblem.noted_on(self, self.registration.cluster)
