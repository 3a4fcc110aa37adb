"""The bodies of `POST pipelines/` and `resume/`."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from clusters.api.fields import ClusterName
from common.rest import S, read_part
from jobs.api.submissions import OPTIONAL, PathField, SubmissionSerializer, ValuesField
from jobs.api.templates import TemplateSerializer
from jobs.planning import parsing
from jobs.planning.submission import MAX_INPUTS
from pipelines import creation

OF_THE_PIPELINE = ("cluster", "workdir", "workdir_of", "files")
SCRIPTS = ("script", "script_name", "script_path", "script_file")
FILES_OF_A_STEP = ("script_file", "sweep_file")


@extend_schema_field(OpenApiTypes.OBJECT)
class StepsField(ValuesField):
    def to_internal_value(self, data: Any) -> Any:
        steps = super().to_internal_value(data)
        if len(steps) > creation.MAX_STEPS or not all(isinstance(each, dict) for each in steps.values()):
            raise serializers.ValidationError(_("Give an object for each of up to %d steps.") % creation.MAX_STEPS)
        for name in steps:
            creation.STEP_NAME(name)
        return steps


class WithSteps(serializers.Serializer):
    """In a form, a step's files are the parts `<step>.script_file` and `<step>.sweep_file`."""

    def get_fields(self) -> dict[str, Any]:
        parts = getattr(self.context.get("request"), "FILES", ()) if hasattr(self, "initial_data") else ()
        named = {
            name: serializers.FileField(allow_empty_file=True, source=name.replace(".", " "))
            for name in parts
            if name.partition(".")[2] in FILES_OF_A_STEP
        }
        return super().get_fields() | named

    def bodies(self) -> dict[str, dict[str, Any]]:
        bodies = {name: dict(body) for name, body in (self.validated_data.get("steps") or {}).items()}
        for name, file in self.validated_data.items():
            step, _space, field = name.partition(" ")
            if field and step not in bodies:
                raise serializers.ValidationError({f"{step}.{field}": [_("There is no such step.")]})
            if field:
                bodies[step][field] = file
        return bodies

    def read(self, name: str, body: Mapping[str, Any], serializer_class: type[S]) -> S:
        try:
            return read_part(body, serializer_class, context=self.context)
        except serializers.ValidationError as error:
            raise serializers.ValidationError({"steps": {name: error.detail}}) from error


class NewPipelineSerializer(WithSteps):
    cluster = ClusterName()
    name = serializers.CharField(max_length=100, validators=[parsing.ONE_LINE])
    steps = StepsField(
        help_text="By name. Each has the fields of a submission, or a `template`'s title and any changes to it. Its "
        "`after` and `after_any` name steps. In a form, as JSON."
    )
    workdir = PathField(allow_blank=True, **OPTIONAL)
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), max_length=MAX_INPUTS, **OPTIONAL)
    file_paths = serializers.ListField(child=PathField(), max_length=MAX_INPUTS, **OPTIONAL)

    def drafts(self) -> list[creation.Draft]:
        return [self._draft(name, body) for name, body in self.bodies().items()]

    def folder(self) -> creation.Folder:
        values = self.validated_data
        return creation.Folder(values.get("workdir"), values.get("files") or (), values.get("file_paths") or ())

    def _draft(self, name: str, body: dict[str, Any]) -> creation.Draft:
        links = self.read(
            name, {key: body.pop(key) for key in LinksSerializer._declared_fields if key in body}, LinksSerializer
        )
        if misplaced := sorted(body.keys() & {*OF_THE_PIPELINE, "name"}):
            raise serializers.ValidationError({"steps": {name: {misplaced[0]: [_("A step cannot have this.")]}}})
        if template := links.validated_data.get("template"):
            left_out = {
                "workdir",
                *(SCRIPTS if body.keys() & SCRIPTS else ()),
                *(("sweep", "array") if body.keys() & {"sweep", "sweep_file"} else ()),
            }
            saved = TemplateSerializer(template).data["submission"]
            body = {key: value for key, value in saved.items() if key not in left_out} | body
        step = self.read(
            name, {"cluster": self.validated_data["cluster"].name} | body | {"name": name}, SubmissionSerializer
        )
        if (
            step.validated_data["application"].is_web
            or step.validated_data["cluster"] != self.validated_data["cluster"]
        ):
            message = _("A step needs an application of the pipeline's cluster, and no web application.")
            raise serializers.ValidationError({"steps": {name: {"application": [message]}}})
        return creation.Draft(
            name, step.submission(), *(links.validated_data.get(key) or () for key in ("after", "after_any"))
        )


class LinksSerializer(serializers.Serializer):
    after = serializers.ListField(child=serializers.CharField(), max_length=creation.MAX_STEPS, **OPTIONAL)
    after_any = serializers.ListField(child=serializers.CharField(), max_length=creation.MAX_STEPS, **OPTIONAL)
    template = serializers.CharField(**OPTIONAL)

    def validate_template(self, title: str | None) -> Any:
        found = self.context["request"].user.templates.filter(title=title).first()
        if title and found is None:
            raise serializers.ValidationError(_("You have no template with this title."))
        return found


class ResumeSerializer(WithSteps):
    steps = StepsField(help_text="Changes to steps that have stopped, by name, as for `retry/`.", **OPTIONAL)
