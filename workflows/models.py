from django.db import models

from clusters.fields import PathField
from clusters.presets import engines
from clusters.transport.paths import RemotePath
from common.models import Leased
from jobs.models import Job
from jobs.states import State


class Run(Leased):
    """What is known of a job that runs a workflow engine, and the work of following it."""

    owner_field = "job__registration"

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="workflow_run")
    engine = models.CharField(max_length=30)
    submits_jobs = models.BooleanField()
    offset = models.PositiveBigIntegerField(default=0)  # How much of its log has been read.
    planned = models.JSONField(default=list)  # Pairs of a step and the number of its jobs.
    total = models.PositiveIntegerField(default=0)  # It outgrows the plan after a checkpoint.
    read_at = models.DateTimeField(null=True)
    problem = models.CharField(max_length=40, blank=True)
    has_read_the_end = models.BooleanField(default=False)
    left_behind = models.PositiveIntegerField(default=0)  # Its jobs that the scheduler lists after its end.
    cancel_requested = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["next_action_at"], name="due_workflow_runs")]

    def __str__(self) -> str:
        return str(self.job_id)

    @property
    def title(self) -> str:
        return engines.TITLES[self.engine]

    @property
    def log(self) -> RemotePath:
        return self.job.control_folder / engines.LOG

    @property
    def is_cancelled(self) -> bool:
        """Through the portal, or from a shell."""
        return self.cancel_requested or self.job.state == State.CANCELLED

    @property
    def is_final(self) -> bool:
        return self.has_read_the_end and not self.left_behind


class StepJob(models.Model):
    """One job of a step, as the engine tells of it. It is no `Job`, since the scheduler is never asked about it."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="step_jobs", db_index=False)
    number = models.PositiveBigIntegerField()  # The engine's own.
    step = models.CharField(max_length=200, blank=True)
    label = models.CharField(max_length=300, blank=True)  # Such as sample=A.
    state = models.CharField(max_length=12, choices=State, default=State.QUEUED)
    scheduler_id = models.CharField(max_length=64, blank=True)  # Empty if it runs inside the engine's job.
    log = PathField(null=True)  # The one that the step names.
    output = PathField(null=True)  # Where the scheduler puts what it prints.
    log_end = models.TextField(null=True)  # noqa: DJ001 - None until read. Kept, since a resume overwrites the log.

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_step_job_of_a_number")]
        indexes = [models.Index(fields=["run", "state", "step"], name="step_jobs_by_state")]

    def __str__(self) -> str:
        return f"{self.step} ({self.label})" if self.label else self.step
