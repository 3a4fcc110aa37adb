from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from clusters.models import Application, Cluster


class Template(models.Model):
    """A filled form that a user has saved."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="templates")
    application = models.ForeignKey(Application, models.SET_NULL, null=True, related_name="+")
    # For when that has been deleted.
    cluster = models.ForeignKey(Cluster, models.SET_NULL, null=True, related_name="+")
    application_name = models.CharField(max_length=50, blank=True)
    title = models.CharField(_("title"), max_length=100)
    submission = models.JSONField()  # A body for `POST jobs/`.

    class Meta:
        ordering = ["title"]
        constraints = [models.UniqueConstraint(fields=["user", "title"], name="one_template_of_a_title")]

    def __str__(self) -> str:
        return self.title

    @property
    def current_application(self) -> Application | None:
        """Its own or, if that was deleted, one that has its name now."""
        return (
            self.application or Application.objects.filter(cluster=self.cluster_id, name=self.application_name).first()
        )
