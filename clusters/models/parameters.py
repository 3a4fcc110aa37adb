"""The typed fields of an application that writes its own script."""

import re
from decimal import Decimal
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from clusters.models.queues import Application
from clusters.variables import RESERVED
from common.amounts import clear_spellings
from common.units import ambiguous

VARIABLE = RegexValidator(r"\A[A-Za-z_][A-Za-z0-9_]*\Z", _("Use letters, digits and _, as for a shell variable."))
NUMBER = re.compile(r"[-+]?([0-9]{1,30}(\.[0-9]{0,30})?|\.[0-9]{1,30})(e[-+]?[0-9]{1,3})?", re.IGNORECASE)
MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
ON, OFF = ("1", "true", "yes", "on"), ("", "0", "false", "no", "off")
MAX_LENGTH = 4000


class Parameter(models.Model):
    class Kind(models.TextChoices):
        TEXT = "text", _("Text")
        NUMBER = "number", _("Number")
        INTEGER = "integer", _("Whole number")
        CHOICE = "choice", _("Choice")
        SWITCH = "switch", _("Switch")
        FILE = "file", _("File")

    application = models.ForeignKey(Application, models.CASCADE, related_name="parameters")
    name = models.CharField(_("variable"), max_length=50, validators=[VARIABLE])
    label = models.CharField(_("label"), max_length=100, blank=True)
    kind = models.CharField(_("type"), max_length=10, choices=Kind, default=Kind.TEXT)
    help_text = models.CharField(_("help"), max_length=300, blank=True)
    required = models.BooleanField(_("required"), default=False)
    default = models.CharField(_("default"), max_length=300, blank=True)
    choices = models.TextField(_("choices"), blank=True, help_text=_("One a line."))
    minimum = models.FloatField(_("minimum"), null=True, blank=True)
    maximum = models.FloatField(_("maximum"), null=True, blank=True)
    position = models.PositiveSmallIntegerField(_("position"), default=0)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint(fields=["application", "name"], name="one_field_of_a_name")]
        verbose_name = _("field")
        verbose_name_plural = _("fields")

    def __str__(self) -> str:
        return self.label or self.name

    @classmethod
    def of_a_web_application(cls) -> list[Self]:
        """They are not stored."""
        fields = {
            "folder": (_("Folder"), _("Where it starts, on the cluster.")),
            "modules": (_("Modules"), _("To load first, with spaces between.")),
            "environment": (_("Environment"), _("A conda environment, a virtual environment or a container's image.")),
        }
        return [cls(name=name, label=str(label), help_text=str(text)) for name, (label, text) in fields.items()]

    @classmethod
    def of_a_workflow(cls, engine: str, *, submits: bool) -> list[Self]:
        """They are not stored."""
        fields = {
            "workflow": (_("Workflow"), _("Its main file. Paths in it start from the job's folder.")),
            "targets": (_("Targets"), _("Rules or files to make, with spaces between. If empty, the first rule.")),
            "config": (_("Parameters"), _("Such as: samples=all.tsv threshold=0.05")),
            "jobs": (_("Jobs at once"), _("The most that it keeps in the queue.")),
            "options": (_("Engine's options"), _("As on its command line.")),
            "modules": (_("Modules"), _("To load first, with spaces between.")),
            "environment": (_("Environment"), _("A conda environment or a virtual environment that has the engine.")),
        }
        more: dict[str, dict[str, Any]] = {
            "workflow": {"kind": cls.Kind.FILE, "required": True},
            "jobs": {"kind": cls.Kind.INTEGER, "required": True, "default": "20", "minimum": 1, "maximum": 1000},
        }
        return [
            cls(name=name, label=str(label), help_text=str(text), **more.get(name, {}))
            for name, (label, text) in fields.items()
            if (submits or name != "jobs") and (engine == "snakemake" or name != "targets")
        ]

    def clean(self) -> None:
        if RESERVED.fullmatch(self.name):
            raise ValidationError({"name": _("The job itself needs this variable. Choose another name.")})
        if self.kind == self.Kind.CHOICE and not self.options:
            raise ValidationError({"choices": _("Give the choices, one a line.")})
        if self.minimum is not None and self.maximum is not None and self.minimum > self.maximum:
            raise ValidationError({"minimum": _("The minimum is above the maximum.")})
        try:
            self.read(self.default) if self.default else None
        except ValidationError as error:
            raise ValidationError({"default": error.messages}) from error

    @property
    def options(self) -> list[str]:
        return [line.strip() for line in self.choices.splitlines() if line.strip()]

    def read(self, given: Any) -> str:
        """The value as the script gets it. Raises ValidationError."""
        text = str(given) if self.kind in (self.Kind.TEXT, self.Kind.FILE) else str(given).strip()
        if isinstance(given, list | dict) or "\0" in text or len(text) > MAX_LENGTH:
            raise ValidationError(_("Give one value, of at most %d characters.") % MAX_LENGTH)
        if self.kind == self.Kind.SWITCH:
            if text.lower() not in ON + OFF:
                raise ValidationError(_("Write true or false."))
            return "1" if text.lower() in ON else ""
        if not text and self.required:
            raise ValidationError(_("This field is required."))
        if text and self.kind == self.Kind.CHOICE and text not in self.options:
            raise ValidationError(_("Choose among: %s.") % ", ".join(self.options))
        return self._number(text) if text and self.kind in (self.Kind.NUMBER, self.Kind.INTEGER) else text

    def _number(self, typed: str) -> str:
        if MAYBE_THOUSANDS.fullmatch(typed):
            raise ambiguous(typed, *clear_spellings(typed))
        text = typed.replace(",", ".")
        if self.kind == self.Kind.INTEGER and not re.fullmatch("[-+]?[0-9]{1,30}", text):
            raise ValidationError(_("Write a whole number, in digits only."))
        if not NUMBER.fullmatch(text):
            raise ValidationError(_("Write a number, such as 0.5 or 1e-3."))
        if self.minimum is not None and Decimal(text) < Decimal(str(self.minimum)):
            raise ValidationError(_("Give %s or more.") % f"{self.minimum:.15g}")
        if self.maximum is not None and Decimal(text) > Decimal(str(self.maximum)):
            raise ValidationError(_("Give at most %s.") % f"{self.maximum:.15g}")
        return str(int(text)) if self.kind == self.Kind.INTEGER else text  # To bash, 010 is eight.
