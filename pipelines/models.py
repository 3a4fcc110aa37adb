import uuid

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from clusters.models import Cluster
from jobs.models import Job


class Pipeline(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="pipelines")
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    idempotency_key = models.CharField(max_length=255, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.UniqueConstraint(
                fields=["user", "idempotency_key"], condition=~Q(idempotency_key=""), name="one_pipeline_for_a_key"
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("pipeline", args=[self.pk])


class Step(models.Model):
    """What it waits for, and how it stands, are its job's."""

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="steps")
    name = models.CharField(max_length=50)
    job = models.OneToOneField(Job, models.CASCADE, related_name="step")  # The first of its chain.

    class Meta:
        ordering = ["pk"]  # Each after those that it waits for.

    def __str__(self) -> str:
        return self.name
