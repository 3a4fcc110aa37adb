"""Jobs, tasks and checks as the API shows them."""

from datetime import datetime
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from clusters.schedulers.findings import Finding, Level
from clusters.schedulers.request import Request
from jobs import chains, explanations
from jobs.diagnosis import remedies
from jobs.models import Job, Tag, Task
from jobs.models.session import WebState
from jobs.planning import findings
from jobs.results import reading
from jobs.review import usage
from jobs.use import alerts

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


class FitSerializer(serializers.Serializer):
    name = serializers.CharField()
    misfit = serializers.CharField(allow_null=True, help_text="Why the job does not fit this queue.")


class TextsSerializer(serializers.Serializer):
    script = serializers.CharField()
    command = serializers.CharField()
    wrapper = serializers.CharField()


class SuggestionSerializer(serializers.Serializer):
    runs = serializers.IntegerField(help_text="The earlier runs of the script that it goes by.")
    request = serializers.DictField(child=serializers.IntegerField())


class AlertSerializer(serializers.Serializer):
    code = serializers.ChoiceField(["idle_cpus", "idle_gpus", "memory"])
    task = serializers.IntegerField(allow_null=True)
    message = serializers.SerializerMethodField()

    def get_message(self, alert: dict[str, Any]) -> str:
        return alerts.sentence(alert)


@extend_schema_field({"type": "object", "additionalProperties": {"type": "number", "nullable": True}})
class ResultsField(serializers.JSONField):
    def __init__(self) -> None:
        super().__init__(help_text="The last value of each name. Null for one that is not finite.")


class CheckResultSerializer(serializers.Serializer):
    ok = serializers.BooleanField(source="plan.ok")
    directives = serializers.SerializerMethodField(help_text="Only what the script itself sets.")
    request = serializers.SerializerMethodField(help_text="Merged with the body's values and the defaults.")
    findings = FindingSerializer(many=True, source="plan.findings")
    queues = FitSerializer(many=True)
    texts = TextsSerializer(allow_null=True, help_text="What would be submitted. Null unless ok and registered.")
    scheduler_answered = serializers.BooleanField(help_text="Whether a dry run got the scheduler's own word.")
    expected_start = serializers.DateTimeField(allow_null=True)
    suggestion = SuggestionSerializer(allow_null=True)

    def get_directives(self, result: dict[str, Any]) -> dict[str, Any]:
        return {
            name: value for name, value in request_data(result["plan"].directives).items() if name in DIRECTIVE_KEYS
        }

    def get_request(self, result: dict[str, Any]) -> dict[str, Any]:
        return request_data(result["plan"].request)


class WaitingSerializer(serializers.Serializer):
    code = serializers.CharField()
    message = serializers.CharField()
    will_start = serializers.BooleanField(help_text="False if somebody has to act first.")
    reason = serializers.CharField(help_text="In the scheduler's words.")


class DiagnosisSerializer(serializers.Serializer):
    code = serializers.CharField()
    message = serializers.CharField()
    advice = serializers.CharField()
    evidence = serializers.CharField()
    task = serializers.IntegerField(allow_null=True)
    changes = serializers.DictField(
        source="remedy.changes", allow_null=True, help_text="To a submission, that would help."
    )


class UsageSerializer(serializers.Serializer):
    resource = serializers.ChoiceField(["walltime_seconds", "cpus", "memory_mb"])
    used = serializers.FloatField()
    asked = serializers.IntegerField(allow_null=True)
    measured_by = serializers.ChoiceField(["scheduler", "wrapper"], source="source")
    advice = serializers.CharField()


class SessionSerializer(serializers.Serializer):
    state = serializers.ChoiceField(WebState.choices)
    fault = serializers.CharField(allow_null=True, help_text="Why it did not start, or `idle`.")
    ends_at = serializers.DateTimeField(allow_null=True, help_text="At its time limit.")
    idle_ends_at = serializers.DateTimeField(allow_null=True, help_text="Set when it is about to be ended as idle.")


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
    checked_at = serializers.DateTimeField(source="registration.watch.known_at", allow_null=True)
    waiting = serializers.SerializerMethodField()
    expected_start = serializers.SerializerMethodField()
    diagnosis = serializers.SerializerMethodField()
    usage = serializers.SerializerMethodField()
    run_seconds = serializers.FloatField(allow_null=True, help_text="As far as the portal has seen.")
    is_in_review = serializers.BooleanField(help_text="True from its end until `diagnosis` and `usage` are final.")
    sweep_columns = serializers.ListField(child=serializers.CharField())
    follow_ups = serializers.PrimaryKeyRelatedField[Job](many=True, read_only=True, help_text="It goes on as these.")
    field_values = serializers.DictField(child=serializers.CharField())
    web = SessionSerializer(source="session", allow_null=True, help_text="Null unless it is a web application's.")
    origin = serializers.UUIDField(source="origin_id", allow_null=True, help_text="The first job of its chain.")
    chain_task_counts = serializers.SerializerMethodField(help_text="Of an array's chain, each task as it last ran.")
    results = ResultsField()
    results_are_final = serializers.SerializerMethodField(help_text="Once it has ended, and all has been read.")
    result_patterns = serializers.ListField(child=serializers.CharField())
    alerts = AlertSerializer(many=True, help_text="About what it uses, while it runs.")
    tags = serializers.StringRelatedField[Tag](many=True)
    arguments = serializers.ListField(child=serializers.CharField(), source="options.arguments")
    environment = serializers.DictField(child=serializers.CharField(), source="options.environment")
    continue_on = serializers.IntegerField(source="options.continue_on", allow_null=True)
    continue_until = serializers.CharField(source="options.continue_until")

    class Meta:
        model = Job
        fields = [
            "id", "name", "cluster", "application", "state", "scheduler_id", "exit_code", "directory", "directory_ref",
            "request", "explanation", "findings", "task_counts", "nodes", "created_at", "submitted_at", "started_at",
            "ended_at", "checked_at", "kind", "waiting", "expected_start", "diagnosis", "usage", "is_in_review",
            "sweep_columns", "field_values", "previous", "follow_ups", "continuations", "run_seconds", "web",
            "origin", "chain_task_counts",
            "results", "results_are_final", "result_patterns", "alerts", "tags", "note", "arguments",
            "environment", "continue_on", "continue_until",
        ]  # fmt: skip

    def get_chain_task_counts(self, job: Job) -> dict[str, int] | None:
        has_others = job.is_array and (job.origin_id or job.is_folded)
        return chains.task_counts([job]).get(chains.first_id(job)) if has_others else job.task_counts

    def get_results_are_final(self, job: Job) -> bool:
        return not job.is_active and reading.is_final(job, getattr(job, "reader", None))

    def get_scheduler_id(self, job: Job) -> str | None:
        return job.scheduler_id or None

    def get_request(self, job: Job) -> dict[str, Any]:
        return request_data(Request.from_json(job.request))

    def get_explanation(self, job: Job) -> str:
        return explanations.explain(job)

    @extend_schema_field(FindingSerializer(many=True))
    def get_findings(self, job: Job) -> Any:
        return FindingSerializer([findings.from_json(finding) for finding in job.findings], many=True).data

    @extend_schema_field(WaitingSerializer(allow_null=True))
    def get_waiting(self, job: Job) -> Any:
        return (waiting := explanations.why_waiting(job)) and WaitingSerializer(waiting).data

    def get_expected_start(self, job: Job) -> datetime | None:
        return explanations.expected_start(job)

    @extend_schema_field(DiagnosisSerializer(allow_null=True))
    def get_diagnosis(self, job: Job) -> Any:
        return (diagnosis := remedies.of_job(job)) and DiagnosisSerializer(diagnosis).data

    @extend_schema_field(UsageSerializer(many=True))
    def get_usage(self, job: Job) -> Any:
        return [UsageSerializer(bar).data for bar in usage.bars(job)]


class TaskSerializer(serializers.ModelSerializer):
    values = serializers.SerializerMethodField(help_text="Its row of a sweep, by column.")
    results = ResultsField()
    diagnosis = serializers.SerializerMethodField()

    class Meta:
        model = Task
        fields = [
            "index", "state", "exit_code", "nodes", "started_at", "ended_at", "values", "diagnosis", "results",
            "is_replaced",
        ]  # fmt: skip

    def get_values(self, task: Task) -> dict[str, str]:
        return dict(zip(task.job.sweep_columns, task.values or (), strict=False))

    @extend_schema_field(DiagnosisSerializer(allow_null=True))
    def get_diagnosis(self, task: Task) -> Any:
        return task.diagnosis and DiagnosisSerializer(remedies.worded(task.diagnosis | {"task": task.index})).data
