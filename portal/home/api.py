from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.lookups import signed_in
from common.rest import refuse_body
from jobs import chains
from jobs.models import Job
from jobs.use import alerts
from portal.home import looks, summary
from portal.models import Centre


class HomeJobSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    name = serializers.CharField()
    cluster = serializers.CharField(source="cluster.name")
    state = serializers.SerializerMethodField(help_text="For an array, of the tasks of its whole chain.")
    alerts = serializers.SerializerMethodField()

    def get_state(self, job: Job) -> str:
        counts = self.context["task_counts"].get(chains.first_id(job))
        return chains.state_of(counts) if counts else job.state

    def get_alerts(self, job: Job) -> list[str]:
        return [*map(alerts.sentence, job.alerts)]


class HomePipelineSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="pipeline.pk")
    name = serializers.CharField(source="pipeline.name")
    state = serializers.CharField()


class SomeJobsSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    results = HomeJobSerializer(many=True, source="shown", help_text=f"The first {summary.MOST_SHOWN}.")


class SomePipelinesSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    results = HomePipelineSerializer(many=True, source="shown", help_text=f"The first {summary.MOST_SHOWN}.")


class HomeSerializer(serializers.Serializer):
    announcement = serializers.CharField(allow_null=True)
    active = SomeJobsSerializer(help_text="Those with an alert first. A pipeline's steps only if they have one.")
    sessions = SomeJobsSerializer()
    pipelines = SomePipelinesSerializer()
    since = serializers.DateTimeField(help_text="When you last looked.")
    ended = SomeJobsSerializer(help_text="Since then. Failures first.")
    ended_pipelines = SomePipelinesSerializer()


class Home(APIView):
    """What needs you now. Reading this does not count as a look."""

    serializer_class = HomeSerializer

    def get(self, request: Request) -> Response:
        user, centre = signed_in(request), Centre.current()
        found = summary.of(user, looks.coming(user))
        values = vars(found) | {"announcement": centre.announcement if centre.is_announcing else None}
        context = {"task_counts": chains.task_counts([*found.active.shown, *found.ended.shown])}
        return Response(HomeSerializer(values, context=context).data)


class Seen(APIView):
    """Empty the list of what has ended."""

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request) -> Response:
        refuse_body(request)
        looks.note(signed_in(request), clears_news=True)
        return Response(status=204)
