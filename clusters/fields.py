"""Model and form fields for the portal's own kinds of value."""

from typing import Any

from django import forms
from django.db import models
from django.utils.text import capfirst

from clusters.transport.paths import RemotePath
from common import units


class BashInput(forms.CharField):
    def to_python(self, value: Any) -> Any:
        # A browser sends CRLF, whatever was typed, and bash would take the CR as part of each line's last word.
        return (super().to_python(value) or "").replace("\r\n", "\n")


class DurationInput(forms.CharField):
    def to_python(self, value: Any) -> Any:
        text = super().to_python(value)
        return units.parse_duration(text) if text else None

    def prepare_value(self, value: Any) -> Any:
        return units.format_duration(value, compact=True) if isinstance(value, int) else value


class MemoryInput(forms.CharField):
    def to_python(self, value: Any) -> Any:
        text = super().to_python(value)
        return units.parse_memory(text) if text else None

    def prepare_value(self, value: Any) -> Any:
        return units.format_memory(value) if isinstance(value, int) else value


class _UnitField(models.PositiveIntegerField):
    input_class: type[forms.CharField]

    def formfield(self, *args: Any, **kwargs: Any) -> forms.Field:
        return self.input_class(required=not self.blank, label=capfirst(self.verbose_name), help_text=self.help_text)


class SecondsField(_UnitField):
    input_class = DurationInput


class MegabytesField(_UnitField):
    input_class = MemoryInput


class PathField(models.Field):
    """A RemotePath, stored percent-encoded, since it need not be valid text."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *context: object) -> RemotePath | None:
        return self.to_python(value)

    def to_python(self, value: Any) -> RemotePath | None:
        return RemotePath.from_ref(value) if value and isinstance(value, str) else value or None

    def get_prep_value(self, value: Any) -> Any:
        return value.ref if isinstance(value, RemotePath) else value

    def value_to_string(self, obj: models.Model) -> Any:
        return self.get_prep_value(self.value_from_object(obj))
