from collections.abc import Iterable
from ipaddress import ip_network

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from clusters.schedulers.base import Feature, Scheduler
from clusters.schedulers.registry import SCHEDULERS
from clusters.transport.handshake import Endpoint
from clusters.transport.keys import ECDSA, ED25519, RSA, parse_public_key

PORT = [MinValueValidator(1), MaxValueValidator(65535)]
HOST = RegexValidator(r"\A[A-Za-z0-9._:-]+\Z", _("Give a host name or an address only, without a user or spaces."))
STAGE_ROOT = RegexValidator(
    r"\A(/|~/)([^{}$\x00-\x1f]|\{user\})*\Z", _("Start with / or ~/, and write {user} for the login: /stage/{user}")
)


def scheduler_choices() -> list[tuple[str, str]]:
    return [(name, scheduler.title) for name, scheduler in SCHEDULERS.items()]


def host_keys_in(text: str) -> tuple[str, ...]:
    lines = [line.strip() for line in text.splitlines()]
    return tuple(parse_public_key(line) for line in lines if line and not line.startswith("#"))


def validate_host_keys(text: str) -> None:
    try:
        host_keys_in(text)
    except ValueError as error:
        raise ValidationError(
            _("Give one public key a line, as in “ssh-ed25519 AAAA...”, not a fingerprint.")
        ) from error


def validate_roots(text: str) -> None:
    for line in filter(str.strip, text.splitlines()):
        STAGE_ROOT(line.strip())


def networks_in(text: str) -> list[str]:
    """Raises ValueError."""
    networks = [ip_network(word.partition("%")[0]) for word in text.replace(",", " ").split()]
    return [str(each.network_address if each.num_addresses == 1 else each) for each in networks]


def validate_networks(text: str) -> None:
    try:
        networks_in(text)
    except ValueError as error:
        raise ValidationError(_("Give addresses or networks, such as 192.0.2.10 or 192.0.2.0/28.")) from error


def groups_in(text: str) -> set[str]:
    return {name.strip() for name in text.split(",")} - {""}


def admits(allowed_groups: str, groups: Iterable[str]) -> bool:
    allowed = groups_in(allowed_groups)
    return not allowed or not allowed.isdisjoint(groups)


class Cluster(models.Model):
    name = models.SlugField(_("name"), unique=True, help_text=_("Used in URLs and in the API."))
    title = models.CharField(_("title"), max_length=100, blank=True)
    host = models.CharField(_("host"), max_length=255, validators=[HOST])
    port = models.PositiveIntegerField(_("port"), default=22, validators=PORT)
    host_keys = models.TextField(
        _("host keys"),
        blank=True,
        validators=[validate_host_keys],
        help_text=_("One a line. Nobody can sign in until one is pinned; the action “Test connection” fetches it."),
    )
    jump_host = models.CharField(
        _("jump host"),
        max_length=255,
        blank=True,
        validators=[HOST],
        help_text=_("Gets the same login. Users answer its questions, and then the login node's."),
    )
    jump_port = models.PositiveIntegerField(_("jump port"), default=22, validators=PORT)
    jump_host_keys = models.TextField(_("jump host keys"), blank=True, validators=[validate_host_keys])
    is_local = models.BooleanField(default=False, editable=False)
    realm = models.SlugField(
        _("realm"), blank=True, help_text=_("Give the same realm to clusters where one login is one person.")
    )
    allows_keys = models.BooleanField(
        _("the site's policy lets the portal install SSH keys"),
        default=False,
        help_text=_("A key follows a user's jobs for 90 days. It logs in without the password or any second factor."),
    )
    keys_after_code = models.BooleanField(
        _("install keys after a one-time code"),
        default=False,
        help_text=_("The portal's key then logs in without the code."),
    )
    sends_push = models.BooleanField(
        _("logins are approved on a phone"),
        default=False,
        help_text=_("The portal then keeps no password, so no phone is asked to approve a login that nobody made."),
    )
    # From the site file only, since whoever sets it can run a command on the portal's machine.
    certificate_authority = models.JSONField(_("certificate authority"), default=dict, editable=False)
    portal_addresses = models.TextField(
        _("addresses of the portal"),
        blank=True,
        validators=[validate_networks],
        help_text=_("One a line. Its keys work from these, and from those that it finds by itself."),
    )
    groups = models.CharField(
        _("groups"), max_length=1000, blank=True, help_text=_("Unix groups, with commas between. Empty for everyone.")
    )
    in_maintenance = models.BooleanField(
        _("in maintenance"), default=False, help_text=_("No job is submitted meanwhile, and every page says so.")
    )
    maintenance_message = models.CharField(
        _("maintenance message"), max_length=500, blank=True, help_text=_("Such as “Back on Monday at noon.”")
    )
    scheduler = models.CharField(_("scheduler"), max_length=20, choices=scheduler_choices)
    scheduler_options = models.JSONField(_("scheduler options"), default=dict, blank=True)
    requires_account = models.BooleanField(_("jobs need an account"), default=False)
    lists_shell_jobs = models.BooleanField(
        _("list jobs from a shell"), default=True, help_text=_("Monitoring shows users' other jobs too.")
    )
    max_calls_a_minute = models.PositiveIntegerField(
        _("most calls a minute"),
        default=120,
        validators=[MinValueValidator(30), MaxValueValidator(100_000)],
        help_text=_("Questions to the scheduler, for all users together. Submitting and cancelling are not counted."),
    )
    allows_surveys = models.BooleanField(
        _("survey the whole queue"),
        default=True,
        help_text=_("One listing every 12 s then tells whose jobs have changed, if users can see one another's."),
    )
    allows_terminals = models.BooleanField(
        _("allow terminals"), default=True, help_text=_("A shell in the browser, and interactive jobs.")
    )
    stage_root = models.CharField(
        _("stage root"),
        max_length=500,
        default="~/jobs",
        validators=[STAGE_ROOT],
        help_text=_("Where jobs get their folders, such as /stage/{user}. The compute nodes must see it."),
    )
    file_roots = models.TextField(
        _("other places in Files"),
        blank=True,
        validators=[validate_roots],
        help_text=_("One a line, such as /scratch/{user}."),
    )
    command_prologue = models.TextField(
        _("prologue for commands"), blank=True, help_text=_("Bash for the login node, such as “module load slurm”.")
    )
    job_prologue = models.TextField(
        _("prologue for jobs"), blank=True, help_text=_("Bash that runs in every job, before the user's script.")
    )

    class Meta:
        ordering = ["pk"]
        verbose_name = _("cluster")
        verbose_name_plural = _("clusters")

    def __str__(self) -> str:
        return self.title or self.name

    def clean(self) -> None:
        self.scheduler_options = self.scheduler_options or {}
        if self.scheduler not in SCHEDULERS:
            return
        options, known = self.scheduler_options, SCHEDULERS[self.scheduler].default_options
        if not isinstance(options, dict) or not all(key in known and isinstance(options[key], str) for key in options):
            message = _("This scheduler's options are: %(names)s. Each takes a text.")
            raise ValidationError({"scheduler_options": message % {"names": ", ".join(known) or _("none")}})

    @property
    def adapter(self) -> Scheduler:
        return SCHEDULERS[self.scheduler](self.scheduler_options)

    @property
    def allows_interactive_jobs(self) -> bool:
        return self.allows_terminals and Feature.INTERACTIVE in self.adapter.features

    @property
    def endpoint(self) -> Endpoint:
        jump = Endpoint(self.jump_host, self.jump_port, host_keys_in(self.jump_host_keys)) if self.jump_host else None
        return Endpoint(self.host, self.port, host_keys_in(self.host_keys), jump)

    @property
    def key_types(self) -> list[str]:
        """For the portal's keys, the likeliest to work first. A node in FIPS mode has no Ed25519 host key."""
        has_ed25519 = all(any(key.startswith(ED25519) for key in hop.host_keys) for hop in self.endpoint.hops)
        return [ED25519, ECDSA, RSA] if has_ed25519 else [ECDSA, ED25519, RSA]

    @property
    def own_realm(self) -> str:
        """By id, so that neither renaming this cluster nor reusing its name moves anyone's identity."""
        return f"cluster:{self.pk}"

    @property
    def effective_realm(self) -> str:
        return self.realm or self.own_realm

    @property
    def first_host(self) -> str:
        """The one that sees the portal's address, and would ban it."""
        return self.jump_host or self.host

    def account_of(self, login: str) -> str:
        """Its name for the caps on failed sign-ins."""
        return f"{self.effective_realm} {login}"


class NotesProblem(models.Model):
    problem = models.CharField(max_length=40, blank=True)
    problem_detail = models.TextField(blank=True)

    class Meta:
        abstract = True


class ClusterStatus(NotesProblem):
    """What the portal has seen of a cluster, apart from what administrators have said of it."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="status")
    problem_at = models.DateTimeField(null=True)
    failed_connections = models.PositiveBigIntegerField(default=0)
    failed_logins = models.PositiveBigIntegerField(default=0)
    keys_refused_in_a_row = models.PositiveIntegerField(default=0)
    next_key_at = models.DateTimeField(null=True)  # While many are being refused, keys are tried one at a time.
    overview = models.JSONField(default=dict)  # Queues and nodes, shared by all users.
    overview_at = models.DateTimeField(null=True)
    asked_at = models.DateTimeField(null=True)
    discovered = models.JSONField(default=dict)  # What discovery last found, to tell administrators' edits from it.

    NO_PROBLEM = {"problem": "", "problem_detail": "", "problem_at": None}

    def __str__(self) -> str:
        return str(self.cluster)


class SchedulerCall(models.Model):
    """A question that the portal has lately put to a scheduler."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+", db_index=False)
    asker = models.BigIntegerField()  # A user's id. The call counts even if they are deleted.
    count = models.PositiveIntegerField()
    at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["cluster", "at"], name="recent_calls")]

    def __str__(self) -> str:
        return f"{self.count} at {self.at}"


class PortalHost(models.Model):
    """An address of its own from which a machine of the portal reaches a cluster. NAT may show the cluster another."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="portal_hosts")
    address = models.CharField(max_length=45)
    seen_at = models.DateTimeField()
    has_used_a_key = models.BooleanField(default=False)  # One that is bound to addresses.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "address"], name="one_host_of_an_address")]

    def __str__(self) -> str:
        return self.address
