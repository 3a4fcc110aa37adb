from collections import defaultdict
from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.utils.translation import gettext as _
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import FormParser, JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.rest import signed_in
from clusters.problems import ClusterProblem
from filebrowser.api.common import BYTES
from filebrowser.http import file_response
from filebrowser.problems import FileProblem
from jobs import actions, creation, findings, output, submission
from jobs.api.parsers import MultiPartParser
from jobs.api.representations import CheckResultSerializer, JobSerializer, TaskSerializer
from jobs.api.submissions import CheckSerializer, SubmissionSerializer
from jobs.filters import JobFilter
from jobs.models import Job

KEY = OpenApiParameter("Idempotency-Key", location="header", description="A repeated key gives the same job.")
MAX_KEY_LENGTH = 255


class OutputQuery(serializers.Serializer):
    stream = serializers.ChoiceField(list(output.STREAMS), default="stdout")
    task = serializers.IntegerField(required=False, min_value=0, max_value=2**31 - 1, help_text="An array's index.")


class Jobs(viewsets.ReadOnlyModelViewSet):
    """Your jobs, newest first."""

    queryset = Job.objects.select_related("cluster", "registration__cluster", "registration__watch")
    serializer_class = JobSerializer
    filter_backends = [DjangoFilterBackend]
    filterset_class = JobFilter
    parser_classes = [JSONParser, FormParser, MultiPartParser]

    def get_queryset(self) -> QuerySet[Job]:
        return super().get_queryset().filter(user=self.request.user.pk)

    def get_object(self) -> Job:
        job: Job = get_object_or_404(self.get_queryset(), pk=self.kwargs["pk"])  # The list's filters do not apply.
        return job

    @extend_schema(request=SubmissionSerializer, responses={201: JobSerializer}, parameters=[KEY])
    def create(self, request: Request) -> Response:
        """Submit a job. It is staged and handed to the scheduler afterwards, by a worker."""
        key = request.headers.get("Idempotency-Key", "")
        if len(key) > MAX_KEY_LENGTH or not key.isprintable():
            raise serializers.ValidationError({KEY.name: [_("Give at most %d printable characters.") % MAX_KEY_LENGTH]})
        job = creation.find_repeat(signed_in(request), key)
        try:
            job = job or creation.create_job(self._body(SubmissionSerializer).submission(), key)
        except creation.Refusal as refusal:
            errors = defaultdict(list)
            for finding in refusal.findings:
                errors[finding.field or "script"].append(findings.sentence_with_line(finding))
            raise serializers.ValidationError(dict(errors)) from refusal
        except ClusterProblem as problem:
            if problem.is_of_the_cluster:
                raise
            raise serializers.ValidationError({"cluster": [problem.message]}, problem.code) from problem
        return Response(self.get_serializer(job).data, status=201)

    @extend_schema(request=CheckSerializer, responses=CheckResultSerializer)
    @action(detail=False, methods=["post"])
    def check(self, request: Request) -> Response:
        """Say what would be submitted, and submit nothing."""
        body = self._body(CheckSerializer)
        plan = submission.check(body.submission(), look_at_files=body.validated_data["dry_run"])
        return Response(CheckResultSerializer(plan).data)

    @extend_schema(request=None, responses={204: None})
    @action(detail=False, methods=["post"])
    def reload(self, request: Request) -> Response:
        """Ask your schedulers now. 503 if one does not answer."""
        for problem in actions.reload(signed_in(request)):
            raise problem
        return Response(status=204)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Cancel the job, now or as soon as its cluster answers. Does nothing to one that has ended."""
        return self._act(actions.cancel)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def hold(self, request: Request, pk: str) -> Response:
        """Keep a queued job from starting."""
        return self._act(actions.hold)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def release(self, request: Request, pk: str) -> Response:
        """Let a held job start."""
        return self._act(actions.release)

    @extend_schema(responses=TaskSerializer(many=True))
    @action(detail=True, filter_backends=[])
    def tasks(self, request: Request, pk: str) -> Response:
        """The tasks of an array, by index."""
        page = self.paginate_queryset(self.get_object().tasks.all())
        return self.get_paginated_response(TaskSerializer(page, many=True).data)

    @extend_schema(parameters=[OutputQuery], responses=BYTES)
    @action(detail=True)
    def output(self, request: Request, pk: str) -> HttpResponseBase:
        """The bytes of `o.<id>` or `e.<id>`, empty if there are none yet. Honours `Range`."""
        job, query = self.get_object(), OutputQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        index = query.validated_data.get("task")
        if job.is_array and index is None:
            raise serializers.ValidationError({"task": [_("This job is an array. Say which task.")]})
        task = None if index is None else get_object_or_404(job.tasks.all(), index=index)
        try:
            if job.scheduler_id:
                return file_response(
                    request, job.registration, output.source_of(job, task, query.validated_data["stream"])
                )
        except FileProblem as problem:
            if problem.code != "not_found":
                raise
        return HttpResponse(content_type="application/octet-stream")

    def _body(self, serializer_class: type[SubmissionSerializer]) -> SubmissionSerializer:
        body = serializer_class(data=self.request.data, context={"request": self.request})
        body.is_valid(raise_exception=True)
        return body

    def _act(self, verb: Callable[[Job], Any]) -> Response:
        job = self.get_object()
        verb(job)
        return Response(self.get_serializer(job).data, status=202)
