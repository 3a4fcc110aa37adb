from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from common.models import Leased
from jobs.models.job import Job


class Subscription(models.Model):
    """Which news of their jobs a user wants by e-mail."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="subscription")
    address = models.EmailField(blank=True)  # Only ever one that was confirmed.
    unconfirmed_address = models.EmailField(blank=True)
    on_start = models.BooleanField(_("When a job starts"), default=False)
    on_end = models.BooleanField(_("When a job ends, in any way"), default=True)
    on_failure = models.BooleanField(_("When a job fails or reaches its time limit"), default=True)
    # How the user sees the portal, which a worker has no request to learn from.
    portal_url = models.CharField(max_length=300, blank=True)
    language = models.CharField(max_length=10, blank=True)

    def __str__(self) -> str:
        return self.address


class Notice(Leased):
    """One e-mail about a job. Its row is committed with the change that it tells of, and so is sent once."""

    class Occasion(models.TextChoices):
        START = "start"
        END = "end"
        RECONNECT = "reconnect"
        # Alerts.
        IDLE_CPUS = "idle_cpus"
        IDLE_GPUS = "idle_gpus"
        MEMORY = "memory"
        # Of a session.
        READY = "ready"
        ENDING = "ending"
        IDLE = "idle"

    job = models.ForeignKey(Job, models.CASCADE, related_name="notices", db_index=False)
    occasion = models.CharField(max_length=10, choices=Occasion)
    created_at = models.DateTimeField(default=timezone.now)

    owner_field = "job__user"

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "occasion"], name="one_notice_of_an_occasion")]
        indexes = [
            models.Index(fields=["next_action_at"], condition=Q(next_action_at__isnull=False), name="due_notices")
        ]

    def __str__(self) -> str:
        return f"{self.job_id} {self.occasion}"
