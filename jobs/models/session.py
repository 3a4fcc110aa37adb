import secrets
from datetime import datetime, timedelta

from django.db import models
from django.db.models import Q
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _

from clusters import presets
from clusters.fields import PathField
from common.models import Leased
from jobs.agent.faults import EXIT_CODES
from jobs.models.job import Job
from jobs.states import State

LONGEST_NOTICE = timedelta(minutes=10)


def new_label() -> str:
    return secrets.token_hex(12)


def notice_before(seconds: int) -> timedelta:
    """How long before the end of such a time its user is told."""
    return min(LONGEST_NOTICE, timedelta(seconds=seconds / 4))


class WebState(models.TextChoices):
    WAITING = "waiting", _("Waiting")
    STARTING = "starting", _("Starting")
    READY = "ready", _("Ready")
    ENDED = "ended", _("Ended")


class Session(Leased):
    """A web program inside a job, and where its agent listens."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="sessions", db_index=False)
    own_port = models.PositiveIntegerField(default=0)  # If the job listens by itself, and is no web application's.
    label = models.CharField(max_length=24, unique=True, default=new_label)  # Its host name starts with this.
    portal_url = models.CharField(max_length=300, blank=True)  # As its user last saw it, for links from that host.
    opens = PathField(null=True)  # The file to show when it is first opened.

    # The application, as it was at the launch.
    preset_name = models.CharField(max_length=30, blank=True)
    has_socket = models.BooleanField(default=False)
    idle_seconds = models.PositiveIntegerField(null=True)

    # From the agent's report. They are empty until the program listens.
    host = models.CharField(max_length=253, blank=True)
    port = models.PositiveIntegerField(default=0)
    certificate = models.TextField(blank=True)
    idle_ends_at = models.DateTimeField(null=True)

    owner_field = "job__registration"

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "own_port"], name="one_session_of_a_port")]
        indexes = [
            models.Index(fields=["next_action_at"], condition=Q(next_action_at__isnull=False), name="due_sessions")
        ]

    def __str__(self) -> str:
        return self.label

    @property
    def preset(self) -> presets.Preset:
        return presets.named(self.preset_name)

    @property
    def secret(self) -> bytes:
        """With which the portal proves itself to the agent. It is not stored."""
        return salted_hmac("session", self.label, algorithm="sha256").digest()

    @property
    def state(self) -> WebState:
        job = self.job
        if not job.is_active or job.cancel_requested_at or job.missing_since:
            return WebState.ENDED
        if job.state != State.RUNNING:
            return WebState.WAITING
        return WebState.READY if self.port else WebState.STARTING

    @property
    def fault(self) -> str | None:
        return self.job.cause if self.job.cause in EXIT_CODES else None

    @property
    def idle_notice(self) -> timedelta:
        return notice_before(self.idle_seconds or 0)

    @property
    def ends_at(self) -> datetime | None:
        """At its time limit."""
        started_at, seconds = self.job.started_at, self.job.request.get("walltime_seconds")
        return started_at + timedelta(seconds=seconds) if started_at and seconds else None

    @property
    def warns_at(self) -> datetime | None:
        return self.ends_at and self.ends_at - notice_before(self.job.request["walltime_seconds"])
