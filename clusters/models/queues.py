import re
import shlex
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from clusters import patterns, presets
from clusters.fields import MegabytesField, SecondsField
from clusters.models.cluster import Cluster, admits
from clusters.presets import engines
from clusters.schedulers.findings import Level
from clusters.schedulers.reading import interpret, read_directives, read_script
from clusters.sentences import finding_sentence

if TYPE_CHECKING:
    from clusters.models.parameters import Parameter

LIMITED = ("cpus", "gpus", "nodes", "memory_mb", "walltime_seconds")
LIMIT_FIELDS = [f"{end}_{resource}" for resource in LIMITED for end in ("min", "max")]
QUEUE_NAME = RegexValidator(r"\A\w[\w.@+-]*\Z", _("Give the queue's name as the scheduler knows it, without spaces."))
OPTIONAL: dict[str, Any] = {"null": True, "blank": True}
TIME_HELP = _("Such as 20m, 2h or 30d.")

Bounds = tuple[int | None, int | None]


class Limits(models.Model):
    min_cpus = models.PositiveIntegerField(_("fewest CPUs"), **OPTIONAL)
    max_cpus = models.PositiveIntegerField(_("most CPUs"), **OPTIONAL)
    min_gpus = models.PositiveIntegerField(_("fewest GPUs"), **OPTIONAL)
    max_gpus = models.PositiveIntegerField(_("most GPUs"), **OPTIONAL)
    min_nodes = models.PositiveIntegerField(_("fewest nodes"), **OPTIONAL)
    max_nodes = models.PositiveIntegerField(_("most nodes"), **OPTIONAL)
    min_memory_mb = MegabytesField(_("least memory per node"), **OPTIONAL)
    max_memory_mb = MegabytesField(_("most memory per node"), help_text=_("Such as 512M or 64G."), **OPTIONAL)
    min_walltime_seconds = SecondsField(_("shortest wall time"), **OPTIONAL)
    max_walltime_seconds = SecondsField(_("longest wall time"), help_text=TIME_HELP, **OPTIONAL)

    class Meta:
        abstract = True

    def bounds(self, resource: str) -> Bounds:
        return getattr(self, f"min_{resource}"), getattr(self, f"max_{resource}")

    def limit_errors(self) -> dict[str, Any]:
        crossed = [resource for resource in LIMITED if is_empty(self.bounds(resource))]
        return {f"min_{resource}": _("The minimum is above the maximum.") for resource in crossed}


def is_empty(bounds: Bounds) -> bool:
    least, most = bounds
    return least is not None and most is not None and least > most


def tightest(resource: str, *limits: Limits) -> Bounds:
    least, most = zip(*(each.bounds(resource) for each in limits), strict=True)
    return (
        max((value for value in least if value is not None), default=None),
        min((value for value in most if value is not None), default=None),
    )


class Queue(Limits):
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="queues", verbose_name=_("cluster"))
    name = models.CharField(_("name"), max_length=100, validators=[QUEUE_NAME])
    description = models.CharField(_("description"), max_length=300, blank=True)
    is_open = models.BooleanField(_("open"), default=True)
    groups = models.CharField(
        _("groups"), max_length=1000, blank=True, help_text=_("Unix groups, with commas between. Empty for everyone.")
    )
    default_walltime_seconds = SecondsField(
        _("default wall time"), help_text=_("If empty, a job that names none gets the scheduler's default."), **OPTIONAL
    )
    max_jobs_per_user = models.PositiveIntegerField(_("unfinished jobs per user"), **OPTIONAL)
    extra_directives = models.TextField(
        _("extra directives"), blank=True, help_text=_("One a line, such as --qos=long. They come before the script's.")
    )

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["cluster", "name"], name="one_queue_of_a_name")]
        verbose_name = _("queue")
        verbose_name_plural = _("queues")

    def __str__(self) -> str:
        return f"{self.name} ({self.cluster})"

    def clean(self) -> None:
        errors = self.limit_errors()
        (least, most), default = self.bounds("walltime_seconds"), self.default_walltime_seconds
        if is_empty((least, default)) or is_empty((default, most)):
            errors["default_walltime_seconds"] = _("The default is outside this queue's limits.")
        if self.extra_directives and hasattr(self, "cluster") and self.cluster.scheduler:
            options, findings = read_directives(self.extra_directives, self.cluster.adapter, 1)
            findings += interpret(options, self.cluster.adapter)[1]
            if refusals := [finding_sentence(finding) for finding in findings if finding.level is Level.REFUSE]:
                errors["extra_directives"] = refusals
        if errors:
            raise ValidationError(errors)

    def admits(self, groups: Iterable[str]) -> bool:
        return admits(self.groups, groups)


def validate_interpreter(text: str) -> None:
    try:
        shlex.split(text)
    except ValueError as error:
        raise ValidationError(_("A quote is never closed.")) from error


def validate_template(text: str) -> None:
    if text.startswith("#!") and not re.match(r"#!.*\b(ba|k|z)sh\b", text):
        raise ValidationError(_("A template is a bash script. Call other languages from it."))
    if found := re.search(r"\{\{ *(\w+) *\}\}", text):
        raise ValidationError(_('Write "$%(name)s" in place of %(found)s.') % {"name": found[1], "found": found[0]})


class ApplicationQuerySet(models.QuerySet["Application"]):
    def web(self) -> Self:
        return self.exclude(web_preset="", web_command="")


class Application(Limits):
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="applications", verbose_name=_("cluster"))
    name = models.SlugField(_("name"))
    description = models.CharField(_("description"), max_length=300, blank=True)
    queues = models.ManyToManyField(Queue, related_name="applications", verbose_name=_("queues"))
    default_queue = models.ForeignKey(
        Queue,
        models.SET_NULL,
        related_name="+",
        verbose_name=_("default queue"),
        help_text=_("If empty, the first that the user may use."),
        **OPTIONAL,
    )
    default_interpreter = models.CharField(
        _("default interpreter"),
        max_length=200,
        default="bash",
        validators=[validate_interpreter],
        help_text=_("Runs a script that has no #! line, unless its name or its directives show another language."),
    )
    script_template = models.TextField(
        _("script template"),
        blank=True,
        validators=[validate_template],
        help_text=_('Bash that is run in place of a user\'s script. Each field below is a variable: write "$name".'),
    )
    result_patterns = models.TextField(
        _("patterns of results"),
        blank=True,
        validators=[patterns.validate_lines],
        help_text=_("One a line, such as: Total energy = {energy}. A * stands for any text."),
    )

    web_preset = models.CharField(_("preset"), max_length=30, blank=True, choices=presets.choices)
    web_command = models.TextField(
        _("command"),
        blank=True,
        help_text=_(
            "Bash that starts a program on the socket $PORTAL_APP_SOCKET, or else on $PORTAL_APP_HOST and "
            "$PORTAL_APP_PORT. A preset has its own."
        ),
    )
    web_setup = models.TextField(_("set-up lines"), blank=True, help_text=_("Such as: module load jupyter"))
    web_idle_seconds = SecondsField(
        _("end when idle for"), help_text=_("Such as 2h. If empty, only the wall time ends it."), **OPTIONAL
    )

    workflow_engine = models.CharField(_("engine"), max_length=30, blank=True, choices=engines.choices)
    workflow_setup = models.TextField(_("set-up lines"), blank=True, help_text=_("Such as: module load snakemake"))
    workflow_submits_jobs = models.BooleanField(
        _("submits jobs"),
        default=True,
        help_text=_("Turn it off if compute nodes may not submit. The steps then run inside the engine's own job."),
    )

    objects = ApplicationQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["cluster", "name"], name="one_application_of_a_name")]
        verbose_name = _("application")
        verbose_name_plural = _("applications")

    def __str__(self) -> str:
        return f"{self.name} ({self.cluster})"

    def clean(self) -> None:
        errors = self.limit_errors()
        if self.script_template and hasattr(self, "cluster") and self.cluster.scheduler:
            # Its users would be told of faults that they cannot mend.
            script = read_script(self.script_template.encode(errors="replace"), self.cluster.adapter)
            findings = [*script.findings, *interpret(script.options, self.cluster.adapter)[1]]
            findings = [each for each in findings if not each.code.startswith("left_to_scheduler")]
            if faults := [finding_sentence(each) for each in findings if each.level is not Level.REPAIR]:
                errors["script_template"] = faults
        if errors := errors | self._web_errors() | self._workflow_errors():
            raise ValidationError(errors)

    def _web_errors(self) -> dict[str, Any]:
        if self.is_web and self.script_template:
            return {"script_template": _("A web application has a preset or a command in place of a template.")}
        if self.web_command and not re.search("PORTAL_APP_(SOCKET|PORT)", self.web_command):
            return {"web_command": _("Tell the program where to listen, with $PORTAL_APP_SOCKET or $PORTAL_APP_PORT.")}
        if (self.web_setup or self.web_idle_seconds) and not self.is_web:
            return {"web_preset": _("Choose a preset, or give a command.")}
        if self.web_idle_seconds is not None and self.web_idle_seconds < 60:
            return {"web_idle_seconds": _("Give a minute or more.")}
        return {}

    def _workflow_errors(self) -> dict[str, Any]:
        if self.workflow_engine and (self.script_template or self.is_web):
            return {"workflow_engine": _("An engine has its own script, so give no template and no web application.")}
        if self.workflow_setup and not self.workflow_engine:
            return {"workflow_engine": _("Choose an engine.")}
        return {}

    @property
    def engine_submits(self) -> bool:
        is_wanted = bool(self.workflow_engine and self.workflow_submits_jobs)
        return is_wanted and self.cluster.scheduler in engines.SUBMITS_TO

    @property
    def template(self) -> str:
        """The administrator's, or that of its workflow engine."""
        if not self.workflow_engine:
            return self.script_template
        adapter, scheduler = self.cluster.adapter, self.cluster.scheduler if self.engine_submits else ""
        return engines.script(self.workflow_engine, self.workflow_setup, scheduler, adapter.options, adapter.cpus_word)

    @property
    def is_web(self) -> bool:
        return bool(self.web_preset or self.web_command)

    @property
    def takes_a_script(self) -> bool:
        return not (self.script_template or self.is_web or self.workflow_engine)

    @property
    def program(self) -> presets.Preset:
        """Of a web application."""
        preset = presets.named(self.web_preset)
        return replace(preset, command=self.web_command, programs=()) if self.web_command else preset

    @property
    def title(self) -> str:
        return self.program.title if self.name == self.web_preset else self.name

    @property
    def own_fields(self) -> list["Parameter"]:
        """A web application or an engine has some by itself, unless an administrator's field has the same name."""
        fields = [] if self.takes_a_script else list(self.parameters.all())
        built_in = self.parameters.model.of_a_web_application() if self.is_web else []
        if self.workflow_engine:
            built_in = self.parameters.model.of_a_workflow(self.workflow_engine, submits=self.engine_submits)
        return [*(each for each in built_in if each.name not in {field.name for field in fields}), *fields]

    def ordered_queues(self) -> list[Queue]:
        return sorted(self.queues.all(), key=lambda queue: queue.pk != self.default_queue_id)
