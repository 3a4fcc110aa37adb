"""The body of `POST jobs/` and `POST jobs/check/`."""

import json
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import fields
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from clusters import patterns
from clusters.api.fields import ClusterName
from clusters.schedulers.request import Array, Request
from clusters.transport.paths import RemotePath
from common.amounts import MAX_NUMBER
from jobs import kinds
from jobs.models import Job
from jobs.options import Options
from jobs.planning import parsing
from jobs.planning.submission import MAX_CONTINUATIONS, MAX_INPUTS, Submission
from jobs.sweeps.sweep import Commas, Sweep, read_sweep
from jobs.sweeps.table import MAX_BYTES, table_text

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}
MAX_DEPENDENCIES = 100


class PathField(serializers.CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(trim_whitespace=False, help_text="A path on the cluster, or its `ref`.", **kwargs)

    def run_validation(self, data: Any = serializers.empty) -> RemotePath | None:
        text = super().run_validation(data)
        return parsing.parse_path(text) if text else None


class ScriptText(serializers.CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(trim_whitespace=False, allow_blank=True, **kwargs)
        self.validators = []  # The plan says more of a NUL than "not allowed" does.

    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data)
        return text.encode("utf-8", "replace").decode()


@extend_schema_field(OpenApiTypes.OBJECT)
class ValuesField(serializers.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        values = super().to_internal_value(data)
        if not isinstance(values, dict):
            raise serializers.ValidationError(_("Give an object of names and values."))
        # JSON can spell half of a character, which no file could hold.
        return json.loads(json.dumps(values, ensure_ascii=False).encode(errors="replace"))


class OwnJob(serializers.UUIDField):
    def to_internal_value(self, data: Any) -> Job:  # type: ignore[override]
        job: Job | None = self.context["request"].user.jobs.filter(pk=super().to_internal_value(data)).first()
        if job is None:
            raise serializers.ValidationError(_("You have no job with this id."))
        return job


def count(least: int = 1, most: int = parsing.MAX_COUNT, **kwargs: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=least, max_value=most, **OPTIONAL, **kwargs)


# Not an attribute of the serializer, which has one of that name already.
OWN_FIELDS = ValuesField(
    help_text="The values of the application's own fields, by name. In a form, as JSON.", **OPTIONAL
)


class ResourcesSerializer(serializers.Serializer):
    queue = serializers.CharField(max_length=100, allow_blank=True, **OPTIONAL)
    account = serializers.CharField(max_length=100, allow_blank=True, validators=[parsing.ONE_WORD], **OPTIONAL)
    nodes = count()
    cpus = count(0, help_text="Over all nodes.")
    gpus = count(0, help_text="Over all nodes.")
    cpus_per_task = count()
    memory_mb = count(most=MAX_NUMBER, help_text="On each node.")
    walltime_seconds = count(most=MAX_NUMBER)

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self.validated_data.items() if value is not None and value != ""}


class CallSerializer(serializers.Serializer):
    arguments = serializers.ListField(
        child=serializers.CharField(allow_blank=True, trim_whitespace=False),
        help_text="For the script. `{name}` stands for a column of the sweep, and `{task}` for the task's index.",
        **OPTIONAL,
    )
    environment = ValuesField(help_text="Variables, by name. In a form, as JSON.", **OPTIONAL)

    def validate_arguments(self, arguments: list[str] | None) -> list[str] | None:
        return arguments and parsing.checked_arguments(arguments)

    def validate_environment(self, values: dict[str, Any] | None) -> dict[str, str] | None:
        if not all(type(value) in (str, int, float) for value in (values or {}).values()):
            raise serializers.ValidationError(_("Give a text or a number for each name."))
        return values and parsing.checked_environment({name: str(value) for name, value in values.items()})


class LabelsSerializer(serializers.Serializer):
    tags = serializers.ListField(child=serializers.CharField(allow_blank=True), max_length=1000, **OPTIONAL)
    note = serializers.CharField(max_length=parsing.MAX_NOTE, allow_blank=True, **OPTIONAL)
    result_patterns = serializers.ListField(
        child=serializers.CharField(), validators=[patterns.validate], help_text="`Energy = {energy}`.", **OPTIONAL
    )

    def validate_tags(self, tags: list[str] | None) -> list[str] | None:
        return tags and parsing.checked_tags(tags)


class SubmissionSerializer(ResourcesSerializer, CallSerializer, LabelsSerializer):
    cluster = ClusterName()
    application = serializers.SlugField()
    name = serializers.CharField(max_length=200, validators=[parsing.ONE_LINE])
    script = ScriptText(**OPTIONAL)
    script_file = serializers.FileField(allow_empty_file=True, **OPTIONAL)
    script_name = serializers.CharField(
        max_length=255, allow_blank=True, help_text="The file name for `script`.", **OPTIONAL
    )
    script_path = PathField(allow_blank=True, **OPTIONAL)
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), max_length=MAX_INPUTS, **OPTIONAL)
    file_paths = serializers.ListField(child=PathField(), max_length=MAX_INPUTS, **OPTIONAL)
    array = serializers.CharField(allow_blank=True, help_text='"0-4", "1,3,5" or "1-9:2%2".', **OPTIONAL)
    after = serializers.ListField(
        child=OwnJob(), max_length=MAX_DEPENDENCIES, help_text="Must complete first.", **OPTIONAL
    )
    after_any = serializers.ListField(
        child=OwnJob(), max_length=MAX_DEPENDENCIES, help_text="Must end first.", **OPTIONAL
    )
    hold = serializers.BooleanField(**OPTIONAL)
    workdir = PathField(allow_blank=True, **OPTIONAL)
    workdir_of = OwnJob(help_text="Run in the folder of this job, which has ended or is waited for.", **OPTIONAL)
    extra_directives = serializers.CharField(max_length=20_000, allow_blank=True, help_text="One a line.", **OPTIONAL)
    sweep = serializers.CharField(trim_whitespace=False, allow_blank=True, help_text="A table, as CSV.", **OPTIONAL)
    sweep_file = serializers.FileField(allow_empty_file=True, help_text="CSV, .xlsx or .ods.", **OPTIONAL)
    sweep_commas = serializers.ChoiceField(Commas.choices, allow_blank=True, help_text="What 0,5 is.", **OPTIONAL)
    continuations = count(0, MAX_CONTINUATIONS, help_text="How often to go on after a time limit.")
    continue_on = count(1, 255, help_text="Go on after this exit code too.")
    continue_until = serializers.CharField(
        max_length=1000, allow_blank=True, validators=[parsing.ONE_LINE], help_text="Go on until it exists.", **OPTIONAL
    )

    def get_fields(self) -> dict[str, Any]:
        """A body gives few of them, and copying all takes longer than validating those."""
        declared = self._declared_fields | {"fields": OWN_FIELDS}
        if isinstance(given := getattr(self, "initial_data", None), Mapping):
            declared = {
                name: field
                for name, field in declared.items()
                if name in given or field.required or field.default is not serializers.empty
            }
        return deepcopy(declared)

    def validate_array(self, text: str | None) -> Array | None:
        return parsing.parse_array(text) if text else None

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("script_name") and attrs.get("script") is None:
            raise serializers.ValidationError({"script_name": [_("There is no `script` for this to name.")]})
        attrs["sweep"] = _sweep(attrs.get("sweep"), attrs.get("sweep_file"), attrs.get("sweep_commas") or "")
        applications = {each.name: each for each in attrs["cluster"].applications.prefetch_related("queues")}
        if attrs["application"] not in applications:
            raise serializers.ValidationError({"application": [_("Choose among: %s.") % ", ".join(applications)]})
        return attrs | {"application": applications[attrs["application"]]}

    def submission(self) -> Submission:
        values = self.given()
        return Submission(
            self.context["request"].user,
            values["application"],
            Request(**{field.name: values.get(field.name) for field in fields(Request)}),
            values.get("extra_directives", ""),
            script_text=values.get("script", ""),
            script_text_name=values.get("script_name", ""),
            script_file=values.get("script_file"),
            script_path=values.get("script_path"),
            files=values.get("files", ()),
            file_paths=values.get("file_paths", ()),
            after=values.get("after", ()),
            after_any=values.get("after_any", ()),
            workdir=values.get("workdir"),
            workdir_of=values.get("workdir_of"),
            options=Options.among(values),
            result_patterns=values.get("result_patterns", ()),
            tags=values.get("tags", ()),
            note=values.get("note", ""),
            field_values=values.get("fields", {}),
            sweep=values.get("sweep"),
            continuations=values.get("continuations", 0),
            kind=kinds.WEB if values["application"].is_web else kinds.BATCH,
        )


def _sweep(text: str | None, file: UploadedFile | None, commas: str) -> Sweep | None:
    if text and file is not None:
        raise serializers.ValidationError({"sweep": [_("Give either `sweep` or `sweep_file`.")]})
    if not text and file is None:
        if commas:
            raise serializers.ValidationError({"sweep_commas": [_("There is no table that this could be about.")]})
        return None
    how_to_answer = _("Set `sweep_commas` (the client's --sweep-commas) to “decimal” or “text”.")
    try:
        return read_sweep(table_text(file.read(MAX_BYTES + 1)) if file is not None else text, commas, how_to_answer)
    except ValidationError as error:
        raise serializers.ValidationError({"sweep" if text else "sweep_file": error.messages}) from error


class DraftSerializer(SubmissionSerializer):
    name = serializers.CharField(max_length=200, validators=[parsing.ONE_LINE], allow_blank=True, **OPTIONAL)


class CheckSerializer(DraftSerializer):
    dry_run = serializers.BooleanField(
        default=False, help_text="Also look at the files and modules on the cluster, and ask the scheduler."
    )
