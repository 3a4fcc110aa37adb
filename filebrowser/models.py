import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from clusters.fields import PathField
from clusters.models import Registration
from clusters.transport.paths import RemotePath
from common.models import Leased


class Bookmark(models.Model):
    registration = models.ForeignKey(Registration, models.CASCADE, related_name="bookmarks")
    path = PathField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return str(self.path.display)


class Transfer(models.Model):
    """An upload that can be resumed. How far it has come is not here: that is its draft's size."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    registration = models.ForeignKey(Registration, models.CASCADE, related_name="transfers")
    path = PathField()
    size = models.PositiveBigIntegerField()
    overwrite = models.BooleanField(default=False)
    metadata = models.TextField(blank=True, default="")  # tus's header, as the client gave it.
    draft = PathField()
    inode = models.CharField(max_length=20)  # The draft's, by which it is known again once it has been renamed.
    is_complete = models.BooleanField(default=False)
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return str(self.path.display)


class Operation(Leased):
    """A change to files that may take long."""

    class Action(models.TextChoices):
        COPY = "copy", _("Copy")
        MOVE = "move", _("Move")
        DELETE = "delete", _("Delete")
        CHMOD = "chmod", _("Change permissions")
        COMPRESS = "compress", _("Compress")
        EXTRACT = "extract", _("Extract")

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    ACTIVE = (State.WAITING, State.RUNNING)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    registration = models.ForeignKey(Registration, models.CASCADE, related_name="operations")
    action = models.CharField(max_length=10, choices=Action)
    refs = models.JSONField()  # Of the files that it acts on.
    folder = PathField()  # Where what it makes goes.
    name_refs = models.JSONField(default=list)  # Of what it makes there.
    clash = models.CharField(max_length=10, blank=True)
    mode = models.CharField(max_length=100, blank=True)
    recursive = models.BooleanField(default=False)
    is_across_disks = models.BooleanField(default=False)

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    cause = models.CharField(max_length=40, blank=True)  # Of a failure that is not the files' own.
    detail = models.TextField(blank=True)
    entries_done = models.PositiveBigIntegerField(default=0)
    bytes_done = models.PositiveBigIntegerField(default=0)
    entries_total = models.PositiveBigIntegerField(null=True)
    bytes_total = models.PositiveBigIntegerField(null=True)
    cancel_requested = models.BooleanField(default=False)
    is_dismissed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        ordering = ["-created_at"]
        indexes = [
            models.Index(fields=["next_action_at"], condition=Q(next_action_at__isnull=False), name="due_operations")
        ]

    def __str__(self) -> str:
        return str(self.get_action_display())

    @property
    def paths(self) -> list[RemotePath]:
        return [RemotePath.from_ref(ref) for ref in self.refs]

    @property
    def first_name(self) -> str:
        return RemotePath.from_ref(self.refs[0]).display_name

    @property
    def results(self) -> list[RemotePath]:
        return [self.folder / RemotePath.from_ref(ref) for ref in self.name_refs]

    @property
    def is_active(self) -> bool:
        return self.state in self.ACTIVE

    @property
    def fraction(self) -> float | None:
        """None while it is not known how much there is to do."""
        if self.state == self.State.DONE:
            return 1
        by_bytes = self.action in (self.Action.COPY, self.Action.MOVE, self.Action.EXTRACT)
        done, total = (self.bytes_done, self.bytes_total) if by_bytes else (self.entries_done, self.entries_total)
        return min(1, done / total) if total and done else None
