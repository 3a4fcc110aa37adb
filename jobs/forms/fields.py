"""The submit form's own kinds of field."""

from collections.abc import Iterable
from functools import partial
from typing import Any
from uuid import UUID

from django import forms
from django.utils.formats import get_format
from django.utils.html import escape
from django.utils.translation import gettext_lazy as _

from clusters.models import Parameter, Registration
from clusters.transport.paths import RemotePath
from common.amounts import clear_spellings
from common.queries import whole_number
from common.units import ambiguous
from jobs.inputs import earlier_inputs
from jobs.models import Input, Job, Script, Upload
from jobs.planning import parsing

# A chosen file: on the portal, on the cluster, or an earlier job's.
Pick = Upload | RemotePath | Input | Script
UPLOAD, PATH, INPUT, SCRIPT = "upload", "path", "input", "script"


def count_field(label: Any, least: int = 1, **kwargs: Any) -> forms.IntegerField:
    return forms.IntegerField(label=label, required=False, min_value=least, max_value=parsing.MAX_COUNT, **kwargs)


def pick_value(pick: Pick) -> str:
    """How it is written in a hidden input."""
    if isinstance(pick, RemotePath):
        return f"{PATH}:{pick.ref}"
    return f"{UPLOAD if isinstance(pick, Upload) else INPUT if isinstance(pick, Input) else SCRIPT}:{pick.pk}"


def pick_name(pick: Pick) -> str:
    return str(pick.name)


def id_in(value: str) -> UUID | None:
    try:
        return UUID(value)
    except ValueError:
        return None


class PicksField(forms.Field):
    widget = forms.MultipleHiddenInput
    registration: Registration

    def resolve(self, values: Iterable[str] | None) -> list[Pick | None]:
        """None for each that is gone."""
        given = [value.partition(":")[::2] for value in dict.fromkeys(values or ())]
        ids = [pk for kind, key in given if kind in (UPLOAD, SCRIPT) and (pk := id_in(key))]
        numbers = [number for kind, key in given if kind == INPUT and (number := whole_number(key))]
        user, known = self.registration.user, dict[str, Pick]()
        if ids or numbers:
            inputs = Input.objects.filter(job__registration=self.registration).select_related("job", "upload")
            known |= {f"{UPLOAD}:{each.upload_key}": each for each in inputs.filter(upload_key__in=ids)}
            scripts = Script.objects.filter(job__user=user, pk__in=ids)
            for found in (inputs.filter(pk__in=numbers), scripts, user.uploads.filter(pk__in=ids)):
                known |= {pick_value(each): each for each in found}
        return [self._at(key) if kind == PATH else known.get(f"{kind}:{key}") for kind, key in given]

    def to_python(self, value: Any) -> list[Any]:
        picks = self.resolve(value)
        if None in picks:
            raise forms.ValidationError(_("An upload is no longer on the portal. Upload it again."))
        return picks

    def _at(self, ref: str) -> Pick:
        path = parsing.parse_path(ref)
        return earlier_inputs.that_took(path, self.registration) or path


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
