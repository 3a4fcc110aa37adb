"""The submit form's own kinds of field."""

from collections.abc import Iterable
from functools import partial
from typing import Any
from uuid import UUID

from django import forms
from django.utils.formats import get_format
from django.utils.html import escape
from django.utils.translation import gettext_lazy as _

from clusters.amounts import clear_spellings
from clusters.models import Parameter, Registration
from clusters.transport.paths import RemotePath
from clusters.units import ambiguous
from jobs.models import Job, Upload
from jobs.planning import parsing
from jobs.sending import holding_folders

UPLOAD, PATH = "upload:", "path:"  # How a chosen file is written in a hidden input.


def count_field(label: Any, least: int = 1, **kwargs: Any) -> forms.IntegerField:
    return forms.IntegerField(label=label, required=False, min_value=least, max_value=parsing.MAX_COUNT, **kwargs)


def pick_value(file: Upload | RemotePath) -> str:
    return f"{UPLOAD}{file.pk}" if isinstance(file, Upload) else f"{PATH}{file.ref}"


def id_in(value: str) -> UUID | None:
    try:
        return UUID(value.removeprefix(UPLOAD))
    except ValueError:
        return None


class PicksField(forms.Field):
    """Files that were uploaded earlier, or picked on the cluster."""

    widget = forms.MultipleHiddenInput
    registration: Registration

    def resolve(self, values: Iterable[str] | None) -> list[Upload | RemotePath | None]:
        """None for each that is gone."""
        values = list(dict.fromkeys(values or ()))
        uploads = self.registration.user.uploads.in_bulk([pk for value in values if (pk := id_in(value))])
        return [
            holding_folders.now_at(parsing.parse_path(value.removeprefix(PATH)), self.registration)
            if value.startswith(PATH)
            else uploads.get(id_in(value))
            for value in values
        ]

    def to_python(self, value: Any) -> list[Any]:
        picks = self.resolve(value)
        if None in picks:
            raise forms.ValidationError(_("An upload is no longer on the portal. Upload it again."))
        given = {parsing.parse_path(each.removeprefix(PATH)) for each in value or () if each.startswith(PATH)}
        if moved := [pick for pick in picks if isinstance(pick, RemotePath) and pick not in given]:
            message = _(
                "Your upload is %s now, which its job may have changed. Submit again to use that, or upload it anew."
            )
            raise forms.ValidationError(message % moved[0].display)
        return picks


class JobsField(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, obj: Job) -> str:
        return f"{obj.name} ({obj.scheduler_id or obj.get_state_display()})"


def own_field(parameter: Parameter) -> forms.Field:
    """Only to show and collect it. The submission's check reads it, for the API too."""
    label = f"{parameter} *" if parameter.required else str(parameter)
    common: dict[str, Any] = {"label": label, "required": False, "help_text": escape(parameter.help_text)}
    if parameter.kind == Parameter.Kind.SWITCH:
        return forms.BooleanField(initial=bool(parameter.read(parameter.default)), **common)
    widget: forms.Widget = forms.TextInput({"spellcheck": "false"})
    if parameter.kind == Parameter.Kind.CHOICE:
        widget = forms.Select(choices=[(each, each) for each in [""] * (not parameter.default) + parameter.options])
    elif parameter.kind == Parameter.Kind.FILE:
        widget.attrs["placeholder"] = _("A job file, or a path on the cluster")
    elif parameter.kind == Parameter.Kind.NUMBER:
        common["validators"] = [partial(_ask_about_a_point, default=parameter.default)]
    return forms.CharField(initial=parameter.default, strip=False, widget=widget, **common)


def _ask_about_a_point(typed: str, default: str) -> None:
    """`10.000` is ten to a program, but ten thousand to someone who writes decimals with a comma."""
    if typed != default and get_format("DECIMAL_SEPARATOR") == "," and (spellings := clear_spellings(typed.strip())):
        raise ambiguous(typed, *spellings)
