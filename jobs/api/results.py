"""The routes of a job's results."""

from typing import Any

from django.http import HttpResponse
from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.lookups import signed_in
from jobs import chains
from jobs.lookups import own_job
from jobs.models import Job, Readout
from jobs.results import comparing, export, pages, pictures, reading, remarks, series, table
from jobs.results.rows import ABSENT
from jobs.results.table import Table
from jobs.use import samples


class TableQuery(serializers.Serializer):
    where = serializers.CharField(required=False, max_length=1000, help_text="`accuracy > 0.9, seed = 1`")
    sort = serializers.CharField(required=False, help_text="A column, after a minus for the highest first.")
    beside = serializers.ListField(
        child=serializers.UUIDField(),
        required=False,
        max_length=comparing.MAX_JOBS,
        help_text="Jobs to compare it with.",
    )


class TaskQuery(serializers.Serializer):
    task = serializers.IntegerField(required=False, min_value=0, max_value=2**31 - 1, help_text="An array's index.")


class ColumnSerializer(serializers.Serializer):
    name = serializers.CharField()
    kind = serializers.ChoiceField(["own", "parameter", "result"])


class TableSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    next = serializers.URLField(allow_null=True)
    previous = serializers.URLField(allow_null=True)
    results = serializers.ListField(child=serializers.DictField(), help_text="The rows, each by its columns' names.")
    columns = ColumnSerializer(many=True)
    is_final = serializers.BooleanField(help_text="Whether all runs have ended, and all has been read.")
    is_reading = serializers.BooleanField(help_text="Whether newer numbers are about to come.")
    remarks = serializers.ListField(child=serializers.CharField(), help_text="On files that gave no results.")
    differences = serializers.DictField(help_text="By job: the lines of a diff from the first job's script.")


class CurveSerializer(serializers.Serializer):
    last = serializers.FloatField(allow_null=True)
    counter = serializers.CharField(help_text="What x counts, such as `epoch`. Empty for the lines of the file.")
    points = serializers.ListField(child=serializers.ListField(), help_text="An even sample of x and y.")
    file = serializers.CharField()
    line = serializers.IntegerField()
    text = serializers.CharField()


class CurvesSerializer(serializers.Serializer):
    curves = serializers.DictField(child=CurveSerializer())
    use = serializers.ListField(child=serializers.DictField(), help_text="Over time, on the job's first node.")


class PictureSerializer(serializers.Serializer):
    name = serializers.CharField()
    ref = serializers.CharField(source="path.ref")


class JobView(GenericAPIView):
    def asked(self, query_class: type[serializers.Serializer]) -> dict[str, Any]:
        query = query_class(data=self.request.query_params)
        query.is_valid(raise_exception=True)
        return dict(query.validated_data)

    def jobs_and_table(self, pk: str) -> tuple[list[Job], Table]:
        job, query = own_job(self.request, pk), self.asked(TableQuery)
        if not (ids := set(query.get("beside", ()))):
            return [job], pages.chosen_rows(table.of_chain(job), query)
        found = signed_in(self.request).jobs.filter(pk__in=ids | {job.pk}, is_removed=False)
        if found.count() < len(ids | {job.pk}):
            raise NotFound(_("You have no job with this id."))
        jobs = comparing.one_of_each_chain(found)
        return jobs, pages.chosen_rows(comparing.table_of(jobs), query)


class Results(JobView):
    @extend_schema(parameters=[TableQuery], responses=TableSerializer)
    def get(self, request: Request, id: str) -> Response:  # noqa: A002
        """Parameters, states and results. An array has a row for each task, as it last ran in any job of its chain."""
        jobs, found = self.jobs_and_table(id)
        rows = self.paginate_queryset(found.rows) or []
        response = self.get_paginated_response(
            [{each.name: value for each in found.columns if (value := each.of(row)) != ABSENT} for row in rows]
        )
        response.data |= {
            "columns": ColumnSerializer(found.columns, many=True).data,
            "is_final": reading.hurry_chains(*jobs),
            "is_reading": reading.is_under_way(*jobs),
            "remarks": remarks.of(Readout.objects.filter(job__in=chains.members(*jobs))),
            "differences": {str(each.job.pk): each.lines for each in comparing.differences(jobs)},
        }
        return response


class Export(JobView):
    @extend_schema(parameters=[TableQuery], responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, id: str) -> HttpResponse:  # noqa: A002
        """The same table, whole, as CSV."""
        return export.csv_response(self.jobs_and_table(id)[1])


class Curves(JobView):
    @extend_schema(parameters=[TaskQuery], responses=CurvesSerializer)
    def get(self, request: Request, id: str) -> Response:  # noqa: A002
        """Each result over time, with where it came from; and CPUs, memory and GPUs over time."""
        job, index = own_job(request, id), self.asked(TaskQuery).get("task")
        if job.is_array and index is None:
            raise serializers.ValidationError({"task": [_("This job is an array. Say which task.")]})
        task = None if index is None else chains.rows(job).filter(index=index).first()
        if index is not None and task is None:
            raise NotFound(_("This job has no task %d.") % index)
        reading.hurry_chains(job)
        readout = Readout.objects.filter(job=task.job_id if task else job.pk, task=task).first() or Readout()
        curves = {
            name: each
            | {"counter": (counter := series.counter_of(each)), "points": series.curve(each, by_steps=bool(counter))}
            for name, each in series.merged(readout.series).items()
        }
        return Response({"curves": curves, "use": [each._asdict() for each in samples.stored(readout.samples)]})


class Pictures(JobView):
    pagination_class = None

    @extend_schema(responses=PictureSerializer(many=True))
    def get(self, request: Request, id: str) -> Response:  # noqa: A002
        """The newest pictures that it has made in its folder."""
        return Response(PictureSerializer(pictures.of(own_job(request, id)), many=True).data)


urlpatterns = [
    path("results/", Results.as_view()),
    path("results/export/", Export.as_view()),
    path("curves/", Curves.as_view()),
    path("pictures/", Pictures.as_view()),
]
