from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class User(AbstractUser):
    is_local = models.BooleanField(
        _("local account"),
        default=True,
        editable=False,
        help_text=_("Signs in with a password of the portal's own, not with a cluster's."),
    )
    # Empty to follow the browser.
    language = models.CharField(_("language"), max_length=10, blank=True)
    time_zone = models.CharField(_("time zone"), max_length=64, blank=True)

    class Meta(AbstractUser.Meta):
        constraints = [
            models.CheckConstraint(
                name="only_local_accounts_administer",
                condition=Q(is_local=True) | Q(is_staff=False, is_superuser=False),
            )
        ]

    @property
    def has_second_factor(self) -> bool:
        return SecondFactor.objects.filter(user=self).exists()

    @property
    def is_from_provider(self) -> bool:
        """An administrator by single sign-on. A password or a token would outlast their membership of the group."""
        return ProviderAdministrator.objects.filter(user=self).exists()


class SecondFactor(models.Model):
    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="second_factor")
    secret = models.TextField()  # Sealed by the vault.
    last_step = models.BigIntegerField()  # The half minute of the last code that was used.

    def __str__(self) -> str:
        return str(self.user)


class RecoveryCode(models.Model):
    factor = models.ForeignKey(SecondFactor, models.CASCADE, related_name="recovery_codes")
    digest = models.CharField(max_length=64)

    def __str__(self) -> str:
        return str(self.factor)


class BoundLogin(models.Model):
    """Who, at the identity provider, has a cluster login. Names are given out again there; subjects never are."""

    login = models.CharField(_("login"), max_length=255)
    issuer = models.CharField(_("issuer"), max_length=255)
    subject = models.CharField(_("subject"), max_length=255)
    bound_at = models.DateTimeField(_("first used"), default=timezone.now)

    class Meta:
        ordering = ["login"]
        verbose_name = _("single sign-on binding")
        verbose_name_plural = _("single sign-on bindings")
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_login_of_a_subject"),
            # A cluster's directory may take Alice for alice.
            models.UniqueConstraint("issuer", Lower("login"), name="one_subject_of_a_login"),
        ]

    def __str__(self) -> str:
        return self.login


class ProviderAdministrator(models.Model):
    """The separate account of a member of the identity provider's group of administrators."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    issuer = models.CharField(max_length=255)
    subject = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_administrator_of_a_subject")]

    def __str__(self) -> str:
        return str(self.user)


class SessionOwner(models.Model):
    """An index of Django's sessions, which name their user only inside their encoded data."""

    digest = models.CharField(max_length=40, primary_key=True)
    user_id = models.BigIntegerField(db_index=True)  # No foreign key: a session may outlive its user.

    def __str__(self) -> str:
        return self.digest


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

    account = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=45, db_index=True)  # Its source, as `Visitor.source` gives it.
    host = models.CharField(max_length=255, blank=True, db_index=True)
    has_failed = models.BooleanField(default=False)
    started_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.account


class PlaceInLine(models.Model):
    """A sign-in that was told when to come back. It holds no password."""

    account = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=45)
    host = models.CharField(max_length=255, blank=True)
    cause = models.CharField(max_length=10)  # The cap that it waits for.
    rank = models.PositiveSmallIntegerField()
    joined_at = models.DateTimeField()
    due_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.account


class AuditEntry(models.Model):
    class Action(models.TextChoices):
        SIGNED_IN = "signed_in", _("Signed in")
        SIGN_IN_FAILED = "sign_in_failed", _("Failed to sign in")
        SIGNED_OUT = "signed_out", _("Signed out")
        SESSIONS_ENDED = "sessions_ended", _("Ended sessions")
        LOGIN_BOUND = "login_bound", _("Used a login by single sign-on for the first time")
        LOGIN_UNBOUND = "login_unbound", _("Unbound a login from single sign-on")
        TOKEN_CREATED = "token_created", _("Created a token")
        TOKEN_REVOKED = "token_revoked", _("Revoked a token")
        REGISTERED = "registered", _("Registered a cluster")
        REVOKED = "revoked", _("Revoked a registration")
        CREDENTIAL_REFUSED = "credential_refused", _("A stored credential was refused")
        SUBMITTED = "submitted", _("Submitted a job")
        CANCELLED = "cancelled", _("Cancelled a job")
        REMOVED = "removed", _("Removed jobs from the list")
        ADDRESS_GIVEN = "address_given", _("Asked to confirm an e-mail address")
        UPLOADED = "uploaded", _("Uploaded a file")
        FILES_CHANGED = "files_changed", _("Changed files")
        TERMINAL_OPENED = "terminal_opened", _("Opened a terminal")
        TERMINAL_CLOSED = "terminal_closed", _("A terminal was closed")
        SESSION_OPENED = "session_opened", _("Opened a web application")
        SHARED = "shared", _("Shared something")
        UNSHARED = "unshared", _("A share ended")
        FILES_GRANTED = "files_granted", _("Let a colleague read files")
        FILES_TAKEN_BACK = "files_taken_back", _("Access to files was taken back")
        HELP_ASKED = "help_asked", _("Asked for help")
        HELP_WITHDRAWN = "help_withdrawn", _("Withdrew a request for help")
        SITE_CHANGED = "site_changed", _("Changed the site")
        USER_CHANGED = "user_changed", _("Changed a user's rights")
        ACCOUNTS_JOINED = "accounts_joined", _("Joined two accounts")
        ALL_REVOKED = "all_revoked", _("Revoked all credentials")
        HOST_KEY_CHANGED = "host_key_changed", _("A host key changed")
        KEY_ROTATED = "key_rotated", _("Rotated the encryption key")

    at = models.DateTimeField(_("time"), default=timezone.now, db_index=True)
    action = models.CharField(_("action"), max_length=30, choices=Action)
    username = models.CharField(_("user"), max_length=150, blank=True, db_index=True)  # Outlives the user.
    address = models.CharField(_("address"), max_length=45, blank=True)
    values = models.JSONField(_("details"), default=dict)

    class Meta:
        ordering = ["-at"]
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit trail")

    def __str__(self) -> str:
        return str(self.get_action_display())
