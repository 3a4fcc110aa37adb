"""The body of `POST jobs/` and `POST jobs/check/`."""

from dataclasses import fields
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from clusters.api import ClusterName
from clusters.schedulers.findings import refuse
from clusters.schedulers.request import MAX_NUMBER, Array, Request
from clusters.transport.paths import RemotePath
from clusters.transport.shell import printable
from jobs import findings, inputs
from jobs.models import Job
from jobs.submission import MAX_INPUTS, Submission

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}
MAX_DEPENDENCIES = 100


class PathField(serializers.CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(trim_whitespace=False, help_text="A path on the cluster, or its `ref`.", **kwargs)

    def run_validation(self, data: Any = serializers.empty) -> RemotePath | None:
        text = super().run_validation(data)
        return inputs.parse_path(text) if text else None


class ScriptText(serializers.CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(trim_whitespace=False, allow_blank=True, **kwargs)
        self.validators = []  # The plan says more of a NUL than "not allowed" does.

    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data)
        return text.encode("utf-8", "replace").decode()


class OwnJob(serializers.UUIDField):
    def to_internal_value(self, data: Any) -> Job:  # type: ignore[override]
        job: Job | None = self.context["request"].user.jobs.filter(pk=super().to_internal_value(data)).first()
        if job is None:
            raise serializers.ValidationError(_("You have no job with this id."))
        return job


def count(least: int = 1, most: int = inputs.MAX_COUNT, **kwargs: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=least, max_value=most, **OPTIONAL, **kwargs)


class SubmissionSerializer(serializers.Serializer):
    cluster = ClusterName()
    application = serializers.SlugField()
    name = serializers.CharField(max_length=200, validators=[inputs.ONE_LINE])
    script = ScriptText(**OPTIONAL)
    script_file = serializers.FileField(allow_empty_file=True, **OPTIONAL)
    script_path = PathField(allow_blank=True, **OPTIONAL)
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), max_length=MAX_INPUTS, **OPTIONAL)
    file_paths = serializers.ListField(child=PathField(), max_length=MAX_INPUTS, **OPTIONAL)
    queue = serializers.CharField(max_length=100, allow_blank=True, **OPTIONAL)
    account = serializers.CharField(max_length=100, allow_blank=True, validators=[inputs.ONE_WORD], **OPTIONAL)
    nodes = count()
    cpus = count(0, help_text="Over all nodes.")
    gpus = count(0, help_text="Over all nodes.")
    cpus_per_task = count()
    memory_mb = count(most=MAX_NUMBER, help_text="On each node.")
    walltime_seconds = count(most=MAX_NUMBER)
    array = serializers.CharField(allow_blank=True, help_text='"0-4", "1,3,5" or "1-9:2%2".', **OPTIONAL)
    after = serializers.ListField(
        child=OwnJob(), max_length=MAX_DEPENDENCIES, help_text="Must complete first.", **OPTIONAL
    )
    after_any = serializers.ListField(
        child=OwnJob(), max_length=MAX_DEPENDENCIES, help_text="Must end first.", **OPTIONAL
    )
    hold = serializers.BooleanField(**OPTIONAL)
    workdir = PathField(allow_blank=True, **OPTIONAL)
    workdir_of = OwnJob(help_text="Run in the folder of this job, which is in `after` or `after_any`.", **OPTIONAL)
    extra_directives = serializers.CharField(max_length=20_000, allow_blank=True, help_text="One a line.", **OPTIONAL)

    def validate_array(self, text: str | None) -> Array | None:
        return inputs.parse_array(text) if text else None

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # A misspelt limit must not quietly give a job the default.
        if unknown := sorted(set(self.initial_data) - set(self.fields) - {"csrfmiddlewaretoken"}):
            raise serializers.ValidationError({printable(name): [_("There is no such field.")] for name in unknown})
        if attrs.get("script_file") is not None and len(self.initial_data.getlist("script_file")) > 1:
            raise serializers.ValidationError({"script": [findings.sentence(refuse("two_scripts"))]})
        applications = {each.name: each for each in attrs["cluster"].applications.prefetch_related("queues")}
        if attrs["application"] not in applications:
            raise serializers.ValidationError({"application": [_("Choose among: %s.") % ", ".join(applications)]})
        return attrs | {"application": applications[attrs["application"]]}

    def submission(self) -> Submission:
        values = {name: value for name, value in self.validated_data.items() if value is not None and value != ""}
        return Submission(
            self.context["request"].user,
            values["application"],
            Request(**{field.name: values.get(field.name) for field in fields(Request)}),
            values.get("extra_directives", ""),
            script_text=values.get("script", ""),
            script_file=values.get("script_file"),
            script_path=values.get("script_path"),
            files=values.get("files", ()),
            file_paths=values.get("file_paths", ()),
            after=values.get("after", ()),
            after_any=values.get("after_any", ()),
            workdir=values.get("workdir"),
            workdir_of=values.get("workdir_of"),
        )


class CheckSerializer(SubmissionSerializer):
    name = serializers.CharField(max_length=200, validators=[inputs.ONE_LINE], allow_blank=True, **OPTIONAL)
    dry_run = serializers.BooleanField(
        default=False, help_text="Also look at `file_paths` and `workdir` on the cluster."
    )
