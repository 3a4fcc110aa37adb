from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from clusters.models import Application


class Template(models.Model):
    """A filled form that a user has saved."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="templates")
    application = models.ForeignKey(Application, models.SET_NULL, null=True, related_name="+")
    title = models.CharField(_("title"), max_length=100)
    submission = models.JSONField()  # A body for `POST jobs/`.

    class Meta:
        ordering = ["title"]
        constraints = [models.UniqueConstraint(fields=["user", "title"], name="one_template_of_a_title")]

    def __str__(self) -> str:
        return self.title
