"""The bodies of `continue/`, `retry/` and `again/`."""

from dataclasses import replace
from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.translation import gettext as _
from rest_framework import serializers

from clusters.transport.shell import encode
from jobs.api.submissions import OPTIONAL, CallSerializer, ResourcesSerializer, ScriptText
from jobs.forms import prefilled
from jobs.models import Job
from jobs.options import Options
from jobs.planning import parsing
from jobs.planning.script_source import MAX_SCRIPT_BYTES
from jobs.planning.submission import MAX_CONTINUATIONS, Submission
from jobs.review import dependants
from jobs.review.follow_ups import Changes


class ChangesSerializer(ResourcesSerializer, CallSerializer):
    script = ScriptText(help_text="In place of the one that ran.", **OPTIONAL)
    script_file = serializers.FileField(allow_empty_file=True, **OPTIONAL)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("script") and attrs.get("script_file") is not None:
            raise serializers.ValidationError({"script": [_("Give either `script` or `script_file`.")]})
        return attrs

    def changes(self) -> Changes:
        values = self.given()
        file, text = values.get("script_file"), values.get("script")
        return Changes(
            {name: values[name] for name in ResourcesSerializer._declared_fields if name in values},
            {name: values[name] for name in CallSerializer._declared_fields if name in values},
            file.read(MAX_SCRIPT_BYTES + 1) if file is not None else text and encode(text),
            values.get("tasks", ()),
            values["times"] - 1 if "times" in values else None,
        )


class FollowUpSerializer(ChangesSerializer):
    with_dependants = serializers.BooleanField(
        help_text="Also run again the jobs that depend on it and have ended. In a pipeline it is the default.",
        **OPTIONAL,
    )

    def go_on(self, job: Job, kind: str) -> Job:
        with_ended = self.given().get("with_dependants", dependants.follow_by_default(job))
        return dependants.go_on(job, kind, self.changes(), with_ended=with_ended)


class ContinuationSerializer(FollowUpSerializer):
    times = serializers.IntegerField(min_value=1, max_value=MAX_CONTINUATIONS, required=False)


class RetrySerializer(FollowUpSerializer):
    tasks = serializers.CharField(help_text='"7" or "1-4,9". By default, those that did not complete.', **OPTIONAL)

    def validate_tasks(self, text: str | None) -> tuple[int, ...] | None:
        return parsing.parse_array(text).indices if text else None


class AgainSerializer(ChangesSerializer):
    name = serializers.CharField(max_length=200, validators=[parsing.ONE_LINE], **OPTIONAL)
    takes_changed = serializers.BooleanField(
        help_text="Use uploads that have changed since, as they are now.", **OPTIONAL
    )

    def submission(self, job: Job) -> Submission:
        values = self.given()
        earlier = prefilled.of_job(job, {name: values[name] for name in ("name", "takes_changed") if name in values})
        return changed(earlier, self.changes())


def changed(submission: Submission, changes: Changes) -> Submission:
    submission = replace(
        submission,
        asked=replace(submission.asked, **changes.request),
        options=Options.among(submission.options.to_json() | dict(changes.options)),
    )
    if changes.script is None:
        return submission
    file = SimpleUploadedFile(submission.script_name or "script", changes.script)
    return replace(submission, script_text="", script_path=None, script_file=file)
