from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import FormParser, JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.lookups import signed_in
from common.rest import read_body, refuse_body
from jobs import explanations, pacing
from jobs.api.follow_ups import ChangesSerializer
from jobs.api.parsers import MultiPartParser
from jobs.api.representations import FindingSerializer, request_data
from jobs.api.views import KEY, idempotency_key
from jobs.states import State
from pipelines import actions, creation, progress
from pipelines.bodies import NewPipelineSerializer, ResumeSerializer
from pipelines.models import Pipeline


class CheckedStepSerializer(serializers.Serializer):
    name = serializers.CharField()
    application = serializers.CharField()
    request = serializers.DictField()
    findings = FindingSerializer(many=True)


class StepSerializer(serializers.Serializer):
    name = serializers.CharField()
    state = serializers.ChoiceField(State.choices)
    has_stopped = serializers.BooleanField(help_text="Whether resuming would run it, or some of its tasks, again.")
    is_outdated = serializers.BooleanField(help_text="Whether a step before it has been run again since.")
    after = serializers.ListField(child=serializers.CharField())
    after_any = serializers.ListField(child=serializers.CharField())
    job = serializers.UUIDField(source="job.pk", help_text="The latest of its chain.")
    scheduler_id = serializers.CharField(source="job.scheduler_id")
    task_counts = serializers.DictField(child=serializers.IntegerField(), allow_null=True)
    explanation = serializers.SerializerMethodField()

    def get_explanation(self, step: progress.StepProgress) -> str:
        return explanations.explain(step.telling_job)


class PipelineSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="pipeline.pk")
    name = serializers.CharField(source="pipeline.name")
    cluster = serializers.CharField(source="pipeline.cluster.name")
    created_at = serializers.DateTimeField(source="pipeline.created_at")
    state = serializers.ChoiceField(State.choices)
    directory = serializers.CharField(source="directory.display", allow_null=True)
    directory_ref = serializers.CharField(source="directory.ref", allow_null=True)
    steps = StepSerializer(many=True)


class Pipelines(viewsets.GenericViewSet):
    """Your pipelines, newest first."""

    queryset = Pipeline.objects.select_related("cluster")
    serializer_class = PipelineSerializer
    parser_classes = [JSONParser, FormParser, MultiPartParser]

    def get_queryset(self) -> QuerySet[Pipeline]:
        return super().get_queryset().filter(user=self.request.user.pk)

    def list(self, request: Request) -> Response:
        page = progress.of_all(self.paginate_queryset(self.get_queryset()) or [])
        return self.get_paginated_response(PipelineSerializer(page, many=True).data)

    def retrieve(self, request: Request, pk: str) -> Response:
        """One pipeline, with its steps."""
        found = progress.of(self.get_object())
        pacing.note_viewer(*found.jobs)
        return Response(PipelineSerializer(found).data)

    @extend_schema(request=NewPipelineSerializer, responses={201: PipelineSerializer}, parameters=[KEY])
    def create(self, request: Request) -> Response:
        """Submit all of its steps, or none."""
        user, key = signed_in(request), idempotency_key(request)
        if repeat := creation.find_repeat(user, key):
            return _shown(repeat, 201)
        body = read_body(request, NewPipelineSerializer)
        return _shown(creation.create(user, body.validated_data["name"], body.drafts(), body.folder(), key), 201)

    @extend_schema(request=NewPipelineSerializer, responses=CheckedStepSerializer(many=True))
    @action(detail=False, methods=["post"], pagination_class=None)
    def check(self, request: Request) -> Response:
        """Say what each step would ask for, and submit nothing."""
        body = read_body(request, NewPipelineSerializer)
        steps = [
            {
                "name": draft.name,
                "application": draft.submission.application.name,
                "request": request_data(checked.plan.request),
                "findings": checked.plan.findings,
            }
            for draft, checked in creation.check(body.drafts(), body.folder())
        ]
        return Response(CheckedStepSerializer(steps, many=True).data)

    @extend_schema(request=ResumeSerializer, responses={202: PipelineSerializer})
    @action(detail=True, methods=["post"])
    def resume(self, request: Request, pk: str) -> Response:
        """Run again what has not completed, and what comes after it."""
        pipeline, body = self.get_object(), read_body(request, ResumeSerializer)
        actions.resume(
            pipeline, {name: body.read(name, each, ChangesSerializer).changes() for name, each in body.bodies().items()}
        )
        return _shown(pipeline, 202)

    @extend_schema(request=None, responses={202: PipelineSerializer})
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Cancel each step that has not ended."""
        pipeline = self.get_object()
        refuse_body(request)
        actions.cancel(pipeline)
        return _shown(pipeline, 202)

    def destroy(self, request: Request, pk: str) -> Response:
        """Remove it and its jobs from your lists, once it has ended. Its folder stays."""
        pipeline = self.get_object()
        refuse_body(request)
        actions.remove(pipeline)
        return Response(status=204)

    def handle_exception(self, exception: Exception) -> Response:
        if isinstance(exception, creation.Refusal):
            exception = serializers.ValidationError({"steps": exception.by_step})
        return super().handle_exception(exception)


def _shown(pipeline: Pipeline, status: int = 200) -> Response:
    return Response(PipelineSerializer(progress.of(pipeline)).data, status)
