from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class User(AbstractUser):
    is_local = models.BooleanField(
        _("local account"),
        default=True,
        editable=False,
        help_text=_("Signs in with a password of the portal's own, not with a cluster's."),
    )

    class Meta(AbstractUser.Meta):
        constraints = [
            models.CheckConstraint(
                name="only_local_accounts_administer",
                condition=Q(is_local=True) | Q(is_staff=False, is_superuser=False),
            )
        ]


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(_("name"), max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now)
    last_used_at = models.DateTimeField(_("last used"), null=True, blank=True)
    expires_at = models.DateTimeField(_("expires"))

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name


class SignInAttempt(models.Model):
    """One that has failed, or is under way."""

    account = models.CharField(max_length=400, db_index=True)
    address = models.CharField(max_length=45, db_index=True)
    host = models.CharField(max_length=255, blank=True, db_index=True)
    has_failed = models.BooleanField(default=False)
    started_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.account
