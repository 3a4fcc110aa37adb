import re
import uuid
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from clusters.fields import PathField
from clusters.models import Application, Cluster, Registration
from clusters.schedulers.base import Feature, Scheduler
from clusters.schedulers.registry import SCHEDULERS
from clusters.schedulers.status import JobRef
from clusters.schedulers.submission import control_folder
from clusters.transport.paths import RemotePath
from common.models import Leased
from jobs import kinds
from jobs.options import Options
from jobs.states import ACTIVE, State

if TYPE_CHECKING:
    from jobs.models.session import Session

REVIEWED_WITHIN = timedelta(minutes=10)
CONTINUE, RETRY = "continue", "retry"


def search_key(text: str) -> bytes:
    return text.casefold().encode(errors="replace")


class Run(models.Model):
    """What a job and a task of an array have in common."""

    state = models.CharField(_("state"), max_length=12, choices=State, default=State.STAGING)
    exit_code = models.IntegerField(_("exit code"), null=True)
    nodes = models.TextField(_("nodes"), blank=True)
    started_at = models.DateTimeField(_("started"), null=True)
    ended_at = models.DateTimeField(_("ended"), null=True)
    missing_since = models.DateTimeField(null=True)  # From the scheduler's list, with nothing to say how it ended.
    results = models.JSONField(default=dict)  # The last value of each name. None stands for one that is not finite.

    class Meta:
        abstract = True

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def run_seconds(self) -> float | None:
        if self.started_at is None:
            return None
        end = self.seen_until if self.is_active else self.ended_at
        return max(0, (end - self.started_at).total_seconds()) if end else None

    @property
    def seen_until(self) -> datetime | None:
        """Until when it is known to have been as it is."""
        return self.missing_since or timezone.now()


class Job(Run, Leased):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="jobs", db_index=False, verbose_name=_("user")
    )
    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="jobs", verbose_name=_("cluster"))
    registration = models.ForeignKey(Registration, models.CASCADE, related_name="jobs", db_index=False)
    application = models.ForeignKey(Application, models.SET_NULL, null=True, related_name="+")
    kind = models.CharField(max_length=12, choices=kinds.CHOICES, default=kinds.BATCH.code)
    name = models.CharField(_("name"), max_length=200)
    name_key = models.BinaryField(default=b"")  # To search by its start. Bytes sort alike in every database.
    idempotency_key = models.CharField(max_length=255, blank=True)

    # What was asked, and the site as it then was: editing the site never harms history.
    asked = models.JSONField(default=dict)  # The form's own values.
    request = models.JSONField(_("request"), default=dict)  # Merged with the script's and the defaults.
    overridden = models.JSONField(default=list)
    extra_directives = models.TextField(_("extra directives"), blank=True)
    findings = models.JSONField(default=list)
    application_name = models.CharField(_("application"), max_length=50, blank=True)
    queue_name = models.CharField(_("queue"), max_length=100, blank=True)
    queue_snapshot = models.JSONField(default=dict)
    scheduler = models.CharField(_("scheduler"), max_length=20)
    in_place = models.BooleanField(default=False)
    workdir = PathField(null=True)  # Where to run in place.
    workdir_of = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="guests"
    )  # Or in this job's folder.
    folder_name = models.CharField(max_length=200, blank=True)  # For a new folder, if that is not to have the job's.
    given_options = models.JSONField(default=dict)
    field_values = models.JSONField(default=dict)  # Of the application's own fields.
    sweep_columns = models.JSONField(default=list)
    previous = models.ForeignKey("self", models.SET_NULL, null=True, related_name="follow_ups")  # That it goes on from.
    origin = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")  # The first of its chain.
    is_folded = models.BooleanField(default=False)  # Into another job's row of the list.
    continuations = models.PositiveSmallIntegerField(default=0)  # How many more, each if it stops unfinished.
    continuations_asked = models.PositiveSmallIntegerField(default=0)  # A cancel ends the chain, but leaves this.

    # Its user can change these at any time.
    note = models.TextField(_("note"), blank=True)
    result_patterns = models.JSONField(default=list)

    directory = PathField(null=True)
    stdout = PathField(null=True)  # These two only for a job from a shell. A wrapper notes its own.
    stderr = PathField(null=True)
    attempt_number = models.PositiveIntegerField(default=0)
    scheduler_id = models.CharField(_("scheduler's id"), max_length=64, blank=True)  # Not unique.
    task_counts = models.JSONField(null=True)  # By state. None for a job that is not an array.
    cause = models.CharField(max_length=40, blank=True)  # Why it is in its state, as a code.
    detail = models.TextField(blank=True)  # What the cluster said of that.
    expected_start = models.DateTimeField(null=True)
    alerts = models.JSONField(default=list)  # About what it uses, while it runs.

    # Found out after its end.
    review_at = models.DateTimeField(null=True)  # When to look, if that is still to be done.
    diagnosis = models.JSONField(null=True)
    usage = models.JSONField(null=True)
    core_seconds = models.PositiveBigIntegerField(default=0)  # Allocated, whether used or not.
    gpu_seconds = models.PositiveBigIntegerField(default=0)
    is_tallied = models.BooleanField(default=False)
    is_removed = models.BooleanField(default=False)  # From its user's list. It still counts as usage.

    created_at = models.DateTimeField(_("created"), default=timezone.now)
    submitted_at = models.DateTimeField(_("submitted"), null=True)
    cancel_requested_at = models.DateTimeField(null=True)
    cancel_sent_at = models.DateTimeField(null=True)
    cancel_was_taken = models.BooleanField(default=False)  # The scheduler has said so.

    class Meta:
        ordering = ["-created_at"]
        indexes = [
            models.Index(fields=["user", "-created_at"], name="jobs_of_a_user"),
            models.Index(fields=["registration", "state"], name="jobs_to_watch"),
            models.Index(fields=["next_action_at"], condition=Q(next_action_at__isnull=False), name="due_jobs"),
            models.Index(fields=["registration", "review_at"], condition=Q(review_at__isnull=False), name="to_review"),
            models.Index(
                fields=["cluster", "ended_at"], condition=Q(is_tallied=False, ended_at__isnull=False), name="to_tally"
            ),
            models.Index(fields=["user", "name_key"], name="jobs_by_name"),
            models.Index(fields=["user", "scheduler_id"], name="jobs_by_id"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["user", "idempotency_key"], condition=~Q(idempotency_key=""), name="one_job_for_a_key"
            )
        ]
        verbose_name = _("job")
        verbose_name_plural = _("jobs")

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.name_key = search_key(self.name)
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @property
    def token(self) -> str:
        """Names the job on the cluster, where the scheduler's id comes too late and gets reused."""
        return self.id.hex

    @property
    def is_array(self) -> bool:
        return self.task_counts is not None

    @property
    def behaviour(self) -> kinds.Kind:
        return kinds.KINDS[self.kind]

    @cached_property
    def session(self) -> "Session | None":
        """Of a web application's job."""
        return next(each for each in self.sessions.all() if not each.own_port) if self.behaviour.has_session else None

    @property
    def first_node(self) -> str:
        found = re.match(r"\w[\w.-]*", re.sub(r"\[([0-9]+)[^\]]*\]", r"\1", self.nodes))  # Slurm's cn[01-04].
        return found[0] if found else ""

    @property
    def options(self) -> Options:
        return Options.among(self.given_options)

    @property
    def is_unfinished(self) -> bool:
        """Whether it, or any of its tasks, has stopped with more to do."""
        if not self.is_array:
            return self.options.is_unfinished(self.state, self.exit_code)
        code = self.options.unfinished_code
        return State.TIMEOUT in (self.task_counts or ()) or bool(code and self.tasks.filter(exit_code=code).exists())

    @property
    def may_continue(self) -> bool:
        """Whether another job may yet take its place, unattended."""
        if not self.continuations or self.cancel_requested_at:
            return False
        return self.is_active or (self.review_at is not None and self.is_unfinished)

    def current_dependencies(self) -> list["Dependency"]:
        """With their predecessors as they are now."""
        return list(self.dependencies.select_related("predecessor")) if self._has_dependencies else []

    @cached_property
    def _has_dependencies(self) -> bool:
        return self.dependencies.exists()

    @property
    def first(self) -> "Job":
        """Of its chain."""
        return self.origin or self

    def follow_up_id(self, kind: str) -> uuid.UUID:
        """The id is also the token on the cluster, so not even a restored backup can start a follow-up twice."""
        return uuid.uuid5(self.pk, kind)

    @property
    def is_continuation(self) -> bool:
        return self.previous is not None and self.pk == self.previous.follow_up_id(CONTINUE)

    @property
    def continuation(self) -> "Job | None":
        return next((each for each in self.follow_ups.all() if each.pk == self.follow_up_id(CONTINUE)), None)

    @property
    def current_application(self) -> Application | None:
        """Its own or, if that was deleted, one that has its name now."""
        return self.application or self.cluster.applications.filter(name=self.application_name).first()

    @property
    def seen_until(self) -> datetime | None:
        watch = getattr(self.registration, "watch", None)
        return watch.known_at if watch and watch.is_behind else super().seen_until

    @property
    def is_in_review(self) -> bool:
        """Whether a page has reason to wait for its diagnosis or usage."""
        return (
            self.review_at is not None
            and self.ended_at is not None
            and timezone.now() - self.ended_at < REVIEWED_WITHIN
        )

    @property
    def adapter(self) -> Scheduler:
        return SCHEDULERS[self.scheduler](self.cluster.scheduler_options)

    @property
    def ref(self) -> JobRef:
        return JobRef(self.scheduler_id or None, self.token, self.attempt_number, self.is_array)

    @property
    def control_folder(self) -> RemotePath:
        return control_folder(self.directory, self.token)

    @property
    def can_hold(self) -> bool:
        has_waiting_part = self.state == State.QUEUED or bool((self.task_counts or {}).get(State.QUEUED))
        return self._takes_holds and has_waiting_part

    @property
    def can_release(self) -> bool:
        has_held_part = self.state == State.HELD or bool((self.task_counts or {}).get(State.HELD))
        return self._takes_holds and has_held_part

    @property
    def _takes_holds(self) -> bool:
        can_wait = self.is_active and not self.cancel_requested_at and not self.behaviour.has_terminal
        return can_wait and Feature.HOLD in self.adapter.features


class Task(Run):
    job = models.ForeignKey(Job, models.CASCADE, related_name="tasks", db_index=False)
    index = models.PositiveIntegerField()  # As the user wrote it.
    number = models.PositiveIntegerField()  # As the scheduler counts.
    values = models.JSONField(null=True)  # Its row of a sweep.
    reason = models.CharField(max_length=200, blank=True)  # The scheduler's word for a bad end.
    diagnosis = models.JSONField(null=True)
    is_replaced = models.BooleanField(default=False)  # A later job of its chain has a task of this index.

    class Meta:
        ordering = ["index"]
        constraints = [models.UniqueConstraint(fields=["job", "index"], name="one_task_of_an_index")]

    def __str__(self) -> str:
        return f"{self.job_id}.{self.index}"

    @property
    def seen_until(self) -> datetime | None:
        return self.missing_since or self.job.seen_until


class Dependency(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="dependencies")
    predecessor = models.ForeignKey(Job, models.CASCADE, related_name="dependants")
    must_complete = models.BooleanField()  # Otherwise it only has to end.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "predecessor"], name="one_dependency_on_a_job")]
        verbose_name_plural = "dependencies"

    def __str__(self) -> str:
        return f"{self.job_id} after {self.predecessor_id}"
