"""Jobs, tasks and checks as the API shows them."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from clusters.schedulers.findings import Finding, Level
from clusters.schedulers.request import Request
from jobs import explanations, findings
from jobs.models import Job, Task
from jobs.plan import Plan

DIRECTIVE_KEYS = ("name", "queue", "account", "nodes", "cpus", "gpus", "memory_mb", "walltime_seconds", "array_indices")


def request_data(request: Request) -> dict[str, Any]:
    return request.to_json() | ({"array_indices": request.array.indices} if request.array else {})


class FindingSerializer(serializers.Serializer):
    level = serializers.ChoiceField(list(Level))
    code = serializers.CharField()
    line = serializers.IntegerField(allow_null=True)
    field = serializers.CharField(allow_null=True)
    message = serializers.SerializerMethodField()

    def get_message(self, finding: Finding) -> str:
        return findings.sentence(finding)


class CheckResultSerializer(serializers.Serializer):
    ok = serializers.BooleanField()
    directives = serializers.SerializerMethodField(help_text="Only what the script itself sets.")
    request = serializers.SerializerMethodField(help_text="Merged with the body's values and the defaults.")
    findings = FindingSerializer(many=True)

    def get_directives(self, plan: Plan) -> dict[str, Any]:
        return {name: value for name, value in request_data(plan.directives).items() if name in DIRECTIVE_KEYS}

    def get_request(self, plan: Plan) -> dict[str, Any]:
        return request_data(plan.request)


class JobSerializer(serializers.ModelSerializer):
    cluster = serializers.CharField(source="cluster.name")
    application = serializers.CharField(source="application_name")
    scheduler_id = serializers.SerializerMethodField()
    directory = serializers.CharField(source="directory.display", allow_null=True)
    directory_ref = serializers.CharField(source="directory.ref", allow_null=True)
    request = serializers.SerializerMethodField()
    explanation = serializers.SerializerMethodField()
    findings = serializers.SerializerMethodField()
    task_counts = serializers.DictField(child=serializers.IntegerField(), allow_null=True)
    checked_at = serializers.DateTimeField(source="registration.watch.checked_at", allow_null=True)

    class Meta:
        model = Job
        fields = [
            "id", "name", "cluster", "application", "state", "scheduler_id", "exit_code", "directory", "directory_ref",
            "request", "explanation", "findings", "task_counts", "nodes", "created_at", "submitted_at", "started_at",
            "ended_at", "checked_at",
        ]  # fmt: skip

    def get_scheduler_id(self, job: Job) -> str | None:
        return job.scheduler_id or None

    def get_request(self, job: Job) -> dict[str, Any]:
        return request_data(Request.from_json(job.request))

    def get_explanation(self, job: Job) -> str:
        return explanations.explain(job)

    @extend_schema_field(FindingSerializer(many=True))
    def get_findings(self, job: Job) -> Any:
        return FindingSerializer([findings.from_json(finding) for finding in job.findings], many=True).data


class TaskSerializer(serializers.ModelSerializer):
    class Meta:
        model = Task
        fields = ["index", "state", "exit_code", "nodes", "started_at", "ended_at"]
