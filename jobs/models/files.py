import uuid
from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils import timezone

from clusters.fields import PathField
from clusters.transport.paths import RemotePath
from jobs.models.job import Job
from jobs.remote.staging import kept_script


class Upload(models.Model):
    """A file that waits on the portal's disk until a job of its user has been staged with it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    @property
    def file(self) -> Path:
        return settings.UPLOAD_DIR / self.id.hex


class Script(models.Model):
    """The text that runs: a snapshot, with its damage repaired."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="script")
    name = PathField()
    content = models.BinaryField()
    default_interpreter = models.CharField(max_length=200, blank=True)  # Empty if the script names its own.
    source = PathField(null=True)  # If it was picked on the cluster.

    def __str__(self) -> str:
        return str(self.name.display)

    @property
    def staged_name(self) -> RemotePath:
        return kept_script(self.job.token) if self.job.in_place else self.name

    @property
    def running_name(self) -> RemotePath:
        """Beside the inputs, so that `dirname $0` and imports find them. In place it is there only while it runs."""
        return RemotePath(f".portal-{self.job.token}{self.name.suffix[:20]}") if self.job.in_place else self.name


class Input(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="inputs")
    name = PathField()
    upload = models.ForeignKey(Upload, models.SET_NULL, null=True, related_name="inputs")  # Until it is staged.
    upload_key = models.UUIDField(null=True, db_index=True)  # That upload's id, by which an old form still knows it.
    source = PathField(null=True)  # If it was picked on the cluster.
    was_uploaded = models.BooleanField(default=False)  # For an earlier job, in whose folder that source is.

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return str(self.name.display)


class SweepTable(models.Model):
    """As it was submitted, with the rows that the array left out."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="sweep_table")
    text = models.TextField()
    commas = models.CharField(max_length=10, blank=True)

    def __str__(self) -> str:
        return str(self.job_id)


class SchedulerRecord(models.Model):
    """The last that the scheduler said of a job in full, since it soon forgets."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="scheduler_record")
    text = models.TextField()
    taken_at = models.DateTimeField()
    is_final = models.BooleanField(default=False)

    def __str__(self) -> str:
        return str(self.job_id)
