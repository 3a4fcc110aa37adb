from typing import Any

from django.db.models import QuerySet
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from common.rest import Pages
from workflows import following, progress
from workflows.lookups import StepJobFilter, own_run
from workflows.models import StepJob


class WorkflowJobSerializer(serializers.ModelSerializer):
    log = serializers.CharField(source="log.display", default=None, help_text="The one that its step names.")
    output = serializers.CharField(source="output.display", default=None, help_text="What the scheduler's job printed.")

    class Meta:
        model = StepJob
        fields = ["number", "step", "label", "state", "scheduler_id", "log", "output", "log_end"]


class WorkflowStepSerializer(serializers.Serializer):
    name = serializers.CharField()
    total = serializers.IntegerField()
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="Its jobs so far, by state.")


class WorkflowSerializer(serializers.Serializer):
    engine = serializers.CharField(source="run.engine")
    total = serializers.IntegerField()
    completed = serializers.IntegerField()
    steps = WorkflowStepSerializer(many=True)
    failures = WorkflowJobSerializer(many=True, help_text="The first three.")
    left_behind = serializers.IntegerField(source="run.left_behind", help_text="Jobs in the queue after its end.")
    can_resume = serializers.BooleanField(help_text="By continuing the job.")
    read_at = serializers.DateTimeField(source="run.read_at", allow_null=True)
    is_final = serializers.BooleanField(source="run.is_final")


class Workflow(APIView):
    @extend_schema(responses=WorkflowSerializer)
    def get(self, request: Request, **kwargs: str) -> Response:
        """How far a workflow engine's run is. Asking has its log read again soon."""
        return Response(WorkflowSerializer(progress.of(own_run(request, kwargs["id"]))).data)


class WorkflowJobs(generics.ListAPIView):
    """The jobs of a workflow engine's run, in the order in which it got to them."""

    serializer_class, pagination_class = WorkflowJobSerializer, Pages
    filter_backends, filterset_class = [DjangoFilterBackend], StepJobFilter
    queryset = StepJob.objects.none()

    def get_queryset(self) -> QuerySet[Any]:
        run = own_run(self.request, self.kwargs["id"])
        following.hurry_if_stale(run)
        return run.step_jobs.all()
