from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from clusters.fields import PathField
from clusters.models.cluster import Cluster
from clusters.transport.certificates import Certificate
from clusters.transport.keys import Key
from clusters.transport.paths import RemotePath
from common import vault

KEY_WARNING = timedelta(days=14)
NO_PASSWORD = {"password_secret": "", "password_expires_at": None}


class HeldPassword(models.Model):
    password_secret = models.TextField(blank=True, editable=False)
    password_expires_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        abstract = True

    @property
    def has_password(self) -> bool:
        return bool(self.password_secret and self.password_expires_at and self.password_expires_at > timezone.now())

    def password(self) -> str:
        return vault.unseal(self, "password_secret") if self.has_password else ""

    def hold_password(self, password: str, lifetime: timedelta) -> None:
        self.password_secret = vault.seal(self, "password_secret", password)
        self.password_expires_at = timezone.now() + lifetime
        self.save(update_fields=["password_secret", "password_expires_at"])

    def drop_password(self) -> None:
        vars(self).update(NO_PASSWORD)
        self.save(update_fields=list(NO_PASSWORD))


class Identity(HeldPassword):
    """Who signs in. The password is held only until the user has registered a cluster with it."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="identities", verbose_name=_("user")
    )
    realm = models.CharField(_("realm"), max_length=60)
    login = models.CharField(_("login"), max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["realm", "login"], name="one_user_for_a_login")]
        verbose_name = _("identity")
        verbose_name_plural = _("identities")

    def __str__(self) -> str:
        return f"{self.login}@{self.realm}"


class KeyStatus(models.TextChoices):
    NONE = "none", _("No key")
    UNPROVEN = "unproven", _("Not accepted yet")  # The cluster may have a key service that the user can give it to.
    WORKING = "working", _("Working")
    NEEDS_CODE = "needs_code", _("Working, with a second factor")
    REFUSED = "refused", _("No longer accepted")


class RegistrationQuerySet(models.QuerySet["Registration"]):
    def active(self) -> "RegistrationQuerySet":
        return self.filter(is_active=True).select_related("cluster")


class Registration(HeldPassword):
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="registrations", verbose_name=_("user")
    )
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="registrations", verbose_name=_("cluster"))
    login = models.CharField(_("login"), max_length=255)
    is_active = models.BooleanField(_("active"), default=True)  # A revoked one stays, for its jobs' sake.
    created_at = models.DateTimeField(default=timezone.now)

    # Learnt from the cluster at each sign-in and test.
    home = PathField(null=True, editable=False)
    groups = models.JSONField(default=list, editable=False)
    accounts = models.JSONField(default=list, editable=False)

    takes_password = models.BooleanField(default=True, editable=False)  # It was enough for its user's last login.
    wants_key = models.BooleanField(default=False)
    key_status = models.CharField(_("key"), max_length=10, choices=KeyStatus, default=KeyStatus.NONE)
    key_secret = models.TextField(blank=True, editable=False)
    public_key = models.TextField(_("public key"), blank=True)
    key_certificate = models.TextField(blank=True, editable=False)  # The user's own, for their own key.
    key_is_portals = models.BooleanField(default=False, editable=False)  # Made here, not brought by its user.
    shown_addresses = models.JSONField(default=list, editable=False)  # For the line that its user is to install.
    # Set only for a key that the portal put into authorized_keys, and so may take out again.
    key_expires_at = models.DateTimeField(_("key expires"), null=True)
    key_permits_terminals = models.BooleanField(default=False, editable=False)  # As that line was last written.
    key_addresses = models.JSONField(default=dict, editable=False)  # As the cluster saw the portal, and on which day.
    key_bound_for = models.TextField(blank=True, editable=False)  # `addresses.of_the_site` when the line was written.
    leftover_keys = models.JSONField(default=list, editable=False)  # Destroyed, but still in authorized_keys.
    refused_at = models.DateTimeField(null=True, editable=False)  # When a stored credential last was.
    doubtful_refusals = models.PositiveSmallIntegerField(default=0, editable=False)  # Of the key, in a row.
    # The cluster's authority signs for this login only until then. Nothing but a proof of the login sets it.
    certified_until = models.DateTimeField(null=True, editable=False)

    setup_lines = models.TextField(
        _("set-up lines"),
        blank=True,
        max_length=10_000,
        help_text=_("Bash that runs before each of your scripts on this cluster, such as “module load python”."),
    )

    objects = RegistrationQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["user", "cluster", "login"], name="one_registration_of_a_login"),
            models.UniqueConstraint(fields=["user", "cluster"], condition=Q(is_active=True), name="one_active_login"),
        ]
        verbose_name = _("registration")
        verbose_name_plural = _("registrations")

    def __str__(self) -> str:
        return f"{self.login}@{self.cluster.name}"

    @property
    def has_key(self) -> bool:
        """One that logs in by itself."""
        ends_at = self.key_works_until
        return self.key_status == KeyStatus.WORKING and not (ends_at and ends_at <= timezone.now())

    @property
    def key_works_until(self) -> datetime | None:
        return (
            Certificate.read(self.key_certificate.encode()).expires_at if self.key_certificate else self.key_expires_at
        )

    @property
    def is_certified(self) -> bool:
        until = self.certified_until
        return until is not None and until > timezone.now() and bool(self.cluster.certificate_authority)

    @property
    def key_lapses_soon(self) -> bool:
        return self.has_key and self.key_expires_at is not None and self.key_expires_at < timezone.now() + KEY_WARNING

    @property
    def has_line(self) -> bool:
        """Whether the portal has written a line for its key into authorized_keys."""
        return self.key_expires_at is not None or bool(self.key_addresses)

    @property
    def key_is_forbidden(self) -> bool:
        return self.key_is_portals and not self.cluster.allows_keys

    def awaiting_keys(self) -> "RegistrationQuerySet":
        """Other logins of this user here. One takes this registration's place once its key has worked."""
        others = Registration.objects.filter(user=self.user_id, cluster=self.cluster_id, is_active=False)
        return others.exclude(pk=self.pk).exclude(key_secret="")

    def private_key(self) -> str:
        return vault.unseal(self, "key_secret")

    def key(self) -> Key:
        return Key(self.private_key(), self.key_certificate)

    def resolve(self, path: RemotePath) -> RemotePath:
        return path.under(self.home or RemotePath("/"))

    @property
    def stage_root(self) -> RemotePath:
        return self._own(self.cluster.stage_root)

    @property
    def file_roots(self) -> list[RemotePath]:
        return [self._own(line.strip()) for line in self.cluster.file_roots.splitlines() if line.strip()]

    @property
    def job_setup(self) -> str:
        """Bash that runs before each script: the site's prologue, then the user's own lines."""
        return "\n".join([*self.cluster.job_prologue.splitlines(), *self.setup_lines.splitlines()])

    def _own(self, pattern: str) -> RemotePath:
        return self.resolve(RemotePath(pattern.replace("{user}", self.login)))
