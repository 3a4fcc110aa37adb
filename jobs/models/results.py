"""What has been read of a job's files, and where the reading has stopped."""

from django.db import models
from django.db.models import Q

from common.models import Leased, leased_index
from jobs.models.job import Job, Task


class Reader(Leased):
    """The reading of one job's results and use."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="reader")
    patterns = models.JSONField(default=list)  # With which the logs have been read.
    names = models.JSONField(default=list)  # Of the results of an array's tasks.
    read_at = models.DateTimeField(null=True)  # When it last came to the end of every file.
    has_read_the_end = models.BooleanField(default=False)  # It did so after the job had ended.
    bytes_left = models.PositiveBigIntegerField(default=0)
    problem = models.CharField(max_length=40, blank=True)

    owner_field = "job__registration"

    class Meta:
        indexes = [
            models.Index(fields=["next_action_at"], condition=Q(next_action_at__isnull=False), name="due_readers"),
            leased_index("leased_readers"),
        ]

    def __str__(self) -> str:
        return str(self.job_id)


class Readout(models.Model):
    """Of a job, or of one task of an array."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="readouts")
    task = models.OneToOneField(Task, models.CASCADE, null=True, related_name="readout")
    cursors = models.JSONField(default=dict)  # By source.
    series = models.JSONField(default=dict)  # By source and name: the points, and where the last one stands.
    samples = models.JSONField(default=list)  # Of its use.
    remarks = models.JSONField(default=dict)  # By source: a code for why it could not be read, and its file's name.
    is_settled = models.BooleanField(default=False)  # Nothing more can come.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job"], condition=Q(task=None), name="one_readout_of_a_job")]

    def __str__(self) -> str:
        return str(self.task or self.job_id)
