from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.lookups import signed_in
from jobs.states import ENDED
from jobs.statistics.aggregation import report_on
from jobs.statistics.selection import UsageQuery, select


class UsageAmountSerializer(serializers.Serializer):
    jobs = serializers.IntegerField(help_text="An array is one job.")
    core_hours = serializers.FloatField(help_text="Allocated, whether used or not.")
    gpu_hours = serializers.FloatField()


class WaitBinSerializer(serializers.Serializer):
    from_seconds = serializers.IntegerField()
    under_seconds = serializers.IntegerField(allow_null=True)
    jobs = serializers.IntegerField()


class WaitsSerializer(serializers.Serializer):
    jobs = serializers.IntegerField(help_text="Those whose submission and start are both known.")
    mean_seconds = serializers.FloatField(allow_null=True)
    longest_seconds = serializers.FloatField(allow_null=True)
    bins = WaitBinSerializer(many=True)


class QueueUsageSerializer(serializers.Serializer):
    cluster = serializers.CharField()
    name = serializers.CharField(allow_blank=True)
    total = UsageAmountSerializer()
    by_month = UsageAmountSerializer(many=True, help_text="One for each of `months`.")
    waits = WaitsSerializer()


class UsageShareSerializer(serializers.Serializer):
    name = serializers.CharField(allow_blank=True)
    total = UsageAmountSerializer()


class UsageRankingSerializer(serializers.Serializer):
    top = UsageShareSerializer(many=True, help_text="The 20 with the most core-hours.")
    others = UsageAmountSerializer(allow_null=True)


class UsageReportSerializer(serializers.Serializer):
    months = serializers.ListField(child=serializers.DateField(), help_text="The first day of each, oldest first.")
    total = UsageAmountSerializer()
    queues = QueueUsageSerializer(many=True)
    waits = WaitsSerializer()
    outcomes = inline_serializer("UsageOutcomes", {state.value: UsageAmountSerializer() for state in ENDED})
    users = UsageRankingSerializer(allow_null=True, help_text="Null unless the scope is `site`.")
    accounts = UsageRankingSerializer(allow_null=True, help_text="Null unless the scope is `site`.")


class Usage(APIView):
    @extend_schema(parameters=[UsageQuery], responses=UsageReportSerializer)
    def get(self, request: Request) -> Response:
        """Hours, waits and outcomes of the jobs that the portal saw. A job counts in the month in which it ended."""
        query = UsageQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        return Response(UsageReportSerializer(report_on(select(signed_in(request), **query.validated_data))).data)
