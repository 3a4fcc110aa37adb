"""Fields that hold a list or a mapping, as one would type it."""

import shlex
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from clusters import patterns
from jobs.planning import parsing

CODE = {"class": "font-monospace", "spellcheck": "false", "wrap": "off"}


class _TypedField(forms.CharField):
    label_text: Any
    help: Any = ""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(
            **{"label": self.label_text, "help_text": self.help} | kwargs, required=False, max_length=parsing.MAX_TEXT
        )

    def clean(self, value: Any) -> Any:
        return self.read(super().clean(self.prepare_value(value)))

    def prepare_value(self, value: Any) -> Any:
        return self.written(value) if isinstance(value, list | tuple | dict) else value

    def read(self, text: str) -> Any:
        raise NotImplementedError

    def written(self, value: Any) -> str:
        raise NotImplementedError


class ArgumentsField(_TypedField):
    label_text = _("Arguments")
    help = _("As on a command line. In a sweep, {name} stands for a column's value, and {task} for the row's number.")
    widget = forms.TextInput({"class": "font-monospace", "spellcheck": "false"})

    def read(self, text: str) -> list[str]:
        try:
            return parsing.checked_arguments(shlex.split(text))
        except ValueError as error:
            raise forms.ValidationError(_("A quote is never closed.")) from error

    def written(self, value: list[str]) -> str:
        return shlex.join(value)


class EnvironmentField(_TypedField):
    label_text, help = _("Environment variables"), _("One a line, as NAME=value.")
    widget = forms.Textarea(CODE | {"rows": 2})

    def read(self, text: str) -> dict[str, str]:
        lines = (line.strip().removeprefix("export ") for line in text.split("\n"))
        pairs = [line.partition("=") for line in lines if line and not line.startswith("#")]
        if odd := [name for name, sign, _value in pairs if not sign]:
            raise forms.ValidationError(_("“%s” has no value. Write NAME=value.") % odd[0][:100])
        return parsing.checked_environment({name.strip(): _unquoted(value.strip()) for name, _sign, value in pairs})

    def written(self, value: dict[str, str]) -> str:
        quoted = {name: text if _unquoted(text.strip()) == text else f'"{text}"' for name, text in value.items()}
        return "\n".join(f"{name}={text}" for name, text in quoted.items())


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


class PatternsField(_TypedField):
    label_text = _("Patterns of results")
    help = _("One a line, such as: Total energy = {energy}. A * stands for any text.")
    widget = forms.Textarea(CODE | {"rows": 2})

    def read(self, text: str) -> list[str]:
        patterns.validate_lines(text)
        return patterns.lines_of(text)

    def written(self, value: list[str]) -> str:
        return "\n".join(value)


class TagsField(_TypedField):
    label_text, help = _("Tags"), _("With commas between.")

    def read(self, text: str) -> list[str]:
        return parsing.checked_tags([text])

    def written(self, value: list[str]) -> str:
        return ", ".join(value)
