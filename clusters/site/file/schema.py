"""The site file's JSON Schema, derived from the forms that an import goes through.

An import reads every value as text, and an editor reads YAML's types. So `2024` is a name, and `"22"` a port. The
schema may pass what an import refuses, but never the reverse.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models

from clusters.fields import DurationInput, MemoryInput
from clusters.schedulers.registry import SCHEDULERS
from clusters.site.file import keys, meanings
from clusters.site.file.document import BOOLEANS
from clusters.site.forms import ApplicationForm, ClusterForm, ParameterForm, QueueForm
from common.amounts import MAX_NUMBER, SECONDS

Schema = dict[str, Any]
Form = type[forms.ModelForm]
SCALAR = ["string", "number", "boolean"]
TEXT: Schema = {"type": [*SCALAR, "null"]}
TEXTS: Schema = {"type": ["array", *SCALAR, "null"], "items": TEXT}  # One value stands for a list of one.
WHOLE_NUMBER = r"^\s*[-+]?\d[\d_]*(\.0*)?\s*$"
NUMBER = r"^\s*[-+]?[\d_.]+([eE][-+]?[\d_]+)?\s*$"
# These two ask only for a unit. Its spellings, in four languages, are left to the import.
DURATION = rf"\d\s*[{''.join(SECONDS)}{''.join(SECONDS).upper()}]|:[\d\s]+:"
MEMORY = r"^\d+$|\d\s*[mgtMGT]"


def site_schema() -> Schema:
    clusters = _named(_cluster()) | {"description": "The site's clusters."}
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "hpcportal site file"}
    return head | _mapping({"clusters": clusters}) | {"type": "object", "required": ["clusters"]}


def _cluster() -> Schema:
    options = {name: TEXT for scheduler in SCHEDULERS.values() for name in scheduler.default_options}
    authority: dict[str, Schema] = {
        "key_file": {"type": "string", "pattern": "^/"},
        "command": TEXTS,
        "min_uid": {"type": ["integer", "string"], "minimum": 1, "pattern": WHOLE_NUMBER},
    }
    others = {
        "scheduler_options": _mapping(options),
        "certificate_authority": _described(authority, keys.AUTHORITY, meanings.AUTHORITY),
        "queues": _named(_described(_fields(QueueForm, keys.QUEUE) | _ranges(), keys.ALL_OF_A_QUEUE, meanings.QUEUE)),
        "applications": _named(_application()),
    }
    return _described(_fields(ClusterForm, keys.CLUSTER) | others, keys.ALL_OF_A_CLUSTER, meanings.CLUSTER)


def _application() -> Schema:
    others = {
        "queues": {"type": ["array", *SCALAR], "items": TEXT, "minItems": 1},
        "fields": _named(_described(_fields(ParameterForm, keys.PARAMETER), keys.PARAMETER, meanings.PARAMETER)),
        "web": _described(_fields(ApplicationForm, keys.WEB), keys.WEB, meanings.WEB),
        "workflow": _described(_fields(ApplicationForm, keys.WORKFLOW), keys.WORKFLOW, meanings.WORKFLOW),
    }
    properties = _fields(ApplicationForm, keys.APPLICATION) | _ranges() | others
    return _described(properties, keys.ALL_OF_AN_APPLICATION, meanings.APPLICATION)


def _ranges() -> dict[str, Schema]:
    return {
        name: _mapping(_fields(QueueForm, {end: f"{end}_{name}" for end in ("min", "max")})) for name in keys.RANGES
    }


def _mapping(properties: Mapping[str, Schema]) -> Schema:
    merges: Schema = {"patternProperties": {"^<<$": {}}}  # For an editor that leaves YAML's merge key in place.
    return {"type": ["object", "null"], "properties": properties, **merges, "additionalProperties": False}


def _described(properties: Mapping[str, Schema], allowed: Iterable[str], meaning: Mapping[str, str]) -> Schema:
    def plain(markdown: str) -> str:
        return re.sub(r"\[([^][]+)\]\([^)]+\)", r"\1", markdown).replace("**", "")

    return _mapping({key: {"description": plain(meaning[key])} | properties[key] for key in allowed})


def _named(entry: Schema) -> Schema:
    """Only the name is required, since a key that is left out keeps its value."""
    return {"type": ["array", "null"], "items": entry | {"type": "object", "required": ["name"]}}


def _fields(form: Form, field_of_key: Mapping[str, str]) -> dict[str, Schema]:
    return {key: _field(form, name) for key, name in field_of_key.items()}


def _field(form: Form, name: str) -> Schema:
    if name in (*keys.LINE_LISTS, "groups"):
        return TEXTS
    field, column = form.base_fields[name], form._meta.model._meta.get_field(name)
    schema = _value(field, column)
    if not (field.required or isinstance(field, forms.BooleanField | forms.ChoiceField)):
        schema["type"] = [*schema["type"], "null"]
        if "pattern" in schema:
            schema["pattern"] += r"|^\s*$"
    return schema | ({"default": column.get_default()} if column.has_default() else {})


def _value(field: forms.Field, column: models.Field) -> Schema:
    if isinstance(field, forms.BooleanField):
        return {"type": ["boolean", "string"], "pattern": _in_any_case(BOOLEANS)}
    if isinstance(field, forms.ChoiceField):
        choices = [choice for choice, _label in column.flatchoices]
        return {"anyOf": [{"enum": choices}, {"type": "string", "pattern": _in_any_case(choices)}]}
    if isinstance(field, DurationInput):
        return {"type": ["string"], "pattern": DURATION}
    if isinstance(field, MemoryInput):
        return {"type": ["integer", "string"], "minimum": 1, "pattern": MEMORY}
    if isinstance(field, forms.FloatField):
        return {"type": ["number", "string"], "pattern": NUMBER}
    if isinstance(field, forms.IntegerField):
        # Django adds the bounds of the column, which differ between databases.
        least = [each.limit_value for each in column.validators if isinstance(each, MinValueValidator)]
        most = [each.limit_value for each in column.validators if isinstance(each, MaxValueValidator)]
        bounds = {"minimum": max(least)} | ({"maximum": min(most)} if min(most) < MAX_NUMBER else {})
        return {"type": ["integer", "string"], **bounds, "pattern": WHOLE_NUMBER}
    patterns = [_for_editors(each) for each in column.validators if isinstance(each, RegexValidator)]
    return {"type": SCALAR} | ({"pattern": patterns[0]} if patterns else {})


def _in_any_case(words: Iterable[str]) -> str:
    return "^(" + "|".join(re.sub("[a-z]", lambda found: f"[{found[0]}{found[0].upper()}]", w) for w in words) + ")$"


def _for_editors(validator: RegexValidator) -> str:
    r"""They use JavaScript's patterns, where \w is ASCII. Forms strip spaces before they match."""
    pattern = validator.regex if isinstance(validator.regex, str) else validator.regex.pattern
    pattern = re.sub(r"(?<!\[)\\w", r"[\\w]", pattern).replace(r"[\w", r"[\w\u0080-\uffff")
    return r"^\s*" + pattern.removeprefix(r"\A").removeprefix("^").removesuffix(r"\Z") + r"\s*$"
