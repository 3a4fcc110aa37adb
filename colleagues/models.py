import uuid

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from clusters.fields import PathField
from clusters.models import Registration
from common.models import Leased
from jobs.models import Job, Template
from pipelines.models import Pipeline

Subject = Job | Pipeline | Template
KINDS = {"job": _("Job"), "pipeline": _("Pipeline"), "template": _("Template")}


class ShareQuerySet(models.QuerySet["Share"]):
    def whole(self) -> "ShareQuerySet":
        return self.select_related("registration__cluster", "job", "pipeline", "template")


class Share(models.Model):
    """It names a Unix user or group, not an account of the portal's: nobody learns from it who has one."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    registration = models.ForeignKey(Registration, models.CASCADE, related_name="shares")  # The owner's.
    job = models.ForeignKey(Job, models.CASCADE, null=True, related_name="shares")  # The first of its chain.
    pipeline = models.ForeignKey(Pipeline, models.CASCADE, null=True, related_name="shares")
    template = models.ForeignKey(Template, models.CASCADE, null=True, related_name="shares")
    is_for_a_group = models.BooleanField()
    name = models.CharField(max_length=255, db_index=True)
    unix_id = models.BigIntegerField(null=True)  # None on a cluster that is this machine, whose logins are made up.
    is_granted = models.BooleanField(default=False)  # Only then does it keep the ACL entries that it needs.
    created_at = models.DateTimeField(default=timezone.now)
    opened_by = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")

    objects = ShareQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.UniqueConstraint(fields=[kind, "is_for_a_group", "name"], name=f"one_share_of_a_{kind}")
            for kind in KINDS
        ]

    def __str__(self) -> str:
        return str(self.subject)

    def get_absolute_url(self) -> str:
        return reverse("shared-item", args=[self.pk])

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, f"{kind}_id"))

    @property
    def kind_label(self) -> str:
        return gettext("Sweep") if self.job and self.job.sweep_columns else str(KINDS[self.kind])

    @property
    def subject(self) -> Subject:
        subject: Subject = getattr(self, self.kind)
        return subject

    @property
    def recipient(self) -> str:
        return gettext("the group %s") % self.name if self.is_for_a_group else self.name

    @property
    def principal(self) -> str:
        """As an ACL names the recipient."""
        return f"{'group' if self.is_for_a_group else 'user'}:{self.unix_id}"


class Membership(models.Model):
    """A reader's groups, as the cluster last gave them. A registration's own are as old as its last sign-in."""

    registration = models.OneToOneField(Registration, models.CASCADE, primary_key=True, related_name="membership")
    groups = models.JSONField(default=list)
    checked_at = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.registration)


class Grant(models.Model):
    """One entry that the portal has put into one file's ACL. It is stored before it is made, and outlives its share."""

    registration = models.ForeignKey(Registration, models.CASCADE, related_name="grants")
    principal = models.CharField(max_length=30)
    path = PathField()
    rights = models.PositiveSmallIntegerField()
    rights_before = models.PositiveSmallIntegerField(null=True)  # None if there was no such entry.
    mask_before = models.PositiveSmallIntegerField(null=True)  # Before the portal's first entry. None if it had no ACL.

    def __str__(self) -> str:
        return f"{self.principal} {self.path.display}"


class Leftover(models.Model):
    """A place that an ended share has shown. It waits to be closed, if another share keeps the way to it open."""

    registration = models.ForeignKey(Registration, models.CASCADE, related_name="leftovers")
    principal = models.CharField(max_length=30)
    path = PathField()

    def __str__(self) -> str:
        return f"{self.principal} {self.path.display}"


class Keeper(Leased):
    """Whoever holds its lease may change a registration's grants. It is due when some may have to be taken back."""

    registration = models.OneToOneField(Registration, models.CASCADE, primary_key=True, related_name="keeper")
    problem = models.TextField(blank=True)  # What the cluster said, or a problem's code.

    def __str__(self) -> str:
        return str(self.registration)


class HelpRequest(Leased):
    """It is due while its e-mail has not been sent."""

    class State(models.TextChoices):
        OPEN = "open", _("Open")
        CLOSED = "closed", _("Closed")
        WITHDRAWN = "withdrawn", pgettext_lazy("request for help", "Withdrawn")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="help_requests", verbose_name=_("user")
    )
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="help_requests")
    title = models.CharField(_("job"), max_length=300)
    message = models.TextField(_("message"), blank=True)
    parts = models.JSONField(default=dict)  # By name, the texts as their user saw them.
    state = models.CharField(_("state"), max_length=10, choices=State, default=State.OPEN)
    answer = models.TextField(
        _("answer"), blank=True, max_length=10_000, help_text=_("The user sees it in the portal.")
    )
    mail_to = models.CharField(max_length=200, blank=True)
    reply_to = models.CharField(max_length=254, blank=True)
    mailed_at = models.DateTimeField(_("e-mailed"), null=True)
    created_at = models.DateTimeField(_("sent"), default=timezone.now)

    owner_field = "user"

    class Meta:
        ordering = ["-created_at"]
        indexes = [
            models.Index(fields=["next_action_at"], condition=Q(next_action_at__isnull=False), name="help_to_mail")
        ]
        verbose_name = _("request for help")
        verbose_name_plural = _("requests for help")

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("help-request", args=[self.pk])
