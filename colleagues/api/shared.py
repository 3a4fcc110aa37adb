"""The routes of what others share with one. They mirror those of one's own jobs."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.lookups import signed_in
from colleagues import lending, readers, runs
from colleagues.api.shares import ShareSerializer
from colleagues.models import Share
from colleagues.screens import Screen
from filebrowser.transfer.http import file_response
from jobs import chains, output
from jobs.api import results
from jobs.api.representations import DiagnosisSerializer, JobSerializer, ResultsField
from jobs.api.templates import TemplateSerializer
from jobs.models import Job
from jobs.results import export, pages, pictures, table
from pipelines import progress
from pipelines.api import StepSerializer
from workflows import progress as workflow_progress
from workflows.api import WorkflowStepSerializer


class StepQuery(serializers.Serializer):
    step = serializers.CharField(required=False, help_text="Which step of a pipeline.")


class SharedTableQuery(StepQuery, results.TableQuery):
    beside = None  # type: ignore[assignment]


class RunQuery(StepQuery, results.TaskQuery):
    pass


class SharedOutputQuery(RunQuery):
    stream = serializers.ChoiceField(output.STREAMS, default="stdout")


class SharedCurveSerializer(results.CurveSerializer):
    text = None  # type: ignore[assignment]


class SharedCurvesSerializer(results.CurvesSerializer):
    curves = serializers.DictField(child=SharedCurveSerializer())


class SharedWorkflowSerializer(serializers.Serializer):
    engine = serializers.CharField(source="run.engine")
    total = serializers.IntegerField()
    completed = serializers.IntegerField()
    steps = WorkflowStepSerializer(many=True)
    is_final = serializers.BooleanField(source="run.is_final")


class SharedJobSerializer(JobSerializer):
    """The fields are listed anew, so that one which is added for owners does not reach readers by itself."""

    script = serializers.SerializerMethodField()
    results = serializers.SerializerMethodField(help_text="Without those that are named like a variable.")  # type: ignore[assignment]
    workflow = serializers.SerializerMethodField(help_text="The progress of a workflow's run.")
    task_counts = serializers.SerializerMethodField(help_text="Of its whole chain, each task as it last ran.")  # type: ignore[assignment]

    class Meta:
        model = Job
        fields = [
            "id", "name", "cluster", "application", "state", "scheduler_id", "exit_code", "directory", "directory_ref",
            "request", "task_counts", "nodes", "created_at", "started_at", "ended_at", "run_seconds",
            "diagnosis", "usage", "sweep_columns", "field_values", "arguments", "results", "results_are_final",
            "script", "workflow",
        ]  # fmt: skip

    def get_script(self, job: Job) -> str | None:
        return runs.script_of(job)

    @extend_schema_field(ResultsField())
    def get_results(self, job: Job) -> Any:
        return self.context["screen"].results(job.results)

    @extend_schema_field(SharedWorkflowSerializer(allow_null=True))
    def get_workflow(self, job: Job) -> Any:
        return (run := runs.workflow_of(job)) and SharedWorkflowSerializer(workflow_progress.of(run)).data

    def get_task_counts(self, job: Job) -> dict[str, int] | None:
        return chains.task_counts([job]).get(chains.first_id(job))

    @extend_schema_field(DiagnosisSerializer(allow_null=True))
    def get_diagnosis(self, job: Job) -> Any:
        return (found := runs.diagnosis_of(job)) and DiagnosisSerializer(found).data


class SharedStepSerializer(StepSerializer):
    explanation = None  # type: ignore[assignment]  # It may quote the scheduler, and so a directive's variables.


class ContentSerializer(serializers.Serializer):
    share = ShareSerializer()
    job = SharedJobSerializer(allow_null=True, help_text="The latest of its chain. Of a pipeline, that of `step`.")
    steps = SharedStepSerializer(many=True, allow_null=True)
    submission = serializers.DictField(allow_null=True, help_text="Of a template: a body for `POST jobs/`.")
    remarks = serializers.ListField(child=serializers.CharField(), help_text="What you must mend before it can run.")


@extend_schema_view(get=extend_schema(operation_id="shared_list"))
class SharedWithMe(ListAPIView):
    """What others share with you, newest first."""

    queryset = Share.objects.none()
    serializer_class = ShareSerializer

    def get_queryset(self) -> QuerySet[Share]:
        return readers.shared_with(signed_in(self.request))


class OfAShare(results.JobView):
    def job(self, pk: str) -> Job:
        self.share, self.reader = readers.find(signed_in(self.request), pk)
        return runs.job_of(self.share, self.asked(StepQuery).get("step", ""))

    def jobs_and_table(self, pk: str) -> tuple[list[Job], table.Table]:
        job = self.job(pk)
        return [job], pages.chosen_rows(Screen.of(self.share).table_of(job), self.asked(SharedTableQuery))


class Content(results.JobView):
    @extend_schema(parameters=[StepQuery], responses=ContentSerializer)
    def get(self, request: Request, id: str) -> Response:  # noqa: A002
        """The job, the pipeline's steps or the template."""
        (share, reader), step = readers.find(signed_in(request), id), self.asked(StepQuery).get("step", "")
        share.opened_by.add(signed_in(request))
        content: dict[str, Any] = {"share": share, "job": None, "steps": None, "submission": None, "remarks": []}
        if share.job or step:
            content["job"] = runs.job_of(share, step)
        if share.pipeline:
            content["steps"] = progress.of(share.pipeline).steps
        if share.template:
            content["submission"] = TemplateSerializer().get_submission(lending.copy_for(share.template, reader))
            content["remarks"] = list(lending.remarks(share.template, reader))
        return Response(ContentSerializer(content, context={"request": request, "screen": Screen.of(share)}).data)


class Results(OfAShare):
    @extend_schema(parameters=[SharedTableQuery], responses=results.TableSerializer)
    def get(self, request: Request, id: str) -> Response:  # noqa: A002
        """Parameters, states and results, as for a job of your own."""
        return self.table_response(*self.jobs_and_table(id))


class Export(OfAShare):
    @extend_schema(parameters=[SharedTableQuery], responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, id: str) -> HttpResponseBase:  # noqa: A002
        """The same table, whole, as CSV."""
        return export.csv_response(self.jobs_and_table(id)[1])


class Curves(OfAShare):
    @extend_schema(parameters=[RunQuery], responses=SharedCurvesSerializer)
    def get(self, request: Request, id: str) -> Response:  # noqa: A002
        """Each result over time; and CPUs, memory and GPUs over time."""
        response = self.curves_response(self.job(id))
        response.data["curves"] = Screen.of(self.share).curves(response.data["curves"])
        return response


class Pictures(OfAShare):
    pagination_class = None

    @extend_schema(parameters=[StepQuery], responses=results.PictureSerializer(many=True))
    def get(self, request: Request, id: str) -> Response:  # noqa: A002
        """The newest pictures in its folder that you can read."""
        job = self.job(id)
        return Response(results.PictureSerializer(pictures.of(job, self.reader), many=True).data)


class Output(OfAShare):
    @extend_schema(parameters=[SharedOutputQuery], responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, id: str) -> HttpResponseBase:  # noqa: A002
        """Its output or errors, read over your own login. It takes a `Range`."""
        job, query = self.job(id), self.asked(SharedOutputQuery)
        source = runs.output_of(*runs.run_of(job, query.get("task")), query["stream"])
        return file_response(request, self.reader, source)


urlpatterns = [
    path("", SharedWithMe.as_view()),
    path("<uuid:id>/", Content.as_view()),
    path("<uuid:id>/results/", Results.as_view()),
    path("<uuid:id>/results/export/", Export.as_view()),
    path("<uuid:id>/curves/", Curves.as_view()),
    path("<uuid:id>/pictures/", Pictures.as_view()),
    path("<uuid:id>/output/", Output.as_view()),
]
