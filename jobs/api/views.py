import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db.models import Prefetch, QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import FormParser, JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.lookups import signed_in
from clusters import access
from clusters.problems import ClusterProblem
from common.rest import read_body, refuse_body
from filebrowser.api.common import BYTES
from filebrowser.problems import FileProblem
from filebrowser.transfer.http import file_response
from jobs import actions, awaiting, output, pacing
from jobs.api.follow_ups import AgainSerializer, ContinuationSerializer, RetrySerializer
from jobs.api.parsers import MultiPartParser
from jobs.api.representations import CheckResultSerializer, JobSerializer, TaskSerializer
from jobs.api.submissions import CheckSerializer, LabelsSerializer, SubmissionSerializer
from jobs.history import labels
from jobs.history.export import csv_response
from jobs.history.filters import JobFilter
from jobs.models import Job, Script, SweepTable
from jobs.models.job import CONTINUE, RETRY
from jobs.planning import checks, dry_runs, findings
from jobs.planning.submission import Submission
from jobs.results import reading
from jobs.submitting import creation
from jobs.use import suggestions

KEY = OpenApiParameter("Idempotency-Key", location="header", description="A repeated key gives the same job.")
PREFER = OpenApiParameter("Prefer", location="header", description="`wait=10` waits that long for the scheduler's id.")
WAIT = re.compile(r"\bwait=([0-9]{1,9})")
MAX_SECONDS_WAITED = 30
MAX_KEY_LENGTH = 255
A_JOB = JobSerializer()  # Building its fields takes longer than filling them.


class OutputQuery(serializers.Serializer):
    stream = serializers.ChoiceField(list(output.STREAMS), default="stdout")
    task = serializers.IntegerField(required=False, min_value=0, max_value=2**31 - 1, help_text="An array's index.")


class RemovalQuery(serializers.Serializer):
    with_folder = serializers.BooleanField(default=False, allow_null=True)


class ManySerializer(serializers.Serializer):
    action = serializers.ChoiceField(list(actions.ACTIONS))
    jobs = serializers.ListField(child=serializers.UUIDField(), max_length=actions.MAX_AT_ONCE)


class OutcomeSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    problem = serializers.CharField(allow_null=True)


class Jobs(viewsets.ReadOnlyModelViewSet):
    """Your jobs, newest first."""

    queryset = Job.objects.select_related(
        "cluster", "registration__cluster__survey", "registration__watch", "reader"
    ).filter(is_removed=False)
    serializer_class = JobSerializer
    filter_backends = [DjangoFilterBackend]
    filterset_class = JobFilter
    parser_classes = [JSONParser, FormParser, MultiPartParser]

    def get_queryset(self) -> QuerySet[Job]:
        follow_ups = Prefetch("follow_ups", Job.objects.filter(is_removed=False).only("previous"))
        own = super().get_queryset().filter(user=self.request.user.pk)
        return own.prefetch_related("application__queues", "sessions", "tags", follow_ups)

    def get_object(self) -> Job:
        job: Job = get_object_or_404(self.get_queryset(), pk=self.kwargs["pk"])  # The list's filters do not apply.
        return job

    @extend_schema(request=SubmissionSerializer, responses={201: JobSerializer}, parameters=[KEY, PREFER])
    def create(self, request: Request) -> Response:
        """Submit a job. It is staged and handed to the scheduler afterwards, by a worker."""
        return self._submit(lambda: read_body(request, SubmissionSerializer).submission())

    @extend_schema(request=AgainSerializer, responses={201: JobSerializer}, parameters=[KEY, PREFER])
    @action(detail=True, methods=["post"])
    def again(self, request: Request, pk: str) -> Response:
        """Submit a new job as this one was submitted, with its files and its whole table."""
        job = self.get_object()
        return self._submit(lambda: read_body(request, AgainSerializer).submission(job))

    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """Asking for a job also has its state and results looked at soon."""
        job = self.get_object()
        pacing.note_viewer(job)
        reading.hurry([job])
        return Response(A_JOB.to_representation(job))

    @extend_schema(request=LabelsSerializer, responses=JobSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change its tags, its note or its patterns, and those of the other jobs of its chain."""
        labels.change(self.get_object(), **read_body(request, LabelsSerializer).validated_data)
        return self.retrieve(request)

    @extend_schema(responses=BYTES)
    @action(detail=True)
    def script(self, request: Request, pk: str) -> HttpResponseBase:
        """The script, as it ran."""
        script = get_object_or_404(Script, job=self.get_object())
        return _attachment(bytes(script.content), script.name.display)

    @extend_schema(responses=BYTES)
    @action(detail=True)
    def sweep(self, request: Request, pk: str) -> HttpResponseBase:
        """The table of a sweep, as the text that was read."""
        return _attachment(get_object_or_404(SweepTable, job=self.get_object().first).text.encode(), "sweep.csv")

    def _submit(self, submission: Callable[[], Submission]) -> Response:
        request = self.request
        key = idempotency_key(request)
        job = creation.find_repeat(signed_in(request), key)
        try:
            job = job or creation.create_job(submission(), key)
        except creation.Refusal as refusal:
            errors = defaultdict(list)
            for finding in refusal.findings:
                errors[finding.field or "script"].append(findings.sentence_with_line(finding))
            raise serializers.ValidationError(dict(errors)) from refusal
        except ClusterProblem as problem:
            if problem.is_of_the_cluster:
                raise
            raise serializers.ValidationError({"cluster": [problem.message]}, problem.code) from problem
        if wish := WAIT.search(request.headers.get("Prefer", "")):
            job = awaiting.once_sent(job, min(int(wish[1]), MAX_SECONDS_WAITED))
        return Response(A_JOB.to_representation(job), status=201)

    @extend_schema(request=CheckSerializer, responses=CheckResultSerializer)
    @action(detail=False, methods=["post"])
    def check(self, request: Request) -> Response:
        """Say what would be submitted, and submit nothing."""
        body = read_body(request, CheckSerializer)
        asked, is_dry_run = body.submission(), body.validated_data["dry_run"]
        plan = checks.check(asked, look_at_files=is_dry_run, list_modules=is_dry_run)
        registration = access.find_registration(asked.user, asked.application.cluster)
        answer = dry_runs.dry_run(asked, plan, registration) if is_dry_run and registration else dry_runs.DryRun(plan)
        misfits = dry_runs.misfits(plan).items()
        result = {
            "plan": answer.plan,
            "queues": [{"name": queue.name, "misfit": why and findings.sentence(why)} for queue, why in misfits],
            "texts": dry_runs.texts(asked, plan, registration) if registration and plan.ok else None,
            "scheduler_answered": answer.was_answered,
            "suggestion": registration and suggestions.suggest(asked, plan, registration),
            "expected_start": answer.expected_start,
        }
        return Response(CheckResultSerializer(result).data)

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR}, filters=True)
    @action(detail=False)
    def export(self, request: Request) -> HttpResponseBase:
        """The list as CSV, with the same filters."""
        return csv_response(self.filter_queryset(signed_in(request).jobs.filter(is_removed=False)))

    @extend_schema(request=ManySerializer, responses=OutcomeSerializer(many=True))
    @action(detail=False, methods=["post"], pagination_class=None, filter_backends=[])
    def bulk(self, request: Request) -> Response:
        """Do the same to many jobs. For each, `problem` is null or says why it was not done."""
        body = read_body(request, ManySerializer)
        ids = body.validated_data["jobs"]
        outcomes = actions.ACTIONS[body.validated_data["action"]](list(self.get_queryset().filter(pk__in=ids)))
        problems = {job.pk: problem and problem.message for job, problem in outcomes.items()}
        return Response([{"id": pk, "problem": problems.get(pk, _("You have no job with this id."))} for pk in ids])

    @extend_schema(parameters=[RemovalQuery], responses={204: None})
    def destroy(self, request: Request, pk: str) -> Response:
        """Remove an ended job from your list, and with `with_folder` its stage folder. One run in place stays."""
        job, query = self.get_object(), RemovalQuery(data=request.query_params)
        refuse_body(request)
        query.is_valid(raise_exception=True)
        actions.act("remove_with_folder" if query.validated_data["with_folder"] else "remove", job)
        return Response(status=204)

    @extend_schema(request=ContinuationSerializer, responses={201: JobSerializer})
    @action(detail=True, methods=["post"], url_path="continue")
    def go_on(self, request: Request, pk: str) -> Response:
        """Submit it again in its folder, up to `times` times after time limits. Repeated, it gives the same job."""
        job = self.get_object()
        return Response(A_JOB.to_representation(read_body(request, ContinuationSerializer).go_on(job, CONTINUE)), 201)

    @extend_schema(request=RetrySerializer, responses={201: JobSerializer})
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Run it, or tasks of its chain, again in the same folder. Repeated, it gives the same job."""
        job = self.get_object()
        return Response(A_JOB.to_representation(read_body(request, RetrySerializer).go_on(job, RETRY)), 201)

    @extend_schema(request=None, responses={204: None})
    @action(detail=False, methods=["post"])
    def reload(self, request: Request) -> Response:
        """Ask your schedulers now. 503 if one does not answer, or has been asked as often as its cluster allows."""
        refuse_body(request)
        for problem in actions.reload(signed_in(request)):
            raise problem
        return Response(status=204)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Cancel the job, now or as soon as its cluster answers. Does nothing to one that has ended."""
        return self._act("cancel")

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def hold(self, request: Request, pk: str) -> Response:
        """Keep a queued job from starting."""
        return self._act("hold")

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def release(self, request: Request, pk: str) -> Response:
        """Let a held job start."""
        return self._act("release")

    @extend_schema(responses=TaskSerializer(many=True))
    @action(detail=True, filter_backends=[])
    def tasks(self, request: Request, pk: str) -> Response:
        """The tasks of an array, by index."""
        job = self.get_object()
        reading.hurry([job])
        page = self.paginate_queryset(job.tasks.all())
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
        task = None if index is None else job.tasks.filter(index=index).first()
        if index is not None and task is None:
            raise NotFound(_("This job has no task %d.") % index)
        try:
            if job.scheduler_id:
                return file_response(
                    request, job.registration, output.source_of(job, task, query.validated_data["stream"])
                )
        except FileProblem as problem:
            if problem.code != "not_found":
                raise
        return HttpResponse(content_type="application/octet-stream")

    def _act(self, name: str) -> Response:
        job = self.get_object()
        refuse_body(self.request)
        with suppress(actions.AlreadySo):  # So that a call can be repeated.
            actions.act(name, job)
        return Response(self.get_serializer(job).data, status=202)


def _attachment(content: bytes, name: str) -> HttpResponse:
    disposition = content_disposition_header(True, "".join(filter(str.isprintable, name))) or "attachment"
    return HttpResponse(content, "application/octet-stream", headers={"Content-Disposition": disposition})


def idempotency_key(request: Request) -> str:
    key = request.headers.get("Idempotency-Key", "")
    if len(key) > MAX_KEY_LENGTH or not key.isprintable():
        raise serializers.ValidationError({KEY.name: [_("Give at most %d printable characters.") % MAX_KEY_LENGTH]})
    return key
