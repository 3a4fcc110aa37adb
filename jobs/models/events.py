"""What has been done with a job."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from jobs.models.job import Job


class Attempt(models.Model):
    """One call of the scheduler. It is committed before the call is made, and its texts never change."""

    class Outcome(models.TextChoices):
        OPEN = "open", _("Under way")
        ACCEPTED = "accepted", _("Accepted")
        REFUSED = "refused", _("Refused")
        VOID = "void", _("Withdrawn")

    job = models.ForeignKey(Job, models.CASCADE, related_name="attempts", db_index=False)
    number = models.PositiveIntegerField(_("number"))
    wrapper = models.TextField()
    command = models.TextField(_("command"))
    waits_for = models.JSONField(default=list)  # The ids of the jobs that the command names as dependencies.
    times_sent = models.PositiveIntegerField(default=0)
    empty_looks = models.PositiveIntegerField(default=0)
    outcome = models.CharField(_("outcome"), max_length=10, choices=Outcome, default=Outcome.OPEN)
    message = models.TextField(_("message"), blank=True)
    voided_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="one_attempt_of_a_number")]
        verbose_name = _("attempt")
        verbose_name_plural = _("attempts")

    def __str__(self) -> str:
        return f"{self.job_id}.{self.number}"


class Event(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="events")
    at = models.DateTimeField(_("time"), default=timezone.now)
    code = models.CharField(max_length=40)  # A state, or something that was done to the job.

    class Meta:
        ordering = ["pk"]
        verbose_name = _("event")
        verbose_name_plural = _("events")

    def __str__(self) -> str:
        return self.code
