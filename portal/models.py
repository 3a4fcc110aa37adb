from datetime import date

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import EmailValidator, URLValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

WEB_ADDRESS = URLValidator(["http", "https"])


def validate_contact(text: str) -> None:
    try:
        (WEB_ADDRESS if "://" in text else EmailValidator())(text)
    except ValidationError as error:
        raise ValidationError(_("Give an e-mail address, or a web address that starts with https://.")) from error


class Centre(models.Model):
    """How the portal presents itself. There is one row at most."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    name = models.CharField(_("name"), max_length=60, blank=True, help_text=_("Shown in place of “hpcportal”."))
    logo = models.BinaryField(default=b"")  # Here, so that backups and all web processes have it.
    logo_type = models.CharField(max_length=30, blank=True)
    logo_digest = models.CharField(max_length=16, blank=True)
    support_contact = models.CharField(
        _("support contact"),
        max_length=200,
        blank=True,
        validators=[validate_contact],
        help_text=_("An e-mail address, or the address of a ticket system."),
    )
    help_url = models.CharField(_("help link"), max_length=200, blank=True, validators=[WEB_ADDRESS])
    announcement = models.TextField(
        _("announcement"), max_length=1000, blank=True, help_text=_("Plain text, for the top of every page.")
    )
    announced_from = models.DateField(_("first day"), null=True, blank=True, help_text=_("Today, if left empty."))
    announced_until = models.DateField(_("last day"), null=True, blank=True, help_text=_("Empty for no end."))

    class Meta:
        verbose_name = verbose_name_plural = _("centre")

    def __str__(self) -> str:
        return self.name or "hpcportal"

    @classmethod
    def current(cls) -> "Centre":
        return cls.objects.defer("logo").first() or cls()

    def clean(self) -> None:
        self.announced_from = (self.announced_from or today()) if self.announcement else None
        self.announced_until = self.announced_until if self.announcement else None
        if self.announced_from and self.announced_until and self.announced_until < self.announced_from:
            raise ValidationError({"announced_until": _("The last day is before the first.")})

    @property
    def is_announcing(self) -> bool:
        return bool(self.announced_from and self.announced_from <= today() <= (self.announced_until or date.max))

    @property
    def support_url(self) -> str:
        return self.support_contact if "://" in self.support_contact else f"mailto:{self.support_contact}"


class LastLook(models.Model):
    """A user's latest look at Home, and the earlier one since which it shows them what has ended."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    at = models.DateTimeField()
    awaited = models.JSONField(default=list)  # The ids of the jobs that were not known to have ended then.
    since = models.DateTimeField()
    awaited_since = models.JSONField(default=list)

    def __str__(self) -> str:
        return str(self.user)


def today() -> date:
    return timezone.localdate(timezone=timezone.get_default_timezone())
